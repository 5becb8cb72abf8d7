//! Splits a device's gap into parts by cause.

use crate::analysis::device::helpers::Owners;
use crate::analysis::device::scopes::ScopeId;
use crate::analysis::device::{Joined, Wait, Work};
use crate::analysis::gaps::{Cause, Gap};

/// A gap is long if the host does other work in it than preparing the next launch.
const LONG_GAP_NS: u64 = 300_000;
/// How many of the latest waits before a gap are checked for having drained the device.
const RECENT_WAITS: usize = 8;

/// Why the device had nothing to run during a part of a gap.
#[derive(Clone, Copy)]
pub enum IdleCause<'a> {
    /// The host ran this range, perhaps after a wait had emptied the device's queue.
    Starved {
        scope: ScopeId,
        wait: Option<&'a Wait>,
    },
    /// The host was launching this work, or the driver was starting it.
    Launching(&'a Work),
    /// The work had been launched long before, and waited for something else.
    Queued,
    /// The recording does not say, or the next work was another process's.
    Unknown,
}

pub struct Causes<'a> {
    joined: &'a Joined,
    process: usize,
    owners: Owners<'a>,
}

impl<'a> Causes<'a> {
    /// For the gaps that the process with this index ends.
    pub fn new(joined: &'a Joined, process: usize) -> Self {
        Self {
            joined,
            process,
            owners: Owners::new(&joined.threads),
        }
    }

    /// Visits the parts of a gap that lie between `from` and `to`, with their begins and ends.
    pub fn visit(
        &self,
        (gap, from, to): (&Gap, u64, u64),
        mut visit: impl FnMut(IdleCause<'a>, u64, u64),
    ) {
        let Cause::Launch {
            launched,
            process,
            work,
        } = gap.cause
        else {
            return visit(IdleCause::Unknown, from, to);
        };
        let work = (process as usize == self.process).then(|| &self.joined.work[work as usize]);
        let Some((work, launch)) = work.and_then(|work| Some((work, self.joined.launch_of(work)?)))
        else {
            return visit(IdleCause::Unknown, from, to);
        };
        // A launch that is handed over later, as a command buffer is, has no call that takes time.
        // A kernel's launch call that takes long does other work, such as loading a module.
        let is_usual_call =
            work.graph != 0 || launch.returned.saturating_sub(launch.began) <= LONG_GAP_NS;
        let call_began = if is_usual_call && launch.handover.0 == launch.returned {
            launch.began
        } else {
            launched
        };
        let wait = self.draining_wait(gap);
        let is_starved = wait.is_some() || call_began.saturating_sub(gap.begin) > LONG_GAP_NS;
        // Without a wait that is much shorter than the gap, the gap would be nearly as long.
        let wait = wait.filter(|wait| wait.duration() >= (gap.end - gap.begin) / 10);
        let is_held_back = gap.end - launched > LONG_GAP_NS;

        let launching_from = if is_starved {
            call_began.clamp(from, to)
        } else {
            from
        };
        let launching_to = if is_held_back {
            launched.clamp(launching_from, to)
        } else {
            to
        };
        self.owners.visit(
            launch.handover.1,
            from,
            launching_from,
            |scope, begin, end| {
                visit(IdleCause::Starved { scope, wait }, begin, end);
            },
        );
        for (cause, begin, end) in [
            (IdleCause::Launching(work), launching_from, launching_to),
            (IdleCause::Queued, launching_to, to),
        ] {
            if begin < end {
                visit(cause, begin, end);
            }
        }
    }

    /// The longest wait that lasted until the gap began, or until shortly before a long gap.
    fn draining_wait(&self, gap: &Gap) -> Option<&'a Wait> {
        let waits = &self.joined.waits;
        let earlier = &waits[..waits.partition_point(|wait| wait.call.began < gap.begin)];
        let slack = (gap.end - gap.begin) / 10;
        let recent = earlier.iter().rev().take(RECENT_WAITS);
        let draining = recent.filter(|wait| wait.until.saturating_add(slack) >= gap.begin);
        draining.max_by_key(|wait| wait.duration())
    }
}
