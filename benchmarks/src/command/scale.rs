//! Measures the command's CPU time and peak memory on large traces and on many files.

use crate::support::table;
use gpu_annotate_tests::{Outcome, Run, repository, vendor_tool};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

const MILLION: u64 = 1_000_000;
const LARGE_FILE: u64 = 2_000_000_000;

pub fn run(command: &Path) {
    shapes(command);
    beside_perfetto(command);
    large_files(command);
    many_ranks(command);
}

pub struct Usage {
    pub seconds: f64,
    pub mebibytes: f64,
}

fn usage_of(run: &mut Run) -> Usage {
    #[expect(clippy::zombie_processes, reason = "wait4 reaps it")]
    let child = run.command.spawn().unwrap();
    // SAFETY: all zeros are a valid `rusage`, and both pointers are valid.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert_eq!(status, 0, "{:?}", run.command);
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Usage {
        seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        mebibytes: usage.ru_maxrss as f64 / 1024.0,
    }
}

/// Returns the usage of the fastest run, out of as many as fit in twenty seconds (two to thirty).
pub fn measure(command: &Path, words: &str, input: &Path) -> Usage {
    let once = |_| {
        let mut run = Run::program(command).args(words.split(' ')).args([input]);
        run.command.stdout(Stdio::null());
        usage_of(&mut run)
    };
    let began = Instant::now();
    let has_time = |run: &u32| *run < 2 || *run < 30 && began.elapsed().as_secs() < 20;
    let usages = (0..).take_while(has_time).map(once);
    usages
        .min_by(|a, b| a.seconds.total_cmp(&b.seconds))
        .unwrap()
}

fn recording(program: &str, ranges: u64) -> Run {
    Run::program(super::PROGRAMS.join("traced"))
        .args([program, &ranges.to_string()])
        .env("GPU_ANNOTATE", "trace")
}

/// Records a trace and checks that the command finds all its ranges. The file is deleted when the
/// returned `Outcome` is dropped.
pub fn record(command: &Path, program: &str, ranges: u64) -> (PathBuf, Outcome) {
    let outcome = recording(program, ranges).succeed();
    let trace = outcome.traces().remove(0);
    assert_eq!(count_calls(command, &trace), ranges);
    (trace, outcome)
}

pub fn count_calls(command: &Path, input: &Path) -> u64 {
    let report = Run::program(command).args(["report", "--format=json"]);
    let json = report.args([input]).succeed().stdout;
    let report: serde_json::Value = serde_json::from_str(&json).unwrap();
    let lists = ["rows", "kernels"].map(|key| report[key].as_array().unwrap());
    let rows = lists.into_iter().flatten();
    rows.map(|row| row["calls"].as_u64().unwrap()).sum()
}

fn size(path: &Path) -> u64 {
    path.metadata().unwrap().len()
}

fn shapes(command: &Path) {
    const RANGES: u64 = 10 * MILLION;
    table(
        "The command on ten million ranges",
        &["Ranges", "Verb", "Million a second", "MiB"],
    );
    for (shape, program, verbs) in [
        (
            "Nested",
            "flood",
            &["report", "report --tree", "merge -o /dev/null"][..],
        ),
        ("Nested, on a late thread", "flood-late", &["report"]),
        (
            "Formatted, two fields",
            "flood-fields",
            &["report", "report --rate tokens", "report --by layer"],
        ),
        ("Plain API, on a stream", "flood-plain", &["report"]),
        ("Start/end, formatted", "flood-started", &["report"]),
        ("Ended by another thread", "flood-handed", &["report"]),
        ("Marks, with a sample each", "flood-samples", &["report"]),
    ] {
        let (trace, _folder) = record(command, program, RANGES);
        for verb in verbs {
            let Usage { seconds, mebibytes } = measure(command, verb, &trace);
            let rate = RANGES as f64 / seconds / 1e6;
            println!("| {shape} | `{verb}` | {rate:.1} | {mebibytes:.0} |");
        }
    }
}

