//! Measures `diff --fail-above 10%` as a classifier: how often it stops a change that costs nothing,
//! and how often it catches one that adds 25% to a row's time. It also times a large gate.
//!
//! | Variable | Effect |
//! |---|---|
//! | `GATE_POOL` | A folder in which the runs are kept, and from which they are taken if it has them |
//! | `GATE_ONLY` | The parts to run, with commas: `real`, `simulated`, `h100` and `speed` |
//! | `GATE_COMMAND` | Another build of the command to measure |

mod export;
mod h100;
mod noise;
mod real;
mod simulated;
mod trials;

use crate::support::{median, table};
use gpu_annotate_tests::Run;
use std::path::{Path, PathBuf};
use std::time::Instant;
use trials::Workload;

/// Makes the runs that a pool lacks, and returns their workloads.
type Workloads = fn(&Path) -> Vec<Workload>;

/// `build` builds this checkout's command.
pub fn run(build: impl FnOnce() -> PathBuf) {
    let command = std::env::var_os("GATE_COMMAND").map_or_else(build, PathBuf::from);
    let temporary = tempfile::tempdir().unwrap();
    let pool = std::env::var_os("GATE_POOL").map_or(temporary.path().into(), PathBuf::from);
    let is_wanted = |part: &str| {
        std::env::var("GATE_ONLY").map_or(true, |only| only.split(',').any(|word| word == part))
    };
    let parts: [(&str, Workloads); 3] = [
        ("real", real::workloads),
        ("simulated", simulated::workloads),
        ("h100", h100::workloads),
    ];
    for (part, workloads) in parts.into_iter().filter(|(part, _)| is_wanted(part)) {
        print_rates(&command, part, &workloads(&pool));
    }
    if is_wanted("speed") {
        print_speed(&command, &pool);
    }
}

/// The workloads of one part have the same cases.
fn print_rates(command: &Path, part: &str, workloads: &[Workload]) {
    let cases = workloads[0].cases.iter().map(|case| case.name);
    let columns: Vec<_> = ["Workload", "Runs a side"]
        .into_iter()
        .chain(cases)
        .collect();
    table(
        &format!("The gate on {part} workloads: failures in 100"),
        &columns,
    );
    for runs in [5, 3, 1] {
        for workload in workloads {
            let rates = workload
                .cases
                .iter()
                .map(|case| workload.failures(command, case, runs));
            let cells: Vec<_> = rates.map(|rate| format!("{:.0}", 100.0 * rate)).collect();
            println!("| {} | {runs} | {} |", workload.name, cells.join(" | "));
        }
    }
}

fn print_speed(command: &Path, pool: &Path) {
    let sides = simulated::large_job(pool);
    let seconds = (0..3).map(|_| {
        let began = Instant::now();
        Run::program(command).args(["diff"]).args(&sides).succeed();
        began.elapsed().as_secs_f64()
    });
    table(
        "The gate on 200 rows and 64 ranks",
        &["Runs a side", "Seconds"],
    );
    println!("| 5 | {:.2} |", median(seconds));
}
