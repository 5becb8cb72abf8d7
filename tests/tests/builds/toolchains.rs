//! Other toolchains and targets.

use gpu_annotate_tests::cargo::{scratch, succeed};
use gpu_annotate_tests::{Run, Tool, repository};
use std::process::Command;

const ALL: &str = "--features=nvtx,roctx,trace,cupti,sink,tracing";

fn oldest_cargo(arguments: &str) -> Command {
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

    succeed(&mut oldest_cargo("check --locked -p gpu-annotate"));
    succeed(&mut oldest_cargo(
        "build --locked -p gpu-annotate-programs --bin scenarios --features backends",
    ));
    let program = scratch().join("oldest/debug/scenarios");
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

#[test]
fn the_command_compiles_for_windows_and_macos() {
    for target in ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"] {
        succeed(oldest_cargo("check --locked -p gpu-annotate-cli --target").arg(target));
    }
}
