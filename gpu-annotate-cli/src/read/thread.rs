//! The figures of one thread's push/pop ranges, marks and samples.

use super::facts::{MOST_OPEN, OpenRange, OpenRanges};
use super::sums::Tally;
use super::{ProcessFacts, Query, RowFinder};
use crate::events::{Annotation, End, Label, Thread};
use gpu_annotate_trace::RowId;
use std::ops::Range;

/// What an open push has that the figures do not keep.
struct OpenPush {
    row: RowId,
    began: u64,
    /// Where its formatted name is in the thread's `names`.
    name: Range<usize>,
}

pub struct ThreadSums<'a> {
    pub tally: Tally,
    rows: RowFinder<'a>,
    open: Vec<OpenPush>,
    names: Vec<u8>,
    /// Where it stood when its ranges were ended for it.
    pub left_open: Option<OpenRanges>,
}

impl<'a> ThreadSums<'a> {
    pub fn new(query: &'a Query, process: &ProcessFacts) -> Self {
        Self {
            tally: Tally::new(query),
            rows: RowFinder::new(query, process),
            open: Vec::new(),
            names: Vec::new(),
            left_open: None,
        }
    }

    #[inline]
    pub fn push(&mut self, thread: &Thread, time: u64, of: &Annotation<'_>) {
        let row = self.rows.row(thread, of, &mut self.tally.figures);
        let name_start = self.open.last().map_or(0, |outer| outer.name.end);
        self.names.truncate(name_start);
        if let Some(name) = of.name {
            self.names.extend_from_slice(name);
        }
        self.open.push(OpenPush {
            row,
            began: time,
            name: name_start..self.names.len(),
        });
        self.tally.figures.push(time, row);
    }

    #[inline]
    pub fn pop(&mut self, thread: &Thread, time: u64, beneath: usize, end: End) {
        if end == End::Unfinished && self.left_open.is_none() {
            self.left_open = Some(self.open_ranges(thread, time));
        }
        self.tally.figures.end_push(time, beneath, end);
        self.open.remove(self.open.len() - 1 - beneath);
    }

    pub fn mark(&mut self, thread: &Thread, of: &Annotation<'_>) {
        let row = self.rows.row(thread, of, &mut self.tally.figures);
        self.tally.figures.mark(row);
    }

    pub fn sample(&mut self, thread: &Thread, time: u64, label: &'static Label, value: f64) {
        let figures = &mut self.tally.figures;
        let row = self.rows.row(thread, &Annotation::plain(label), figures);
        figures.set_unit(row, &label.unit);
        figures.sample(time, row, value);
    }

    #[cold]
    fn open_ranges(&self, thread: &Thread, now: u64) -> OpenRanges {
        let innermost = &self.open[self.open.len().saturating_sub(MOST_OPEN)..];
        let ranges = innermost.iter().map(|push| {
            let key = self.tally.figures.key(push.row);
            OpenRange {
                domain: key.domain.into_owned(),
                name: match &self.names[push.name.clone()] {
                    [] => key.name.into_owned(),
                    name => String::from_utf8_lossy(name).into_owned(),
                },
                open_for_ns: now - push.began,
            }
        });
        OpenRanges {
            thread: Some(thread.title.clone()),
            count: self.open.len(),
            ranges: ranges.collect(),
        }
    }
}
