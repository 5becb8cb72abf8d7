//! Recorded runs of real workloads, with and without a planted slow-down.

use crate::support::{cargo, dependency, project};
use gpu_annotate_tests::published::{annotate, fetch};
use gpu_annotate_tests::{Run, repository};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

/// `GATE_ROUNDS` replaces it.
const ROUNDS: usize = 100;
pub const LOADS: [&str; 2] = ["quiet", "busy"];

/// The shapes of `programs/planted.rs`.
pub const CHANGES: [&str; 6] = ["all", "some", "tail", "drift", "rank", "device"];
/// A round records these, and then the changes. Names that end in 0 are rank 0, and all others rank 1.
const UNCHANGED: [&str; 4] = ["old0", "old", "same0", "same"];

pub struct Workload {
    pub name: &'static str,
    source: &'static str,
    /// The line after which the slow-down begins, and how often it runs.
    place: (&'static str, u32),
    /// It ends with a number that the work is in proportion to.
    amount: &'static str,
    filter: &'static str,
}

pub const WORKLOADS: [Workload; 4] = [
    Workload {
        name: "pipeline",
        source: "examples/pipeline.rs",
        place: ("fn sweep(&mut self) {", 40),
        amount: "const SWEEPS: usize = 8",
        filter: "info",
    },
    Workload {
        name: "inference",
        source: "examples/inference.rs",
        place: ("weights: &[f32], input: &[f32]) -> Vec<f32> {", 32),
        amount: "Mutex::new((0..8",
        filter: "info",
    },
    Workload {
        name: "server",
        source: "examples/server.rs",
        place: ("scope!(\"part\", payload = part);", 48),
        amount: "const REQUESTS: u64 = 12",
        filter: "info",
    },
    Workload {
        name: "miniz_oxide",
        source: "benchmarks/programs/deflate.rs",
        place: ("scope!(\"pack\");", 40),
        amount: ".take(40",
        // Not the functions that run for each byte.
        filter: "off,piece=info,pack=info,*compress*=info,*_block=info,*_table=info,init_tree=info",
    },
];

/// Traces by load, workload, shape and round.
pub struct Pool(pub PathBuf);

impl Pool {
    pub fn file(&self, load: &str, workload: &Workload, shape: &str, round: usize) -> PathBuf {
        let name = workload.name;
        self.0
            .join(format!("{load}/{name}/{shape}-{round}.pftrace"))
    }

    pub fn rounds(&self, load: &str, workload: &Workload) -> usize {
        let is_there = |round: &usize| self.file(load, workload, "old", *round).exists();
        (0..).take_while(is_there).count()
    }

    pub fn record(&self, programs: &Path) {
        let [quiet, busy] = LOADS;
        self.record_under(quiet, programs);
        let is_done = AtomicBool::new(false);
        std::thread::scope(|threads| {
            threads.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    std::hint::black_box(());
                }
            });
            // Joined by hand, so that the loop ends after a panic too.
            let recorded = threads.spawn(|| self.record_under(busy, programs)).join();
            is_done.store(true, Ordering::Relaxed);
            recorded.unwrap();
        });
    }

    /// The sides take turns, as the manual advises.
    fn record_under(&self, load: &str, programs: &Path) {
        let rounds = std::env::var("GATE_ROUNDS").map_or(ROUNDS, |text| text.parse().unwrap());
        for workload in &WORKLOADS {
            std::fs::create_dir_all(self.0.join(load).join(workload.name)).unwrap();
            for round in 0..rounds {
                for shape in UNCHANGED.into_iter().chain(CHANGES) {
                    let rank = if shape.ends_with('0') { "0" } else { "1" };
                    let outcome = Run::program(programs.join(workload.name))
                        .env("SHAPE", shape)
                        .env("RANK", rank)
                        .env("GPU_ANNOTATE", "trace")
                        .env("GPU_ANNOTATE_FILTER", workload.filter)
                        .env("GPU_ANNOTATE_OUTPUT", "%r.pftrace")
                        .succeed();
                    let trace = outcome.folder().join(format!("{rank}.pftrace"));
                    std::fs::copy(trace, self.file(load, workload, shape, round)).unwrap();
                }
            }
        }
    }
}

/// Gives the folder of the programs. `GATE_LENGTH` makes them do so many times their work.
pub fn build_workloads() -> PathBuf {
    let length: u32 = std::env::var("GATE_LENGTH").map_or(1, |text| text.parse().unwrap());
    let folder = repository("benchmarks/target/gate");
    let read = |path| std::fs::read_to_string(repository(path)).unwrap();
    let manifest = read("examples/Cargo.toml");
    let is_needed = |line: &&str| {
        ["rayon ", "tokio ", "tracing"]
            .iter()
            .any(|name| line.starts_with(name))
    };
    let others: Vec<_> = manifest.lines().filter(is_needed).collect();
    let dependencies = dependency(&["trace", "tracing"])
        + &others.join("\n")
        + "\nminiz_oxide.path = 'miniz_oxide'\n[workspace]\n";
    project(&folder, &dependencies, "fn main() {}");
    let foreign = folder.join("miniz_oxide");
    if !foreign.exists() {
        fetch("miniz_oxide", "0.8.9", &foreign);
        annotate(&foreign);
    }

    std::fs::create_dir_all(folder.join("src/bin")).unwrap();
    let module = read("benchmarks/programs/planted.rs");
    for workload in &WORKLOADS {
        let (source, (place, calls)) = (read(workload.source), workload.place);
        for text in [place, workload.amount] {
            assert_eq!(source.matches(text).count(), 1, "{text}");
        }
        let source = source.replace(workload.amount, &format!("{} * {length}", workload.amount));
        let planted = format!("{place} let _planted = planted::Planted::new({calls} * {length});");
        // The server's one slow client and its primes would take most of the benchmark's time.
        let source = source.replace("from_millis(250)", "from_millis(20)");
        let source = source.replace("100_000 *", "30_000 *");
        let source = source.replace(place, &planted) + &format!("mod planted {{\n{module}}}");
        std::fs::write(folder.join(format!("src/bin/{}.rs", workload.name)), source).unwrap();
    }
    cargo(&folder, "build --release");
    folder.join("target/release")
}
