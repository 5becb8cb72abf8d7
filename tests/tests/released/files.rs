//! `saved/` holds the traces that each release recorded from its own examples, each with the JSON
//! report that the same release wrote. d77654a had no command, so 61aa291 wrote its reports.

use gpu_annotate_tests::{Run, cargo, repository};
use serde_json::Value;
use std::path::PathBuf;

/// The released commits, oldest first. Each has a folder in `saved/`.
const RELEASES: [&str; 3] = ["d77654a", "61aa291", "4dcbe56"];

/// Lists the path of each saved trace, paired with the path of its report.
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

/// Asserts that the new report has every key and value of the old one. It may have more keys.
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
        // A report contains the file names from the command line, so pass the bare name.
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
