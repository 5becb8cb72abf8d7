//! The command, the traces that it is given, and its JSON.

use gpu_annotate_tests::{Build, Outcome, Run, cargo, repository};
use gpu_annotate_trace as trace;
use serde_json::Value;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub fn program() -> PathBuf {
    cargo::build("-p gpu-annotate-cli")["gpu-annotate"].clone()
}

/// The command with these words, in a folder of its own.
pub fn command(words: &str) -> Run {
    Run::program(program()).args(words.split_whitespace())
}

pub fn traced() -> PathBuf {
    Build::On.file("traced")
}

/// Runs a program of `traced`, which leaves `out.pftrace` in the outcome's folder.
pub fn record(name: &str) -> (PathBuf, Outcome) {
    let outcome = Run::program(traced())
        .args(name.split(' '))
        .env("GPU_ANNOTATE", "trace")
        .env("GPU_ANNOTATE_OUTPUT", "out.pftrace")
        .succeed();
    (outcome.folder().join("out.pftrace"), outcome)
}

pub fn fixture(path: &str) -> PathBuf {
    repository("gpu-annotate-cli/fixtures").join(path)
}

pub fn bytes_of(path: &str) -> Vec<u8> {
    std::fs::read(fixture(path)).unwrap()
}

pub fn with_file(run: Run, name: &str, content: impl AsRef<[u8]>) -> Run {
    std::fs::write(run.path(name), content).unwrap();
    run
}

pub fn json(file: impl AsRef<OsStr>, options: &str) -> Value {
    let outcome = command(&format!("report --format json {options}"))
        .args([file])
        .succeed();
    serde_json::from_str(&outcome.stdout).unwrap()
}

pub fn rows(report: &Value) -> &[Value] {
    report["rows"].as_array().unwrap()
}

#[track_caller]
pub fn row<'a>(report: &'a Value, title: &str) -> &'a Value {
    let found = rows(report).iter().find(|row| row["title"] == title);
    found.unwrap_or_else(|| panic!("no row {title} in {report:#}"))
}

#[track_caller]
pub fn number(row: &Value, key: &str) -> u64 {
    row[key].as_u64().unwrap()
}

/// Asserts that some line has all these parts, in order.
#[track_caller]
pub fn assert_line(text: &str, parts: &[&str]) {
    let has_all = |line: &str| {
        let after = |rest, part| Some(str::split_once(rest, part)?.1);
        parts.iter().copied().try_fold(line, after).is_some()
    };
    assert!(text.lines().any(has_all), "no line has {parts:?}:\n{text}");
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    gpu_annotate_tests::sorted(
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()),
    )
}

/// Begins a made-up trace of one process. Returns what its writers need, and its first bytes.
pub fn begin_trace() -> (trace::Recording, trace::Shared, Vec<u8>) {
    let process = trace::ProcessHeader {
        pid: 7,
        title: "app",
        began: 1,
        ..Default::default()
    };
    let wanted = trace::Wanted {
        packets: true,
        tree: false,
    };
    let recording = trace::Recording::new(&process, wanted);
    let (shared, mut file) = (trace::Shared::new(&recording), trace::run_marker(1));
    recording.header(&mut file);
    (recording, shared, file)
}