fn beside_perfetto(command: &Path) {
    const RANGES: u64 = 2 * MILLION;
    let (tiny, _folder) = record(command, "flood", 10);
    let (trace, _folder) = record(command, "flood", RANGES);
    let theirs = perfetto_seconds(&trace, RANGES) - perfetto_seconds(&tiny, 10);
    let ours = measure(command, "report", &trace).seconds;
    table(
        "Two million ranges, and Perfetto's trace processor (WebAssembly, less its start-up)",
        &["`report`, s", "Trace processor, s", "Ratio"],
    );
    println!("| {ours:.3} | {theirs:.2} | {:.0} |", theirs / ours);
}

/// Returns the CPU seconds that Perfetto's trace processor takes to sum the trace's slices by name.
fn perfetto_seconds(trace: &Path, ranges: u64) -> f64 {
    const SQL: &str = "select 'found ' || sum(calls) || ' in ' || sum(total)
        from (select count(*) as calls, sum(dur) as total from slice group by name)";
    // The field numbers come from Perfetto's `trace_processor.proto`.
    let call = |method: u8, argument: &[u8]| field(1, &[&[2 << 3, method], argument].concat());
    let engine = [
        repository("tests/src/readers/engine.cjs"),
        vendor_tool("PERFETTO_ENGINE"),
    ];
    let mut run = Run::program("node").args(engine);

    // Copy in chunks, because our own memory at the time of the spawn counts towards the child's
    // peak.
    let mut requests = File::create(run.path("requests")).unwrap();
    let mut write = |bytes: Vec<u8>| std::io::Write::write_all(&mut requests, &bytes).unwrap();
    let (mut file, mut piece) = (File::open(trace).unwrap(), vec![0; 1 << 20]);
    while let length @ 1.. = std::io::Read::read(&mut file, &mut piece).unwrap() {
        write(call(1, &field(101, &piece[..length])));
    }
    write(call(2, &[]));
    write(call(3, &field(103, &field(1, SQL.as_bytes()))));

    let (requests, replies) = (run.path("requests"), run.path("replies"));
    run.command.stdin(File::open(requests).unwrap());
    run.command.stdout(File::create(&replies).unwrap());
    run.command.stderr(Stdio::null());
    let seconds = usage_of(&mut run).seconds;
    let replies = std::fs::read(replies).unwrap();
    assert!(String::from_utf8_lossy(&replies).contains(&format!("found {ranges} in")));
    seconds
}

/// Encodes a length-delimited protobuf field.
fn field(number: usize, content: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for mut varint in [number << 3 | 2, content.len()] {
        while varint >= 0x80 {
            out.push(varint as u8 | 0x80);
            varint >>= 7;
        }
        out.push(varint as u8);
    }
    [&out, content].concat()
}

fn large_files(command: &Path) {
    table("`report` on a large file", &["Ranges", "GB", "s", "MiB"]);
    for (shape, program) in [
        ("nested", "flood"),
        ("ended by another thread", "flood-handed"),
    ] {
        let (sample, _folder) = record(command, program, MILLION);
        let millions = (LARGE_FILE + LARGE_FILE / 20).div_ceil(size(&sample));
        let (trace, _folder) = record(command, program, millions * MILLION);
        let Usage { seconds, mebibytes } = measure(command, "report", &trace);
        let gigabytes = size(&trace) as f64 / 1e9;
        println!(
            "| {millions} million, {shape} | {gigabytes:.1} | {seconds:.1} | {mebibytes:.0} |"
        );
    }
}

fn many_ranks(command: &Path) {
    const RANGES: u64 = 20_000;
    table(
        "`report` on ranks' files of 20,000 ranges",
        &["Files", "s", "ms a file", "MiB"],
    );
    let (folder, mut recorded) = (tempfile::tempdir().unwrap(), 0);
    for files in [125, 250, 500, 1000] {
        for rank in recorded..files {
            let run = recording("flood", RANGES).env("GPU_ANNOTATE_OUTPUT", folder.path());
            run.env("RANK", rank.to_string())
                .env("WORLD_SIZE", "1000")
                .succeed();
        }
        recorded = files;
        assert_eq!(count_calls(command, folder.path()), files * RANGES);
        let Usage { seconds, mebibytes } = measure(command, "report", folder.path());
        let each = 1000.0 * seconds / files as f64;
        println!("| {files} | {seconds:.2} | {each:.2} | {mebibytes:.0} |");
    }
}
