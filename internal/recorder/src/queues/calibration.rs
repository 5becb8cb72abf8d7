//! A device's clock, from readings that the program pairs with the host's.

/// Older pairs are thinned out to stay within this.
const MOST_PAIRS: usize = 64;

/// Over a shorter time, a late reading would pass for drift, and stretch every duration.
const SHORTEST_BASELINE_NS: u64 = 50_000_000;

/// Beyond this the device's clock has stopped or jumped, and not drifted.
const PLAUSIBLE_RATES: std::ops::RangeInclusive<f64> = 0.75..=1.33;

/// Keeps sums of times far from overflow, whatever a device reports.
const FOREVER_NS: i64 = 1 << 60;

/// The two clocks at one moment.
#[derive(Clone, Copy)]
pub struct Pair {
    pub device: u64,
    pub host: i64,
}

impl Pair {
    /// Host nanoseconds for each of the device's, from here to a pair that is later on the device.
    fn rate_until(self, later: Self) -> f64 {
        (later.host - self.host) as f64 / (later.device - self.device) as f64
    }

    /// Subtracts before it converts, since a float cannot hold a clock's reading to the nanosecond.
    pub fn host_time(self, device: u64, rate: f64) -> i64 {
        let since = device.wrapping_sub(self.device) as i64;
        let since = since.clamp(-FOREVER_NS, FOREVER_NS);
        if rate == 1.0 {
            return self.host + since;
        }
        let drift = (since as f64 * (rate - 1.0)) as i64;
        self.host + since.saturating_add(drift).clamp(-FOREVER_NS, FOREVER_NS)
    }
}

#[derive(Default)]
pub struct Calibration {
    /// Strictly ascending on the device's clock.
    pairs: Vec<Pair>,
    /// Host nanoseconds for each of the device's, once the pairs can tell.
    rate: Option<f64>,
}

impl Calibration {
    /// Whether the device's clock has gone back since the last pair.
    pub fn has_restarted(&self, device_now: u64) -> bool {
        self.pairs
            .last()
            .is_some_and(|last| device_now < last.device)
    }

    /// For a clock that has restarted. It is taken to keep its rate.
    pub fn forget_pairs(&mut self) {
        self.pairs.clear();
    }

    /// The clock has not restarted.
    pub fn add(&mut self, pair: Pair) {
        if self
            .pairs
            .last()
            .is_some_and(|last| pair.device == last.device)
        {
            return;
        }
        if self.pairs.len() == MOST_PAIRS {
            self.thin_older_half();
        }
        self.pairs.push(pair);
        self.rate = self.agreed_rate().or(self.rate);
    }

    /// When the device's clock showed `device`. `None` without a pair.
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

    /// Host nanoseconds for each of the device's. It depends on all pairs, so that one late reading,
    /// which moves the work near it, does not change the table.
    pub fn rate(&self) -> f64 {
        self.rate.unwrap_or(1.0)
    }

    /// Takes a rate from each pair to the one that is half the list later. The result is the least
    /// drift that two thirds of those rates claim, and never what only one does.
    fn agreed_rate(&self) -> Option<f64> {
        let later = &self.pairs[self.pairs.len() / 2..];
        let mut rates: Vec<f64> = std::iter::zip(&self.pairs, later)
            .filter(|(old, new)| new.device - old.device >= SHORTEST_BASELINE_NS)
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
        let newer = self.pairs.split_off(MOST_PAIRS / 2);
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
        assert!(calibration.pairs.len() <= MOST_PAIRS);
        for step in [1, 7_000, 19_990] {
            let host = calibration.host_time(step * 1_000_100).unwrap();
            assert!(host.abs_diff((step * MS) as i64) <= 1);
        }
    }
}
