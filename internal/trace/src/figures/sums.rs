//! The combined figures of any number of threads or processes.

use super::busy::Load;
use super::caveats::Caveats;
use super::cuda::CudaFigures;
use super::kernels::Kernels;
use super::key::RowId;
use super::rows::Rows;
use super::tree::Tree;
use crate::event::End;

/// Options that decide which figures are kept.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether to keep the call tree.
    pub tree: bool,
    /// Roughly how many bytes one thread may spend on rows whose keys are made at run time.
    pub room_for_names: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tree: true,
            room_for_names: 2 << 20,
        }
    }
}

/// Merged figures have room for the names of this many threads.
const THREADS_OF_ROOM: usize = 4;

/// The sums of some threads or processes. [`Figures::report`] turns them into rows.
#[derive(Clone)]
pub struct Figures {
    pub(crate) rows: Rows,
    pub(crate) tree: Tree,
    pub(crate) kernels: Kernels,
    pub(crate) queues: Vec<Load>,
    pub(crate) cuda: CudaFigures,
    /// What the figures have lost, left out or estimated.
    pub caveats: Caveats,
    /// How many threads with push/pop ranges have been merged into these figures.
    merged_threads: u64,
}

impl Default for Figures {
    fn default() -> Self {
        Self::new(Options::default())
    }
}

impl Figures {
    /// Creates empty figures, with enough room to merge others into.
    pub fn new(options: Options) -> Self {
        Self::with_room(options.room_for_names.saturating_mul(THREADS_OF_ROOM))
    }

    pub(crate) fn with_room(room_for_names: usize) -> Self {
        Self {
            rows: Rows::new(room_for_names),
            tree: Tree::default(),
            kernels: Kernels::default(),
            queues: Vec::new(),
            cuda: CudaFigures::default(),
            caveats: Caveats::default(),
            merged_threads: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn add_overlapping(&mut self, row: RowId, duration: u64, end: End) {
        let durations = &mut self.rows[row].tally.rare_mut().overlapping;
        durations.record_as(end, duration);
        self.caveats.unfinished += u64::from(end == End::Unfinished);
    }

    /// How many threads with push/pop ranges the figures cover. Figures that were never merged are
    /// one thread's.
    pub(crate) fn thread_count(&self) -> u64 {
        if self.merged_threads > 0 {
            return self.merged_threads;
        }
        let mut entries = self.rows.entries().iter();
        entries.any(|entry| entry.tally.has_nested()).into()
    }

    /// Adds the figures of other threads or processes.
    pub fn merge(&mut self, other: &Self) {
        self.merged_threads = self.thread_count() + other.thread_count();
        let rows = self.rows.merge(&other.rows);
        self.tree.merge(&other.tree, &rows);
        self.kernels.merge(&other.kernels);
        self.queues.extend_from_slice(&other.queues);
        self.cuda.merge(&other.cuda);
        self.caveats.merge(&other.caveats);
    }
}
