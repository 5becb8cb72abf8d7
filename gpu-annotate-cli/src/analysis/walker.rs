//! The range walker: follows one process's ranges, and gives each with its row when it ends.

use super::math::slot;
use super::query::Query;
use super::rows::RowFinder;
use super::spans::Span;
use crate::model::{Annotation, End, Event, Fields, PerThread, ProcessInfo, Stacks, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::{Key, RowId, RowKind, ThreadFigures};

/// Numbers the rows of one process.
pub struct RowTable<'a> {
    finder: RowFinder<'a>,
    /// Only the keys of these figures are used.
    keys: ThreadFigures,
    /// The name of the range that the analysis asks about, or empty.
    wanted: &'a str,
    /// By row index: whether the row has the wanted name, once that is known.
    has_name: Vec<Option<bool>>,
}

impl RowTable<'_> {
    /// The row of an annotation.
    #[inline]
    pub fn of(&mut self, thread: &Thread, annotation: &Annotation<'_>) -> RowId {
        self.finder.row(thread, annotation, &mut self.keys)
    }

    /// The key of a row.
    pub fn key(&self, row: RowId) -> Key<'static> {
        self.keys.key(row)
    }

    /// Whether the range has the wanted name: as its row's, or as its own formatted name.
    #[inline]
    fn is_wanted(&mut self, row: RowId, annotation: &Annotation<'_>) -> bool {
        let of_row = slot(&mut self.has_name, row.index());
        *of_row.get_or_insert_with(|| self.keys.key(row).is_called(self.wanted))
            || annotation.has_formatted_name(self.wanted)
    }
}

/// A range that begins.
pub struct Begun<'b, T> {
    pub annotation: &'b Annotation<'b>,
    pub row: RowId,
    /// The range has the wanted name, and is inside no other range of its row.
    pub is_call: bool,
    /// What was kept of the range directly around it.
    pub outer: Option<&'b T>,
}

/// A range that has ended.
pub struct Ended<'e, T> {
    pub row: RowId,
    pub span: Span,
    pub end: End,
    /// What the range adds to its row's total: its duration, less that of the row's ranges inside it.
    pub added: u64,
    /// The range has the wanted name, and is inside no other range of its row.
    pub is_call: bool,
    /// The fields that `record!` gave it while it was open.
    pub late_fields: Fields<'e>,
    /// What was kept when it began.
    pub kept: T,
}

/// Keeps each thread's open ranges, each with a `T` of the caller's.
pub struct Walker<'a, T> {
    pub rows: RowTable<'a>,
    stacks: Stacks<Open<T>>,
    row_states: PerThread<HashMap<RowId, RowState>>,
}

/// One row on one thread.
#[derive(Clone, Copy, Default)]
struct RowState {
    total: u64,
    /// How many of the row's ranges are open. It is more than 1 in a recursion.
    open: usize,
}

struct Open<T> {
    row: RowId,
    began: u64,
    total_before: u64,
    is_call: bool,
    kept: T,
}

impl<'a, T> Walker<'a, T> {
    /// `wanted` names the range whose calls get `is_call`. It may be empty.
    pub fn new(query: &'a Query, process: &ProcessInfo, wanted: &'a str) -> Self {
        Self {
            rows: RowTable {
                finder: RowFinder::new(query, process),
                keys: ThreadFigures::new(query.options()),
                wanted,
                has_name: Vec::new(),
            },
            stacks: Stacks::default(),
            row_states: PerThread::default(),
        }
    }

    /// Takes in any event, and returns the range that it ends. `keep` is called for a range that
    /// begins. A start/end range begins and ends with one event.
    #[inline(always)]
    pub fn event<'e>(
        &mut self,
        thread: &Thread,
        time: u64,
        event: &Event<'e>,
        keep: impl FnOnce(Begun<'_, T>) -> T,
    ) -> Option<Ended<'e, T>> {
        let span = |began, kind| Span {
            began,
            ended: time,
            thread: thread.id,
            kind,
        };
        if let Event::Range(range) = event {
            let annotation = &range.annotation;
            let row = self.rows.of(thread, annotation);
            let span = span(range.began, RowKind::Overlapping);
            let is_call = self.rows.is_wanted(row, annotation);
            return Some(Ended {
                row,
                span,
                end: range.end,
                added: span.duration(),
                is_call,
                late_fields: Fields::default(),
                kept: keep(Begun {
                    annotation,
                    row,
                    is_call,
                    outer: None,
                }),
            });
        }
        if let Event::ThreadEnd = event {
            self.row_states.remove(thread);
        }
        let open = self.stacks.follow(thread, event, |annotation, outer| {
            let row = self.rows.of(thread, annotation);
            let state = self
                .row_states
                .get(thread, HashMap::default)
                .entry(row)
                .or_default();
            state.open += 1;
            // The calls of a `per_poll` function are its start/end ranges, and not its polls.
            let is_call = state.open == 1
                && !annotation.label.is_polled
                && self.rows.is_wanted(row, annotation);
            let outer = outer.map(|outer| &outer.kept);
            Open {
                row,
                began: time,
                total_before: state.total,
                is_call,
                kept: keep(Begun {
                    annotation,
                    row,
                    is_call,
                    outer,
                }),
            }
        })?;
        let Event::Pop { end, fields, .. } = *event else {
            return None;
        };
        let span = span(open.began, RowKind::Nested);
        let state = self.row_state(thread, open.row);
        let total = open.total_before.saturating_add(span.duration());
        state.open -= 1;
        Some(Ended {
            row: open.row,
            span,
            end,
            added: total.saturating_sub(std::mem::replace(&mut state.total, total)),
            is_call: open.is_call,
            late_fields: fields,
            kept: open.kept,
        })
    }

    /// What was kept of the thread's open ranges, outermost first.
    pub fn open(
        &mut self,
        thread: &Thread,
    ) -> impl DoubleEndedIterator<Item = &mut T> + ExactSizeIterator {
        self.stacks
            .open(thread)
            .iter_mut()
            .map(|open| &mut open.kept)
    }

    /// What was kept of the thread's innermost open range.
    pub fn innermost(&mut self, thread: &Thread) -> Option<&mut T> {
        self.open(thread).next_back()
    }

    /// Takes a range that has just ended out of its row's total.
    pub fn leave_out(&mut self, thread: &Thread, range: &Ended<'_, T>) {
        if range.span.kind == RowKind::Nested {
            self.row_state(thread, range.row).total -= range.added;
        }
    }

    #[inline]
    fn row_state(&mut self, thread: &Thread, row: RowId) -> &mut RowState {
        self.row_states
            .get(thread, HashMap::default)
            .entry(row)
            .or_default()
    }
}
