//! The ranges that were open at a launch, or at the capture of a graph node.

use crate::figures::device::accounts::Payers;
use crate::figures::key::RowId;
use std::sync::Arc;

/// One call of a range, as a device's track shows it above the work. Two phases are the same call
/// only if they are the same allocation.
pub struct Phase {
    pub name: Arc<str>,
    pub parent: Option<Arc<Phase>>,
    /// How many ancestors the phase has.
    pub depth: usize,
}

impl Phase {
    pub fn new(name: Arc<str>, parent: Option<Arc<Self>>) -> Arc<Self> {
        let depth = parent.as_ref().map_or(0, |parent| parent.depth + 1);
        Arc::new(Self {
            name,
            parent,
            depth,
        })
    }
}

/// The phases of a captured graph node, outermost first.
pub type CapturedPhases = Arc<[Arc<Phase>]>;

/// The ranges around the consecutive launches that a thread made without a push or a pop between.
#[derive(Clone, Default)]
pub struct Origin {
    pub payers: Arc<Payers>,
    /// The innermost phase. It is `None` outside any range, and if no packets are written.
    pub phase: Option<Arc<Phase>>,
}

/// The ranges that were entered during a capture, and were open when a node was captured.
#[derive(Clone)]
pub struct CapturedNode {
    /// The ranges' rows, outermost first.
    pub rows: Arc<[RowId]>,
    pub phases: CapturedPhases,
}
