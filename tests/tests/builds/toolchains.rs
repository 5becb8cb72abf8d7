//! Tests the oldest supported Rust, and compiles for the other supported targets.

use gpu_annotate_tests::cargo::{scratch, succeed};
use gpu_annotate_tests::{Run, Tool, repository};
use std::process::Command;

const HOST: &str = "--target=x86_64-unknown-linux-gnu";
const ALL: &str = "--features=nvtx,roctx,trace,cupti,sink,tracing";

/// Prepares a cargo command of the oldest supported Rust. Pass a `--target`, so that all such
/// builds share the compiled macros.
pub fn oldest_cargo(arguments: &str) -> Command {
    let bin = gpu_annotate_tests::vendor_tool("OLDEST_RUST");
    let mut cargo = Command::new(bin.join("cargo"));
    cargo.current_dir(repository("")).args(arguments.split(' '));
    cargo
        .env("RUSTC", bin.join("rustc"))
        .env("RUSTFLAGS", "-Dwarnings")
        .env("CARGO_TARGET_DIR", scratch().join("oldest"));
    cargo
}

#[test]
fn the_oldest_supported_rust_builds_a_program_that_records() {
    let stated = std::fs::read_to_string(repository("Cargo.toml")).unwrap();
    let (version, _) = succeed(&mut oldest_cargo("--version"));
    assert!(
        stated.contains(&format!("rust-version = \"{}\"", &version[6..10])),
        "{version}"
    );

    for arguments in [
        "check --locked -p gpu-annotate",
        "check --locked -p gpu-annotate-cli",
        "build --locked -p gpu-annotate-programs --bin scenarios --features backends",
    ] {
        succeed(oldest_cargo(arguments).arg(HOST));
    }
    let program = scratch().join("oldest/x86_64-unknown-linux-gnu/debug/scenarios");
    for scenario in ["names", "boxed", "fields"] {
        let paths = |run: Run| {
            run.under(Tool::Recorder)
                .succeed()
                .timeline(Tool::Recorder)
                .paths()
        };
        assert_eq!(
            paths(Run::program(&program).args([scenario])),
            paths(Run::scenario(scenario))
        );
    }
}

#[test]
fn windows_macos_arm_and_wasm_compile_without_a_warning() {
    for target in [
        "x86_64-pc-windows-msvc",
        "aarch64-apple-darwin",
        "aarch64-unknown-linux-gnu",
        "wasm32-unknown-unknown",
    ] {
        succeed(oldest_cargo("check --locked -p gpu-annotate --target").args([target, ALL]));
    }
}

/// The command is checked without SQLite, which would need a C compiler for each target.
#[test]
fn the_command_compiles_for_windows_and_macos() {
    for target in ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"] {
        let check = "check --locked -p gpu-annotate-cli --no-default-features --target";
        succeed(oldest_cargo(check).arg(target));
    }
}
