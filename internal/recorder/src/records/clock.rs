//! Ticks to wall-clock nanoseconds.
//!
//! Threads read only ticks. Each reader pairs them with the system's clock when it reads, so nothing
//! is calibrated in advance and no error adds up.

use super::record::KIND_BITS;
use crate::os::{self, procfs};
use std::time::SystemTime;

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Cycles,
    System,
}

impl Source {
    pub fn best() -> Self {
        if procfs::cycles_are_reliable() {
            Self::Cycles
        } else {
            Self::System
        }
    }

    #[inline(always)]
    pub fn ticks(self) -> u64 {
        if self == Self::Cycles {
            os::cycles()
        } else {
            os::monotonic_ns()
        }
    }

    /// The tightest of three tries, since the thread may be interrupted in one.
    fn anchor(self) -> Anchor {
        let attempt = || {
            let (before, ns, after) = (os::cycles(), os::monotonic_ns(), os::cycles());
            let width = after.wrapping_sub(before);
            let ticks = match self {
                Self::Cycles => before.wrapping_add(width / 2),
                Self::System => ns,
            };
            (width, Anchor { ticks, ns })
        };
        let mut attempts = [attempt(), attempt(), attempt()];
        attempts.sort_unstable_by_key(|(width, _)| *width);
        attempts[0].1
    }
}

/// One moment on both clocks.
#[derive(Clone, Copy)]
struct Anchor {
    ticks: u64,
    ns: u64,
}

#[derive(Clone, Copy)]
pub struct Clock {
    pub source: Source,
    /// From the system's steady clock to the wall clock. Taken once, so times never step.
    to_wall: u64,
    /// The rate is measured from `older`, which is replaced about once a second.
    older: Anchor,
    newer: Anchor,
}

impl Clock {
    pub fn new(source: Source) -> Self {
        let anchor = source.anchor();
        let wall = SystemTime::now()
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default()
            .as_nanos() as u64;
        Self {
            source,
            to_wall: wall.wrapping_sub(os::monotonic_ns()),
            older: anchor,
            newer: anchor,
        }
    }

    /// A reading that is older than any record which is still to be read.
    pub fn first_ticks(&self) -> u64 {
        self.older.ticks
    }

    pub fn wall_ns(&self) -> u64 {
        os::monotonic_ns().wrapping_add(self.to_wall)
    }

    /// A scale for ticks that were read before this call.
    pub fn scale(&mut self) -> Scale {
        self.scale_at(self.source.anchor())
    }

    fn scale_at(&mut self, now: Anchor) -> Scale {
        if now.ticks < self.newer.ticks {
            // The counter was reset, as a suspend may do. Until there is a new rate, all is "now".
            (self.older, self.newer) = (now, now);
        }
        let (ticks, ns) = (
            now.ticks.saturating_sub(self.older.ticks),
            now.ns.saturating_sub(self.older.ns),
        );
        if now.ns.saturating_sub(self.newer.ns) > 1_000_000_000 {
            (self.older, self.newer) = (self.newer, now);
        }
        let rate = (u128::from(ns) << 32)
            .checked_div(ticks.into())
            .unwrap_or(0);
        Scale {
            head: now.ticks << KIND_BITS,
            wall: now.ns.wrapping_add(self.to_wall),
            rate: rate as u64,
            to_wall: self.to_wall,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Scale {
    head: u64,
    wall: u64,
    /// Nanoseconds in a tick, times 2^32.
    rate: u64,
    to_wall: u64,
}

impl Scale {
    /// The wall-clock time of a reading of the system's steady clock.
    pub fn wall_time(&self, monotonic_ns: u64) -> u64 {
        monotonic_ns.wrapping_add(self.to_wall)
    }

    /// The wall-clock time of a record, from its first word. It is never later than the scale.
    #[inline(always)]
    pub fn time(&self, head: u64) -> u64 {
        let age = (self.head | ((1 << KIND_BITS) - 1)).wrapping_sub(head) as i64 >> KIND_BITS;
        self.wall
            .wrapping_sub(((u128::from(age.max(0) as u64) * u128::from(self.rate)) >> 32) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::super::record::{Kind, head};
    use super::*;

    fn clock(ticks: u64) -> Clock {
        let start = Anchor { ticks, ns: 0 };
        Clock {
            source: Source::Cycles,
            to_wall: 1000,
            older: start,
            newer: start,
        }
    }

    #[test]
    fn ticks_become_wall_time_even_where_the_head_wraps() {
        for first in [0, (1 << 60) - 2000] {
            let scale = clock(first).scale_at(Anchor {
                ticks: first + 4000,
                ns: 1000,
            });
            assert_eq!(
                [0, 400, 4000, 9999].map(|n| scale.time(head(Kind::Pop, first + n))),
                [1000, 1100, 2000, 2000]
            );
        }
    }

    #[test]
    fn the_scale_follows_a_change_of_rate_and_a_reset() {
        const SECOND: u64 = 1_000_000_001;
        let mut clock = clock(0);
        let scales = [(4, 1), (6, 2), (8, 3)].map(|(ticks, ns)| {
            clock.scale_at(Anchor {
                ticks: ticks * SECOND,
                ns: ns * SECOND,
            })
        });
        assert_eq!(
            scales[2].time(head(Kind::Pop, 8 * SECOND - 2000)),
            3 * SECOND
        );

        let scales = [(0, 100), (2, 101), (4, 102)].map(|(ticks, ns)| {
            clock.scale_at(Anchor {
                ticks: ticks * SECOND,
                ns: ns * SECOND,
            })
        });
        assert_eq!(
            scales[0].time(head(Kind::Pop, 8 * SECOND)),
            100 * SECOND + 1000
        );
        assert_eq!(
            scales[2].time(head(Kind::Pop, 4 * SECOND - 2000)),
            102 * SECOND
        );
    }
}
