//! One sequence of packets: a thread's clock, its push/pop ranges and its marks.

use super::facts::{MOST_OPEN, OpenRange, OpenRanges};
use super::groups::Groups;
use super::labels::{Labels, Owner};
use super::sums::Tally;
use super::tracks::Counter;
use super::{ProcessFacts, Question};
use crate::file::event::Event;
use crate::file::wire::Message;
use gpu_annotate_trace::format::{extra, thread};
use gpu_annotate_trace::{RowId, RowKind};

/// What an open push has that the figures do not keep. Most have nothing, and get no entry.
struct Particulars {
    /// How many ranges were open around it.
    depth: usize,
    row: RowId,
    began: u64,
    amount: Option<f64>,
    /// Where its formatted name begins in the thread's `names`.
    name_start: usize,
}

pub struct Thread<'a> {
    pub sequence: u64,
    pub labels: Labels<'a>,
    pub tally: Tally,
    /// The time that the next step counts from.
    clock: u64,
    /// No push, pop or mark is earlier than the one before it.
    latest: u64,
    particulars: Vec<Particulars>,
    names: Vec<u8>,
    /// Where it stood when its ranges were ended for it.
    pub left_open: Option<OpenRanges>,
}

impl<'a> Thread<'a> {
    pub fn new(sequence: u64, process: &ProcessFacts, question: &'a Question) -> Self {
        Self {
            sequence,
            labels: Labels::new(Groups::new(&question.by, process.short_title())),
            tally: Tally::new(question),
            clock: 0,
            latest: 0,
            particulars: Vec::new(),
            names: Vec::new(),
            left_open: None,
        }
    }

    pub fn describe(&mut self, description: Message<'_>) {
        let id = description.number(thread::TID).unwrap_or(0);
        let name = description.text(thread::NAME).unwrap_or("thread".into());
        self.labels.set_thread_title(format!("{name} {id}"));
    }

    /// Gives the wall-clock time.
    #[inline(always)]
    pub fn advance_clock(&mut self, step: u64) -> u64 {
        self.clock = self.clock.saturating_add(step);
        self.clock
    }

    #[inline(always)]
    fn in_order(&mut self, time: u64) -> u64 {
        self.latest = self.latest.max(time);
        self.latest
    }

    #[inline(always)]
    pub fn push(&mut self, time: u64, event: &Event<'_>, amount: Option<f64>) {
        let began = self.in_order(time);
        let figures = &mut self.tally.figures;
        let row = self.labels.row(event, Owner::Thread, figures);
        if event.name.is_some() || amount.is_some() {
            self.particulars.push(Particulars {
                depth: figures.depth(),
                row,
                began,
                amount,
                name_start: self.names.len(),
            });
            self.names.extend_from_slice(event.name.unwrap_or_default());
        }
        figures.push(began, row);
    }

    #[inline(always)]
    pub fn pop(&mut self, time: u64) {
        let time = self.in_order(time);
        self.tally.figures.pop(time);
        self.drop_particulars(time);
    }

    #[cold]
    pub fn pop_unfinished(&mut self, time: u64) {
        let time = self.in_order(time);
        if self.left_open.is_none() && self.tally.figures.depth() > 0 {
            self.left_open = Some(self.open_ranges(time));
        }
        self.tally.figures.pop_unfinished(time);
        self.drop_particulars(time);
    }

    pub fn close_pushes(&mut self, time: u64) {
        while self.tally.figures.depth() > 0 {
            self.pop_unfinished(time);
        }
    }

    /// Those of the range that has just ended.
    #[inline(always)]
    fn drop_particulars(&mut self, time: u64) {
        let depth = self.tally.figures.depth();
        let Some(last) = self.particulars.last().filter(|last| last.depth == depth) else {
            return;
        };
        let duration = time - last.began;
        self.tally
            .add_amount(last.row, RowKind::Nested, last.amount, duration);
        self.names.truncate(last.name_start);
        self.particulars.pop();
    }

    #[inline(always)]
    pub fn mark(&mut self, event: &Event<'_>, amount: Option<f64>) {
        let row = self
            .labels
            .row(event, Owner::Thread, &mut self.tally.figures);
        self.tally.figures.mark(row);
        self.tally.add_amount(row, RowKind::Mark, amount, 0);
    }

    #[inline]
    pub fn sample(&mut self, time: u64, track: u64, counter: &Counter, value: f64) {
        let figures = &mut self.tally.figures;
        let row = self.labels.counter_row(track, counter, figures);
        figures.sample(time, row, value);
    }

    /// Takes in a pause or a loss.
    pub fn notice(&mut self, more: Message<'_>) {
        if let Some(count) = more.number(extra::LOST) {
            self.tally.figures.lost(count, &more.string(extra::CAUSE));
        }
        if let Some(is_paused) = more.number(extra::PAUSED) {
            let time = self.in_order(more.number(extra::TIME).unwrap_or(0));
            match is_paused {
                0 => self.tally.figures.resume(time),
                _ => self.tally.figures.pause(time),
            }
        }
    }

    fn open_ranges(&self, now: u64) -> OpenRanges {
        let count = self.tally.figures.depth();
        let open = self.tally.figures.open_ranges().enumerate();
        let innermost = open.skip(count.saturating_sub(MOST_OPEN));
        let ranges = innermost.map(|(depth, (key, began))| OpenRange {
            domain: key.domain.to_string(),
            name: match self.formatted_name(depth) {
                [] => key.name.to_string(),
                name => String::from_utf8_lossy(name).into_owned(),
            },
            open_for_ns: now - began,
        });
        OpenRanges {
            thread: Some(self.labels.groups.thread.clone()),
            count,
            ranges: ranges.collect(),
        }
    }

    fn formatted_name(&self, depth: usize) -> &[u8] {
        let all = &self.particulars;
        let Ok(index) = all.binary_search_by_key(&depth, |range| range.depth) else {
            return &[];
        };
        let end = all
            .get(index + 1)
            .map_or(self.names.len(), |next| next.name_start);
        &self.names[all[index].name_start..end]
    }
}
