//! Finds the ranges that pay for the work of a graph's replay.

use super::graphs::{Graphs, Replayed};
use super::origin::{CapturedNode, Phase};
use crate::event::WorkTimes;
use crate::figures::device::accounts::Payers;
use crate::figures::kernels::KernelId;
use crate::figures::key::RowId;
use crate::figures::sums::Figures;
use crate::generations::Generations;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The ranges of at least this many captured graph nodes are remembered.
const MOST_NODES: usize = 1 << 18;
/// Maximum number of cached combinations of a launch's and a node's ranges.
const MOST_COMBINATIONS: usize = 1 << 14;

/// The address of a launch's payers, and a node's rows.
type Combination = (usize, Arc<[RowId]>);

#[derive(Clone, Default)]
pub struct Replays {
    nodes: Generations<CapturedNode>,
    /// The payers of replayed nodes. Each entry also holds the launch's payers, so that their address
    /// is not used again.
    combinations: FxHashMap<Combination, [Arc<Payers>; 2]>,
    /// The last entry that was used, which a node mostly shares with the one before it.
    latest: Option<(Combination, [Arc<Payers>; 2])>,
    graphs: Graphs,
}

impl Replays {
    pub fn add_node(&mut self, id: u64, node: CapturedNode) {
        self.nodes.insert_within(MOST_NODES, id, node);
    }

    /// Counts a node or a whole replay that ran on the stream with the index `queue`, and whose launch
    /// has these payers. Returns the work's own payers, and its captured phases.
    #[inline(never)]
    pub fn add<'a>(
        &'a mut self,
        work: &WorkTimes,
        (queue, kernel): (usize, KernelId),
        launch: &'a Arc<Payers>,
        figures: &mut Figures,
    ) -> (&'a Arc<Payers>, &'a [Arc<Phase>]) {
        let (begin, end) = (work.begin, work.end);
        let replayed = Replayed {
            kernel,
            queue,
            begin,
            end,
        };
        if work.node == 0 {
            self.graphs
                .add_whole(work.graph, &replayed, launch, figures);
            return (launch, &[]);
        }
        let node = self.nodes.refresh(work.node);
        let rows = node.map(|node| Arc::clone(&node.rows));
        self.graphs
            .add_node((work.graph, work.id), replayed, rows, figures);
        let Some(node) = node else {
            figures.caveats.unknown_nodes += 1;
            return (launch, &[]);
        };
        let address = Arc::as_ptr(launch).addr();
        self.latest
            .take_if(|((payers, rows), _)| *payers != address || **rows != *node.rows);
        let (_, [payers, _]) = self.latest.get_or_insert_with(|| {
            if self.combinations.len() >= MOST_COMBINATIONS {
                self.combinations.clear();
            }
            let new = || {
                [
                    launch.with_captured(&node.rows, figures).into(),
                    Arc::clone(launch),
                ]
            };
            let key = (address, Arc::clone(&node.rows));
            let entry = self.combinations.entry(key.clone()).or_insert_with(new);
            (key, entry.clone())
        });
        (payers, &node.phases)
    }

    /// Adds the estimates for all whole replays.
    pub fn add_to(self, figures: &mut Figures) {
        self.graphs.add_to(figures);
    }
}
