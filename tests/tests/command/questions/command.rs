//! Runs `report`, and reads what it prints.

use super::process::Process;
use serde_json::Value;
use std::io::Write;
use std::process::{Command, Output, Stdio};

/// The processes come through a pipe, which a second pass cannot read again.
pub fn report(processes: &[Process], options: &str) -> Output {
    let mut child = Command::new(crate::support::program())
        .args(["report", "/dev/stdin"])
        .args(options.split_whitespace())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let files = processes
        .iter()
        .zip(1..)
        .flat_map(|(process, pid)| process.trace(pid));
    // Bad usage ends the command before it reads.
    let _ = child
        .stdin
        .take()
        .unwrap()
        .write_all(&Vec::from_iter(files));
    child.wait_with_output().unwrap()
}

#[track_caller]
pub fn text(processes: &[Process], options: &str) -> String {
    let output = report(processes, options);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn json(processes: &[Process], options: &str) -> Value {
    serde_json::from_str(&text(processes, &format!("{options} --format json"))).unwrap()
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[track_caller]
pub fn row<'a>(rows: &'a Value, title: &str) -> &'a Value {
    let found = list(rows).iter().find(|row| row["title"] == title);
    found.unwrap_or_else(|| panic!("no row {title} in {rows:#}"))
}
