//! Converts CUPTI's times to the monotonic clock. CUPTI mostly uses the wall clock, which may be
//! set while the program runs.

use crate::os;
use gpu_annotate_sys::cupti::Cupti;

/// The offset between the clocks is kept until it is this far off, so that records stay consistent
/// with each other.
const STEP_NS: u64 = 1_000_000;
/// How far a record may seem to lie outside the recording and still be accepted.
const TOLERANCE_NS: u64 = 1_000_000_000;

#[derive(Clone, Copy)]
pub struct Clock {
    began: u64,
    now: u64,
    /// What to add to CUPTI's times: the current offset, and the one before the clock was last set.
    offsets: [Option<u64>; 2],
}

/// A reading of CUPTI's clock, between two readings of ours.
#[derive(Clone, Copy)]
pub struct Reading(u64, Option<u64>, u64);

impl Reading {
    pub fn of(cupti: &Cupti) -> Self {
        // The first call can be slow, and the thread may be interrupted in any.
        let readings = [(); 3].map(|()| Self(os::monotonic_ns(), cupti.now(), os::monotonic_ns()));
        let width = |Self(before, _, after): &Self| after - before;
        readings
            .into_iter()
            .min_by_key(width)
            .unwrap_or(readings[0])
    }
}

impl Default for Clock {
    fn default() -> Self {
        let began = os::monotonic_ns();
        let (now, offsets) = (began, [None; 2]);
        Self {
            began,
            now,
            offsets,
        }
    }
}

impl Clock {
    pub fn follow(&mut self, Reading(before, theirs, after): Reading) {
        self.now = self.now.max(after);
        let Some(theirs) = theirs else {
            return;
        };
        let holds = |offset| {
            let ours = theirs.wrapping_add(offset);
            (before.saturating_sub(STEP_NS)..=after + STEP_NS).contains(&ours)
        };
        if !self.offsets[0].is_some_and(holds) {
            self.offsets = [
                Some((before + (after - before) / 2).wrapping_sub(theirs)),
                self.offsets[0],
            ];
        }
    }

    /// Converts a record's times to our clock. Returns `None` if they lie outside the run.
    #[inline(always)]
    pub fn convert(&self, start: u64, end: u64) -> Option<(u64, u64)> {
        let possible = self.began.saturating_sub(TOLERANCE_NS)..=self.now + TOLERANCE_NS;
        let shifted = |offset: Option<u64>| {
            let (start, end) = (start.wrapping_add(offset?), end.wrapping_add(offset?));
            (possible.contains(&start) && possible.contains(&end)).then_some((start, end))
        };
        shifted(self.offsets[0]).or_else(|| shifted(self.offsets[1]))
    }
}
