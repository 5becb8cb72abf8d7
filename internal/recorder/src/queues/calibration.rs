//! Converts a device's timestamps to host time, by linear interpolation between pairs of readings.

/// The maximum number of pairs stored. Beyond it, every second pair of the older half is dropped.
const MAX_PAIRS: usize = 64;

/// The shortest interval over which drift is measured. Over a shorter one, a delayed reading would
/// look like drift, and would stretch every duration.
const MIN_BASELINE_NS: u64 = 50_000_000;

/// The clock rates that can be drift. Any other means that the device's clock stopped or jumped.
const PLAUSIBLE_RATES: std::ops::RangeInclusive<f64> = 0.75..=1.33;

/// The limit on time differences, which keeps sums from overflowing whatever a device reports.
const MAX_OFFSET_NS: i64 = 1 << 60;

/// Readings of the device's clock and the host's clock at the same moment, in nanoseconds.
#[derive(Clone, Copy)]
pub struct Pair {
    pub device: u64,
    pub host: i64,
}

impl Pair {
    /// Returns the host nanoseconds for each device nanosecond between this pair and a later one.
    fn rate_until(self, later: Self) -> f64 {
        (later.host - self.host) as f64 / (later.device - self.device) as f64
    }

    /// Extrapolates the host time of a device timestamp from this pair, at the given rate. It
    /// subtracts before it converts to a float, which cannot hold a whole timestamp exactly.
    pub fn host_time(self, device: u64, rate: f64) -> i64 {
        let since = device.wrapping_sub(self.device) as i64;
        let since = since.clamp(-MAX_OFFSET_NS, MAX_OFFSET_NS);
        if rate == 1.0 {
            return self.host + since;
        }
        let drift = (since as f64 * (rate - 1.0)) as i64;
        self.host
            + since
                .saturating_add(drift)
                .clamp(-MAX_OFFSET_NS, MAX_OFFSET_NS)
    }
}

#[derive(Default)]
pub struct Calibration {
    /// The stored pairs, in strictly ascending order of device time.
    pairs: Vec<Pair>,
    /// The host nanoseconds for each device nanosecond, once there are enough pairs to estimate it.
    rate: Option<f64>,
}

impl Calibration {
    /// Returns whether the device's clock has gone backwards since the last pair.
    pub fn has_restarted(&self, device_now: u64) -> bool {
        self.pairs
            .last()
            .is_some_and(|last| device_now < last.device)
    }

    /// Drops all pairs after the device's clock has restarted. The estimated rate is kept.
    pub fn forget_pairs(&mut self) {
        self.pairs.clear();
    }

    /// Adds a pair. The caller must first have handled [`Self::has_restarted`].
    pub fn add(&mut self, pair: Pair) {
        if self
            .pairs
            .last()
            .is_some_and(|last| pair.device == last.device)
        {
            return;
        }
        if self.pairs.len() == MAX_PAIRS {
            self.thin_older_half();
        }
        self.pairs.push(pair);
        self.rate = self.estimate_rate().or(self.rate);
    }

    /// Converts a device timestamp to host time, or returns `None` if there is no pair yet.
    #[inline]
    pub fn host_time(&self, device: u64) -> Option<i64> {
        if let Some(last) = self.pairs.last().filter(|last| last.device <= device) {
            return Some(last.host_time(device, self.rate()));
        }
        let next = self.pairs.partition_point(|pair| pair.device <= device);
        let before = self.pairs[..next].last();
        let after = self.pairs.get(next)?;
        match before {
            Some(before) => Some(before.host_time(device, before.rate_until(*after))),
            None => Some(after.host_time(device, self.rate())),
        }
    }

    /// Returns the host nanoseconds for each device nanosecond. It is estimated from all pairs, so
    /// one delayed reading moves nearby work on the timeline but does not change any duration.
    pub fn rate(&self) -> f64 {
        self.rate.unwrap_or(1.0)
    }

    /// Estimates the rate robustly. It takes the slope from each pair to the one half the list
    /// later, trims about a third of the slopes at each end, and returns the rate nearest to 1 in
    /// the remaining interval. A single slope is never trusted.
    fn estimate_rate(&self) -> Option<f64> {
        let later = &self.pairs[self.pairs.len() / 2..];
        let mut rates: Vec<f64> = std::iter::zip(&self.pairs, later)
            .filter(|(old, new)| new.device - old.device >= MIN_BASELINE_NS)
            .map(|(old, new)| old.rate_until(*new))
            .filter(|rate| PLAUSIBLE_RATES.contains(rate))
            .collect();
        if rates.len() < 2 {
            return None;
        }
        rates.sort_by(f64::total_cmp);
        let outliers = (rates.len() - 1) / 3;
        Some(1.0_f64.clamp(rates[outliers], rates[rates.len() - 1 - outliers]))
    }

    fn thin_older_half(&mut self) {
        let newer = self.pairs.split_off(MAX_PAIRS / 2);
        self.pairs = self.pairs.iter().copied().step_by(2).chain(newer).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: u64 = 1_000_000;

    fn calibrated(pairs: impl IntoIterator<Item = (u64, u64)>) -> Calibration {
        let mut calibration = Calibration::default();
        for (device, host) in pairs {
            let host = host as i64;
            calibration.add(Pair { device, host });
        }
        calibration
    }

    #[test]
    fn one_pair_gives_the_offset_to_the_nanosecond() {
        let device = u64::MAX - 1000;
        let calibration = calibrated([(device, 5000)]);
        assert_eq!(calibration.host_time(device + 7), Some(5007));
        assert_eq!(calibration.host_time(device - 7), Some(4993));
        assert_eq!(calibration.rate(), 1.0);
        assert_eq!(calibrated([]).host_time(1), None);
    }

    #[test]
    fn drift_is_followed_between_pairs_and_beyond() {
        let calibration = calibrated([0, 1, 2].map(|step| (step * 80 * MS, step * 100 * MS)));
        assert_eq!(calibration.host_time(40 * MS), Some(50_000_000));
        assert_eq!(calibration.host_time(240 * MS), Some(300_000_000));
        assert_eq!(calibration.rate(), 1.25);
    }

    #[test]
    fn a_late_reading_is_no_drift_however_few_the_others() {
        for count in 2..12 {
            for late in 0..count {
                let delay = |index| if index == late { 12 * MS } else { 0 };
                let pair = |index: u64| (index * 60 * MS, index * 60 * MS + delay(index));
                let rate = calibrated((0..count).map(pair)).rate();
                assert_eq!(rate, 1.0, "{late} of {count}");
            }
        }
        let close_together = calibrated((0..4).map(|step| (step * 10 * MS, step * 12 * MS)));
        assert_eq!(close_together.rate(), 1.0);
    }

    #[test]
    fn a_clock_that_stops_is_no_drift() {
        let stopped = calibrated([(0, 0), (100 * MS, 5000 * MS), (100 * MS, 6000 * MS)]);
        assert_eq!(stopped.rate(), 1.0);
        assert_eq!(stopped.host_time(101 * MS), Some(5_001_000_000));
    }

    #[test]
    fn a_long_run_keeps_few_pairs_and_still_places_old_work() {
        let calibration = calibrated((0..20_000).map(|step| (step * 1_000_100, step * MS)));
        assert!(calibration.pairs.len() <= MAX_PAIRS);
        for step in [1, 7_000, 19_990] {
            let host = calibration.host_time(step * 1_000_100).unwrap();
            assert!(host.abs_diff((step * MS) as i64) <= 1);
        }
    }
}
