//! Helpers shared by the benchmark's sections.

use gpu_annotate_tests::cargo::succeed;
use gpu_annotate_tests::{Outcome, Run, repository, vendor_tool};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub const OURS: &str = "gpu-annotate";

/// The names of the annotation shapes that `subject/src/recorded.rs` defines.
pub const RECORDED_SHAPES: [&str; 7] = [
    "static name",
    "payload",
    "start",
    "async function",
    "two counter samples",
    "three fields",
    "formatted name",
];

/// Builds an NVTX tool whose calls return at once. It is deleted when the `Outcome` is dropped.
pub fn do_nothing_tool() -> (Outcome, PathBuf) {
    let built = Run::program("cc")
        .args("-O2 -Wall -Wextra -Werror -shared -fPIC -o tool.so -isystem".split(' '))
        .args([
            vendor_tool("NVTX_INCLUDE"),
            repository("benchmarks/subject/native/tool.c"),
        ])
        .succeed();
    let tool = built.folder().join("tool.so");
    (built, tool)
}

/// The path of the program in `subject/`, which is built on first use.
pub static SUBJECT: LazyLock<PathBuf> = LazyLock::new(|| {
    cargo(
        &repository("benchmarks"),
        "build --release --locked -p subject",
    );
    repository("benchmarks/target/release/subject")
});

/// Runs cargo in `folder` with that folder's own `target`, and returns its standard error.
pub fn cargo(folder: &Path, arguments: &str) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    succeed(
        cargo
            .current_dir(folder)
            .env_remove("CARGO_TARGET_DIR")
            .args(arguments.split_whitespace()),
    )
    .1
}

/// Writes a package named `app` with these dependencies and this `main.rs`.
pub fn project(folder: &Path, dependencies: &str, main: &str) {
    std::fs::create_dir_all(folder.join("src")).unwrap();
    let manifest = "[package]\nname = 'app'\nedition = '2024'\n[profile.release]\nstrip = true\n[dependencies]\n";
    std::fs::write(
        folder.join("Cargo.toml"),
        format!("{manifest}{dependencies}"),
    )
    .unwrap();
    std::fs::write(folder.join("src/main.rs"), main).unwrap();
}

/// Returns the `[dependencies]` line for this checkout's gpu-annotate with these features.
pub fn dependency(features: &[&str]) -> String {
    format!(
        "gpu-annotate = {{ path = '{}', features = {features:?} }}\n",
        repository("gpu-annotate").display()
    )
}

/// Prepares to run the program under callgrind, counting only inside its function `counted`.
pub fn callgrind(program: &Path) -> Run {
    Run::program("valgrind")
        .args(["--tool=callgrind", "--toggle-collect=counted"])
        .args([program])
}

pub fn collected(outcome: &Outcome) -> f64 {
    let count = outcome
        .stderr
        .lines()
        .find_map(|line| line.split_once("Collected : "))
        .unwrap()
        .1;
    let count = count.parse().unwrap();
    assert!(count > 0.0, "nothing was counted");
    count
}

/// Returns the numbers that a program printed on lines of their own.
pub fn figures(outcome: &Outcome) -> Vec<f64> {
    outcome
        .stdout
        .lines()
        .filter_map(|line| line.parse().ok())
        .collect()
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Prints the title and header of a Markdown table.
pub fn table(title: &str, columns: &[&str]) {
    println!(
        "\n{title}\n\n| {} |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len())
    );
}
