//! Prepares the records of graph replays for the sessions: it resolves each node's origin, and passes
//! sampled replays through their check.

use super::events::{self, Event};
use super::order::is_before;
use super::origins::Origins;
use super::replays::Replays;
use super::sampling::{self, Stage};
use crate::sessions::cuda::records::{CudaWork, TaskKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// A destroyed graph is remembered for so long, since its last records may still come.
const RETIREMENT_NS: u64 = 10_000_000_000;
/// The most destroyed graphs that are remembered, and the most requests for nodes.
const MAX_REMEMBERED: usize = 4096;

/// A launch that asked for nodes before it was known whether CUPTI gives them again.
struct Request {
    graph: u32,
    correlation: u32,
    time: u64,
}

#[derive(Default)]
pub struct GraphReader {
    origins: Origins,
    replays: FxHashMap<u32, Replays>,
    /// The executables that have new records or held nodes.
    unsettled: FxHashSet<u32>,
    requests: Vec<Request>,
    /// Destroyed graphs and when that was heard, oldest first.
    retired: VecDeque<(u32, u64)>,
    /// A capture has ended since this flag was last cleared.
    pub has_new_capture: bool,
}

impl GraphReader {
    /// Applies what the program's threads have reported since the last call.
    pub fn catch_up(&mut self, now: u64) {
        while let Some(&(graph, since)) = self.retired.front() {
            if now.saturating_sub(since) < RETIREMENT_NS && self.retired.len() < MAX_REMEMBERED {
                break;
            }
            self.origins.forget(graph);
            self.replays.remove(&graph);
            self.retired.pop_front();
        }
        for event in events::take() {
            match event {
                Event::CaptureEnded => self.has_new_capture = true,
                Event::NodeCopied {
                    node,
                    source,
                    correlation,
                } => self.origins.copy(node, source, correlation),
                Event::Destroyed { graph } => self.retired.push_back((graph, now)),
                Event::SwitchedToWhole { graph, correlation } => {
                    self.replays
                        .entry(graph)
                        .or_default()
                        .note_switch(correlation);
                }
                Event::NodesRequested { .. } if self.requests.len() >= MAX_REMEMBERED => {}
                Event::NodesRequested {
                    graph,
                    correlation,
                    time,
                } => self.requests.push(Request {
                    graph,
                    correlation,
                    time,
                }),
                Event::LaunchedNothing { correlation } => {
                    self.requests
                        .retain(|request| request.correlation != correlation);
                }
            }
        }
    }

    /// Takes one buffer's records of graphs, each with whether its launch was recorded. Adds the work
    /// that is ready to `out`.
    pub fn read(&mut self, records: &[(CudaWork, bool)], now: u64, out: &mut Vec<CudaWork>) {
        let is_sampling = sampling::stage() != Stage::Off;
        for records in
            records.chunk_by(|(a, _), (b, _)| (a.graph, a.correlation) == (b.graph, b.correlation))
        {
            let CudaWork {
                graph, correlation, ..
            } = records[0].0;
            let origin_of = self.origins.resolver(graph, correlation);
            let resolved = records.iter().map(|(work, is_wanted)| {
                let node = origin_of(work.node);
                (CudaWork { node, ..*work }, *is_wanted)
            });
            if is_sampling {
                let replays = self.replays.entry(graph).or_default();
                resolved.for_each(|(work, is_wanted)| replays.add(work, is_wanted, now, out));
                self.unsettled.insert(graph);
            } else {
                out.extend(resolved.filter_map(|(work, is_wanted)| is_wanted.then_some(work)));
            }
        }
        if !self.requests.is_empty() {
            self.check_requests(records, out);
        }
    }

    /// Adds to `out` the held nodes that can be judged by `now`, or all with `u64::MAX`.
    pub fn settle(&mut self, now: u64, out: &mut Vec<CudaWork>) {
        self.unsettled.retain(|graph| {
            let replays = self.replays.get_mut(graph);
            replays.is_some_and(|replays| replays.settle(now, out))
        });
    }

    /// Finds out whether CUPTI gives nodes again after a switch. One that does not may go on giving
    /// whole replays, or give nothing for those launches.
    #[cold]
    fn check_requests(&mut self, records: &[(CudaWork, bool)], out: &mut Vec<CudaWork>) {
        let is_requested = |work: &CudaWork| {
            let mut requests = self.requests.iter();
            requests.any(|request| request.correlation == work.correlation)
        };
        let records = records.iter().map(|(work, _)| work);
        if records
            .clone()
            .any(|work| work.task.kind != TaskKind::Graph && is_requested(work))
        {
            self.requests.clear();
            return sampling::advance_to(Stage::Confirmed);
        }
        let mut has_failed = records.clone().any(is_requested);
        self.requests.retain(|request| {
            let is_later = |work: &&CudaWork| {
                work.graph == request.graph && is_before(request.correlation, work.correlation)
            };
            let later = records.clone().find(is_later);
            let Some((later, replays)) = later.zip(self.replays.get_mut(&request.graph)) else {
                return true;
            };
            let copy = replays.fill_gap(request.correlation, request.time, later);
            has_failed |= copy.is_some();
            out.extend(copy);
            false
        });
        if has_failed && sampling::stage() == Stage::Unconfirmed {
            sampling::advance_to(Stage::WholeOnly);
        }
    }
}
