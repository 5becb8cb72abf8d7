//! Scales the figures of sampled graphs up.
//!
//! Most replays of a sampled graph are timed as a whole. The nearest earlier replay that was traced
//! by node stands for each of those, or else the first later one. The command does the same.

use crate::figures::device::accounts::Payers;
use crate::figures::durations::Durations;
use crate::figures::kernels::KernelId;
use crate::figures::key::RowId;
use crate::figures::sums::Figures;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Once the graphs and their samples' nodes exceed this number, they are settled and forgotten.
const MOST_NODES: usize = 1 << 18;

/// A replayed node, or a replay that was timed as a whole.
#[derive(Clone)]
pub struct Replayed {
    pub kernel: KernelId,
    pub queue: usize,
    pub begin: u64,
    pub end: u64,
}

#[derive(Clone, Default)]
struct Graph {
    /// The launch id of the latest replay that was traced by node.
    sample_launch: u64,
    /// The nodes of that replay in the order of time, each with the ranges of its capture.
    sample: Vec<(Replayed, Option<Arc<[RowId]>>)>,
    /// The whole replays that the sample stands for: how many there were with each set of payers.
    whole: FxHashMap<Arc<Payers>, u64>,
    /// Their name and their durations, which are shown only if the graph has no sample.
    whole_durations: Option<(KernelId, Durations)>,
}

/// Takes the work of all graphs in the order of time.
#[derive(Clone, Default)]
pub struct Graphs {
    by_id: FxHashMap<u64, Graph>,
    node_count: usize,
}

impl Graphs {
    /// Adds a node of the replay with this launch id. `path` has the ranges of its capture.
    pub fn add_node(
        &mut self,
        (graph, launch): (u64, u64),
        node: Replayed,
        path: Option<Arc<[RowId]>>,
        figures: &mut Figures,
    ) {
        figures.kernels[node.kernel]
            .durations
            .record(node.end - node.begin);
        self.make_room(figures);
        let graph = self.by_id.entry(graph).or_default();
        if graph.sample_launch != launch && !graph.sample.is_empty() {
            self.node_count -= graph.sample.len();
            std::mem::take(graph).add_to(figures);
        }
        graph.sample_launch = launch;
        graph.sample.push((node, path));
        self.node_count += 1;
    }

    /// Adds a replay that was timed as a whole, and whose launch has these payers.
    pub fn add_whole(
        &mut self,
        graph: u64,
        replay: &Replayed,
        launch: &Arc<Payers>,
        figures: &mut Figures,
    ) {
        self.make_room(figures);
        let graph = self.by_id.entry(graph).or_default();
        *graph.whole.entry(Arc::clone(launch)).or_default() += 1;
        let new = || (replay.kernel, Durations::default());
        let (_, durations) = graph.whole_durations.get_or_insert_with(new);
        durations.record(replay.end - replay.begin);
    }

    /// Adds the estimates for all whole replays.
    pub fn add_to(self, figures: &mut Figures) {
        for graph in self.by_id.into_values() {
            graph.add_to(figures);
        }
    }

    #[inline(always)]
    fn make_room(&mut self, figures: &mut Figures) {
        if self.node_count + self.by_id.len() > MOST_NODES {
            std::mem::take(self).add_to(figures);
        }
    }
}

impl Graph {
    fn add_to(self, figures: &mut Figures) {
        let Some((kernel, durations)) = self.whole_durations else {
            return;
        };
        if self.sample.is_empty() {
            return figures.kernels[kernel].durations.merge(&durations);
        }
        // Nodes that overlap on a queue count once, as they would if they had been traced.
        let mut covered_until = FxHashMap::<usize, u64>::default();
        for (node, path) in &self.sample {
            let kernel = &mut figures.kernels[node.kernel];
            let mut copies = Durations::default();
            copies.record(node.end - node.begin);
            copies.repeat(durations.count());
            kernel.durations.merge(&copies);
            kernel.is_estimate = true;

            let until = covered_until.entry(node.queue).or_default();
            let time = node.end.saturating_sub(node.begin.max(*until));
            *until = node.end.max(*until);
            for (launch, count) in &self.whole {
                let captured = launch.with_captured(path.as_deref().unwrap_or_default(), figures);
                // A range that is open around the launch has the whole replay's time already.
                for payer in captured.all.iter().filter(|it| !launch.contains(**it)) {
                    payer.charge(time.saturating_mul(*count), true, figures);
                }
            }
        }
    }
}
