//! Runs cargo for tests that need programs built with other features. Each build is made only once.

use crate::repository;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

/// Runs `cargo build` with these arguments, and returns the built files by target name. Each file
/// is a private copy, since a build with other features would overwrite cargo's.
pub fn build(arguments: &str) -> BTreeMap<String, PathBuf> {
    static BUILT: Mutex<BTreeMap<String, BTreeMap<String, PathBuf>>> = Mutex::new(BTreeMap::new());
    let mut built = BUILT
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner);
    built
        .entry(arguments.into())
        .or_insert_with(|| build_now(arguments))
        .clone()
}

/// Returns the target folder for the builds that tests start.
pub fn scratch() -> PathBuf {
    let program = std::env::current_exe().unwrap();
    let is_of_profile = |folder: &&std::path::Path| folder.join("deps").is_dir();
    let profile = program.ancestors().find(is_of_profile).unwrap();
    profile.with_file_name("nested")
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(repository(""))
        .env("CARGO_TARGET_DIR", scratch());
    cargo
}

/// Runs the command, asserts that it succeeded, and returns its standard output and standard error.
#[track_caller]
pub fn succeed(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{stdout}{stderr}");
    (stdout, stderr)
}

fn build_now(arguments: &str) -> BTreeMap<String, PathBuf> {
    let kept = scratch()
        .join("kept")
        .join(arguments.replace(|c: char| !c.is_alphanumeric(), ""));
    std::fs::create_dir_all(&kept).unwrap();
    // A file lock serialises the builds of test runners that use a process for each test.
    let turn = std::fs::File::create(scratch().join("turn")).unwrap();
    // SAFETY: the descriptor is open.
    unsafe { libc::flock(std::os::fd::AsRawFd::as_raw_fd(&turn), libc::LOCK_EX) };

    let (messages, _) = succeed(
        cargo()
            .args(["build", "--message-format=json-render-diagnostics"])
            .args(arguments.split(' ')),
    );
    let mut files = BTreeMap::new();
    for line in messages.lines() {
        let message: serde_json::Value = serde_json::from_str(line).unwrap();
        let (Some(name), Some(file)) = (
            message["target"]["name"].as_str(),
            message["filenames"][0].as_str(),
        ) else {
            continue;
        };
        let mut file = PathBuf::from(file);
        if !file.parent().unwrap().ends_with("deps")
            && file.is_file()
            && name != "build-script-build"
        {
            let (link, temporary) = (kept.join(file.file_name().unwrap()), kept.join("next"));
            let _ = std::fs::remove_file(&temporary);
            std::fs::hard_link(&file, &temporary).unwrap();
            std::fs::rename(&temporary, &link).unwrap();
            file = link;
        }
        files.insert(name.into(), file);
    }
    files
}

/// A configuration in which to build the programs that tests run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Build {
    On,
    Off,
    AbortLto,
}

impl Build {
    /// Returns the path of a program or a stand-in library of `tests/programs`, building it if
    /// needed.
    pub fn file(self, name: &str) -> PathBuf {
        let targets = match self {
            Self::On => "--bins --examples",
            Self::Off => "--bins",
            Self::AbortLto => "--bin scenarios",
        };
        self.with(targets)[name].clone()
    }

    /// Builds the selected packages and targets. The features come from `tests/programs`, which
    /// enables all that the other packages do, so that they share one build of the library.
    pub fn with(self, selection: &str) -> BTreeMap<String, PathBuf> {
        let options = match self {
            Self::On => "--profile checked --features backends",
            Self::Off => "--profile checked",
            Self::AbortLto => "--profile abort-lto --features backends",
        };
        build(&format!("-p gpu-annotate-programs {options} {selection}"))
    }
}

/// Builds one of the programs in `examples/` with every back end, and returns its path.
pub fn example(name: &str) -> PathBuf {
    let package = match name {
        "cuda_pipeline" => "gpu-annotate-cuda-example",
        _ => "gpu-annotate-examples",
    };
    Build::On.with(&format!("-p {package} --example {name}"))[name].clone()
}

/// Builds the `gpu-annotate` command, and returns its path.
pub fn command() -> PathBuf {
    build("-p gpu-annotate-cli")["gpu-annotate"].clone()
}
