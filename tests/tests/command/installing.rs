//! `cargo install`, in the dev profile, which is quicker to build.

use crate::support::*;
use gpu_annotate_tests::cargo::{cargo, scratch, succeed};
use gpu_annotate_tests::{Run, packaged, repository};
use std::path::Path;
use std::sync::Mutex;

fn install_and_report(root: &Path, source: &[&str]) {
    // Cargo copies the program out of the shared folder after it has given up its own lock.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let mut install = cargo();
    install
        .current_dir(root)
        .args(["install", "--debug", "--root=."])
        .args(source);
    succeed(install.env("CARGO_TARGET_DIR", scratch().join("install")));
    let outcome = Run::program(root.join("bin/gpu-annotate")).args(["report"]);
    let report = outcome.args([fixture("format-1/ranks")]).succeed().stdout;
    assert_line(&report, &["rank 1", "step"]);
}

#[test]
fn it_installs_from_a_package() {
    let folder = tempfile::tempdir().unwrap();
    packaged::unpack(folder.path());
    let command = format!("gpu-annotate-cli-{}", env!("CARGO_PKG_VERSION"));
    install_and_report(folder.path(), &["--path", &command]);
}

#[test]
fn it_installs_from_a_git_url() {
    let url = format!("file://{}", repository("").display());
    let source = ["--locked", "--git", &url, "gpu-annotate-cli"];
    install_and_report(tempfile::tempdir().unwrap().path(), &source);
}
