//! `diff --fail-above 10%` as a classifier, beside an earlier release's rule: how often it stops
//! two sides of the same code, and how often it catches a change that adds 25% to a row's time.

mod pool;

use crate::support::{cargo, table};
use gpu_annotate_tests::{Run, repository};
use pool::{CHANGES, LOADS, Pool, WORKLOADS, Workload};
use std::ops::Range;
use std::path::{Path, PathBuf};

const EARLIER: &str = "61aa291";

/// `GATE_POOL` names a folder in which the runs are kept, and from which they are taken if it has them.
pub fn run(command: &Path) {
    let temporary = tempfile::tempdir().unwrap();
    let pool = Pool(std::env::var_os("GATE_POOL").map_or(temporary.path().into(), PathBuf::from));
    if !pool.0.join(LOADS[0]).exists() {
        pool.record(&pool::build_workloads());
    }
    let commands = [command, &build_earlier_release()];
    let columns = [&["Machine", "Workload", "False alarms"][..], &CHANGES].concat();
    for runs in [5, 1] {
        let title = format!(
            "{runs} a side: false alarms and changes caught, in 100; in brackets by {EARLIER}"
        );
        table(&title, &columns);
        for load in LOADS {
            for workload in &WORKLOADS {
                let trials = Trials {
                    pool: &pool,
                    load,
                    workload,
                    runs,
                };
                let cells = trials.cells(commands).join(" | ");
                println!("| {load} | {} | {cells} |", workload.name);
            }
        }
    }
}

fn build_earlier_release() -> PathBuf {
    let folder = repository("benchmarks/target").join(EARLIER);
    if !folder.exists() {
        std::fs::create_dir_all(&folder).unwrap();
        let unpack = format!("git -C \"$0\" archive {EARLIER} | tar -x -C \"$1\"");
        let shell = Run::program("sh").args(["-c", &unpack]);
        shell.args([&repository(""), &folder]).succeed();
    }
    cargo(&folder, "build --release -p gpu-annotate-cli");
    folder.join("target/release/gpu-annotate")
}

/// Comparisons of so many rounds in a row, one from each round on.
struct Trials<'a> {
    pool: &'a Pool,
    load: &'a str,
    workload: &'a Workload,
    runs: usize,
}

impl Trials<'_> {
    fn cells(&self, commands: [&Path; 2]) -> Vec<String> {
        let cell = |[new, old]: [f64; 2]| format!("{new:.0} ({old:.0})");
        // A gate that cannot judge stops the same code too, and has caught nothing.
        let false_alarms = commands.map(|command| {
            let alone = self.rate(command, &["old"], &["same"], &[1, 2]);
            let of_ranks = self.rate(command, &["old0", "old"], &["same0", "same"], &[1, 2]);
            (alone + of_ranks) / 2.0
        });
        let caught = CHANGES.map(|change| {
            commands.map(|command| match change {
                "rank" => self.rate(command, &["old0", "old"], &["same0", change], &[1]),
                _ => self.rate(command, &["old"], &[change], &[1]),
            })
        });
        [false_alarms].into_iter().chain(caught).map(cell).collect()
    }

    /// How many of 100 comparisons end with one of these statuses.
    fn rate(&self, command: &Path, old: &[&str], new: &[&str], statuses: &[i32]) -> f64 {
        let firsts = 0..self.pool.rounds(self.load, self.workload) + 1 - self.runs;
        let counted = firsts.clone().filter(|first| {
            let diff = Run::program(command).args(["diff", "old", "new", "--fail-above=10%"]);
            for (side, shapes) in [("old", old), ("new", new)] {
                self.fill(&diff.path(side), shapes, *first..first + self.runs);
            }
            let outcome = diff.finish();
            assert!(outcome.stdout.contains("Verdict"), "{}", outcome.stderr);
            statuses.contains(&outcome.status.code().unwrap())
        });
        100.0 * counted.count() as f64 / firsts.len() as f64
    }

    fn fill(&self, side: &Path, shapes: &[&str], rounds: Range<usize>) {
        std::fs::create_dir(side).unwrap();
        for round in rounds {
            for shape in shapes {
                let file = self.pool.file(self.load, self.workload, shape, round);
                std::fs::copy(&file, side.join(file.file_name().unwrap())).unwrap();
            }
        }
    }
}
