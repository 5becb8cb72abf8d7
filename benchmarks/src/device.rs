//! Instructions for a recorded `submit` and its `finish`, over all threads and into a file.

use crate::support::{collected, table};
use gpu_annotate_tests::{Run, cargo};

/// The number of work items. The recorder merges intervals only once it has this many, so a shorter
/// run would seem cheaper.
const ROUNDS: u32 = 1 << 17;
/// The program's scenarios and their limits. In `frames`, each item also pays for half a range.
const SHAPES: [(&str, f64); 2] = [("rounds", 3000.0), ("frames", 3600.0)];

pub fn run() {
    let arguments = "-p gpu-annotate-programs --release --features backends --bin queues";
    let program = &cargo::build(arguments)["queues"];
    let count = |shape: &str, request: &str, rounds: u32| {
        let run = Run::program("valgrind").args(["--tool=callgrind".as_ref(), program.as_os_str()]);
        let run = run.args([shape, &rounds.to_string()]);
        collected(&run.env("GPU_ANNOTATE", request).succeed())
    };
    table(
        "Instructions of a submit and its finish",
        &["Shape", "Setting", "Instructions"],
    );
    for (shape, limit) in SHAPES {
        for request in ["off", "standby", "summary", "trace"] {
            let [once, twice] = [1, 2].map(|times| count(shape, request, times * ROUNDS));
            let each = (twice - once) / f64::from(ROUNDS);
            println!("| {shape} | {request} | {each:.0} |");
            assert!(each <= limit, "over {limit} instructions");
        }
    }
}
