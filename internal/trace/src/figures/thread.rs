//! Accumulates one thread's events into its figures.

use super::device::{DeviceFigures, ThreadLaunches};
use super::key::{Key, RowId};
use super::sums::{Figures, Options};
use super::tree::{BranchId, ROOT, Step};
use crate::event::{ApiCall, End, Expects};
use crate::format::Coverage;
use crate::text::Escaped;

/// An open push/pop range.
struct Frame {
    began: u64,
    /// The thread's `accounted` time when the range began.
    accounted_before: u64,
    /// The total of the range's row when it began, and likewise of its name. At the range's end,
    /// the total becomes this plus the duration. That discards what recursive calls have added
    /// meanwhile.
    total_before: u64,
    name_total_before: u64,
    row: RowId,
    name_row: RowId,
    branch: BranchId,
    /// Whether the thread's `launches` have this range in their stack.
    is_known_to_launches: bool,
}

/// Takes one thread's events in order, and keeps their figures.
pub struct ThreadFigures {
    figures: Figures,
    stack: Vec<Frame>,
    /// The time so far that was paused, or is the self time of a range that has ended.
    accounted: u64,
    /// During a pause or a gap, the time up to which it has been accounted for.
    paused_until: Option<u64>,
    coverage: Coverage,
    has_tree: bool,
    pub(crate) launches: ThreadLaunches,
    /// How many ranges were open at the last update of `launches`.
    launch_depth: usize,
}

impl ThreadFigures {
    /// Creates figures that have seen no event.
    pub fn new(options: Options) -> Self {
        Self {
            figures: Figures::with_room(options.room_for_names),
            stack: Vec::new(),
            accounted: 0,
            paused_until: None,
            coverage: Coverage::Recorded,
            has_tree: options.tree,
            launches: ThreadLaunches::default(),
            launch_depth: 0,
        }
    }

    /// Returns the row for a key that is constant in the program's code. This hashes the key, so
    /// keep the result.
    pub fn row(&mut self, key: &Key<'_>) -> RowId {
        self.figures.rows.row(key)
    }

    /// Returns the row for a key that was made at run time, or a shared row if there is no room for
    /// it.
    pub fn run_time_row(&mut self, key: &Key<'_>) -> RowId {
        self.figures.rows.run_time_row(key)
    }

    /// As [`run_time_row`](Self::run_time_row), for a row's key with another name.
    pub(crate) fn named_row(&mut self, row: RowId, name: &str) -> RowId {
        self.figures.rows.named_row(row, name)
    }

