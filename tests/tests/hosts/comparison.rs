//! Checks the invariant that a host's visible behaviour is the same off, idle and recorded.

use crate::host::{self, HUNG, Mode, RECORDED};
use gpu_annotate_tests::Outcome;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Everything observable about a run, such as its status, output and files, keyed by a description.
type Visible = BTreeMap<String, String>;

fn visible(outcome: &Outcome) -> Visible {
    let mut visible = Visible::from([
        ("the status".into(), outcome.status.to_string()),
        ("stdout".into(), outcome.stdout.clone()),
        ("stderr".into(), without_our_messages(&outcome.stderr)),
        ("the report".into(), host::notes(outcome)),
    ]);
    for path in host::files(outcome.folder()) {
        let name = path.strip_prefix(outcome.folder()).unwrap();
        if host::is_trace(name) || name.as_os_str() == "report" {
            continue;
        }
        let mut text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        let was_stderr = name.ends_with("2.log");
        if was_stderr {
            text = without_our_messages(&text);
        }
        visible.insert(format!("the file {}", name.display()), text);
    }
    for text in visible.values_mut() {
        *text = without_thread_ids(text);
    }
    visible
}

fn without_our_messages(stderr: &str) -> String {
    // A message may land in the middle of one of the host's lines.
    let mut parts = stderr.split("gpu-annotate: ");
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        text += part.split_once('\n').map_or("", |(_, rest)| rest);
    }
    text
}

/// Removes the first line of each panic message, which contains a thread id.
fn without_thread_ids(text: &str) -> String {
    let lines = text.split_inclusive('\n');
    lines.filter(|line| !line.contains("panicked at")).collect()
}

/// Returns an error that describes how a run differs from the reference, or that a trace is
/// damaged.
pub fn difference(reference: &Outcome, outcome: &Outcome) -> Result<(), String> {
    if outcome.status.code() == Some(HUNG) {
        return Err(format!("it hangs\n{}", outcome.stderr));
    }
    let (expected, found) = (visible(reference), visible(outcome));
    for name in expected.keys().chain(found.keys()) {
        let (expected, found) = (expected.get(name), found.get(name));
        if expected != found {
            let [expected, found] = [expected, found].map(|text| format!("{text:?}"));
            let stderr = &outcome.stderr;
            return Err(format!(
                "{name} is {found:.600}, not {expected:.600}\n{stderr:.2000}"
            ));
        }
    }
    let read = catch_unwind(AssertUnwindSafe(|| host::timelines(outcome)));
    read.map(drop).map_err(|_| "a trace does not open".into())
}

/// Runs the script with annotations compiled out, and checks it for mistakes in the script itself.
pub fn reference(script: &str) -> Outcome {
    let outcome = host::run(Mode::Off, script);
    let is_misspelt = ["no step `", "` needs a", "a brace"]
        .iter()
        .any(|message| outcome.stderr.contains(message));
    assert!(!is_misspelt, "{script}\n{}", outcome.stderr);
    assert_ne!(outcome.status.code(), Some(HUNG), "even off: {script}");
    outcome
}

/// Asserts that the script behaves in this mode as it does when off, and returns that run.
#[track_caller]
pub fn cannot_tell_under(mode: Mode, script: &str) -> Outcome {
    let outcome = host::run(mode, script);
    if let Err(difference) = difference(&reference(script), &outcome) {
        panic!("`{script}` under {mode:?}: {difference}");
    }
    outcome
}

/// Asserts that the script behaves the same off, idle and recorded, and returns the recorded run.
#[track_caller]
pub fn cannot_tell(script: &str) -> Outcome {
    cannot_tell_under(Mode::Idle, script);
    cannot_tell_under(RECORDED, script)
}

/// Like [`cannot_tell`], and also asserts that each `witness` was recorded once, with no warning.
#[track_caller]
pub fn loses_nothing(script: &str) -> Outcome {
    let outcome = cannot_tell(script);
    let witnesses = host::witnesses(&outcome);
    assert_ne!(witnesses, 0, "`{script}` has no witness");
    assert_eq!(host::count(&outcome, "witness"), witnesses, "`{script}`");
    assert_eq!(messages(&outcome), [""; 0], "`{script}`");
    outcome
}

/// Returns the library's messages on stderr, except those that only announce a trace file.
pub fn messages(outcome: &Outcome) -> Vec<&str> {
    let lines = outcome.stderr.lines();
    let ours = lines.filter_map(|line| Some(line.split_once("gpu-annotate: ")?.1));
    ours.filter(|line| !line.contains("ui.perfetto.dev"))
        .collect()
}

#[test]
fn the_comparison_notices_each_kind_of_difference() {
    let plain = reference("mark");
    for (script, expected) in [
        ("exit:1", "the status"),
        ("redirect:7", "the file 7.log"),
        ("list-descriptors", "the report"),
        ("print-threads", "stdout"),
        ("panic-hook { } catch { panic }", "the report"),
    ] {
        let found = difference(&plain, &reference(script)).unwrap_err();
        assert!(found.starts_with(expected), "{script}: {found}");
    }
    let damaged = host::run(RECORDED, "mark");
    let trace = std::fs::read(damaged.folder().join("out.pftrace")).unwrap();
    let cut = &trace[..trace.len() - 1];
    std::fs::write(damaged.folder().join("out.pftrace"), cut).unwrap();
    let found = difference(&plain, &damaged).unwrap_err();
    assert_eq!(found, "a trace does not open");
}
