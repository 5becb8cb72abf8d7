//! The recorder's figures, as data and as text.
#![allow(
    clippy::needless_borrow,
    reason = "`OwnedText` is a `String` in an on build"
)]

use super::owned::{List, OwnedText};
use core::fmt;
use core::time::Duration;

/// The figures of a run, of a capture, or of one `capture::measure`.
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
    /// The rows of each name, merged.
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
    /// The rows, longest total first. Functions whose default names are alike have one each.
    #[must_use]
    pub fn rows(&self) -> &[SummaryRow] {
        &self.0.rows
    }

    /// All ranges of this name as one row, or else its marks. The default domain is `""`.
    ///
    /// To get one of several functions whose default names are alike, give its name as the table
    /// shows it, such as `enc::Block::forward`.
    #[must_use]
    pub fn get(&self, domain: &str, name: &str) -> Option<&SummaryRow> {
        let has_name = |row: &&SummaryRow| row.domain() == domain && row.name() == name;
        let is_shown_so = |row: &&SummaryRow| row.domain() == domain && row.shown_name() == name;
        let merged = self.0.names.iter().find(has_name);
        merged.or_else(|| self.0.rows.iter().find(is_shown_so))
    }

    /// Every call path of push/pop ranges, merged over threads. Each node is followed by its
    /// children, longest total first.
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

/// What a row or a node is called.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Naming {
    pub domain: OwnedText,
    pub name: OwnedText,
    pub shown_name: OwnedText,
}

/// The ranges, or the marks, of one domain and name. See [`Summary`] for an example.
#[derive(Clone, Debug)]
pub struct SummaryRow {
    naming: Naming,
    /// Whether these are marks, which have calls and no times.
    pub is_mark: bool,
    /// Whether these are start/end ranges, such as an async function's. They belong to no thread, so
    /// they have no self time, and their total may exceed the run's.
    pub is_overlapping: bool,
    /// Whether some of its calls may be counted in the row `(other names)`.
    pub is_incomplete: bool,
    /// How many have ended.
    pub calls: u64,
    /// Their durations, added up. A push/pop range inside another of this row adds nothing.
    pub total: Duration,
    /// The total without pauses and without the push/pop ranges of other rows that are nested in them.
    pub self_time: Duration,
    /// This row's part of all rows' self time, from 0 to 1.
    pub share: f64,
    /// The time in which work that was launched inside them ran, counted once on each queue.
    pub device_time: Duration,
    /// The mean duration. Without recursion, that is the total divided by the calls.
    pub mean: Duration,
    /// The median, to within 2%.
    pub median: Duration,
    /// The 99th percentile, to within 2%.
    pub p99: Duration,
    /// The longest.
    pub max: Duration,
}

/// A row whose figures are still to be set.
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
    /// The domain; `""` for the default one.
    #[must_use]
    pub fn domain(&self) -> &str {
        &self.naming.domain
    }

    /// The name, or the format string of a formatted one.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.naming.name
    }

    /// The name, with the module or the source line that tells it from others.
    #[must_use]
    pub fn shown_name(&self) -> &str {
        &self.naming.shown_name
    }
}

/// One call path in [`Summary::tree`]. A recursive call is folded into the node of the call that it
/// is inside of. See [`Summary`] for an example.
#[derive(Clone, Debug)]
pub struct SummaryNode {
    naming: Naming,
    /// Its caller's index in the tree.
    pub parent: Option<usize>,
    /// How many callers it has above it.
    pub depth: usize,
    /// How many have ended. It is 0 for a range that is still open around others that have.
    pub calls: u64,
    /// Its self time, its pauses and its children's totals.
    pub total: Duration,
    /// The time in which it was its thread's innermost range, without pauses.
    pub self_time: Duration,
    /// Its part of its parent's total, or of all outermost nodes', from 0 to 1.
    pub share: f64,
    /// The time in which work that was launched in it or below it ran, counted once on each queue.
    pub device_time: Duration,
}

/// A node whose figures are still to be set.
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
    /// As [`SummaryRow::domain`].
    #[must_use]
    pub fn domain(&self) -> &str {
        &self.naming.domain
    }

    /// As [`SummaryRow::name`].
    #[must_use]
    pub fn name(&self) -> &str {
        &self.naming.name
    }

    /// As [`SummaryRow::shown_name`].
    #[must_use]
    pub fn shown_name(&self) -> &str {
        &self.naming.shown_name
    }
}
