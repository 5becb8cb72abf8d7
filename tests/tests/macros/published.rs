//! Published crates pass their own tests with every function annotated.

use gpu_annotate_tests::cargo::{cargo, succeed};
use gpu_annotate_tests::published::{annotate, fetch};

/// Annotates a published crate and runs its tests. `row` is a name that the recorder must see.
fn passes_its_tests(name: &str, version: &str, least: usize, row: &str) {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path().join(name);
    fetch(name, version, &folder);
    // The number of tests that passed, of warnings, and whether the row was printed.
    let test = |options: &str| {
        let mut cargo = cargo();
        cargo
            .current_dir(&folder)
            .env("GPU_ANNOTATE", "summary")
            .args(["test", "--tests"]);
        let (stdout, stderr) = succeed(cargo.args(options.split_whitespace()));
        let warnings = stderr
            .lines()
            .filter(|line| line.starts_with("warning") && !line.contains("generated"));
        let passed = stdout
            .lines()
            .filter(|line| line.ends_with("... ok"))
            .count();
        (
            passed,
            warnings.count(),
            stderr.lines().any(|line| line.ends_with(row)),
        )
    };
    let (passed, warnings, _) = test("");
    let functions = annotate(&folder);
    println!("{name}: {functions} functions, {passed} tests, {warnings} warnings");
    assert!(functions >= least && passed > 30);
    assert_eq!(test(""), (passed, warnings, false));
    assert_eq!(
        test("--features gpu-annotate/trace"),
        (passed, warnings, true)
    );
}

#[test]
fn serde_json() {
    passes_its_tests(
        "serde_json",
        "1.0.145",
        900,
        "Deserializer::parse_whitespace",
    );
}

#[test]
fn async_channel() {
    passes_its_tests("async-channel", "2.5.0", 50, "Sender::try_send");
}
