//! One process's ranges as they end, each with its row and with what a question kept of its begin.

use super::{pop, slot};
use crate::analysis::query::Query;
use crate::analysis::rows::RowFinder;
use crate::model::ProcessInfo;
use crate::model::{Annotation, End, Event, Fields, PerThread, Thread};
use gpu_annotate_trace::{Key, RowId, RowKind, ThreadFigures};
use std::cell::Cell;

pub struct Rows<'a> {
    finder: RowFinder<'a>,
    /// Only its keys are used.
    keys: ThreadFigures,
    /// The name that the question is about, and by the row's index whether that has it.
    name: &'a str,
    has_name: Vec<Option<bool>>,
}

impl<'a> Rows<'a> {
    pub fn new(query: &'a Query, process: &ProcessInfo, name: &'a str) -> Self {
        Self {
            finder: RowFinder::new(query, process),
            keys: ThreadFigures::new(query.options()),
            name,
            has_name: Vec::new(),
        }
    }

    #[inline]
    pub fn of(&mut self, thread: &Thread, annotation: &Annotation<'_>) -> RowId {
        self.finder.row(thread, annotation, &mut self.keys)
    }

    pub fn key(&self, row: RowId) -> Key<'static> {
        self.keys.key(row)
    }

    #[inline]
    fn is_named(&mut self, row: RowId) -> bool {
        *slot(&mut self.has_name, row.index())
            .get_or_insert_with(|| self.keys.key(row).is_called(self.name))
    }
}

/// A stretch of time that belongs to a thread.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub began: u64,
    pub ended: u64,
    pub thread: u64,
    pub kind: RowKind,
}

impl Span {
    pub fn duration(&self) -> u64 {
        self.ended.saturating_sub(self.began)
    }

    /// On its own thread.
    pub fn encloses(&self, inner: &Self) -> bool {
        self.thread == inner.thread && self.began <= inner.began && inner.ended <= self.ended
    }
}

pub struct Ended<'e, T> {
    pub row: RowId,
    pub span: Span,
    pub end: End,
    /// What it adds to its row's total: its duration, less that of the row's ranges inside it.
    pub added: u64,
    /// It has the name that the question is about, and is inside no other range of its row.
    pub is_call: bool,
    pub late_fields: Fields<'e>,
    pub kept: T,
}

pub struct Ranges<'a, T> {
    pub rows: Rows<'a>,
    threads: PerThread<OnThread<T>>,
}

struct OnThread<T> {
    stack: Vec<Open<T>>,
    /// By the row's index.
    rows: Vec<RowState>,
}

#[derive(Clone, Copy, Default)]
struct RowState {
    total: u64,
    open: usize,
}

struct Open<T> {
    row: RowId,
    began: u64,
    total_before: u64,
    is_call: bool,
    kept: T,
}

impl<T> Default for OnThread<T> {
    fn default() -> Self {
        Self {
            stack: Vec::new(),
            rows: Vec::new(),
        }
    }
}

impl<'a, T> Ranges<'a, T> {
    pub fn new(query: &'a Query, process: &ProcessInfo, name: &'a str) -> Self {
        Self {
            rows: Rows::new(query, process, name),
            threads: PerThread::default(),
        }
    }

