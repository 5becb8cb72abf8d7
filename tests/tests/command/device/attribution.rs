//! Who is charged for work, waits and memory, against a plain model of the definitions.

use super::list;
use super::program::{AUTOGRAD, Program, Span, THREADS, TICK, Work};
use crate::support::{command, json};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// The names of ranges, outermost first.
type Path = Vec<&'static str>;

impl Program {
    /// The ranges of a thread that are open from `began` to `ended`, and began at `since` or later.
    fn open(
        &self,
        Span {
            thread,
            began,
            ended,
        }: Span,
        since: u64,
    ) -> Path {
        let covers = |span: &Span| {
            span.thread == thread && (since..=began).contains(&span.began) && ended <= span.ended
        };
        self.ranges
            .iter()
            .filter(|(_, span)| covers(span))
            .map(|(name, _)| *name)
            .collect()
    }

    fn is_helper(&self, thread: u64) -> bool {
        thread == AUTOGRAD || self.ranges.iter().all(|(_, span)| span.thread != thread)
    }

    /// The ranges of the thread that a helper works for during a call.
    fn inferred(&self, call: Span, since: u64) -> Path {
        let is_candidate = |thread: &u64| {
            !self.is_helper(*thread)
                && !self
                    .open(
                        Span {
                            thread: *thread,
                            ..call
                        },
                        0,
                    )
                    .is_empty()
        };
        let mut candidates: Vec<_> = THREADS.into_iter().filter(is_candidate).collect();
        if candidates.len() > 1 {
            candidates.retain(|thread| self.work.iter().any(|work| work.launch.thread == *thread));
        }
        match candidates[..] {
            [thread] if self.is_helper(call.thread) => self.open(Span { thread, ..call }, since),
            _ => Path::new(),
        }
    }

    fn innermost(&self, call: Span) -> &'static str {
        let path = [self.inferred(call, 0), self.open(call, 0)].concat();
        path.last().copied().unwrap_or("")
    }

    /// The paths that pay for some work: the main one, and for a helper with ranges the other thread's.
    fn paths(&self, work: &Work, with_inferred: bool) -> [Path; 2] {
        let inferred = |call, since| {
            if with_inferred {
                self.inferred(call, since)
            } else {
                Path::new()
            }
        };
        let (own, other) = (self.open(work.launch, 0), inferred(work.launch, 0));
        let [mut main, also] = if own.is_empty() {
            [other, own]
        } else {
            [own, other]
        };
        if let Some(node) = work.node {
            let call = Span {
                thread: node.thread,
                began: node.time,
                ended: node.time + 1,
            };
            main.extend(
                [
                    inferred(call, node.capture_began),
                    self.open(call, node.capture_began),
                ]
                .concat(),
            );
        }
        [main, also]
    }

    /// The device time of each key that `keys` makes of a path.
    fn device_times(
        &self,
        with_inferred: bool,
        keys: fn(Path) -> Vec<String>,
    ) -> BTreeMap<String, u64> {
        let mut ticks = BTreeMap::<_, BTreeSet<_>>::new();
        for work in &self.work {
            for key in self.paths(work, with_inferred).into_iter().flat_map(keys) {
                ticks
                    .entry(key)
                    .or_default()
                    .extend((work.begin..work.end).map(|tick| (work.stream, tick)));
            }
        }
        ticks
            .into_iter()
            .map(|(key, ticks)| (key, ticks.len() as u64 * TICK))
            .collect()
    }

    fn waits(&self) -> BTreeMap<String, u64> {
        let mut waits = BTreeMap::new();
        for &(call, always) in &self.calls {
            let earlier = self
                .work
                .iter()
                .filter(|work| work.launch.began < call.began);
            let drained = earlier.map(|work| work.end).max().unwrap_or(0);
            let until = match always {
                true => call.ended,
                false
                    if call.ended - call.began > 5
                        && (call.began + 1..=call.ended).contains(&drained) =>
                {
                    drained
                }
                false => continue,
            };
            *waits.entry(self.innermost(call).into()).or_default() += (until - call.began) * TICK;
        }
        waits
    }

    fn starved(&self) -> BTreeMap<String, u64> {
        let mut starved = BTreeMap::new();
        let begins = || self.work.iter().map(|work| work.begin);
        for tick in begins().min().unwrap()..begins().max().unwrap() {
            let next = begins().filter(|begin| *begin > tick).min();
            let ending = self.work.iter().filter(|work| Some(work.begin) == next);
            let (returned, thread) = ending
                .map(|work| (work.launch.ended, work.launch.thread))
                .min()
                .unwrap();
            if tick < returned
                && !self
                    .work
                    .iter()
                    .any(|work| (work.begin..work.end).contains(&tick))
            {
                let moment = Span {
                    thread,
                    began: tick,
                    ended: tick + 1,
                };
                *starved.entry(self.innermost(moment).into()).or_default() += TICK;
            }
        }
        starved
    }

    fn allocated(&self, only_retained: bool) -> BTreeMap<String, u64> {
        let mut bytes = BTreeMap::new();
        for allocation in self
            .allocations
            .iter()
            .filter(|it| !only_retained || it.released.is_none())
        {
            let names = [
                self.open(allocation.call, 0),
                self.inferred(allocation.call, 0),
            ]
            .concat();
            for name in BTreeSet::from_iter(names) {
                *bytes.entry(name.into()).or_default() += allocation.bytes;
            }
        }
        bytes
    }

    fn peaks(&self) -> BTreeMap<String, u64> {
        let mut peaks = BTreeMap::new();
        for (name, span) in &self.ranges {
            let changes = self.allocations.iter().map(|it| it.call.began);
            for tick in changes
                .filter(|tick| (span.began..=span.ended).contains(tick))
                .chain([span.began])
            {
                let live = self
                    .allocations
                    .iter()
                    .filter(|it| (it.call.began..it.released.unwrap_or(u64::MAX)).contains(&tick));
                let peak = peaks.entry(name.to_string()).or_default();
                *peak = live.map(|it| it.bytes).sum::<u64>().max(*peak);
            }
        }
        peaks.retain(|_, peak| *peak > 0);
        peaks
    }
}

