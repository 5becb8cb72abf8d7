//! Replays one of the H100's logs into a file, and reads the command's report of that file.

use crate::support::{log, messages, replayed};
use gpu_annotate_tests::{Outcome, Run, cargo};
use serde_json::Value;

const FILE: &str = "out.pftrace";

/// The ways in which the recorder writes a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    Trace,
    /// A capture that starts from standby, just before the program's loop.
    Capture,
    /// A snapshot of the ring, which holds the whole run.
    Ring,
}

pub const OUTPUTS: [Output; 3] = [Output::Trace, Output::Capture, Output::Ring];

impl Output {
    /// Prepares a replay that skips most of the idle time. `words` are added to `GPU_ANNOTATE`.
    pub fn replay(self, name: &str, words: &str) -> Run {
        let (setting, options): (_, &[_]) = match self {
            Self::Trace => ("trace,summary", &[]),
            Self::Capture => ("standby", &["--capture", FILE]),
            Self::Ring => ("ring", &["--snapshot", FILE]),
        };
        println!("{name} into a {self:?}, with {words}");
        let run = replayed(&log(name)).args(["--max-gap", "0.02"]);
        run.args(options)
            .env("GPU_ANNOTATE", format!("{setting},{words}"))
    }
}

pub struct Recording {
    pub outcome: Outcome,
    pub json: Value,
}

impl Recording {
    /// Runs a replay that must end normally, with no complaint from the library.
    #[track_caller]
    pub fn quiet(replay: Run) -> Self {
        let outcome = replay.succeed();
        assert_eq!(messages(&outcome), [""; 0]);
        Self::of(outcome)
    }

    pub fn of(outcome: Outcome) -> Self {
        let mut recording = Self {
            outcome,
            json: Value::Null,
        };
        let json = recording.report(&["--format=json", "--idle"]);
        recording.json = serde_json::from_str(&json).unwrap();
        recording
    }

    pub fn report(&self, options: &[&str]) -> String {
        let run = Run::program(cargo::command())
            .args(["report"])
            .args(options);
        let file = self.outcome.folder().join(FILE);
        run.args([file]).succeed().stdout
    }

    pub fn list(&self, key: &str) -> &[Value] {
        self.json[key].as_array().unwrap()
    }

    /// Returns the row of the push/pop ranges with this name.
    #[track_caller]
    pub fn row(&self, name: &str) -> &Value {
        let is_wanted = |row: &&Value| row["name"] == name && row["kind"] == "range";
        let row = self.list("rows").iter().find(is_wanted);
        row.unwrap_or_else(|| panic!("no row {name} in\n{}", self.report(&["--all"])))
    }

    /// Asserts that the rows' figure `key` is within 1% of these milliseconds.
    #[track_caller]
    pub fn has_ms(&self, key: &str, expected: &[(&str, f64)]) {
        for (name, ms) in expected {
            let found = self.row(name)[key].as_f64().unwrap_or(0.0) / 1e6;
            assert!(
                (found - ms).abs() <= ms / 100.0,
                "{key} of {name} is {found} ms, not {ms}"
            );
        }
    }

    /// Asserts that one of the report's notes contains all these parts, and returns it.
    #[track_caller]
    pub fn note(&self, parts: &[&str]) -> &str {
        let notes = self.list("notes");
        let mut texts = notes.iter().map(|note| note.as_str().unwrap());
        let found = texts.find(|note| parts.iter().all(|part| note.contains(part)));
        found.unwrap_or_else(|| panic!("no note has {parts:?}: {notes:#?}"))
    }

    /// Asserts that one line of the summary, which the program itself printed, has all these parts.
    #[track_caller]
    pub fn summary_has(&self, parts: &[&str]) {
        let summary = format!("{}{}", self.outcome.stdout, self.outcome.stderr);
        let has_parts = |line: &str| parts.iter().all(|part| line.contains(part));
        assert!(summary.lines().any(has_parts), "{parts:?} in\n{summary}");
    }
}
