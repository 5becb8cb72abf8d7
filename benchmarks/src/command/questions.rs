//! Measures the CPU time and memory of `--over`, `--slowest` and `--rate`, against a plain report.

use super::scale::{measure, record};
use crate::support::table;
use std::path::Path;

const RANGES: u64 = 10_000_000;

pub fn run(command: &Path) {
    table(
        "Questions on ten million ranges",
        &[
            "Ranges",
            "Question",
            "Times a plain report",
            "MiB",
            "MiB on a tenth",
        ],
    );
    for (shape, program, questions) in [
        (
            "Nested, in 10,000 iterations",
            "flood-steps",
            &[
                "--over iteration",
                "--slowest 10 --of iteration",
                "--slowest 10 --of layer",
            ][..],
        ),
        ("Nested, in a million steps", "flood", &["--over step"]),
        (
            "Requests in shared batches",
            "flood-batched",
            &[
                "--slowest 10 --of request",
                "--slowest 1000 --of request",
                "--rate tokens,size",
            ],
        ),
    ] {
        let (trace, _folder) = record(command, program, RANGES);
        let (tenth, _folder) = record(command, program, RANGES / 10);
        let plain = measure(command, "report", &trace).seconds;
        for question in questions {
            let words = format!("report {question}");
            let usage = measure(command, &words, &trace);
            let (ratio, mebibytes) = (usage.seconds / plain, usage.mebibytes);
            let on_a_tenth = measure(command, &words, &tenth).mebibytes;
            println!("| {shape} | `{question}` | {ratio:.1} | {mebibytes:.0} | {on_a_tenth:.0} |");
        }
    }
}
