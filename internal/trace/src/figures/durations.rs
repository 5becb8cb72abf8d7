//! A log-linear histogram of durations.

use crate::event::End;

/// Each power of two is divided into 2^5 buckets, which are about 3% wide.
const PRECISION: u32 = 5;

/// The number, sum, extremes and quantiles of some durations.
///
/// Each thread keeps one for each name. So unlike the `hdrhistogram` crate, this stores only the
/// buckets between the shortest and the longest duration.
#[derive(Clone, Debug, PartialEq)]
pub struct Durations {
    sum: u64,
    min: u64,
    max: u64,
    first_bucket: usize,
    counts: Box<[u64]>,
    /// How many ranges were cut or unfinished, so that their true durations are unknown.
    cut_count: u64,
    cut_sum: u64,
}

impl Default for Durations {
    fn default() -> Self {
        Self {
            sum: 0,
            min: u64::MAX,
            max: 0,
            first_bucket: 0,
            counts: Box::default(),
            cut_count: 0,
            cut_sum: 0,
        }
    }
}

#[inline(always)]
fn bucket_of(value: u64) -> usize {
    let shift = (value | 1 << PRECISION).ilog2() - PRECISION;
    (u64::from(shift << PRECISION) + (value >> shift)) as usize
}

fn middle_of(bucket: usize) -> u64 {
    let shift = (bucket >> PRECISION).saturating_sub(1);
    (((bucket - (shift << PRECISION)) as u64) << shift) + ((1 << shift) >> 1)
}

impl Durations {
    /// Adds one duration.
    #[inline(always)]
    pub fn record(&mut self, duration: u64) {
        // The sum wraps after 584 years, which only a damaged file reaches.
        self.sum = self.sum.wrapping_add(duration);
        if duration < self.min || duration > self.max {
            self.extend_to(duration);
        }
        self.count_in(bucket_of(duration), 1);
    }

    /// Adds the duration of a range. A range that is not whole counts only in
    /// [`calls`](Self::calls) and [`total`](Self::total).
    #[inline(always)]
    pub fn record_as(&mut self, end: End, duration: u64) {
        if end == End::Whole {
            return self.record(duration);
        }
        self.cut_count += 1;
        self.cut_sum = self.cut_sum.saturating_add(duration);
    }

    #[cold]
    fn extend_to(&mut self, duration: u64) {
        self.min = self.min.min(duration);
        self.max = self.max.max(duration);
    }

    #[inline(always)]
    fn count_in(&mut self, bucket: usize, count: u64) {
        match self.counts.get_mut(bucket.wrapping_sub(self.first_bucket)) {
            Some(counted) => *counted += count,
            None => self.grow_and_count_in(bucket, count),
        }
    }

    #[cold]
    fn grow_and_count_in(&mut self, bucket: usize, count: u64) {
        self.cover(bucket, bucket + 1);
        self.counts[bucket - self.first_bucket] += count;
    }

    /// Allocates the buckets from `first` up to `end`, where they are missing.
    fn cover(&mut self, first: usize, end: usize) {
        if self.counts.is_empty() {
            self.first_bucket = first;
        }
        let old = self.first_bucket..self.first_bucket + self.counts.len();
        let new = first.min(old.start)..end.max(old.end);
        if new != old {
            let mut counts = vec![0; new.len()];
            counts[old.start - new.start..][..old.len()].copy_from_slice(&self.counts);
            self.counts = counts.into();
            self.first_bucket = new.start;
        }
    }

    /// Adds all durations of another histogram.
    pub fn merge(&mut self, other: &Self) {
        self.cut_count += other.cut_count;
        self.cut_sum = self.cut_sum.saturating_add(other.cut_sum);
        if other.counts.is_empty() {
            return;
        }
        self.cover(other.first_bucket, other.first_bucket + other.counts.len());
        self.sum = self.sum.saturating_add(other.sum);
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        for (bucket, count) in (other.first_bucket..).zip(&other.counts) {
            self.count_in(bucket, *count);
        }
    }

    /// Multiplies the number of whole durations, as when samples stand for a larger population.
    pub fn repeat(&mut self, times: u64) {
        self.sum = self.sum.saturating_mul(times);
        self.counts
            .iter_mut()
            .for_each(|count| *count = count.saturating_mul(times));
    }

    /// The number of durations, including those of cut ranges.
    pub fn calls(&self) -> u64 {
        self.count() + self.cut_count
    }

    /// The sum of the durations, including those of cut ranges.
    pub fn total(&self) -> u64 {
        self.sum.saturating_add(self.cut_sum)
    }

    /// The number of whole durations.
    pub fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The sum of the whole durations.
    pub fn sum(&self) -> u64 {
        self.sum
    }

    /// The mean of the whole durations, or 0 if there are none.
    pub fn mean(&self) -> u64 {
        self.sum / self.count().max(1)
    }

    /// The shortest whole duration, or 0 if there is none.
    pub fn min(&self) -> u64 {
        self.min.min(self.max)
    }

    /// The longest whole duration, or 0 if there is none.
    pub fn max(&self) -> u64 {
        self.max
    }

    /// The quantile of the whole durations at this fraction, by nearest rank and to within 2%.
    pub fn quantile(&self, fraction: f64) -> u64 {
        let rank = (self.count() as f64 * fraction).ceil() as u64;
        let mut seen = 0;
        for (bucket, count) in (self.first_bucket..).zip(&self.counts) {
            seen += count;
            if seen >= rank {
                return middle_of(bucket).clamp(self.min, self.max);
            }
        }
        self.max
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rank_is_within_two_percent() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut values = vec![0, u64::MAX];
        values.extend((2..2048).map(|_| random.u64(..) >> random.u32(..64)));
        let mut halves = [Durations::default(), Durations::default()];
        for value in &values {
            halves[random.usize(..2)].record(*value);
        }
        let [mut whole, other] = halves;
        whole.merge(&other);
        values.sort_unstable();
        for (rank, value) in (1..).zip(values) {
            let found = whole.quantile(f64::from(rank) / 2048.0);
            assert!(found.abs_diff(value) <= value / 50, "{value}");
        }
    }
}