fn rows_of(path: Path) -> Vec<String> {
    path.into_iter().map(String::from).collect()
}

/// The tree's nodes on a path, where a range inside another of its name is folded into that one.
fn nodes_of(path: Path) -> Vec<String> {
    let mut folded = Path::new();
    for name in path {
        folded.truncate(
            folded
                .iter()
                .position(|outer| *outer == name)
                .unwrap_or(folded.len()),
        );
        folded.push(name);
    }
    (1..=folded.len())
        .map(|depth| folded[..depth].join("/"))
        .collect()
}

/// The rows' values of a key where they are not 0, with the time outside any range under "".
fn column(report: &Value, key: &str) -> BTreeMap<String, u64> {
    let rows = list(&report["rows"])
        .iter()
        .chain([&report["outside_ranges"]]);
    let values = rows.map(|row| {
        (
            row["name"].as_str().unwrap_or("").into(),
            row[key].as_u64().unwrap_or(0),
        )
    });
    values.filter(|(_, value)| *value > 0).collect()
}

fn tree_times(report: &Value) -> BTreeMap<String, u64> {
    let (mut path, mut times) = (Vec::new(), BTreeMap::new());
    for node in list(&report["tree"]) {
        path.truncate(node["depth"].as_u64().unwrap() as usize);
        path.push(node["name"].as_str().unwrap());
        times.insert(path.join("/"), node["device_ns"].as_u64().unwrap());
    }
    times.retain(|_, time| *time > 0);
    times
}

#[test]
fn random_programs_are_charged_by_the_definitions_also_after_merge() {
    let (mut with_inferred, mut with_nodes) = (0, 0);
    for seed in 0..40 {
        let program = Program::random(seed);
        let folder = program.export.in_folder();
        let [export, merged] = ["x.sqlite", "merged"].map(|name| folder.path().join(name));
        command("merge -o").args([&merged, &export]).succeed();

        let device = program.device_times(true, rows_of);
        let certain = program.device_times(false, rows_of);
        let inferred = device
            .iter()
            .map(|(name, time)| (name.clone(), time - certain.get(name).unwrap_or(&0)));
        let inferred: BTreeMap<_, _> = inferred.filter(|(_, time)| *time > 0).collect();
        with_inferred += usize::from(!inferred.is_empty());
        with_nodes += usize::from(program.work.iter().any(|work| work.node.is_some()));
        let expected = [
            ("device_ns", device),
            ("inferred_device_ns", inferred),
            ("wait_ns", program.waits()),
            ("starved_ns", program.starved()),
            ("allocated_bytes", program.allocated(false)),
            ("retained_bytes", program.allocated(true)),
            ("peak_bytes", program.peaks()),
        ];
        for file in [export, merged] {
            let report = json(&file, "--tree --idle");
            for (key, values) in &expected {
                assert_eq!(
                    column(&report, key),
                    *values,
                    "{key}, seed {seed}, {file:?}"
                );
            }
            assert_eq!(
                tree_times(&report),
                program.device_times(true, nodes_of),
                "seed {seed}, {file:?}"
            );
        }
    }
    assert!(
        with_inferred >= 20 && with_nodes >= 20,
        "{with_inferred} {with_nodes}"
    );
}