    /// Returns a copy of a row's key.
    pub fn key(&self, row: RowId) -> Key<'static> {
        self.borrow_key(row).to_static()
    }

    pub(crate) fn borrow_key(&self, row: RowId) -> Key<'_> {
        self.figures.rows[row].key()
    }

    /// Begins a push/pop range.
    #[inline(always)]
    pub fn push(&mut self, time: u64, row: RowId) {
        self.account_for_pause(time);
        let parent = self.innermost_branch();
        let entry = &mut self.figures.rows[row];
        let (name_row, sums) = (entry.name_row, entry.tally.nested_mut());
        if self.has_tree && sums.last_step.from != parent {
            sums.last_step = Step {
                from: parent,
                to: self.figures.tree.enter(parent, Some(row)),
            };
        }
        let (total_before, branch) = (sums.total, sums.last_step.to);
        self.stack.push(Frame {
            began: time,
            accounted_before: self.accounted,
            total_before,
            name_total_before: self.figures.rows[name_row].tally.nested_mut().name_total,
            row,
            name_row,
            branch,
            is_known_to_launches: false,
        });
    }

    /// Ends the innermost push/pop range. There may be none: a forked child pops what its parent
    /// pushed.
    #[inline(always)]
    pub fn pop(&mut self, time: u64) {
        self.account_for_pause(time);
        let Some(frame) = self.stack.pop() else {
            return;
        };
        self.count(&frame, time, End::Whole, (time, self.accounted));
    }

    /// Ends the push/pop range that has `beneath` later ones above it, which stay open. Its self
    /// time stops where the next of those began.
    #[inline]
    pub fn end_push(&mut self, time: u64, beneath: usize, end: End) {
        if beneath == 0 && end == End::Whole {
            return self.pop(time);
        }
        self.account_for_pause(time);
        let Some(index) = self.stack.len().checked_sub(beneath + 1) else {
            return;
        };
        self.figures.caveats.unfinished += u64::from(end == End::Unfinished);
        let frame = self.stack.remove(index);
        let next = self.stack.get(index);
        let innermost_until = next.map_or((time, self.accounted), |next| {
            (next.began, next.accounted_before)
        });
        let self_time = self.count(&frame, time, end, innermost_until);
        for later in &mut self.stack[index..] {
            later.accounted_before = later.accounted_before.wrapping_add(self_time);
            later.is_known_to_launches = false;
        }
    }

    /// Counts a range that ends at `time`, and returns its self time. The range was last the
    /// innermost at `until`, when the thread's accounted time was `accounted`.
    #[inline(always)]
    fn count(&mut self, frame: &Frame, time: u64, end: End, (until, accounted): (u64, u64)) -> u64 {
        // One thread's sums are at most its lifetime. Only a damaged file can make them wrap.
        let duration = time.wrapping_sub(frame.began);
        let in_children = accounted.wrapping_sub(frame.accounted_before);
        let self_time = until.wrapping_sub(frame.began).wrapping_sub(in_children);
        self.accounted = self.accounted.wrapping_add(self_time);

        if let Some(sums) = &mut self.figures.rows[frame.row].tally.nested {
            sums.self_time = sums.self_time.wrapping_add(self_time);
            sums.total = frame.total_before.wrapping_add(duration);
            sums.durations.record_as(end, duration);
        }
        if let Some(sums) = &mut self.figures.rows[frame.name_row].tally.nested {
            sums.name_total = frame.name_total_before.wrapping_add(duration);
        }

        // Without a tree, this branch is the root, which is never shown.
        let branch = &mut self.figures.tree.branches[frame.branch as usize];
        branch.calls += 1;
        branch.self_time = branch.self_time.wrapping_add(self_time);
        self_time
    }

    /// Ends all open push/pop ranges as unfinished.
    pub fn close_pushes(&mut self, time: u64) {
        while !self.stack.is_empty() {
            self.end_push(time, 0, End::Unfinished);
        }
    }

    /// How many push/pop ranges are open.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.stack.len()
    }

    /// Counts a mark.
    #[inline(always)]
    pub fn mark(&mut self, row: RowId) {
        self.figures.rows[row].tally.marks += 1;
    }

    /// Counts a start/end range.
    #[inline(always)]
    pub fn overlapping(&mut self, row: RowId, duration: u64, end: End) {
        self.figures.add_overlapping(row, duration, end);
    }

    /// Counts a counter's sample.
    #[inline(always)]
    pub fn sample(&mut self, time: u64, row: RowId, value: f64) {
        let samples = &mut self.figures.rows[row].tally.rare_mut().samples;
        samples.record(time, value);
    }

    /// Says that a row belongs to a `per_poll` function.
    pub fn set_polled(&mut self, row: RowId) {
        self.figures.rows[row].tally.rare_mut().is_polled = true;
    }

    /// Sets a counter's unit.
    pub fn set_unit(&mut self, row: RowId, unit: &str) {
        let samples = &mut self.figures.rows[row].tally.rare_mut().samples;
        unit.clone_into(&mut samples.unit);
    }

    /// Sets the thread's coverage from `time` on. Time that is not recorded is no range's self
    /// time.
    pub fn cover(&mut self, time: u64, coverage: Coverage) {
        self.account_for_pause(time);
        self.coverage = coverage;
        self.paused_until = (coverage != Coverage::Recorded).then_some(time);
    }

    /// Counts events that were not recorded.
    pub fn lost(&mut self, count: u64, cause: &str) {
        self.figures.caveats.add_lost(count, cause);
    }

    /// Adds a sentence to the report's notes.
    pub fn note(&mut self, sentence: &str) {
        let sentence = Escaped(sentence, 1000).to_string();
        self.figures.caveats.remarks.insert(sentence);
    }

    /// The row and the begin time of the open push/pop range at this depth, where 0 is the outermost.
    #[inline(always)]
    pub(crate) fn open_range(&self, depth: usize) -> (RowId, u64) {
        (self.stack[depth].row, self.stack[depth].began)
    }

    /// Remembers the open ranges, so that they are charged for the device work with this id.
    #[inline]
    pub fn submit(&mut self, id: u64, expects: Expects) {
        self.notice_open_ranges();
        self.launches.submit(id, expects);
    }

    /// Brings `launches` up to date, and returns it.
    #[inline(always)]
    pub(crate) fn notice_open_ranges(&mut self) -> &mut ThreadLaunches {
        let is_known = self
            .stack
            .last()
            .is_none_or(|frame| frame.is_known_to_launches);
        if !is_known || self.stack.len() != self.launch_depth {
            self.update_launches();
        }
        &mut self.launches
    }

    /// Notes an API call that has returned, for the innermost open range.
    pub(crate) fn call(&mut self, call: &ApiCall<'_>) {
        let row = self.stack.last().map(|frame| frame.row);
        self.launches.call(call, row);
    }

    /// The rows of the open ranges that began at `time` or later, outermost first.
    pub(crate) fn rows_since(&self, time: u64) -> Vec<RowId> {
        let earlier = self.stack.partition_point(|frame| frame.began < time);
        self.stack[earlier..]
            .iter()
            .map(|frame| frame.row)
            .collect()
    }

    fn update_launches(&mut self) {
        let innermost_known = self
            .stack
            .iter()
            .rposition(|frame| frame.is_known_to_launches);
        let kept = innermost_known.map_or(0, |index| index + 1);
        let branch = self.innermost_branch();
        let pushed = self.stack[kept..].iter_mut().map(|frame| {
            frame.is_known_to_launches = true;
            frame.row
        });
        self.launches.update(kept, pushed, branch);
        self.launch_depth = self.stack.len();
    }

    /// Hands over the launches and calls since the last flush. `device` must be the same each time.
    pub fn flush_to_device(&mut self, device: &mut DeviceFigures) {
        self.launches.hand_over(&self.figures, device);
    }

    /// The figures of the ranges that have ended so far.
    pub fn figures(&self) -> &Figures {
        &self.figures
    }

    #[inline(always)]
    fn innermost_branch(&self) -> BranchId {
        self.stack.last().map_or(ROOT, |frame| frame.branch)
    }

    #[inline(always)]
    fn account_for_pause(&mut self, time: u64) {
        if let Some(since) = self.paused_until {
            self.add_paused(since, time);
        }
    }

    #[cold]
    fn add_paused(&mut self, since: u64, time: u64) {
        self.paused_until = Some(time.max(since));
        let Some(frame) = self.stack.last() else {
            return;
        };
        let paused = time.saturating_sub(since.max(frame.began));
        self.accounted = self.accounted.wrapping_add(paused);
        let branch = &mut self.figures.tree.branches[frame.branch as usize];
        branch.paused = branch.paused.saturating_add(paused);
        let caveat = match self.coverage {
            Coverage::Gap => &mut self.figures.caveats.unrecorded,
            _ => &mut self.figures.caveats.paused,
        };
        *caveat = caveat.saturating_add(paused);
    }
}
