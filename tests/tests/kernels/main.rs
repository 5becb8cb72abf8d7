//! The feature `cupti`, against NVIDIA's headers and libraries, and a stand-in for the GPU.

#![cfg(feature = "vendor")]

mod failures;
mod gpu_check;
mod headers;
mod records;
mod release;
mod traps;

use gpu_annotate_tests::{Outcome, Run, cargo};
use std::path::PathBuf;

fn program() -> PathBuf {
    let arguments = "-p gpu-annotate-programs --bin kernels --profile checked --features cupti";
    cargo::build(arguments)["kernels"].clone()
}

/// A workload with its kernels, trace and summary asked for, and none of NVIDIA's libraries at hand.
fn recorded(workload: &str) -> Run {
    Run::program(program())
        .args([workload])
        .env("GPU_ANNOTATE", "trace,summary,kernels")
        .env("GPU_ANNOTATE_OUTPUT", "out.pftrace")
}

/// The number in the program's line `key=number`.
#[track_caller]
fn figure(outcome: &Outcome, key: &str) -> u64 {
    let value = |line: &str| line.strip_prefix(key)?.strip_prefix('=')?.parse().ok();
    let found = outcome.stdout.lines().find_map(value);
    found.unwrap_or_else(|| panic!("no {key} in {}{}", outcome.stdout, outcome.stderr))
}

/// What the library has said, apart from its file and its summary.
fn messages(outcome: &Outcome) -> Vec<&str> {
    let lines = outcome.complaints().into_iter();
    let messages = lines.filter_map(|line| line.strip_prefix("gpu-annotate: "));
    messages
        .filter(|message| !message.starts_with("summary of"))
        .collect()
}

/// The trace's device work, in order.
fn device_work(trace: &gpu_annotate_tests::trace::Trace) -> Vec<&gpu_annotate_tests::Span> {
    let spans = trace.timeline.spans.iter();
    spans
        .filter(|span| {
            span.track
                .as_ref()
                .is_some_and(|track| track.starts_with("CUDA "))
        })
        .collect()
}
