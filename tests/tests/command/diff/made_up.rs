//! Traces whose times a test chooses, and the gate's word on them.

use crate::support::command;
use gpu_annotate_tests::{Outcome, Run};
use gpu_annotate_trace::{
    Definition, Details, DeviceWork, Expects, LabelId, Process, Recording, Shared, Thread,
    ThreadWriter, Value, Wanted, run_marker,
};
use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use tempfile::TempDir;

const EPOCH: u64 = 1_700_000_000_000_000_000;

/// One process with one thread. Its times are microseconds.
pub struct Program {
    pub rank: u64,
    pub random: fastrand::Rng,
    /// It leaves its file as it is.
    pub crashes: bool,
    writer: ThreadWriter,
    labels: HashMap<String, LabelId>,
    now: u64,
    device_free: u64,
    launches: u64,
}

impl Program {
    pub fn spend(&mut self, microseconds: f64) {
        self.now += (microseconds * 1e3) as u64;
    }

    /// Within so much of 1.
    pub fn jitter(&mut self, most: f64) -> f64 {
        1.0 + most * (2.0 * self.random.f64() - 1.0)
    }

    /// After an `@`, a name has its origin.
    pub fn push(&mut self, name: &str, size: Option<u64>) {
        let label = *self.labels.entry(name.into()).or_insert_with(|| {
            let (name, origin) = name.split_once(" @ ").unwrap_or((name, ""));
            self.writer.define(&Definition {
                name,
                origin,
                ..Definition::default()
            })
        });
        let fields: Vec<_> = size
            .map(|size| ("size", Value::U64(size)))
            .into_iter()
            .collect();
        let details = Details {
            fields: &fields,
            ..Details::default()
        };
        self.writer.push(self.now, label, Some(&details));
    }

    pub fn pop(&mut self) {
        self.writer.pop(self.now);
    }

    pub fn range(&mut self, name: &str, inside: impl FnOnce(&mut Self)) {
        self.push(name, None);
        inside(self);
        self.pop();
    }

    pub fn call(&mut self, name: &str, microseconds: f64) {
        self.range(name, |program| program.spend(microseconds));
    }

    pub fn calls(&mut self, name: &str, count: usize, microseconds: f64) {
        (0..count).for_each(|_| self.call(name, microseconds));
    }

    /// The host does not wait for it.
    pub fn launch(&mut self, name: &str, microseconds: f64) {
        self.launches += 1;
        self.writer
            .submit(self.now, self.launches, name, Expects::One);
        self.spend(5.0);
        let begin = self.device_free.max(self.now);
        self.device_free = begin + (microseconds * 1e3) as u64;
        self.writer.device_work(&DeviceWork {
            id: self.launches,
            queue: 1,
            queue_title: "gpu",
            name,
            begin,
            end: self.device_free,
            ..DeviceWork::default()
        });
    }
}

/// A folder with a file for each run of each rank.
pub struct Side(TempDir);

impl Side {
    pub fn once(code: impl Fn(&mut Program)) -> Self {
        Self::new(0, 1, 1, code)
    }

    pub fn new(seed: u64, runs: u64, ranks: u64, code: impl Fn(&mut Program)) -> Self {
        static PROCESSES: AtomicU64 = AtomicU64::new(1);
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
        for (run, rank) in (0..runs).flat_map(|run| (0..ranks).map(move |rank| (run, rank))) {
            let serial = PROCESSES.fetch_add(1, Ordering::Relaxed);
            let process = Process {
                pid: serial as u32,
                title: "app",
                rank: (ranks > 1).then_some(rank),
                seed: fastrand::Rng::with_seed(serial).u64(..),
                began: EPOCH + run * 1_000_000_000_000,
                ..Process::default()
            };
            let recording = Recording::new(
                &process,
                Wanted {
                    packets: true,
                    tree: false,
                },
            );
            let mut file = run_marker(serial);
            recording.header(&mut file);
            let mut program = Program {
                rank,
                random: random.fork(),
                crashes: false,
                writer: ThreadWriter::new(
                    &recording,
                    Thread {
                        tid: process.pid,
                        serial: 1,
                    },
                ),
                labels: HashMap::new(),
                now: process.began,
                device_free: 0,
                launches: 0,
            };
            code(&mut program);
            if program.crashes {
                file.append(program.writer.packets());
            } else {
                file.extend(program.writer.finish(&mut Shared::new(&recording)));
                recording.closing(program.now.max(program.device_free), &mut file);
            }
            // Names that are not in the order of the runs.
            let name = format!("{}-{rank}.pftrace", runs - run);
            std::fs::write(folder.path().join(name), file).unwrap();
        }
        Self(folder)
    }
}

impl AsRef<Path> for Side {
    fn as_ref(&self) -> &Path {
        self.0.path()
    }
}

pub fn diff(old: &impl AsRef<Path>, new: &impl AsRef<Path>, options: &str) -> Run {
    command(&format!("diff {options}")).args([old.as_ref(), new.as_ref()])
}

pub fn gate(old: impl AsRef<Path>, new: impl AsRef<Path>, options: &str) -> Outcome {
    diff(&old, &new, &format!("--fail-above 10% {options}")).finish()
}

#[track_caller]
pub fn assert_gate(outcome: Outcome, status: i32, line: &[&str]) {
    let text = outcome.stdout + &outcome.stderr;
    assert_eq!(outcome.status.code(), Some(status), "{text}");
    crate::support::assert_line(&text, line);
}
