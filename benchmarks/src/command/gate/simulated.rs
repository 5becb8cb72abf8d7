//! Simulated workloads with the shapes that raise false alarms: sparse rows, many ranks, and requests
//! with varying numbers of kernels.

use super::export::Export;
use super::noise::Noise;
use super::trials::{Case, Workload};
use std::path::{Path, PathBuf};

const ROUNDS: usize = 104;
const CASES: [Case; 2] = [
    Case::harmless("No change", &["same"]),
    Case::slower("25% slower", &["slower"]),
];

/// A job in which each rank calls each row in turn. The planted change is in the last rank's first row.
#[derive(Clone, Copy)]
struct Job {
    ranks: u64,
    rows: u8,
    calls: usize,
    /// The probability that a row is missing from a run. The first row is always there.
    absent: f64,
}

const JOBS: [(&str, Job); 4] = [
    (
        "20 sparse rows",
        Job {
            ranks: 1,
            rows: 20,
            calls: 20,
            absent: 0.1,
        },
    ),
    (
        "1 row on 4 ranks",
        Job {
            ranks: 4,
            rows: 1,
            calls: 40,
            absent: 0.0,
        },
    ),
    (
        "3 rows on 8 ranks",
        Job {
            ranks: 8,
            rows: 3,
            calls: 40,
            absent: 0.0,
        },
    ),
    (
        "1 row on 64 ranks",
        Job {
            ranks: 64,
            rows: 1,
            calls: 40,
            absent: 0.0,
        },
    ),
];

/// Generates the runs that the pool lacks.
pub fn workloads(pool: &Path) -> Vec<Workload> {
    let workload = |name: &str, simulate: &dyn Fn(u64, f64) -> Export| {
        let folder = pool.join("simulated").join(name);
        let workload = Workload {
            name: name.into(),
            folder,
            extension: "sqlite",
            cases: CASES.into(),
        };
        workload.generate(ROUNDS, |variant, seed, path| {
            simulate(seed, if variant == "slower" { 1.25 } else { 1.0 }).save(path);
        });
        workload
    };
    let jobs = JOBS.map(|(name, job)| workload(name, &|seed, factor| job.simulate(seed, factor)));
    jobs.into_iter()
        .chain([workload("1 to 40 kernels a request", &requests)])
        .collect()
}

/// The folders of two sides, each with five runs of 200 rows on 64 ranks.
pub fn large_job(pool: &Path) -> [PathBuf; 2] {
    let job = Job {
        ranks: 64,
        rows: 200,
        calls: 5,
        absent: 0.0,
    };
    [0, 1].map(|side| {
        let folder = pool.join(format!("large/{side}"));
        if !folder.exists() {
            std::fs::create_dir_all(&folder).unwrap();
            for seed in 5 * side..5 * side + 5 {
                job.simulate(seed, 1.0)
                    .save(&folder.join(format!("{seed}.sqlite")));
            }
        }
        std::path::absolute(folder).unwrap()
    })
}

impl Job {
    fn simulate(self, seed: u64, planted: f64) -> Export {
        let (mut export, mut noise) = (Export::new(seed), Noise::new(seed));
        let machine = noise.of_run();
        for rank in 0..self.ranks {
            if self.ranks > 1 {
                export.begin_rank(rank);
            }
            let mut rows = Vec::new();
            for row in 0..self.rows {
                let factor = if row == 0 && rank == self.ranks - 1 {
                    planted
                } else {
                    1.0
                };
                // Names that differ only in digits would share a row.
                let name = format!(
                    "phase {}{}",
                    char::from(b'a' + row / 26),
                    char::from(b'a' + row % 26)
                );
                if row == 0 || noise.0.f64() >= self.absent {
                    rows.push((name, 500e3 * machine * factor * noise.factor(0.03)));
                }
            }
            // The machine drifts by up to 5% over a run.
            let (mut now, drift) = (1e3, 0.1 * noise.0.f64() - 0.05);
            for call in 0..self.calls {
                let began = now;
                for (name, time) in &rows {
                    let end = now
                        + time * noise.of_call() * (1.0 + drift * call as f64 / self.calls as f64);
                    export.range(name, 0, now + 100.0, end);
                    now = end + 100.0;
                }
                if self.rows > 1 {
                    export.range("step", 0, began, now);
                }
            }
        }
        export
    }
}

/// 30 requests that each launch 1 to 40 equal kernels and wait for them. The planted change slows those.
fn requests(seed: u64, planted: f64) -> Export {
    let (mut export, mut noise) = (Export::new(seed), Noise::new(seed));
    let (host, device) = (noise.of_run(), noise.factor(0.01) * planted);
    let mut now: f64 = 1e3;
    for _ in 0..30 {
        let (began, mut device_free) = (now, now);
        for _ in 0..noise.0.u8(1..=40) {
            let (call, returned) = (now + 1e3, now + 1e3 + 5e3 * host * noise.of_call());
            export.call("cudaLaunchKernel", 0, call, returned);
            let begin = device_free.max(returned);
            (now, device_free) = (returned, begin + 100e3 * device * noise.factor(0.01));
            export.kernel("decode", begin, device_free);
        }
        export.call("cudaStreamSynchronize", 0, now + 1e3, device_free + 5e3);
        export.range("request", 0, began, device_free + 6e3);
        now = device_free + 10e3;
    }
    export
}
