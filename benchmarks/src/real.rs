//! Measures the overhead on real code: serde_json with every function annotated, on one document.

use crate::support::{callgrind, cargo, collected, dependency, figures, project, table};
use gpu_annotate_tests::Run;
use gpu_annotate_tests::cargo::{self, succeed};
use gpu_annotate_tests::published::{annotate, fetch};

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let build = |name: &str, features| {
        let dependencies = dependency(features) + "serde_json.path = '../serde_json'";
        project(
            &path("app"),
            &dependencies,
            include_str!("../programs/json.rs"),
        );
        cargo(
            &path("app"),
            "build --release --config profile.release.strip=false",
        );
        std::fs::copy(path("app/target/release/app"), path(name)).unwrap();
    };
    fetch("serde_json", "1.0.145", &path("serde_json"));
    build("plain", &[]);
    let functions = annotate(&path("serde_json"));
    build("off", &[]);
    build("on", &["nvtx", "roctx", "trace"]);

    let (metadata, _) =
        succeed(cargo::cargo().args(["metadata", "--locked", "--format-version=1"]));
    std::fs::write(path("document"), metadata).unwrap();

    let states = [
        ("Plain", "plain", ""),
        ("Off", "off", ""),
        ("Idle", "on", ""),
        ("Recording", "on", "trace"),
    ];
    let prepare = |run: Run, request: &str, rounds| {
        run.args([path("document")])
            .args([rounds])
            .env("GPU_ANNOTATE", request)
    };
    // Time recording last, since the system stays busy with its files for a while afterwards.
    let mut times = [f64::MAX; 4];
    for index in [0, 1, 2].repeat(30).into_iter().chain([3; 10]) {
        let (_, program, request) = states[index];
        times[index] = times[index]
            .min(figures(&prepare(Run::program(path(program)), request, "10").succeed())[0]);
    }
    let counts = states.map(|(_, program, request)| {
        collected(&prepare(callgrind(&path(program)), request, "1").succeed())
    });

    let summary = prepare(Run::program(path("on")), "summary", "1")
        .succeed()
        .stderr;
    let calls: u64 = summary
        .lines()
        .filter_map(|line| line.split_whitespace().next()?.parse::<u64>().ok())
        .sum();
    let size = path("document").metadata().unwrap().len() / 1024;
    let title = format!(
        "serde_json with {functions} annotated functions, on {size} KiB of JSON: {calls} ranges a round"
    );
    table(
        &title,
        &["State", "ms a round", "Ratio", "Instructions, ratio"],
    );
    for (index, (state, ..)) in states.iter().enumerate() {
        let (time, count) = (times[index], counts[index]);
        println!(
            "| {state} | {time:.2} | {:.2} | {:.2} |",
            time / times[0],
            count / counts[0]
        );
    }
}
