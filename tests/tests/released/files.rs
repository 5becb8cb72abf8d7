//! `saved/` holds the traces that each release recorded of its own examples. Beside each is its JSON
//! report, as written by 61aa291, the first release with a command.

use crate::RELEASES;
use gpu_annotate_tests::{Run, cargo, repository};
use serde_json::Value;
use std::path::PathBuf;

/// Each trace, and its report.
fn saved() -> impl Iterator<Item = [PathBuf; 2]> {
    RELEASES.into_iter().flat_map(|release| {
        ["pipeline", "server", "inference"].map(|example| {
            let path = repository(&format!("tests/tests/released/saved/{release}/{example}"));
            ["pftrace", "json"].map(|extension| path.with_extension(extension))
        })
    })
}

fn command(words: &str) -> Run {
    Run::program(cargo::command()).args(words.split(' '))
}

/// A later report may have more keys. All else is as it was.
fn assert_kept(then: &Value, now: &Value, place: &str) {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            for (key, value) in then {
                let place = format!("{place}.{key}");
                assert!(now.contains_key(key), "{place} is gone");
                assert_kept(value, &now[key], &place);
            }
        }
        (Value::Array(then), Value::Array(now)) => {
            assert_eq!(now.len(), then.len(), "the length of {place}");
            for (index, (then, now)) in then.iter().zip(now).enumerate() {
                assert_kept(then, now, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn a_released_trace_gives_the_report_that_it_gave() {
    for [trace, report] in saved() {
        let then = serde_json::from_slice(&std::fs::read(&report).unwrap()).unwrap();
        // A report names its files as they were given.
        let mut run = command("report --format json").args(trace.file_name());
        run.command.current_dir(trace.parent().unwrap());
        let now = serde_json::from_str(&run.succeed().stdout).unwrap();
        assert_kept(&then, &now, report.to_str().unwrap());
    }
}

#[test]
fn a_released_report_is_still_a_baseline() {
    for [trace, report] in saved() {
        let table = command("diff --fail-above 1%").args([&report, &trace]);
        let table = table.succeed().stdout;
        assert!(table.contains("same"), "{report:?}:\n{table}");
    }
}
