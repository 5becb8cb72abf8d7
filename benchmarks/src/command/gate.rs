//! How often `diff --fail-above 10%` fails two runs of one example, and how often it passes a run in
//! which one range takes 20% longer.

use crate::support::{cargo, dependency, project, table};
use gpu_annotate_tests::{Run, repository};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Each example, and the text after which its slow-down begins.
const EXAMPLES: [(&str, &str); 3] = [
    ("pipeline", "fn sweep(&mut self) {"),
    (
        "inference",
        "input: &[f32]) -> Vec<f32> {\n        let neuron",
    ),
    ("server", "scope!(\"part\", payload = part);"),
];
/// Runs on each side of a comparison, and comparisons.
const TRIALS: [(usize, usize); 3] = [(1, 100), (5, 40), (9, 20)];

/// Spins for a part of the time that its block has taken.
const DELAY: &str = r#"
struct Delay(std::time::Instant);

impl Drop for Delay {
    fn drop(&mut self) {
        static FACTOR: std::sync::LazyLock<f64> =
            std::sync::LazyLock::new(|| std::env::var("FACTOR").unwrap().parse().unwrap());
        let wanted = self.0.elapsed().mul_f64(*FACTOR);
        while self.0.elapsed() < wanted {}
    }
}
"#;

pub fn run(command: &Path) {
    let programs = build_examples();
    table(
        "`diff --fail-above 10%` on the examples",
        &[
            "Example",
            "Runs a side",
            "False alarms",
            "20% slow-downs missed",
        ],
    );
    for (name, _) in EXAMPLES {
        for (runs, trials) in TRIALS {
            let (mut false_alarms, mut missed) = (0, 0);
            for _ in 0..trials {
                let [old, same, slow] = record(&programs.join(name), runs);
                false_alarms += usize::from(fails(command, &old, &same));
                missed += usize::from(!fails(command, &old, &slow));
            }
            println!("| {name} | {runs} | {false_alarms} of {trials} | {missed} of {trials} |");
        }
    }
}

/// Gives the folder of the programs.
fn build_examples() -> PathBuf {
    let folder = repository("benchmarks/target/gate");
    let manifest = std::fs::read_to_string(repository("examples/Cargo.toml")).unwrap();
    let is_needed = |line: &&str| {
        ["rayon ", "tokio ", "tracing"]
            .iter()
            .any(|name| line.starts_with(name))
    };
    let others: Vec<_> = manifest.lines().filter(is_needed).collect();
    let dependencies = dependency(&["trace", "tracing"]) + &others.join("\n") + "\n[workspace]\n";
    project(&folder, &dependencies, "fn main() {}");

    std::fs::create_dir_all(folder.join("src/bin")).unwrap();
    for (name, place) in EXAMPLES {
        let source = std::fs::read_to_string(repository(&format!("examples/{name}.rs"))).unwrap();
        assert_eq!(source.matches(place).count(), 1, "{name}");
        let (first_line, rest) = place.split_once('\n').unwrap_or((place, ""));
        let planted =
            format!("{first_line} let _delay = Delay(std::time::Instant::now());\n{rest}");
        let source = source.replace(place, &planted) + DELAY;
        std::fs::write(folder.join(format!("src/bin/{name}.rs")), source).unwrap();
    }
    cargo(&folder, "build --release");
    folder.join("target/release")
}

/// The sides take turns, as the manual advises. The last is the slow one.
fn record(program: &Path, runs: usize) -> [TempDir; 3] {
    let folders = [(); 3].map(|()| tempfile::tempdir().unwrap());
    for _ in 0..runs {
        for (factor, folder) in ["1", "1", "1.2"].iter().zip(&folders) {
            let run = Run::program(program)
                .env("FACTOR", factor)
                .env("GPU_ANNOTATE", "trace");
            run.env("GPU_ANNOTATE_OUTPUT", folder.path()).succeed();
        }
    }
    folders
}

fn fails(command: &Path, old: &TempDir, new: &TempDir) -> bool {
    let diff = Run::program(command).args(["diff", "--fail-above=10%"]);
    let outcome = diff.args([old.path(), new.path()]).finish();
    assert!(
        matches!(outcome.status.code(), Some(0 | 1)),
        "{}",
        outcome.stderr
    );
    !outcome.status.success()
}
