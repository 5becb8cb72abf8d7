//! The sections that measure the `gpu-annotate` command: how it scales, and how often `diff` is
//! wrong.

mod gate;
mod nsys;
mod questions;
mod scale;

use crate::support::cargo;
use gpu_annotate_tests::repository;
use std::path::PathBuf;
use std::sync::LazyLock;

/// The folder with release builds of the command and of `traced`, which records the traces it
/// reads.
static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| {
    let build = "build --release --target-dir benchmarks/target/command";
    for what in [
        "-p gpu-annotate-cli",
        "-p gpu-annotate-programs --bin traced --features gpu-annotate/trace",
    ] {
        cargo(&repository(""), &format!("{build} {what}"));
    }
    repository("benchmarks/target/command/release")
});

pub fn scale() {
    scale::run(&PROGRAMS.join("gpu-annotate"));
}

pub fn nsys() {
    nsys::run(&PROGRAMS.join("gpu-annotate"));
}

pub fn questions() {
    questions::run(&PROGRAMS.join("gpu-annotate"));
}

pub fn gate() {
    gate::run(|| PROGRAMS.join("gpu-annotate"));
}
