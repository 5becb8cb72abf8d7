//! CUDA graphs: which captured node a replayed one descends from, and when its capture began.

use super::clock::Clock;
use super::database::{Database, integer};
use super::ids::{ProcessKey, tid_of};
use crate::formats::intervals::{Interval, Kind};
use anyhow::Result;
use foldhash::{HashMap, HashSet};

/// The graph that a node belongs to. CUDA puts its id in the upper half of the node's.
pub fn graph_of(node: u64) -> u32 {
    (node >> 32) as u32
}

/// What one process did with graphs.
#[derive(Default)]
pub struct Graphs {
    /// The node that each node of a clone or an executable was copied from.
    originals: HashMap<u64, u64>,
    /// When, and on which thread, each node was created.
    creations: HashMap<u64, (i64, u32)>,
    /// The captured nodes that some work descends from.
    replayed: HashSet<u64>,
    calls: Vec<GraphCall>,
}

/// A call of CUDA's that changes graphs.
#[derive(Clone, Copy)]
pub struct GraphCall {
    pub start: i64,
    pub end: i64,
    pub tid: u32,
    pub action: GraphAction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GraphAction {
    BeginCapture,
    EndCapture,
    /// Makes an empty graph, to which the program adds nodes itself.
    Create,
    /// Instantiates or clones a graph. Nodes that are created meanwhile are CUDA's own.
    Copy,
    /// Gives an executable the parameters of another graph.
    Update,
}

/// A point in a process's history of graphs. Of two at one time, the earlier variant comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    BeginCapture,
    Create,
    BeginCopy,
    Node(u64),
    EndCopy,
    EndCapture,
}

/// Reads the nodes' creations. Only `--cuda-graph-trace=node` records them.
pub fn load(database: &Database, clock: &Clock) -> Result<HashMap<ProcessKey, Graphs>> {
    let mut all = HashMap::<_, Graphs>::default();
    let columns = "start globalTid graphNodeId originalGraphNodeId?";
    database.each("CUDA_GRAPH_NODE_EVENTS", columns, |row| {
        let [time, thread, node, original] = [0, 1, 2, 3].map(|at| integer(row, at).unwrap_or(0));
        let graphs = all.entry(ProcessKey::of(thread)).or_default();
        if original != 0 {
            graphs.originals.insert(node as u64, original as u64);
        } else {
            // A node's destruction has a row too.
            let creation = (clock.since_start(time), tid_of(thread));
            let known = graphs.creations.entry(node as u64).or_insert(creation);
            *known = creation.min(*known);
        }
        Ok(())
    })?;
    Ok(all)
}

impl Graphs {
    /// Follows a replayed node through instantiation and clones to the node that was captured.
    pub fn resolve(&mut self, node: u64) -> u64 {
        let chain = std::iter::successors(Some(node), |node| self.originals.get(node).copied());
        // The limit ends a circle in a damaged file.
        let origin = chain.take(self.originals.len() + 1).last().unwrap_or(node);
        self.replayed.insert(origin);
        origin
    }

    pub fn add_call(&mut self, call: GraphCall) {
        self.calls.push(call);
    }

    /// Whether replayed nodes may since have been updated from a later capture.
    pub fn may_be_updated(&self) -> bool {
        let is_update = |call: &GraphCall| call.action == GraphAction::Update;
        !self.replayed.is_empty() && self.calls.iter().any(is_update)
    }

    /// The times at which some stream was capturing, so that a launch may have gone into a graph.
    /// They are in order, and do not overlap.
    pub fn capture_periods(&self) -> Vec<(i64, i64)> {
        let (mut periods, mut open) = (Vec::new(), 0_usize);
        for (time, step, _) in self.history() {
            match step {
                Step::BeginCapture => {
                    periods.extend((open == 0).then_some((time, i64::MAX)));
                    open += 1;
                }
                // The capture began before the profile.
                Step::EndCapture if open == 0 => periods = vec![(i64::MIN, time)],
                Step::EndCapture => {
                    open -= 1;
                    if let (0, Some(period)) = (open, periods.last_mut()) {
                        period.1 = time;
                    }
                }
                Step::Node(_) if open == 0 => periods.push((time, time)),
                _ => {}
            }
        }
        periods
    }

    /// A [`Kind::Captured`] for each node that was captured in the profile and replayed.
    pub fn captured_nodes(&self) -> Vec<Interval> {
        let mut captured = Vec::new();
        // The open captures, as their thread and their begin.
        let mut captures = Vec::<(u32, i64)>::new();
        let mut copying_threads = HashSet::default();
        let (mut latest_create, mut graph_begins) = (None, HashMap::default());
        for (time, step, tid) in self.history() {
            // A thread may launch into, or end, a capture that another thread began.
            let own_capture = captures.iter().rposition(|capture| capture.0 == tid);
            let capture = own_capture.or(captures.len().checked_sub(1));
            match step {
                Step::BeginCapture => captures.push((tid, time)),
                Step::EndCapture => drop(capture.map(|index| captures.remove(index))),
                Step::Create => latest_create = Some(time),
                Step::BeginCopy => drop(copying_threads.insert(tid)),
                Step::EndCopy => drop(copying_threads.remove(&tid)),
                // Nodes from before the profile have negative times, and no ranges around them.
                Step::Node(_) if time < 0 || copying_threads.contains(&tid) => {}
                Step::Node(node) => {
                    let capture_began = match capture {
                        Some(index) => captures[index].1,
                        None => *graph_begins
                            .entry(graph_of(node))
                            .or_insert(latest_create.unwrap_or(time)),
                    };
                    if self.replayed.contains(&node) {
                        let kind = Kind::Captured {
                            node,
                            capture_began,
                        };
                        captured.push(Interval::instant(time, tid, kind));
                    }
                }
            }
        }
        captured
    }

    /// The calls and the creations of nodes other than copies, each with its thread, in order of time.
    fn history(&self) -> Vec<(i64, Step, u32)> {
        let mut steps = Vec::new();
        for call in &self.calls {
            let mut add = |time, step| steps.push((time, step, call.tid));
            match call.action {
                GraphAction::BeginCapture => add(call.start, Step::BeginCapture),
                GraphAction::EndCapture => add(call.end, Step::EndCapture),
                GraphAction::Create => add(call.start, Step::Create),
                GraphAction::Copy | GraphAction::Update => {
                    add(call.start, Step::BeginCopy);
                    add(call.end, Step::EndCopy);
                }
            }
        }
        let is_original = |(node, _): &(&u64, _)| !self.originals.contains_key(*node);
        let nodes = self.creations.iter().filter(is_original);
        steps.extend(nodes.map(|(node, (time, tid))| (*time, Step::Node(*node), *tid)));
        steps.sort_unstable();
        steps
    }
}
