//! The crates as they would be published, and from a git URL.

use gpu_annotate_tests::cargo::{cargo, succeed};
use gpu_annotate_tests::{Run, Tool, repository};
use std::path::Path;
use std::process::Command;

const CRATES: [&str; 4] = [
    "gpu-annotate",
    "gpu-annotate-macros",
    "gpu-annotate-sys",
    "gpu-annotate-trace",
];

/// Builds an application in `folder` with these lines below `[dependencies]`, and runs it. Its
/// library annotates and enables nothing.
fn application_records(folder: &Path, source: &str, patches: &str) {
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
        &(package("app") + ", features = ['trace'] }\nsolver.path = 'solver'\n" + patches),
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
    let (folder, mut patches) = (
        tempfile::tempdir().unwrap(),
        String::from("[patch.crates-io]\n"),
    );
    succeed(
        cargo()
            .args([
                "package",
                "--allow-dirty",
                "--no-verify",
                "--exclude-lockfile",
                "--target-dir",
            ])
            .arg(folder.path())
            .args(CRATES.map(|name| format!("--package={name}"))),
    );
    let version = env!("CARGO_PKG_VERSION");
    for name in CRATES {
        succeed(
            Command::new("tar")
                .current_dir(&folder)
                .args(["xf", &format!("package/{name}-{version}.crate")]),
        );
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            let packaged =
                std::fs::read(folder.path().join(format!("{name}-{version}/{file}"))).unwrap();
            assert!(
                packaged == std::fs::read(repository(file)).unwrap(),
                "{name} {file}"
            );
        }
        patches += &format!("{name}.path = '../{name}-{version}'\n");
    }
    let manifest = std::fs::read_to_string(
        folder
            .path()
            .join(format!("gpu-annotate-{version}/Cargo.toml")),
    );
    assert_eq!(
        manifest
            .unwrap()
            .matches(&format!("version = \"={version}\""))
            .count(),
        3
    );
    application_records(
        &folder.path().join("app"),
        &format!("version = '{version}'"),
        &patches,
    );
}

#[test]
fn a_git_url_works() {
    let source = format!("git = 'file://{}'", repository("").display());
    application_records(tempfile::tempdir().unwrap().path(), &source, "");
}
