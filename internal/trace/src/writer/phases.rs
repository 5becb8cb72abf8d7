//! Remembers which ranges were open on a thread at each launch and each captured graph node, so
//! that they can be shown above the work on the device's track.

use super::phase_tracks::{CapturedPhases, Phase, PhaseTracks};
use crate::figures::{RowId, ThreadFigures};
use std::sync::Arc;

/// Ranges that lie deeper than this are not shown on a device's track.
const MOST_DEPTH: usize = 32;

#[derive(Default)]
pub struct ThreadPhases {
    /// Whether the thread may launch CUDA work. Other threads need not keep their formatted names.
    pub is_active: bool,
    /// By depth, the row, the begin time and the name of the last range that had a formatted name.
    formatted: Vec<(Option<(RowId, u64)>, String)>,
    /// The row, the begin time and the phase of each range that was open at the last launch.
    open: Vec<(RowId, u64, Arc<Phase>)>,
    /// The name of each row that has been a phase, by the row's index.
    names: Vec<Option<Arc<str>>>,
    /// The id and the innermost phase of each launch since the last flush.
    launches: Vec<(u64, Arc<Phase>)>,
    /// The id and the phases of each node that was captured since the last flush.
    nodes: Vec<(u64, CapturedPhases)>,
}

impl ThreadPhases {
    /// Remembers the formatted name of the range that has just been pushed in `figures`.
    #[inline(never)]
    pub fn name_innermost(&mut self, name: &str, figures: &ThreadFigures) {
        let depth = figures.depth() - 1;
        if depth < MOST_DEPTH {
            self.formatted
                .resize(self.formatted.len().max(depth + 1), Default::default());
            self.formatted[depth].0 = Some(figures.open_range(depth));
            name.clone_into(&mut self.formatted[depth].1);
        }
    }

    /// Remembers the ranges that are open in `figures` for the launch with this id.
    #[inline(always)]
    pub fn launch(&mut self, id: u64, figures: &ThreadFigures) {
        let depth = figures.depth().min(MOST_DEPTH);
        let Some(innermost) = depth.checked_sub(1) else {
            return;
        };
        if self.open.len() != depth || !self.is_still_open(innermost, figures) {
            self.update(figures);
        }
        self.launches
            .push((id, Arc::clone(&self.open[innermost].2)));
    }

    /// Remembers for a graph node the open ranges that began at `capture_began` or later.
    pub fn capture(&mut self, node: u64, capture_began: u64, figures: &ThreadFigures) {
        self.update(figures);
        let outside = self.open.partition_point(|open| open.1 < capture_began);
        let phases = self.open[outside..].iter().map(|open| Arc::clone(&open.2));
        self.nodes.push((node, phases.collect()));
    }

    /// Remembers the ranges of a node that was captured before the recording began.
    pub fn capture_earlier<'a>(
        &mut self,
        node: u64,
        path: impl Iterator<Item = (RowId, Option<&'a str>)>,
        figures: &ThreadFigures,
    ) {
        // Which call of a range it was is not known, so consecutive nodes share equal phases.
        let previous = self.nodes.last().map(|(_, phases)| Arc::clone(phases));
        let mut phases = Vec::<Arc<Phase>>::new();
        let mut shared = previous.iter().flat_map(|phases| phases.iter()).fuse();
        let mut has_diverged = false;
        for (row, formatted) in path.take(MOST_DEPTH) {
            let name = formatted.map_or_else(|| self.name_of(row, figures), Arc::from);
            let same = shared.next().filter(|it| !has_diverged && it.name == name);
            has_diverged = same.is_none();
            phases.push(same.cloned().unwrap_or_else(|| Phase::new(name, None)));
        }
        self.nodes.push((node, phases.into()));
    }

    pub fn hand_over(&mut self, tracks: &mut PhaseTracks) {
        tracks.add_origins(self.launches.drain(..), self.nodes.drain(..));
    }

    #[inline(always)]
    fn is_still_open(&self, depth: usize, figures: &ThreadFigures) -> bool {
        let (row, began, _) = self.open[depth];
        figures.open_range(depth) == (row, began)
    }

    /// Makes `open` agree with the ranges that are open now.
    fn update(&mut self, figures: &ThreadFigures) {
        self.is_active = true;
        let depth = figures.depth().min(MOST_DEPTH);
        let mut candidates = 0..depth.min(self.open.len());
        let innermost_kept = candidates.rfind(|depth| self.is_still_open(*depth, figures));
        self.open
            .truncate(innermost_kept.map_or(0, |depth| depth + 1));
        for depth in self.open.len()..depth {
            let (row, began) = figures.open_range(depth);
            let parent = self.open.last().map(|open| Arc::clone(&open.2));
            let name = match self.formatted.get(depth) {
                Some((range, name)) if *range == Some((row, began)) => name.as_str().into(),
                _ => self.name_of(row, figures),
            };
            let phase = Phase::new(name, parent);
            self.open.push((row, began, phase));
        }
    }

    fn name_of(&mut self, row: RowId, figures: &ThreadFigures) -> Arc<str> {
        if self.names.len() <= row.index() {
            self.names.resize(row.index() + 1, None);
        }
        let name = &mut self.names[row.index()];
        Arc::clone(name.get_or_insert_with(|| figures.borrow_key(row).name.into()))
    }
}
