//! Runs a host script, and reads the report and traces that it leaves behind.

use gpu_annotate_tests::trace::Trace;
use gpu_annotate_tests::{Build, Outcome, Run, Timeline, sorted};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The exit status of `supervise` when it had to kill the host.
pub const HUNG: i32 = 124;

const RESULT: &str = "recorder: ";
const REPORT_BYTES: u64 = 1 << 17;

/// How a host is built, and which back ends listen to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Off,
    Idle,
    /// Annotations are compiled in, and `GPU_ANNOTATE` has this value.
    Set(&'static str),
}

pub const RECORDED: Mode = Mode::Set("trace");
pub const STANDBY: Mode = Mode::Set("standby");
pub const RING: Mode = Mode::Set("ring");

/// Builds a program of `tests/hosts` for this mode, and returns its path.
pub fn program(mode: Mode, name: &str) -> PathBuf {
    let build = match mode {
        Mode::Off => Build::Off,
        _ => Build::On,
    };
    let kind = if name.ends_with("plugin") {
        "example"
    } else {
        "bin"
    };
    build.with(&format!("-p gpu-annotate-hosts --{kind} {name}"))[name].clone()
}

/// Prepares any program to run as a host: in a folder of its own, and killed if it hangs.
pub fn supervised(mode: Mode, host: &Path) -> Run {
    let seconds = std::env::var("HOSTS_SECONDS").unwrap_or("120".into());
    let run = Run::program(program(Mode::Off, "supervise"))
        .args([seconds])
        .args([host]);
    let report = run.path("report");
    let file = fs::File::create(&report).unwrap();
    file.set_len(REPORT_BYTES).unwrap();
    // A host may drop root's privileges, and must still be able to write here.
    for path in [run.path(""), report.clone()] {
        fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
    }
    let run = run
        .env("HOST_REPORT", report)
        .env("HOST_PLUGIN", program(mode, "host_plugin"))
        .env("HOST_PLUGIN_CONSTRUCTOR", "")
        // Otherwise glibc reserves 64 MiB for each thread, which distorts the memory limits.
        .env("MALLOC_ARENA_MAX", "1");
    match mode {
        Mode::Set(words) => run.env("GPU_ANNOTATE", words),
        _ => run,
    }
}

/// Prepares to run a script, without setting `GPU_ANNOTATE_OUTPUT`.
pub fn prepare(mode: Mode, script: &str) -> Run {
    supervised(mode, &program(mode, "host")).args([script])
}

/// Runs a script. If the mode records a trace, it goes to `out.pftrace`.
pub fn run(mode: Mode, script: &str) -> Outcome {
    to_file(mode, prepare(mode, script)).finish()
}

pub fn to_file(mode: Mode, run: Run) -> Run {
    match mode {
        Mode::Set(words) if words.contains("trace") => {
            let path = run.path("out.pftrace");
            run.env("GPU_ANNOTATE_OUTPUT", path)
        }
        _ => run,
    }
}

/// Returns the number of `witness` steps that ran.
pub fn witnesses(outcome: &Outcome) -> usize {
    report(outcome).0
}

/// Returns the host's observations, which must not depend on the mode.
pub fn notes(outcome: &Outcome) -> String {
    let (_, all) = report(outcome);
    let lines = all.split_inclusive('\n');
    lines.filter(|line| !line.starts_with(RESULT)).collect()
}

/// Returns the results of the host's captures, snapshots and calls of `measure`.
pub fn results(outcome: &Outcome) -> Vec<String> {
    let (_, all) = report(outcome);
    let results = all.lines().filter_map(|line| line.strip_prefix(RESULT));
    results.map(String::from).collect()
}

fn report(outcome: &Outcome) -> (usize, String) {
    let bytes = fs::read(outcome.folder().join("report")).unwrap();
    let number = |at: usize| u64::from_ne_bytes(bytes[at..at + 8].try_into().unwrap()) as usize;
    let notes = &bytes[16..16 + number(8)];
    (number(0), String::from_utf8_lossy(notes).into())
}

/// Lists all regular files below a folder, sorted.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        let kind = entry.file_type().unwrap();
        if kind.is_dir() {
            found.extend(files(&entry.path()));
        } else if kind.is_file() {
            found.push(entry.path());
        }
    }
    sorted(found)
}

pub fn is_trace(path: &Path) -> bool {
    path.extension().is_some_and(|found| found == "pftrace")
}

/// Reads every trace that a host and its children wrote. Panics if one is damaged.
pub fn timelines(outcome: &Outcome) -> Vec<Timeline> {
    let files = files(outcome.folder());
    let traces = files.iter().filter(|path| is_trace(path));
    traces.map(|path| Trace::read(path).timeline).collect()
}

pub fn timeline(outcome: &Outcome, file: &str) -> Timeline {
    Trace::read(&outcome.folder().join(file)).timeline
}

/// Counts the events with this title in all traces of the host and its children.
pub fn count(outcome: &Outcome, title: &str) -> usize {
    let timelines = timelines(outcome);
    timelines.iter().map(|timeline| timeline.count(title)).sum()
}
