//! The figures of one thread's push/pop ranges, marks and samples.

use crate::analysis::query::Query;
use crate::analysis::rows::RowFinder;
use crate::model::ProcessInfo;
use crate::model::{Annotation, End, Fields, Label, Thread};
use crate::model::{MOST_OPEN, OpenRange, OpenRanges, role_of};
use gpu_annotate_trace::{RowId, ThreadFigures};
use std::ops::Range;

/// The name and fields of an open range, kept in case the thread ends inside it.
struct OpenPush {
    row: RowId,
    began: u64,
    /// The position of the formatted name in the thread's `texts`. The fields follow it.
    name: Range<usize>,
    fields_end: usize,
}

pub struct ThreadSums<'a> {
    pub figures: ThreadFigures,
    rows: RowFinder<'a>,
    open: Vec<OpenPush>,
    texts: Vec<u8>,
    pid: u64,
    /// The ranges that were still open when the thread or the recording ended.
    pub left_open: Option<OpenRanges>,
}

impl<'a> ThreadSums<'a> {
    pub fn new(query: &'a Query, process: &ProcessInfo) -> Self {
        Self {
            figures: ThreadFigures::new(query.options()),
            rows: RowFinder::new(query, process),
            open: Vec::new(),
            texts: Vec::new(),
            pid: process.pid,
            left_open: None,
        }
    }

    #[inline]
    pub fn push(&mut self, thread: &Thread, time: u64, of: &Annotation<'_>) {
        let row = self.rows.row(thread, of, &mut self.figures);
        let name_start = self.open.last().map_or(0, |outer| outer.fields_end);
        self.texts.truncate(name_start);
        if let Some(name) = of.name {
            self.texts.extend_from_slice(name);
        }
        let name = name_start..self.texts.len();
        if !of.fields.is_empty() {
            self.texts.extend_from_slice(of.fields.encoded());
        }
        self.open.push(OpenPush {
            row,
            began: time,
            name,
            fields_end: self.texts.len(),
        });
        self.figures.push(time, row);
    }

    #[inline]
    pub fn pop(&mut self, thread: &Thread, time: u64, beneath: usize, end: End) {
        if end == End::Unfinished && self.left_open.is_none() {
            self.left_open = Some(self.open_ranges(thread, time));
        }
        self.figures.end_push(time, beneath, end);
        self.open.remove(self.open.len() - 1 - beneath);
    }

    pub fn mark(&mut self, thread: &Thread, of: &Annotation<'_>) {
        let row = self.rows.row(thread, of, &mut self.figures);
        self.figures.mark(row);
    }

    pub fn sample(&mut self, thread: &Thread, time: u64, label: &'static Label, value: f64) {
        let figures = &mut self.figures;
        let row = self.rows.row(thread, &Annotation::plain(label), figures);
        figures.set_unit(row, &label.unit);
        figures.sample(time, row, value);
    }

    #[cold]
    fn open_ranges(&self, thread: &Thread, now: u64) -> OpenRanges {
        let innermost = &self.open[self.open.len().saturating_sub(MOST_OPEN)..];
        let ranges = innermost.iter().map(|push| {
            let key = self.figures.key(push.row);
            OpenRange {
                domain: key.domain.into_owned(),
                name: match &self.texts[push.name.clone()] {
                    [] => key.name.into_owned(),
                    name => String::from_utf8_lossy(name).into_owned(),
                },
                fields: Fields::new(&self.texts[push.name.end..push.fields_end]).to_list(),
                open_for_ns: now - push.began,
            }
        });
        OpenRanges {
            thread: Some(thread.title.clone()),
            role: role_of(thread, self.pid),
            count: self.open.len(),
            ranges: ranges.collect(),
        }
    }
}
