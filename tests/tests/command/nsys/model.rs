//! Random profiles, against the definitions of the figures.

use super::export::{Export, NVTX, id};
use super::{command, lines, report};
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

const DOMAINS: [&str; 3] = ["", "torch", "NCCL"];

/// The expected figures of a row. Runs are so short that a time can be a set of nanoseconds.
#[derive(Default)]
struct Row {
    calls: u64,
    /// A thread and a time.
    host: BTreeSet<(u64, u64)>,
    /// A process, a stream and a time.
    device: BTreeSet<(u64, u64, u64)>,
}

struct Program {
    random: Rng,
    export: Export,
    rows: BTreeMap<String, Row>,
    /// Whether each domain has its own stack, as in NVTX, so that ranges cross.
    may_cross: bool,
    /// Each process counts its launches from 1.
    launch_count: u64,
}

struct Launch {
    call: Range<u64>,
    work: Vec<(u64, Range<u64>)>,
}

impl Program {
    fn run(seed: u64, may_cross: bool) -> Self {
        let mut program = Self {
            random: Rng::with_seed(seed),
            export: Export::default(),
            rows: BTreeMap::new(),
            may_cross,
            launch_count: 0,
        };
        for process in 1..3 {
            program.launch_count = 0;
            for (domain, name) in DOMAINS.iter().enumerate().skip(1) {
                let (thread, number) = (id(process, 1), domain_id(process, domain));
                let row = format!("eventType=75; start=0; globalTid={thread}; domainId={number}");
                program.export.add(NVTX, &format!("{row}; text='{name}'"));
            }
            for thread in 1..3 {
                program.thread(process, id(process, thread));
            }
        }
        program
    }

    fn thread(&mut self, process: u64, thread: u64) {
        let (mut time, mut launches) = (1, Vec::new());
        let (mut open, mut ranges) = (Vec::<(usize, u64)>::new(), Vec::new());
        for step in (0..70).map(Some).chain([None; 70]) {
            // Most steps take no time, so that many rows begin or end together.
            let (random, before) = (&mut self.random, time);
            let action = step.map_or(1, |_| random.u8(..3));
            let is_inside_call = action < 2 && step.is_some() && random.u8(..8) == 0;
            time += u64::from(is_inside_call || random.u8(..3) == 0);
            if action == 0 {
                open.push((random.usize(..DOMAINS.len()), time));
            } else if let (1, Some(innermost)) = (action, open.last()) {
                let domain = if self.may_cross {
                    open[random.usize(..open.len())].0
                } else {
                    innermost.0
                };
                let (_, began) =
                    open.remove(open.iter().rposition(|push| push.0 == domain).unwrap());
                time = time.max(began + 1);
                ranges.push((domain, began..time));
            }
            if action == 2 || is_inside_call {
                time += 1;
                launches.push(self.launch(process, thread, before..time));
            }
        }

        let with_name =
            |(domain, times)| (domain, times, self.random.usize(..2), self.random.u8(..));
        let mut ranges: Vec<_> = ranges.into_iter().map(with_name).collect();
        // With sixteen numbers, a word has one row even where its ranges nest.
        for (index, start) in (0..16 * 2 * DOMAINS.len()).zip(time + 1..) {
            ranges.push((
                index / 32,
                start..start + 1,
                index % 2,
                (index / 2 % 16) as u8,
            ));
        }
        for (domain, times, word, number) in ranges {
            let word = ["layer", "conv1d"][word];
            let (name, mut more) = (
                format!("{word} {number}"),
                format!("domainId={}", domain_id(process, domain)),
            );
            if self.random.bool() {
                more += &format!("; text=null; textId={}", self.export.string(&name));
            }
            self.export
                .push(thread, times.start, times.end, &name, &more);

            let row = self
                .rows
                .entry(format!("{} {word} {{}}", DOMAINS[domain]))
                .or_default();
            row.calls += 1;
            row.host.extend(times.clone().map(|time| (thread, time)));
            let is_inside =
                |launch: &&Launch| times.start <= launch.call.start && launch.call.end <= times.end;
            for (stream, times) in launches
                .iter()
                .filter(is_inside)
                .flat_map(|launch| &launch.work)
            {
                row.device
                    .extend(times.clone().map(|time| (process, *stream, time)));
            }
        }
    }

    /// Adds a launch that leads to no work, to one piece, or to several as a graph's does.
    fn launch(&mut self, process: u64, thread: u64, call: Range<u64>) -> Launch {
        self.launch_count += 1;
        let (number, mut work) = (self.launch_count, Vec::new());
        self.export
            .call(thread, call.start, call.end, number, "cudaLaunchKernel");
        if call.end - call.start > 1 && self.random.bool() {
            self.export.call(
                thread,
                call.start,
                call.end - 1,
                number,
                "cudaLaunchKernel_v7000",
            );
        }
        for _ in 0..self.random.usize(..3) {
            let (stream, start) = (self.random.u64(..2), call.start + self.random.u64(..60));
            let (end, more) = (start + self.random.u64(1..9), format!("streamId={stream}"));
            match self
                .random
                .choice(["KERNEL", "MEMCPY", "MEMSET", "GRAPH_TRACE"])
                .unwrap()
            {
                "KERNEL" => self.export.kernel(process, start, end, number, &more),
                other => self
                    .export
                    .work(other, process, [start, end], number, &more),
            }
            work.push((stream, start..end));
        }
        Launch { call, work }
    }
}

/// A domain's id, which differs from process to process.
fn domain_id(process: u64, domain: usize) -> u64 {
    domain as u64 * process % 3
}

#[test]
fn ranges_have_the_time_and_the_work_that_the_tables_give_them() {
    for seed in 0..40 {
        let mut program = Program::run(seed, seed % 2 == 0);
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        program
            .export
            .save(&folder.join("x.sqlite"), &mut program.random);
        let line = |(name, row): (&String, &Row)| {
            let Row {
                calls,
                host,
                device,
            } = row;
            format!("{} {calls} {} {}", name.trim(), host.len(), device.len())
        };
        let mut expected: Vec<_> = program.rows.iter().map(line).collect();
        expected.sort();
        let (found, keys) = (
            report(folder, "x.sqlite"),
            "domain name calls total_ns device_ns",
        );
        assert_eq!(lines(&found["rows"], keys), expected, "seed {seed}");

        assert_eq!(
            command(folder, "merge x.sqlite -o x.pftrace").status,
            Some(0)
        );
        let converted = report(folder, "x.pftrace");
        let keys = "title kind calls total_ns deciles_ns";
        assert_eq!(
            lines(&converted["kernels"], keys),
            lines(&found["kernels"], keys),
            "seed {seed}"
        );
        if program.may_cross {
            let calls = |row: &serde_json::Value| row["calls"].as_u64().unwrap();
            let [all, kept] = [&found, &converted].map(|of| {
                of["rows"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(calls)
                    .sum::<u64>()
            });
            assert_eq!(kept, all, "seed {seed}");
        } else {
            let keys = "title calls total_ns self_ns device_ns";
            assert_eq!(
                lines(&converted["rows"], keys),
                lines(&found["rows"], keys),
                "seed {seed}"
            );
        }
    }
}
