//! Converts ticks to nanoseconds on the monotonic clock, and those to the wall clock.
//!
//! Threads read only ticks. Each reader pairs them with the system's clock when it reads, so
//! nothing is calibrated in advance and no error accumulates.

use super::record::ticks_since;
use crate::os::{self, procfs};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

/// A rate is a fixed-point number with this many fractional bits.
const FRACTION_BITS: u32 = 32;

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

    fn anchor(self) -> Anchor {
        let (ticks, ns) = read_together(|| self.ticks(), os::monotonic_ns);
        let ticks = if self == Self::System { ns } else { ticks };
        Anchor { ticks, ns }
    }
}

/// Reads two clocks at one moment. It keeps the tightest of three tries, since the thread may be
/// interrupted.
fn read_together(first: impl Fn() -> u64, second: impl Fn() -> u64) -> (u64, u64) {
    let attempt = || {
        let (before, between, after) = (first(), second(), first());
        let width = after.wrapping_sub(before);
        (width, before.wrapping_add(width / 2), between)
    };
    let (_, first, second) = attempt().min(attempt()).min(attempt());
    (first, second)
}

/// Returns the offset from the monotonic clock to the wall clock. It stays the same until the wall
/// clock is set, so the files of a process agree to the nanosecond.
pub fn wall_clock_offset() -> u64 {
    const SMALLEST_STEP: u64 = 1_000_000;
    static LAST: AtomicU64 = AtomicU64::new(0);
    let wall_ns = || {
        SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_nanos() as u64
    };
    let (steady, wall) = read_together(os::monotonic_ns, wall_ns);
    let offset = wall.wrapping_sub(steady);
    let has_stepped = |last: u64| (last.abs_diff(offset) > SMALLEST_STEP).then_some(offset);
    LAST.fetch_update(Relaxed, Relaxed, has_stepped)
        .err()
        .unwrap_or(offset)
}

/// One moment, in ticks and on the monotonic clock.
#[derive(Clone, Copy)]
struct Anchor {
    ticks: u64,
    ns: u64,
}

#[derive(Clone, Copy)]
pub struct Clock {
    pub source: Source,
    /// The rate is measured from `older`, which is replaced about once a second.
    older: Anchor,
    newer: Anchor,
}

impl Clock {
    pub fn new(source: Source) -> Self {
        let anchor = source.anchor();
        Self {
            source,
            older: anchor,
            newer: anchor,
        }
    }

    /// Returns a tick count that is older than any record still to be read.
    pub fn first_ticks(&self) -> u64 {
        self.older.ticks
    }

    /// Returns [`Self::first_ticks`] on the monotonic clock.
    pub fn first_ns(&self) -> u64 {
        self.older.ns
    }

    /// Returns a scale for ticks that were read before this call.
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
        let rate = (u128::from(ns) << FRACTION_BITS)
            .checked_div(ticks.into())
            .unwrap_or(0);
        Scale {
            ticks: now.ticks,
            rate: rate as u64,
            ..Scale::fixed_at(now.ns)
        }
    }
}

/// A linear map from ticks to nanoseconds. Its times are on the monotonic clock, unless it is put
/// [on the wall clock](Self::on_wall_clock).
#[derive(Clone, Copy)]
pub struct Scale {
    /// When the scale was made, in ticks and in nanoseconds.
    ticks: u64,
    ns: u64,
    /// The nanoseconds in a tick, with [`FRACTION_BITS`] fractional bits.
    rate: u64,
    to_wall: u64,
    /// A lower bound for the times of this scale's records. The thread's earlier records, which had
    /// other scales, lie before it. So a decoder that has not seen those gives the same times as
    /// one that has.
    pub floor: u64,
}

impl Scale {
    /// Returns a scale that gives every record the time `ns`.
    pub fn fixed_at(ns: u64) -> Self {
        Self {
            ticks: 0,
            ns,
            rate: 0,
            to_wall: 0,
            floor: ns,
        }
    }

    pub fn not_before(self, floor: u64) -> Self {
        Self { floor, ..self }
    }

    pub fn on_wall_clock(self, offset: u64) -> Self {
        Self {
            ns: self.ns.wrapping_add(offset),
            to_wall: offset,
            floor: self.floor.wrapping_add(offset),
            ..self
        }
    }

    /// Converts a reading of the monotonic clock to the wall clock.
    pub fn wall_time(&self, monotonic_ns: u64) -> u64 {
        monotonic_ns.wrapping_add(self.to_wall)
    }

    /// Returns a record's time from its first word. It is never later than the scale itself.
    #[inline(always)]
    pub fn time(&self, head: u64) -> u64 {
        let age = u128::from(ticks_since(head, self.ticks)) * u128::from(self.rate);
        self.ns.wrapping_sub((age >> FRACTION_BITS) as u64)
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
            older: start,
            newer: start,
        }
    }

    #[test]
    fn ticks_become_wall_time_even_where_the_head_wraps() {
        for first in [0, (1 << 60) - 2000] {
            let scale = clock(first)
                .scale_at(Anchor {
                    ticks: first + 4000,
                    ns: 1000,
                })
                .on_wall_clock(1000);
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
            3 * SECOND - 1000
        );

        let scales = [(0, 100), (2, 101), (4, 102)].map(|(ticks, ns)| {
            clock.scale_at(Anchor {
                ticks: ticks * SECOND,
                ns: ns * SECOND,
            })
        });
        assert_eq!(scales[0].time(head(Kind::Pop, 8 * SECOND)), 100 * SECOND);
        assert_eq!(
            scales[2].time(head(Kind::Pop, 4 * SECOND - 2000)),
            102 * SECOND - 1000
        );
    }
}
