//! `report` on programs with device work: who is charged, the overview, and how both are shown.

mod attribution;
mod html;
mod overview;
mod program;
mod recordings;
mod samples;
mod screen;
mod wrong_figures;

use crate::nsys::export::Export;
use crate::support::command;
use serde_json::Value;
use std::path::PathBuf;

const US: u64 = 1000;
const MS: u64 = 1_000_000;

/// A recording in `tests/h100`, such as `nsys/starve`.
fn h100(name: &str) -> PathBuf {
    let ending = if name.starts_with("nsys/") {
        "sqlite"
    } else {
        "pftrace"
    };
    gpu_annotate_tests::repository(&format!("tests/h100/{name}.{ending}.gz"))
}

fn text_of(export: &Export, options: &str) -> String {
    let folder = export.in_folder();
    command(&format!("report {options}"))
        .args([folder.path()])
        .succeed()
        .stdout
}

#[track_caller]
fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// Asserts that a time in nanoseconds is within 3% of so many milliseconds.
#[track_caller]
fn assert_near(found: &Value, milliseconds: f64) {
    let found = found.as_f64().unwrap() / 1e6;
    assert!(
        (found - milliseconds).abs() <= 0.03 * milliseconds,
        "{found} ms, not {milliseconds}"
    );
}

/// Writes one thread's calls one after the other, with kernels that run as early as they can.
struct Script {
    export: Export,
    process: u64,
    now: u64,
    busy_until: u64,
    launches: u64,
}

impl Script {
    fn new() -> Self {
        Self {
            export: Export::default(),
            process: 1,
            now: MS,
            busy_until: 0,
            launches: 0,
        }
    }

    fn thread(&self) -> u64 {
        crate::nsys::export::id(self.process, self.process)
    }

    fn range(&mut self, name: &str, inside: impl FnOnce(&mut Self)) {
        let began = self.now;
        self.now += 1;
        inside(self);
        self.now += 1;
        self.export.push(self.thread(), began, self.now, name, "");
        self.now += 1;
    }

    /// A range in which the host works for this long.
    fn compute(&mut self, name: &str, time: u64) {
        self.range(name, |script| script.now += time);
    }

    fn call(&mut self, function: &str, time: u64) {
        self.launches += 1;
        self.export.call(
            self.thread(),
            self.now,
            self.now + time,
            self.launches,
            function,
        );
        self.now += time;
    }

    fn launch(&mut self, kernel: &str, time: u64) {
        self.call("cudaLaunchKernel", 5 * US);
        let begin = self.now.max(self.busy_until);
        self.busy_until = begin + time;
        let more = format!(
            "demangledName={}; deviceId={}",
            self.export.string(kernel),
            self.process - 1
        );
        self.export
            .kernel(self.process, begin, self.busy_until, self.launches, &more);
    }

    fn wait(&mut self) {
        self.call(
            "cudaDeviceSynchronize",
            self.busy_until.saturating_sub(self.now) + US,
        );
    }
}
