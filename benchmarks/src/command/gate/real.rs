//! Recorded runs of real programs, with and without a planted slowdown.

use super::trials::{Case, Workload};
use crate::support::{cargo, dependency, project};
use gpu_annotate_tests::published::{annotate, fetch};
use gpu_annotate_tests::{Run, repository};
use std::path::{Path, PathBuf};

/// The number of rounds to record, unless `GATE_ROUNDS` gives it.
const ROUNDS: usize = 100;
/// The programs run alone, and then beside a busy loop.
const LOADS: [&str; 2] = ["quiet", "busy"];

/// The variants are the shapes of `programs/planted.rs`. Those that end in 0 run as rank 0, and all
/// others as rank 1.
const CASES: [Case; 8] = [
    Case::harmless("No change", &["same"]),
    Case {
        sides: [&["old0", "old"], &["same0", "same"]],
        ..Case::harmless("No change, on two ranks", &[])
    },
    Case::slower("All calls", &["all"]),
    Case::slower("Every fourth", &["some"]),
    Case::slower("Two calls", &["tail"]),
    Case::slower("A drift", &["drift"]),
    Case {
        sides: [&["old0", "old"], &["same0", "rank"]],
        ..Case::slower("One rank", &[])
    },
    Case::slower("The device", &["device"]),
];

/// A program, and where the slowdown is planted in it.
struct Program {
    name: &'static str,
    source: &'static str,
    /// The source text after which the slowdown begins, and how often that line runs.
    place: (&'static str, u32),
    /// Source text that ends with a number to which the amount of work is proportional.
    amount: &'static str,
    /// The value of `GPU_ANNOTATE_FILTER`.
    filter: &'static str,
}

const PROGRAMS: [Program; 4] = [
    Program {
        name: "pipeline",
        source: "examples/pipeline.rs",
        place: ("fn sweep(&mut self) {", 40),
        amount: "const SWEEPS: usize = 8",
        filter: "info",
    },
    Program {
        name: "inference",
        source: "examples/inference.rs",
        place: ("weights: &[f32], input: &[f32]) -> Vec<f32> {", 32),
        amount: "Mutex::new((0..8",
        filter: "info",
    },
    Program {
        name: "server",
        source: "examples/server.rs",
        place: ("scope!(\"part\", payload = part);", 48),
        amount: "const REQUESTS: u64 = 12",
        filter: "info",
    },
    Program {
        name: "miniz_oxide",
        source: "benchmarks/programs/deflate.rs",
        place: ("scope!(\"pack\");", 40),
        amount: ".take(40",
        // This leaves out the functions that run for each byte.
        filter: "off,piece=info,pack=info,*compress*=info,*_block=info,*_table=info,init_tree=info",
    },
];

/// Records the runs, unless the pool has some. Returns the workloads that it has then.
pub fn workloads(pool: &Path) -> Vec<Workload> {
    let [quiet, busy] = LOADS.map(|load| {
        PROGRAMS.each_ref().map(|program| Workload {
            name: format!("{}, {load}", program.name),
            folder: pool.join(load).join(program.name),
            extension: "pftrace",
            cases: CASES.into(),
        })
    });
    if quiet
        .iter()
        .chain(&busy)
        .all(|workload| workload.rounds() == 0)
    {
        let folder = build_programs();
        record(&folder, &quiet);
        beside_busy_loop(|| record(&folder, &busy));
    }
    quiet
        .into_iter()
        .chain(busy)
        .filter(|workload| workload.rounds() > 0)
        .collect()
}

fn beside_busy_loop(work: impl FnOnce() + Send) {
    std::thread::scope(|threads| {
        let worker = threads.spawn(work);
        while !worker.is_finished() {
            std::hint::black_box(());
        }
    });
}

/// Records each program in `folder` into its workload. The variants take turns, as the manual advises.
fn record(folder: &Path, workloads: &[Workload]) {
    let rounds = std::env::var("GATE_ROUNDS").map_or(ROUNDS, |text| text.parse().unwrap());
    for (program, workload) in PROGRAMS.iter().zip(workloads) {
        workload.generate(rounds, |variant, _, path| {
            let rank = if variant.ends_with('0') { "0" } else { "1" };
            let outcome = Run::program(folder.join(program.name))
                .env("SHAPE", variant)
                .env("RANK", rank)
                .env("GPU_ANNOTATE", "trace")
                .env("GPU_ANNOTATE_FILTER", program.filter)
                .env("GPU_ANNOTATE_OUTPUT", "%r.pftrace")
                .succeed();
            std::fs::copy(outcome.folder().join(format!("{rank}.pftrace")), path).unwrap();
        });
    }
}

/// Builds the programs, and returns their folder. `GATE_LENGTH` multiplies their work.
fn build_programs() -> PathBuf {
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
    for program in &PROGRAMS {
        let (source, (place, calls)) = (read(program.source), program.place);
        for text in [place, program.amount] {
            assert_eq!(source.matches(text).count(), 1, "{text}");
        }
        let source = source.replace(program.amount, &format!("{} * {length}", program.amount));
        let planted = format!("{place} let _planted = planted::Planted::new({calls} * {length});");
        // The server's one slow client and its primes would take most of the benchmark's time.
        let source = source.replace("from_millis(250)", "from_millis(20)");
        let source = source.replace("100_000 *", "30_000 *");
        let source = source.replace(place, &planted) + &format!("mod planted {{\n{module}}}");
        std::fs::write(folder.join(format!("src/bin/{}.rs", program.name)), source).unwrap();
    }
    cargo(&folder, "build --release");
    folder.join("target/release")
}
