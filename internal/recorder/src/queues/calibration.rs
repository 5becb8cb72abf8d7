//! A device's clock, from readings that the program pairs with the host's.

/// Older pairs are thinned out to stay within this.
const MOST_PAIRS: usize = 64;

/// Over a shorter time, a late reading would pass for drift, and stretch every duration.
const SHORTEST_BASELINE_NS: u64 = 50_000_000;

/// Beyond this the device's clock has stopped or jumped, and not drifted.
const PLAUSIBLE_RATES: std::ops::RangeInclusive<f64> = 0.75..=1.33;

/// The two clocks at one moment.
#[derive(Clone, Copy)]
pub struct Pair {
    pub device: u64,
    pub host: u64,
}

impl Pair {
    /// Host nanoseconds for each of the device's, from here to a pair that is later on the device.
    fn rate_until(self, later: Self) -> f64 {
        difference(later.host, self.host) / difference(later.device, self.device)
    }

    fn host_time(self, device: u64, rate: f64) -> i128 {
        i128::from(self.host) + (difference(device, self.device) * rate).round() as i128
    }
}

/// Subtracts before it converts, since a float cannot hold a clock's reading to the nanosecond.
fn difference(minuend: u64, subtrahend: u64) -> f64 {
    (i128::from(minuend) - i128::from(subtrahend)) as f64
}

#[derive(Default)]
pub struct Calibration {
    /// Strictly ascending on the device's clock.
    pairs: Vec<Pair>,
    /// Host nanoseconds for each of the device's, once the pairs can tell.
    rate: Option<f64>,
}

impl Calibration {
    pub fn add(&mut self, pair: Pair) {
        if let Some(last) = self.pairs.last() {
            if pair.device == last.device {
                return;
            }
            let has_restarted = pair.device < last.device;
            if has_restarted {
                self.pairs.clear();
            }
        }
        if self.pairs.len() == MOST_PAIRS {
            self.thin_older_half();
        }
        self.pairs.push(pair);
        self.rate = self.median_rate().or(self.rate);
    }

    /// When the device's clock showed `device`. `None` without a pair.
    pub fn host_time(&self, device: u64) -> Option<i128> {
        let next = self.pairs.partition_point(|pair| pair.device <= device);
        let before = self.pairs[..next].last();
        let after = self.pairs.get(next);
        match (before, after) {
            (Some(before), Some(after)) => {
                Some(before.host_time(device, before.rate_until(*after)))
            }
            (Some(nearest), None) | (None, Some(nearest)) => {
                Some(nearest.host_time(device, self.rate.unwrap_or(1.0)))
            }
            (None, None) => None,
        }
    }

    /// A duration on the host's clock. It depends on all pairs, so that one late reading, which
    /// moves the work near it, does not change the table.
    pub fn host_duration(&self, device_duration: u64) -> u64 {
        match self.rate {
            Some(rate) => ((device_duration as f64 * rate).round() as u64).max(1),
            None => device_duration,
        }
    }

    /// Matches each pair of the older half with one of the newer.
    fn median_rate(&self) -> Option<f64> {
        let newer = &self.pairs[self.pairs.len().div_ceil(2)..];
        let mut rates: Vec<f64> = std::iter::zip(&self.pairs, newer)
            .filter(|(old, new)| new.device - old.device >= SHORTEST_BASELINE_NS)
            .map(|(old, new)| old.rate_until(*new))
            .filter(|rate| PLAUSIBLE_RATES.contains(rate))
            .collect();
        rates.sort_by(f64::total_cmp);

        // Of two in the middle, the one that claims less drift.
        let lower = *rates.get(rates.len().checked_sub(1)? / 2)?;
        let upper = rates[rates.len() / 2];
        Some(1.0_f64.clamp(lower, upper))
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
        assert_eq!(calibration.host_duration(123), 123);
        assert_eq!(calibrated([]).host_time(1), None);
    }

    #[test]
    fn drift_is_followed_between_pairs_and_beyond() {
        let calibration = calibrated([(0, 100 * MS), (110 * MS, 200 * MS)]);
        assert_eq!(calibration.host_time(55 * MS), Some(150_000_000));
        assert_eq!(calibration.host_time(220 * MS), Some(300_000_000));
        assert_eq!(calibration.host_duration(11 * MS), 10 * MS);
    }

    #[test]
    fn a_late_reading_changes_no_duration() {
        for late in 0..6 {
            let delay = |index| if index == late { 20 * MS } else { 0 };
            let pairs = (0..6).map(|index| (index * 100 * MS, index * 100 * MS + delay(index)));
            assert_eq!(calibrated(pairs).host_duration(MS), MS);
        }
        let close_together = calibrated([(0, 0), (10 * MS, 12 * MS)]);
        assert_eq!(close_together.host_duration(MS), MS);
    }

    #[test]
    fn a_clock_that_stops_or_restarts_changes_no_duration() {
        let stopped = calibrated([(0, 0), (100 * MS, 5000 * MS), (100 * MS, 6000 * MS)]);
        assert_eq!(stopped.host_duration(MS), MS);
        assert_eq!(stopped.host_time(101 * MS), Some(5_001_000_000));

        let restarted = calibrated([(900 * MS, 0), (MS, 200 * MS)]);
        assert_eq!(restarted.host_duration(MS), MS);
        assert_eq!(restarted.host_time(2 * MS), Some(201_000_000));
    }

    #[test]
    fn a_long_run_keeps_few_pairs_and_still_places_old_work() {
        let calibration = calibrated((0..20_000).map(|step| (step * 1_000_100, step * MS)));
        assert!(calibration.pairs.len() <= MOST_PAIRS);
        for step in [1, 7_000, 19_990] {
            let host = calibration.host_time(step * 1_000_100).unwrap();
            assert_eq!(host, i128::from(step * MS));
        }
    }
}
