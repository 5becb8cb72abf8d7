//! Tests randomly generated hosts. `HOSTS` sets how many to run, and `HOSTS_FIRST` the first seed.

use crate::comparison::{difference, messages, reference};
use crate::host::{self, Mode, RECORDED, RING, STANDBY};
use gpu_annotate_tests::trace::Trace;
use gpu_annotate_tests::{Outcome, Run};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// The steps after which a trace is allowed to lack events.
const LOSSY_STEPS: [&str; 10] = [
    "limit-",
    "give-up-root",
    "broken-pipe",
    "remove:",
    "_exit",
    "abort",
    "raise:KILL",
    "exec",
    "daemon",
    "signal-soon",
];

fn may_lose_events(script: &str) -> bool {
    let is_terminated =
        script.matches("raise:TERM").count() > script.matches("on-signal:TERM").count();
    // After `pthread_exit` the trace is closed, and exit handlers reopen it by its old name.
    let is_not_found_again = script.contains("rename:") && script.contains("pthread-exit");
    is_terminated || is_not_found_again || LOSSY_STEPS.iter().any(|step| script.contains(step))
}

/// The extra settings to try. Each host runs idle, recorded, and with one of these.
const OTHER_SETTINGS: [Settings; 5] = [
    (STANDBY, &[]),
    (STANDBY, &[("GPU_ANNOTATE_SIGNAL", "USR1")]),
    (RING, &[("GPU_ANNOTATE_LIMIT", "64K")]),
    (RING, &[("GPU_ANNOTATE_SIGNAL", "USR1")]),
    (Mode::Set("ring,trace"), &[("GPU_ANNOTATE_LIMIT", "64K")]),
];

type Settings = (Mode, &'static [(&'static str, &'static str)]);

fn check((mode, variables): Settings, script: &str, off: &Outcome) -> Result<(), String> {
    let mut run = host::to_file(mode, host::prepare(mode, script));
    run.command.envs(variables.iter().copied());
    let outcome = run.finish();
    difference(off, &outcome)?;
    if mode != RECORDED || may_lose_events(script) {
        return Ok(());
    }
    let (made, kept) = (host::witnesses(&outcome), witnesses_in_traces(&outcome));
    let is_expected = |message: &&str| message.starts_with("the sink panicked");
    if kept != made || !messages(&outcome).iter().all(is_expected) {
        let stderr = &outcome.stderr;
        return Err(format!(
            "the traces have {kept} of {made} witnesses\n{stderr}"
        ));
    }
    Ok(())
}

/// Counts the `witness` marks in the run's traces. Captures are skipped, since they repeat them.
fn witnesses_in_traces(outcome: &Outcome) -> usize {
    let is_main_trace = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.trim_start_matches("renamed-").starts_with("out")
    };
    let traces = host::files(outcome.folder())
        .into_iter()
        .filter(is_main_trace);
    traces
        .map(|path| Trace::read(&path).timeline.count("witness"))
        .sum()
}

/// Returns the script without the step, and its body, that begins at word `at`.
fn without_step(words: &[&str], at: usize) -> Option<String> {
    if matches!(words[at], "{" | "}" | "resume") {
        return None;
    }
    let mut end = at + 1;
    let mut depth = 0;
    while depth > 0 || (end == at + 1 && words.get(end) == Some(&"{")) {
        depth += i32::from(words[end] == "{") - i32::from(words[end] == "}");
        end += 1;
    }
    Some([&words[..at], &words[end..]].concat().join(" "))
}

/// Shrinks a failing script by removing steps while it still fails, for at most a minute.
fn shrink(script: &str, fails: impl Fn(&str) -> bool) -> String {
    let deadline = Instant::now() + Duration::from_secs(60);
    let mut script = script.to_owned();
    let mut at = 0;
    while at < script.split(' ').count() && Instant::now() < deadline {
        let words: Vec<_> = script.split(' ').collect();
        match without_step(&words, at) {
            Some(shorter) if fails(&shorter) => script = shorter,
            _ => at += 1,
        }
    }
    script
}

fn describe_failure(settings: Settings, script: &str, fault: &str) -> String {
    let fails_alike = |shorter: &str| {
        let found = check(settings, shorter, &host::run(Mode::Off, shorter));
        found.is_err_and(|found| found.get(..8) == fault.get(..8))
    };
    let shortest = shrink(script, fails_alike);
    format!("under {settings:?}, {fault}\n  script: {script}\n  shrunk: {shortest}")
}

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn generated_hosts_cannot_tell() {
    const MOST_FAILURES: usize = 10;
    let (first, count) = (number("HOSTS_FIRST", 0), number("HOSTS", 200));
    let scripts = Run::program(host::program(Mode::Off, "generate"))
        .args([first.to_string(), count.to_string()])
        .succeed();
    assert_eq!(scripts.stdout.lines().count() as u64, count);

    let mut failed_seeds = Vec::new();
    for (seed, script) in (first..).zip(scripts.stdout.lines()) {
        let off = reference(script);
        let other = OTHER_SETTINGS[seed as usize % OTHER_SETTINGS.len()];
        for settings in [(Mode::Idle, &[][..]), (RECORDED, &[]), other] {
            if let Err(fault) = check(settings, script, &off) {
                println!("seed {seed} {}", describe_failure(settings, script, &fault));
                failed_seeds.push(seed);
                break;
            }
        }
        if failed_seeds.len() == MOST_FAILURES {
            break;
        }
    }
    assert_eq!(failed_seeds, [0; 0]);
}

#[test]
fn shrinking_leaves_only_the_steps_that_matter() {
    let script = "mark fork { scope { pop } abort } thread { flush }";
    assert_eq!(shrink(script, |s| s.contains("abort")), "fork { abort }");
}
