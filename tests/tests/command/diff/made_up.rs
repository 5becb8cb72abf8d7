//! Writes traces with times that a test chooses, and runs the gate on them.

use crate::support::command;
use gpu_annotate_tests::{Outcome, Run};
use gpu_annotate_trace::{
    ApiCall, Definition, Details, DeviceWork, Expects, LabelId, ProcessHeader, Recording, Shared,
    Thread, ThreadWriter, Value, Wanted, run_marker,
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
    /// The process is killed, so its file is not closed.
    pub crashes: bool,
    writer: ThreadWriter,
    labels: HashMap<String, LabelId>,
    now: u64,
    device_free: u64,
    kernel_ends: Vec<u64>,
    launches: u64,
}

impl Program {
    pub fn spend(&mut self, microseconds: f64) {
        self.now += (microseconds * 1e3) as u64;
    }

    /// A random factor that differs from 1 by at most `most`.
    pub fn jitter(&mut self, most: f64) -> f64 {
        1.0 + most * (2.0 * self.random.f64() - 1.0)
    }

    /// Opens a range. Its name may be followed by ` @ ` and an origin, or by ` = ` and the formatted
    /// name of this call.
    pub fn push(&mut self, name: &str, size: Option<u64>) {
        let (name, formatted) = name
            .split_once(" = ")
            .map_or((name, None), |(name, own)| (name, Some(own)));
        let label = *self.labels.entry(name.into()).or_insert_with(|| {
            let (name, origin) = name.split_once(" @ ").unwrap_or((name, ""));
            self.writer.define(&Definition {
                name,
                origin,
                is_unnamed: name.is_empty(),
                ..Definition::default()
            })
        });
        let fields: Vec<_> = size
            .map(|size| ("size", Value::U64(size)))
            .into_iter()
            .collect();
        let details = Details {
            name: formatted,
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

    /// Launches a kernel, and does not wait for it.
    pub fn launch(&mut self, name: &str, microseconds: f64) {
        self.submit();
        self.run_kernel(name, microseconds, 0);
    }

    /// Makes a launch call, whose work is not in the trace unless it is added.
    pub fn submit(&mut self) {
        self.launches += 1;
        self.writer
            .submit(self.now, self.launches, "launch", Expects::OneOrMore);
        self.spend(5.0);
    }

    /// Waits until the device has finished all work.
    pub fn synchronize(&mut self) {
        self.wait_until("cuCtxSynchronize", self.device_free, true);
    }

    /// Blocks as a launch does while 600 kernels are unfinished.
    pub fn wait_for_room(&mut self) {
        if let Some(oldest) = self.kernel_ends.iter().rev().nth(600) {
            self.wait_until("cuLaunchKernel", *oldest, false);
        }
    }

    fn wait_until(&mut self, name: &str, time: u64, is_synchronizing: bool) {
        let (begin, end) = (self.now, self.now.max(time) + 2_000);
        self.writer.call(&ApiCall {
            name,
            begin,
            end,
            is_synchronizing,
            ..ApiCall::default()
        });
        self.now = end;
    }

    /// Captures a graph with one range for each name, each around one node.
    pub fn capture(&mut self, ranges: &[&str]) {
        let began = self.now;
        for (node, name) in (1..).zip(ranges) {
            self.range(name, |program| {
                program.spend(900.0);
                program.writer.captured(program.now, node, began);
            });
        }
    }

    /// Replays the captured graph, whose nodes take these times.
    pub fn replay(&mut self, kernel: &str, microseconds: &[f64]) {
        self.submit();
        for (node, time) in (1..).zip(microseconds) {
            self.run_kernel(kernel, *time, node);
        }
    }

    /// Notes in the trace that events were lost.
    pub fn lose(&mut self, count: u64) {
        self.writer.lost(self.now, count, "full buffers");
    }

    fn run_kernel(&mut self, name: &str, microseconds: f64, node: u64) {
        let begin = self.device_free.max(self.now);
        self.device_free = begin + (microseconds * 1e3) as u64;
        self.kernel_ends.push(self.device_free);
        self.writer.device_work(&DeviceWork {
            graph: node.min(1),
            node,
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
        Self::write(seed, runs, ranks, ranks > 1, code)
    }

    /// Runs of several processes side by side, whose files have no ranks.
    pub fn without_ranks(
        seed: u64,
        runs: u64,
        processes: u64,
        code: impl Fn(&mut Program),
    ) -> Self {
        Self::write(seed, runs, processes, false, code)
    }

    fn write(
        seed: u64,
        runs: u64,
        ranks: u64,
        has_ranks: bool,
        code: impl Fn(&mut Program),
    ) -> Self {
        static PROCESSES: AtomicU64 = AtomicU64::new(1);
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
        for (run, rank) in (0..runs).flat_map(|run| (0..ranks).map(move |rank| (run, rank))) {
            let serial = PROCESSES.fetch_add(1, Ordering::Relaxed);
            let process = ProcessHeader {
                pid: serial as u32,
                title: "app",
                rank: has_ranks.then_some(rank),
                seed: fastrand::Rng::with_seed(serial).u64(..),
                began: EPOCH + run * 1_000_000_000_000,
                ..ProcessHeader::default()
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
                kernel_ends: Vec::new(),
                launches: 0,
            };
            code(&mut program);
            if program.crashes {
                file.append(program.writer.packets());
            } else {
                program.writer.close_pushes(program.now);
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

/// Runs `diff --all`, so that a test can see every row's verdict.
pub fn diff(old: &impl AsRef<Path>, new: &impl AsRef<Path>, options: &str) -> Run {
    command(&format!("diff --all {options}")).args([old.as_ref(), new.as_ref()])
}

pub fn gate(old: impl AsRef<Path>, new: impl AsRef<Path>, options: &str) -> Outcome {
    diff(&old, &new, &format!("--fail-above 10% {options}")).finish()
}

/// Asserts the exit status, and that one line of the output has these parts in this order.
#[track_caller]
pub fn assert_gate(outcome: Outcome, status: i32, line: &[&str]) {
    let text = outcome.stdout + &outcome.stderr;
    assert_eq!(outcome.status.code(), Some(status), "{text}");
    crate::support::assert_line(&text, line);
}

#[track_caller]
pub fn assert_fits_screen(text: &str) {
    assert!(text.lines().count() <= 60, "{text}");
    assert!(
        text.lines().all(|line| line.chars().count() <= 120),
        "{text}"
    );
}

/// Runs the gate, and returns its status and the sorted titles of the rows that it calls slower.
pub fn slower_rows(old: impl AsRef<Path>, new: impl AsRef<Path>) -> (i32, Vec<String>) {
    let outcome = gate(old, new, "--format json");
    let found: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    let rows = found["rows"]
        .as_array()
        .unwrap()
        .iter()
        .chain([&found["whole_run"]]);
    let slower = rows
        .filter(|row| row["verdict"] == "slower")
        .map(|row| row["name"].as_str().unwrap().into());
    (
        outcome.status.code().unwrap(),
        gpu_annotate_tests::sorted(slower),
    )
}
