//! Instructions for a recorded `submit` and its `finish`, over all threads and into a file.

use crate::support::{collected, table};
use gpu_annotate_tests::{Run, cargo};

/// The recorder unites pieces only once it has this many, so fewer would seem cheaper.
const ROUNDS: u32 = 1 << 17;
const LIMIT: f64 = 4200.0;

pub fn run() {
    let arguments = "-p gpu-annotate-programs --release --features backends --bin queues";
    let program = &cargo::build(arguments)["queues"];
    let count = |request: &str, rounds: u32| {
        let run = Run::program("valgrind").args(["--tool=callgrind".as_ref(), program.as_os_str()]);
        let run = run.args(["rounds", &rounds.to_string()]);
        collected(&run.env("GPU_ANNOTATE", request).succeed())
    };
    table(
        "Instructions of a submit and its finish",
        &["Setting", "Instructions"],
    );
    for request in ["off", "standby", "summary", "trace"] {
        let each = (count(request, 2 * ROUNDS) - count(request, ROUNDS)) / f64::from(ROUNDS);
        println!("| {request} | {each:.0} |");
        assert!(each <= LIMIT, "over {LIMIT} instructions");
    }
}
