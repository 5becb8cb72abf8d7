//! Running a script, and reading what it left behind.

use gpu_annotate_tests::trace::Trace;
use gpu_annotate_tests::{Build, Outcome, Run, Timeline, sorted};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The status that `supervise` gives to a host that it had to kill.
pub const HUNG: i32 = 124;

const RESULT: &str = "recorder: ";
const REPORT_BYTES: u64 = 1 << 17;

/// How a host is built and who listens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Off,
    Idle,
    /// With this value of `GPU_ANNOTATE`.
    Set(&'static str),
}

pub const RECORDED: Mode = Mode::Set("trace");
pub const STANDBY: Mode = Mode::Set("standby");
pub const RING: Mode = Mode::Set("ring");

/// A program of `tests/hosts`.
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
    // Hosts may give up root.
    for path in [run.path(""), report.clone()] {
        fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
    }
    let run = run
        .env("HOST_REPORT", report)
        .env("HOST_PLUGIN", program(mode, "host_plugin"))
        .env("HOST_PLUGIN_CONSTRUCTOR", "")
        // Or the C library reserves 64 MiB for each thread, and limits on memory mean little.
        .env("MALLOC_ARENA_MAX", "1");
    match mode {
        Mode::Set(words) => run.env("GPU_ANNOTATE", words),
        _ => run,
    }
}

/// A script, ready to run, with no output named.
pub fn prepare(mode: Mode, script: &str) -> Run {
    supervised(mode, &program(mode, "host")).args([script])
}

/// Runs a script whose trace, if it is recorded, is `out.pftrace`.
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

/// The number of `witness` steps that ran.
pub fn witnesses(outcome: &Outcome) -> usize {
    report(outcome).0
}

/// What the host saw, which must not depend on who listens.
pub fn notes(outcome: &Outcome) -> String {
    let (_, all) = report(outcome);
    let lines = all.split_inclusive('\n');
    lines.filter(|line| !line.starts_with(RESULT)).collect()
}

/// What captures, snapshots and `measure` returned.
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

/// All regular files in a folder, at any depth, sorted.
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

/// How often a title occurs in all those traces.
pub fn count(outcome: &Outcome, title: &str) -> usize {
    let timelines = timelines(outcome);
    timelines.iter().map(|timeline| timeline.count(title)).sum()
}
