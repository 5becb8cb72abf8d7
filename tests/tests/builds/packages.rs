//! Tests that the crates work as published packages, and as a git dependency.

use gpu_annotate_tests::cargo::{cargo, succeed};
use gpu_annotate_tests::{Run, Tool, packaged, repository};
use std::path::Path;
use std::process::Command;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Builds an application in `folder` that depends on our crate from `source`, and checks its trace.
/// The application uses a library that annotates but enables no features.
fn application_records(folder: &Path, source: &str) {
    let write = |file: &str, text: &str| {
        std::fs::create_dir_all(folder.join(file).parent().unwrap()).unwrap();
        std::fs::write(folder.join(file), text).unwrap();
    };
    let package = |name| {
        format!(
            "[package]\nname = '{name}'\nedition = '2021'\n[dependencies]\ngpu-annotate = {{ {source}"
        )
    };
    write("solver/Cargo.toml", &(package("solver") + " }"));
    write(
        "solver/src/lib.rs",
        "#![deny(warnings)] #[gpu_annotate::range] pub fn solve() {}",
    );
    write(
        "Cargo.toml",
        &(package("app") + ", features = ['trace'] }\nsolver.path = 'solver'\n"),
    );
    write(
        "src/main.rs",
        "#[gpu_annotate::range] fn main() { solver::solve() }",
    );
    succeed(
        cargo()
            .current_dir(folder)
            .args(["build", "--target-dir=target"]),
    );
    let outcome = Run::program(folder.join("target/debug/app"))
        .under(Tool::Recorder)
        .succeed();
    assert_eq!(
        outcome.timeline(Tool::Recorder).paths(),
        ["app::main", "app::main > solver::solve"]
    );
}

#[test]
fn the_packaged_crates_work_outside_the_checkout() {
    let folder = tempfile::tempdir().unwrap();
    for (name, unpacked) in packaged::unpack(folder.path()) {
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            let packaged = std::fs::read(unpacked.join(file)).ok();
            assert!(
                packaged == std::fs::read(repository(file)).ok(),
                "{name} {file}"
            );
        }
    }
    application_records(
        &folder.path().join("app"),
        &format!("version = '{VERSION}'"),
    );
}

/// Only `gpu-annotate` has a stable interface, so it must pin the exact version of our other
/// crates.
#[test]
fn the_crates_behind_the_library_are_pinned_exactly() {
    let mut pinned = 0;
    for package in packaged::packages() {
        for dependency in package["dependencies"].as_array().unwrap() {
            let is_ours = dependency["name"]
                .as_str()
                .unwrap()
                .starts_with("gpu-annotate-");
            if is_ours && dependency["kind"] != "dev" {
                assert_eq!(
                    dependency["req"],
                    format!("={VERSION}"),
                    "{}",
                    package["name"]
                );
                pinned += 1;
            }
        }
    }
    assert_ne!(pinned, 0);
}

#[test]
fn a_git_url_works() {
    // Commit the working tree to a new repository, since cargo cannot fetch from a shallow clone.
    let remote = tempfile::tempdir().unwrap();
    let git = || {
        let mut git = Command::new("git");
        git.current_dir(repository(""))
            .env("GIT_DIR", remote.path());
        git
    };
    succeed(git().args(["init", "--bare"]));
    for arguments in [
        "add --all",
        "-c user.name=test -c user.email=test@example.com commit --no-gpg-sign --message=all",
    ] {
        succeed(git().arg("--work-tree=.").args(arguments.split(' ')));
    }
    let source = format!("git = 'file://{}'", remote.path().display());
    application_records(tempfile::tempdir().unwrap().path(), &source);
}
