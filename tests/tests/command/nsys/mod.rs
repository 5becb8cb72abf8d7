//! The command on profiles of Nsight Systems: made-up exports, those of an H100, and reports that the
//! real nsys records here.

mod bad_input;
#[cfg(feature = "vendor")]
mod beside_nsys_stats;
mod clocks;
mod cuda;
pub mod export;
mod folders;
mod identities;
mod losses;
mod model;
mod names;
mod real_profiles;
#[cfg(feature = "vendor")]
mod recorded;
mod tables;
#[cfg(unix)]
mod temporary_copies;

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

/// Runs the command in a folder, which is all of its `PATH` too.
fn command(folder: &Path, words: &str) -> Outcome {
    let mut command = Command::new(crate::support::program());
    command.current_dir(folder).env("PATH", folder);
    let output = command.args(words.split_whitespace()).output().unwrap();
    Outcome {
        status: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[track_caller]
fn report(folder: &Path, words: &str) -> Value {
    let outcome = command(folder, &format!("report --format json {words}"));
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[track_caller]
fn assert_note(report: &Value, part: &str) {
    let notes = report["notes"].to_string();
    assert!(notes.contains(part), "{notes}");
}

/// One of the exports that were recorded on an H100.
fn h100(name: &str) -> PathBuf {
    gpu_annotate_tests::repository(&format!("tests/h100/nsys/{name}.sqlite.gz"))
}

/// A line for each entry of one of a report's lists, with its values of these keys. They are sorted.
fn lines(list: &Value, keys: &str) -> Vec<String> {
    let line = |entry: &Value| {
        let values = keys.split(' ').map(|key| &entry[key]);
        let texts = values.map(|value| value.as_str().map_or(value.to_string(), String::from));
        texts.collect::<Vec<_>>().join(" ").trim().to_owned()
    };
    let mut lines: Vec<_> = list.as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

/// The names and the bytes of a folder's files.
fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut all: Vec<_> = paths
        .map(|path| (path.clone(), std::fs::read(path).unwrap()))
        .collect();
    all.sort();
    all
}
