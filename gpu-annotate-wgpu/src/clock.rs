//! The device's clock: its tick length, and its offset from the host's clock.
//!
//! wgpu cannot read that clock directly. But a submission's timestamps are written after it is
//! submitted and before they are read, which bounds the offset from both sides. An idle device
//! makes one bound tight, and a waiting host makes the other tight.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

/// Maximum distance between the bounds for a usable calibration. Without one, the recorder marks
/// the work's position on the timeline as an estimate.
const MAX_UNCERTAINTY_NS: i128 = 1_000_000;
/// How often the recorder gets a new reading, so that it can correct for drift.
const RENEWAL: Duration = Duration::from_secs(1);

/// The length of a tick in nanoseconds, as a 32.32 fixed-point number. A float would round a clock
/// reading to steps of 256 ns.
#[derive(Clone, Copy)]
pub struct TickPeriod(u64);

impl TickPeriod {
    pub fn new(nanoseconds: f32) -> Self {
        Self((f64::from(nanoseconds) * 2_f64.powi(32)) as u64)
    }

    /// Converts ticks to nanoseconds. Returns 0 for an unwritten timestamp, which Metal reports as
    /// all ones.
    pub fn nanoseconds(self, ticks: u64) -> u64 {
        match ticks {
            u64::MAX => 0,
            _ => ((u128::from(ticks) * u128::from(self.0)) >> 32) as u64,
        }
    }
}

/// An estimate of the device's time minus the host's, by intersecting the intervals that
/// submissions allow.
#[derive(Default)]
pub struct Offset {
    /// The host time that counts as zero. The first observation sets it, so that a program that is not
    /// recorded never reads the clock: `Instant::now` panics in a browser.
    origin: Option<Instant>,
    /// The lower and upper bound of the offset, in nanoseconds.
    bounds: Option<(i128, i128)>,
    /// The time and the offset of the last reading that [`Self::new_reading`] returned.
    given: Option<(Instant, i128)>,
}

impl Offset {
    pub fn is_known(&self) -> bool {
        self.given.is_some()
    }

    /// Narrows the bounds, given that the interval `device` on the device's clock lay within
    /// `host`.
    pub fn observe(&mut self, device: RangeInclusive<u64>, host: RangeInclusive<Instant>) {
        let low = i128::from(*device.end()) - self.host_ns(*host.end());
        let high = i128::from(*device.start()) - self.host_ns(*host.start());
        if *device.start() == 0 || device.is_empty() || low > high {
            return;
        }
        // Where old and new bounds disagree, the clock has drifted or jumped, and the new are right.
        let (old_low, old_high) = self.bounds.unwrap_or((low, high));
        self.bounds = Some((old_low.clamp(low, high), old_high.clamp(low, high)));
    }

    /// Returns the device's time at `now`, if it is known and the recorder needs a new reading.
    pub fn new_reading(&mut self, now: Instant) -> Option<u64> {
        // With the upper bound, no work appears to begin before it was submitted.
        let (_, offset) = self
            .bounds
            .filter(|(low, high)| high - low <= MAX_UNCERTAINTY_NS)?;
        let is_news = self.given.is_none_or(|(then, given)| {
            now.duration_since(then) >= RENEWAL || (offset - given).abs() > MAX_UNCERTAINTY_NS
        });
        if !is_news {
            return None;
        }
        self.given = Some((now, offset));
        u64::try_from(self.host_ns(now) + offset).ok()
    }

    fn host_ns(&mut self, time: Instant) -> i128 {
        let origin = *self.origin.get_or_insert(time);
        // Either difference is zero, since `duration_since` saturates.
        time.duration_since(origin).as_nanos() as i128
            - origin.duration_since(time).as_nanos() as i128
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::LazyLock;

    const MS: u64 = 1_000_000;
    const YEARS: u64 = 1 << 60;
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);

    /// Observes one submission, and returns the reading at the end of `host`. All times are
    /// milliseconds.
    fn observe(offset: &mut Offset, device: [u64; 2], host: [u64; 2]) -> Option<u64> {
        let [from, to] = host.map(|time| *START + Duration::from_millis(time));
        offset.observe(YEARS + device[0] * MS..=YEARS + device[1] * MS, from..=to);
        offset.new_reading(to).map(|time| (time - YEARS) / MS)
    }

    #[test]
    fn large_readings_keep_every_tick() {
        for (period, step) in [(1.0, 1), (10.0, 10), (83.333, 83)] {
            let [first, second] =
                [0, 1].map(|n| TickPeriod::new(period).nanoseconds((1 << 56) + n));
            assert!((step..=step + 1).contains(&(second - first)), "{period}");
        }
    }

    #[test]
    fn an_idle_device_and_a_waiting_host_together_tell_the_offset() {
        let offset = &mut Offset::default();
        assert_eq!(observe(offset, [0, 5], [0, 16]), None);
        assert_eq!(observe(offset, [30, 40], [20, 40]), Some(40));
        assert_eq!(observe(offset, [50, 55], [45, 70]), None);
        assert_eq!(observe(offset, [1500, 1505], [1490, 1520]), Some(1520));
    }

    #[test]
    fn a_clock_that_stood_still_is_followed_at_once() {
        let offset = &mut Offset::default();
        assert_eq!(observe(offset, [0, 5], [0, 5]), Some(5));
        assert_eq!(observe(offset, [10, 15], [500, 516]), Some(26));
    }

    #[test]
    fn impossible_timestamps_tell_nothing() {
        let offset = &mut Offset::default();
        assert_eq!(observe(offset, [0, 50], [0, 5]), None);
        assert_eq!(observe(offset, [1, 0], [0, 0]), None);
        offset.observe(0..=0, *START..=*START);
        assert!(offset.bounds.is_none());
    }
}
