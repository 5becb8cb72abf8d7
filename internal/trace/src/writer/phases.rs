//! Keeps a thread's open ranges as phases, which a device's track shows above the work they caused.

use crate::figures::{CapturedPhases, Phase, RowId, ThreadFigures};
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
    /// The phases of the last node that was captured before the recording began.
    last_earlier: CapturedPhases,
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

    /// Returns the phase of the innermost range that is open in `figures`.
    pub fn innermost(&mut self, figures: &ThreadFigures) -> Option<Arc<Phase>> {
        self.update(figures);
        self.open.last().map(|open| Arc::clone(&open.2))
    }

    /// Returns the phases of the open ranges that began at `time` or later.
    pub fn since(&mut self, time: u64, figures: &ThreadFigures) -> CapturedPhases {
        self.update(figures);
        let earlier = self.open.partition_point(|open| open.1 < time);
        self.open[earlier..]
            .iter()
            .map(|open| Arc::clone(&open.2))
            .collect()
    }

    /// Returns the phases of a node that was captured before the recording began. `path` has the row
    /// and the formatted name of each of its ranges.
    pub fn earlier<'a>(
        &mut self,
        path: impl Iterator<Item = (RowId, Option<&'a str>)>,
        figures: &ThreadFigures,
    ) -> CapturedPhases {
        // Which call of a range it was is not known, so consecutive nodes share equal phases.
        let (mut phases, mut is_shared) = (Vec::new(), true);
        for (depth, (row, formatted)) in path.take(MOST_DEPTH).enumerate() {
            let name = formatted.map_or_else(|| self.name_of(row, figures), Arc::from);
            let same = self
                .last_earlier
                .get(depth)
                .filter(|it| is_shared && it.name == name);
            is_shared = same.is_some();
            phases.push(same.cloned().unwrap_or_else(|| Phase::new(name, None)));
        }
        self.last_earlier = phases.into();
        Arc::clone(&self.last_earlier)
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
