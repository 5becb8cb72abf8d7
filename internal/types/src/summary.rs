//! The recorder's statistics, as data and as text.
#![allow(
    clippy::needless_borrow,
    reason = "`OwnedText` is a `String` in an on build"
)]

use super::owned::{List, OwnedText};
use core::fmt;
use core::time::Duration;

/// The timing statistics of a run, of a capture, or of one call of `capture::measure`.
///
/// It prints as the table that `GPU_ANNOTATE=summary` shows at exit, and with `{:#}` as the call tree.
///
/// ```
/// use gpu_annotate::{capture, scope};
///
/// capture::standby()?;
/// # if !gpu_annotate::status().is_compiled("trace") { return Ok(()); }
/// let ((), summary) = capture::measure(|| {
///     scope!("step");
///     for i in 0..3 {
///         scope!("layer {i}");
///     }
/// })?;
/// assert_eq!(summary.get("", "layer {i}").unwrap().calls, 3);
/// assert_eq!(summary.tree()[1].parent, Some(0));
/// println!("{summary:#}");
/// # Ok::<(), capture::CaptureError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Summary(Parts);

#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Parts {
    pub rows: List<SummaryRow>,
    /// One row for each name, merging the entries of `rows` that share it.
    pub names: List<SummaryRow>,
    pub tree: List<SummaryNode>,
    pub table_text: OwnedText,
    pub tree_text: OwnedText,
}

#[doc(hidden)]
pub fn new(parts: Parts) -> Summary {
    Summary(parts)
}

#[doc(hidden)]
pub fn empty() -> Summary {
    Summary(Parts {
        rows: List::default(),
        names: List::default(),
        tree: List::default(),
        table_text: OwnedText::from(EMPTY_TABLE),
        tree_text: OwnedText::from(EMPTY_TREE),
    })
}

impl Summary {
    /// Returns the rows, longest total first. Functions that share a default name get a row each.
    #[must_use]
    pub fn rows(&self) -> &[SummaryRow] {
        &self.0.rows
    }

    /// Returns one row for all ranges of this name, or else its marks. `""` is the default domain.
    ///
    /// To select one of several functions that share a default name, pass the name as the table
    /// shows it, such as `enc::Block::forward`.
    #[must_use]
    pub fn get(&self, domain: &str, name: &str) -> Option<&SummaryRow> {
        let has_name = |row: &&SummaryRow| row.domain() == domain && row.name() == name;
        let is_shown_so = |row: &&SummaryRow| row.domain() == domain && row.shown_name() == name;
        let merged = self.0.names.iter().find(has_name);
        merged.or_else(|| self.0.rows.iter().find(is_shown_so))
    }

    /// Returns the call tree of push/pop ranges, merged over threads, in depth-first order.
    /// Children are sorted with the longest total first.
    #[must_use]
    pub fn tree(&self) -> &[SummaryNode] {
        &self.0.tree
    }
}

const EMPTY_TABLE: &str =
    "    Calls    Total     Self    Share     Mean   Median      p99      Max  Name";
const EMPTY_TREE: &str = "    Calls    Total     Self  Of parent  Name";

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() {
            f.write_str(&self.0.tree_text)
        } else {
            f.write_str(&self.0.table_text)
        }
    }
}

/// The domain and names of a [`SummaryRow`] or a [`SummaryNode`].
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Naming {
    pub domain: OwnedText,
    pub name: OwnedText,
    pub shown_name: OwnedText,
}

/// The statistics of the ranges, or marks, with one domain and name. [`Summary`] has an example.
#[derive(Clone, Debug)]
pub struct SummaryRow {
    naming: Naming,
    /// Whether the row counts marks, which have calls but no times.
    pub is_mark: bool,
    /// Whether the row counts start/end ranges, such as an async function's. Those belong to no
    /// thread, so they have no self time, and their total may exceed the length of the run.
    pub is_overlapping: bool,
    /// Whether some calls of this name may have been counted in the row `(other names)` instead.
    pub is_incomplete: bool,
    /// The number of ranges that have ended, or the number of marks.
    pub calls: u64,
    /// The sum of the durations. A push/pop range nested in another of this row adds nothing.
    pub total: Duration,
    /// The total minus pauses, and minus the nested push/pop ranges of other rows.
    pub self_time: Duration,
    /// This row's fraction of the self time of all rows, from 0 to 1.
    pub share: f64,
    /// How long a device ran work launched inside these ranges. Overlaps on a queue count once.
    pub device_time: Duration,
    /// The mean duration. Without recursion, that is the total divided by the calls.
    pub mean: Duration,
    /// The median duration, accurate to within 2%.
    pub median: Duration,
    /// The 99th percentile of the durations, accurate to within 2%.
    pub p99: Duration,
    /// The longest duration.
    pub max: Duration,
}

/// Creates a row with all statistics zero, for the recorder to fill in.
#[doc(hidden)]
pub fn row(naming: Naming) -> SummaryRow {
    SummaryRow {
        naming,
        is_mark: false,
        is_overlapping: false,
        is_incomplete: false,
        calls: 0,
        total: Duration::ZERO,
        self_time: Duration::ZERO,
        share: 0.0,
        device_time: Duration::ZERO,
        mean: Duration::ZERO,
        median: Duration::ZERO,
        p99: Duration::ZERO,
        max: Duration::ZERO,
    }
}

impl SummaryRow {
    /// Returns the row's domain, or `""` for the default domain.
    #[must_use]
    pub fn domain(&self) -> &str {
        &self.naming.domain
    }

    /// Returns the row's name. For a formatted name, that is the format string.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.naming.name
    }

    /// Returns the name as the table shows it, with a module or source line if it is ambiguous.
    #[must_use]
    pub fn shown_name(&self) -> &str {
        &self.naming.shown_name
    }
}

/// One call path in [`Summary::tree`]. A recursive call is folded into the node of its enclosing
/// call. [`Summary`] has an example.
#[derive(Clone, Debug)]
pub struct SummaryNode {
    naming: Naming,
    /// The index of this node's parent in [`Summary::tree`], or `None` for an outermost range.
    pub parent: Option<usize>,
    /// The number of ancestors that this node has.
    pub depth: usize,
    /// The number of calls that have ended. It is 0 if only ranges inside this one have ended.
    pub calls: u64,
    /// The sum of this node's self time, its pauses and its children's totals.
    pub total: Duration,
    /// The time for which this range was the innermost on its thread, excluding pauses.
    pub self_time: Duration,
    /// The node's fraction of its parent's total, or of all outermost nodes' total, from 0 to 1.
    pub share: f64,
    /// How long a device ran work launched in or below this node. Overlaps on a queue count once.
    pub device_time: Duration,
}

/// Creates a node with all statistics zero, for the recorder to fill in.
#[doc(hidden)]
pub fn node(naming: Naming, parent: Option<usize>, depth: usize) -> SummaryNode {
    SummaryNode {
        naming,
        parent,
        depth,
        calls: 0,
        total: Duration::ZERO,
        self_time: Duration::ZERO,
        share: 0.0,
        device_time: Duration::ZERO,
    }
}

impl SummaryNode {
    /// Returns the node's domain, or `""` for the default domain.
    #[must_use]
    pub fn domain(&self) -> &str {
        &self.naming.domain
    }

    /// Returns the node's name. For a formatted name, that is the format string.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.naming.name
    }

    /// Returns the name as the tree shows it, with a module or source line if it is ambiguous.
    #[must_use]
    pub fn shown_name(&self) -> &str {
        &self.naming.shown_name
    }
}
