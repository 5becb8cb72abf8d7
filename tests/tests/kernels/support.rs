//! Running programs and logs on the stand-in of `tools/stand-in`, and reading what they recorded.

use gpu_annotate_tests::trace::Trace;
use gpu_annotate_tests::{Outcome, Run, Span, cargo, repository};
use std::path::{Path, PathBuf};

fn built(target: &str) -> PathBuf {
    let arguments = "-p gpu-annotate-stand-in --lib -p gpu-annotate-programs --bin kernels \
                     --bin replay --profile checked --features cupti";
    cargo::build(arguments)[target].clone()
}

/// Returns the path of the program that has the CUDA workloads.
pub fn program() -> PathBuf {
    built("kernels")
}

/// Asks for a trace, a summary and kernels.
fn with_recorder(run: Run) -> Run {
    run.env("GPU_ANNOTATE", "trace,summary,kernels")
        .env("GPU_ANNOTATE_OUTPUT", "out.pftrace")
}

/// Prepares a recorded run of a workload, with none of NVIDIA's libraries at hand.
pub fn recorded(workload: &str) -> Run {
    with_recorder(Run::program(program()).args([workload]))
}

/// Returns the path of one of the H100's logs.
pub fn log(name: &str) -> PathBuf {
    repository(&format!("tests/h100/cupti/{name}.jsonl.gz"))
}

pub fn text_of(name: &str) -> String {
    let mut unpacked = flate2::read::GzDecoder::new(std::fs::File::open(log(name)).unwrap());
    std::io::read_to_string(&mut unpacked).unwrap()
}

pub fn lines_of(name: &str) -> Vec<serde_json::Value> {
    let parse = |line| serde_json::from_str(line).unwrap();
    text_of(name).lines().map(parse).collect()
}

/// Prepares a recorded replay of a log, at its own pace.
pub fn replayed(log: &Path) -> Run {
    with_recorder(Run::program(built("replay")).args([log]))
}

/// Gives `run` the stand-in as its CUDA driver, cuBLAS and CUPTI.
pub fn on_stand_in(run: Run) -> Run {
    let folder = run.path("libraries");
    std::fs::create_dir(&folder).unwrap();
    for name in ["libcuda.so.1", "libcublas.so", "libcublas.so.0"] {
        std::os::unix::fs::symlink(built("stand_in"), folder.join(name)).unwrap();
    }
    run.env("GPU_ANNOTATE_CUPTI_LIB", folder.join("libcuda.so.1"))
        .env("LD_LIBRARY_PATH", folder)
}

/// Prepares a run on the stand-in for each major release of CUPTI. With the feature `vendor`, that
/// release's real library steps through the records, which proves their sizes.
pub fn on_releases(run: impl Fn() -> Run) -> [Run; 3] {
    ["11", "12", "13"].map(|major| {
        let run = on_stand_in(run()).env("STAND_IN_RELEASE", major);
        if cfg!(feature = "vendor") {
            let real = gpu_annotate_tests::vendor_tool(&format!("CUPTI_{major}_LIBRARY"));
            return run.env("STAND_IN_REAL_CUPTI", real);
        }
        run
    })
}

/// Returns the number in the program's line `key=number`.
#[track_caller]
pub fn figure(outcome: &Outcome, key: &str) -> u64 {
    let value = |line: &str| line.strip_prefix(key)?.strip_prefix('=')?.parse().ok();
    let found = outcome.stdout.lines().find_map(value);
    found.unwrap_or_else(|| panic!("no {key} in {}{}", outcome.stdout, outcome.stderr))
}

/// Returns the library's messages, apart from those that announce its file and its summary.
pub fn messages(outcome: &Outcome) -> Vec<&str> {
    let lines = outcome.complaints().into_iter();
    let messages = lines.filter_map(|line| line.strip_prefix("gpu-annotate: "));
    messages
        .filter(|message| !message.starts_with("summary of"))
        .collect()
}

/// Asserts that the library printed one message, which contains all these parts.
#[track_caller]
pub fn says(outcome: &Outcome, parts: &[&str]) {
    let lines = messages(outcome);
    let has_parts = |line: &str| parts.iter().all(|part| line.contains(part));
    assert!(
        lines.len() == 1 && has_parts(lines[0]),
        "{parts:?} in {}",
        outcome.stderr
    );
}

/// Runs the workload `host_only`, which must print one message and still record its range.
#[track_caller]
pub fn host_goes_on(run: Run, parts: &[&str]) -> Outcome {
    let outcome = run.succeed();
    says(&outcome, parts);
    assert_eq!(outcome.trace().timeline.paths(), ["host"]);
    outcome
}

/// Returns the trace's device work, in order.
pub fn device_work(trace: &Trace) -> Vec<&Span> {
    let is_on_gpu = |span: &&Span| span.track.as_ref().is_some_and(|t| t.starts_with("CUDA "));
    trace.timeline.spans.iter().filter(is_on_gpu).collect()
}
