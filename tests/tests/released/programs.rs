//! Each release's examples, manual and API documentation are taken from git's history, and built and
//! run against today's crates. So is `corpus/api.rs`, which names every released item.

use crate::RELEASES;
use gpu_annotate_tests::cargo::{cargo, scratch, succeed};
use gpu_annotate_tests::{Run, Tool, repository};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const MANIFEST: &str = r#"
[package]
name = "released"
edition = "2024"

[workspace]

[features]
on = ["gpu-annotate/nvtx", "gpu-annotate/roctx", "gpu-annotate/trace", "gpu-annotate/cupti", "gpu-annotate/sink"]

[dependencies]
gpu-annotate = { path = 'LIBRARY', features = ["tracing"] }
cudarc = { version = "0.19", default-features = false, features = ["std", "driver", "nvrtc", "dynamic-loading", "cuda-12000"] }
rayon = "1.10"
tokio = { version = "1.40", features = ["rt-multi-thread", "sync", "time"] }
tracing = "0.1"
tracing-subscriber = { version = "0.3.18", default-features = false, features = ["registry"] }

[profile.dev]
debug = false
incremental = false
"#;

/// Examples with these words cannot run off: they name items of the feature `sink`, or assert on
/// what a listener gets.
const NEED_A_BACKEND: [&str; 2] = ["sink::", "capture::standby()"];

/// Each program that needs no GPU, a part of what it prints, and a range that it records.
const PROGRAMS: [(&str, &str, &str); 4] = [
    ("pipeline", "before 3139700, after 3139700", "iteration 4"),
    ("server", "request 1: 17984 primes", "server:request 11"),
    ("log_handler", "the middle is at 20000.0", "solver:MatMult"),
    ("inference", "request 7: class", "model:layer 3"),
];

/// [`PROGRAMS`], of each release.
fn programs() -> impl Iterator<Item = (String, &'static str, &'static str)> {
    RELEASES.into_iter().flat_map(|release| {
        PROGRAMS.map(|(name, output, range)| (format!("{release}_{name}"), output, range))
    })
}

fn git(arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    succeed(git.current_dir(repository("")).args(arguments)).0
}

/// Leaves a file alone if it has this text, so that cargo need not build it again.
fn write(path: &Path, text: &str) {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        return;
    }
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// The text of a source file's documentation comments.
fn documentation(source: &str) -> String {
    let mut text = String::new();
    for line in source.lines().map(str::trim_start) {
        if let Some(comment) = line.strip_prefix("///").or(line.strip_prefix("//!")) {
            text += comment.strip_prefix(' ').unwrap_or(comment);
            text += "\n";
        }
    }
    text
}

/// A page's blocks of code, with their fences.
fn examples(page: &str) -> impl Iterator<Item = String> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.map(|code| format!("```{code}```"))
}

/// Writes the release's programs into the package, and gives the examples of its pages.
fn check_out(release: &str, package: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for path in git(&["ls-tree", "-r", "--name-only", release]).lines() {
        let read = || git(&["show", &format!("{release}:{path}")]);
        let is_rust_in = |folder| path.starts_with(folder) && path.ends_with(".rs");
        // That one would build wgpu. Of ours it uses only `Queue` and the macros.
        if is_rust_in("examples/") && !is_rust_in("examples/wgpu/") {
            let name = path.rsplit('/').next().unwrap();
            write(&package.join(format!("examples/{release}_{name}")), &read());
        } else if is_rust_in("gpu-annotate/src/") {
            found.extend(examples(&documentation(&read())));
        } else if path == "README.md" || path.starts_with("docs/") && path.ends_with(".md") {
            found.extend(examples(&read()));
        }
    }
    found
}

/// One package of all the released programs, whose library is documented by the released examples.
fn package() -> PathBuf {
    let package = scratch().join("released");
    let examples = RELEASES.map(|release| check_out(release, &package));
    let mut library = format!(
        "#[path = {:?}]\nmod api;\n",
        repository("tests/corpus/api.rs")
    );
    for (index, example) in BTreeSet::from_iter(examples.concat()).iter().enumerate() {
        if NEED_A_BACKEND.iter().any(|word| example.contains(word)) {
            library += "#[cfg(feature = \"on\")]\n";
        }
        library += &format!("#[doc = {example:?}]\npub mod example_{index} {{}}\n");
    }
    write(&package.join("src/lib.rs"), &library);
    let manifest = MANIFEST.replace("LIBRARY", repository("gpu-annotate").to_str().unwrap());
    write(&package.join("Cargo.toml"), &manifest);
    fs::copy(repository("Cargo.lock"), package.join("Cargo.lock")).unwrap();
    package
}

fn cargo_in(package: &Path, arguments: &str) -> Command {
    let mut cargo = cargo();
    cargo.current_dir(package).args(arguments.split(' '));
    cargo
}

/// The number of the documentation's examples that ran and passed.
fn run_documentation(package: &Path, features: &str, request: &str) -> usize {
    let traces = tempfile::tempdir().unwrap();
    let (report, _) = succeed(
        cargo_in(package, &format!("test --doc --features={features}"))
            .env("GPU_ANNOTATE", request)
            .env("GPU_ANNOTATE_OUTPUT", traces.path()),
    );
    let passed = report.lines().filter(|line| line.ends_with("... ok"));
    passed.count()
}

/// Builds the programs, and gives the folder that holds them.
fn build_programs(package: &Path, features: &str) -> PathBuf {
    let build = format!("build --examples --features={features}");
    succeed(&mut cargo_in(package, &build));
    scratch().join("debug/examples")
}

#[test]
fn the_released_examples_run_off_idle_and_recorded() {
    let package = package();

    let folder = build_programs(&package, "");
    for (name, output, _) in programs() {
        let off = Run::program(folder.join(&name)).under(Tool::Recorder);
        let off = off.succeed();
        assert!(off.stdout.contains(output), "{name}: {}", off.stdout);
        assert!(off.traces().is_empty(), "{name}");
    }
    assert_eq!(run_documentation(&package, "", "trace"), 98);

    let folder = build_programs(&package, "on");
    for (name, output, range) in programs() {
        let idle = Run::program(folder.join(&name)).succeed();
        let recorded = Run::program(folder.join(&name)).under(Tool::Recorder);
        let recorded = recorded.succeed();
        for stdout in [&idle.stdout, &recorded.stdout] {
            assert!(stdout.contains(output), "{name}: {stdout}");
        }
        assert!(recorded.timeline(Tool::Recorder).count(range) > 0, "{name}");
    }
    for request in ["auto", "trace,summary"] {
        assert_eq!(run_documentation(&package, "on", request), 129, "{request}");
    }
}
