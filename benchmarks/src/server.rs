//! Measures the latency and memory of the `server` example over ten minutes, with and without the
//! ring.

use crate::support::{SUBJECT, figures, table};
use gpu_annotate_tests::Run;
use std::thread;

const SECONDS: u32 = 600;

fn load(request: &str) -> Vec<f64> {
    let run = Run::program(SUBJECT.with_file_name("load"))
        .args([SECONDS.to_string()])
        .within(2 * SECONDS)
        .env("GPU_ANNOTATE", request);
    // This limit fills the ring within the first fifth of the run.
    let run = match request {
        "ring" => run.env("GPU_ANNOTATE_LIMIT", "2M"),
        _ => run,
    };
    figures(&run.succeed())
}

pub fn run() {
    // Run both at once, so that they suffer the same noise.
    let [idle, ring] = thread::scope(|scope| {
        ["auto", "ring"]
            .map(|request| scope.spawn(move || load(request)))
            .map(|running| running.join().unwrap())
    });
    table(
        "The server at 50 requests a second",
        &[
            "State",
            "Median, ms",
            "p99, ms",
            "Snapshots",
            "Resident KiB after each fifth",
        ],
    );
    for (state, figures) in [("Idle", &idle), ("Ring", &ring)] {
        let (median, p99, snapshots) = (figures[0], figures[1], figures[2]);
        println!(
            "| {state} | {median:.2} | {p99:.2} | {snapshots} | {:?} |",
            &figures[3..]
        );
    }
    println!("\np99 with the ring against idle: {:.3}", ring[1] / idle[1]);
    assert!(ring[2] > 0.0, "no snapshot was taken");
}
