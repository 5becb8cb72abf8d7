//! The device's clock: its ticks, and its offset from the host's.
//!
//! wgpu cannot read that clock. But a submission's timestamps are written after it is submitted and
//! before they are read, which bounds the offset from both sides. An idle device makes one bound
//! tight, and a host that waits the other.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

/// Bounds that are further apart are no calibration, and the recorder calls its places estimates.
const WIDEST_NS: i128 = 1_000_000;
const RENEWAL: Duration = Duration::from_secs(1);

/// Nanoseconds in a tick, times 2^32. A float would round a clock's reading to steps of 256 ns.
#[derive(Clone, Copy)]
pub struct TickPeriod(u64);

impl TickPeriod {
    pub fn new(nanoseconds: f32) -> Self {
        Self((f64::from(nanoseconds) * 2_f64.powi(32)) as u64)
    }

    /// 0 stands for a timestamp that was not written, which Metal gives as all ones.
    pub fn nanoseconds(self, ticks: u64) -> u64 {
        match ticks {
            u64::MAX => 0,
            _ => ((u128::from(ticks) * u128::from(self.0)) >> 32) as u64,
        }
    }
}

#[derive(Default)]
pub struct Offset {
    /// The host time that counts as zero. The first observation sets it, so that a program that is not
    /// recorded never reads the clock: `Instant::now` panics in a browser.
    origin: Option<Instant>,
    /// Of the device's time less the host's.
    bounds: Option<(i128, i128)>,
    /// When the last reading was given, and by which offset.
    given: Option<(Instant, i128)>,
}

impl Offset {
    pub fn is_known(&self) -> bool {
        self.given.is_some()
    }

    /// Takes note that the stretch `device` of its clock lay within the stretch `host`.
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

    /// What the device's clock shows `now`, if that is known and is news.
    pub fn new_reading(&mut self, now: Instant) -> Option<u64> {
        // By the upper bound, no work seems to begin before it was submitted.
        let (_, offset) = self.bounds.filter(|(low, high)| high - low <= WIDEST_NS)?;
        let is_news = self.given.is_none_or(|(then, given)| {
            now.duration_since(then) >= RENEWAL || (offset - given).abs() > WIDEST_NS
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

    /// Gives the reading at the end of `host`. All times are milliseconds.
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