    /// Gives the range that this event ends. `keep` is told whether a range is a call, and what
    /// was kept of the one around it.
    #[inline(always)]
    pub fn event<'e>(
        &mut self,
        thread: &Thread,
        time: u64,
        event: &Event<'e>,
        keep: impl FnOnce(&Annotation<'_>, bool, Option<&T>) -> T,
    ) -> Option<Ended<'e, T>> {
        let span = |began, kind| Span {
            began,
            ended: time,
            thread: thread.id,
            kind,
        };
        match event {
            Event::Push(annotation) => {
                let row = self.rows.of(thread, annotation);
                let OnThread { stack, rows } = self.threads.get(thread, OnThread::default);
                let state = slot(rows, row.index());
                state.open += 1;
                let is_call = state.open == 1 && self.rows.is_named(row);
                stack.push(Open {
                    row,
                    began: time,
                    total_before: state.total,
                    is_call,
                    kept: keep(annotation, is_call, stack.last().map(|outer| &outer.kept)),
                });
                None
            }
            Event::Pop {
                beneath,
                end,
                fields,
            } => {
                let OnThread { stack, rows } = self.threads.get(thread, OnThread::default);
                let open = pop(stack, *beneath)?;
                let span = span(open.began, RowKind::Nested);
                let state = &mut rows[open.row.index()];
                let total = open.total_before.saturating_add(span.duration());
                state.open -= 1;
                Some(Ended {
                    row: open.row,
                    span,
                    end: *end,
                    added: total.saturating_sub(std::mem::replace(&mut state.total, total)),
                    is_call: open.is_call,
                    late_fields: *fields,
                    kept: open.kept,
                })
            }
            Event::Range(range) => {
                let row = self.rows.of(thread, &range.annotation);
                let (span, is_call) = (
                    span(range.began, RowKind::Overlapping),
                    self.rows.is_named(row),
                );
                Some(Ended {
                    row,
                    span,
                    end: range.end,
                    added: span.duration(),
                    is_call,
                    late_fields: Fields::default(),
                    kept: keep(&range.annotation, is_call, None),
                })
            }
            Event::ThreadEnd => {
                self.threads.remove(thread);
                None
            }
            _ => None,
        }
    }

    /// What was kept of the thread's innermost open range.
    pub fn innermost(&mut self, thread: &Thread) -> Option<&mut T> {
        let stack = &mut self.threads.get(thread, OnThread::default).stack;
        stack.last_mut().map(|open| &mut open.kept)
    }

    /// Takes a range that has just ended out of its row's total.
    pub fn leave_out(&mut self, thread: &Thread, range: &Ended<'_, T>) {
        if range.span.kind == RowKind::Nested {
            self.threads.get(thread, OnThread::default).rows[range.row.index()].total -=
                range.added;
        }
    }
}

/// Spans that may overlap, to be found by time.
#[derive(Default)]
pub struct Timeline {
    entries: Vec<Entry>,
    /// How many had begun at the time last asked for. The next is mostly near it.
    begun: Cell<usize>,
}

struct Entry {
    began: u64,
    ended: u64,
    /// What it stands for.
    index: usize,
    /// Only among so many of the first entries is there any earlier one that ends later.
    outlasted_by: usize,
}

impl Timeline {
    /// They must come in the order of their begins.
    pub fn add(&mut self, Span { began, ended, .. }: Span, index: usize) {
        let outlasted_by = self.up_to_last_open(self.entries.len(), ended.saturating_add(1));
        self.entries.push(Entry {
            began,
            ended,
            index,
            outlasted_by,
        });
    }

    /// The indices of those that were open at some time from `began` to `ended`, latest first.
    #[inline]
    pub fn during(&self, began: u64, ended: u64) -> impl Iterator<Item = usize> {
        let has_begun = |entry: &Entry| entry.began <= ended;
        let is_right = |count: &usize| {
            self.entries
                .split_at_checked(*count)
                .is_some_and(|(before, after)| {
                    before.last().is_none_or(has_begun) && !after.first().is_some_and(has_begun)
                })
        };
        let near = (self.begun.get()..self.begun.get() + 2).find(is_right);
        let mut count = near.unwrap_or_else(|| self.entries.partition_point(has_begun));
        self.begun.set(count);
        std::iter::from_fn(move || {
            count = self.up_to_last_open(count, began).checked_sub(1)?;
            Some(self.entries[count].index)
        })
    }

    /// Of so many first entries, how many there are up to the last that lasts until `time`.
    #[inline]
    fn up_to_last_open(&self, mut count: usize, time: u64) -> usize {
        while count > 0 && self.entries[count - 1].ended < time {
            count = self.entries[count - 1].outlasted_by;
        }
        count
    }
}
