//! Sums a stream of durations in consecutive batches, for the method of batch means.

const MOST_BATCHES: usize = 16;

/// Up to 16 consecutive batches of equally many durations. When they are full, neighbours are merged.
#[derive(Clone, Default)]
pub struct Batches {
    /// The count and the sum of each batch.
    batches: Vec<(u64, u64)>,
    /// A batch is full when it has `2^doublings` durations.
    doublings: u32,
}

impl Batches {
    /// Adds `count` durations with this sum.
    #[inline]
    pub fn add(&mut self, count: u64, sum: u64) {
        let has_room = self.batches.len() < MOST_BATCHES;
        match self.batches.last_mut() {
            Some(last) if last.0 >> self.doublings == 0 => {
                *last = (last.0 + count, last.1.saturating_add(sum));
            }
            _ if has_room => self.batches.push((count, sum)),
            _ => self.double_and_add(count, sum),
        }
    }

    #[cold]
    fn double_and_add(&mut self, count: u64, sum: u64) {
        self.doublings += 1;
        for (count, sum) in std::mem::take(&mut self.batches) {
            self.add(count, sum);
        }
        self.add(count, sum);
    }

    /// Adds the durations of `later` after these.
    pub fn append(&mut self, later: &Self) {
        for (count, sum) in &later.batches {
            self.add(*count, *sum);
        }
    }

    /// Whether some duration is above 0.
    pub fn has_time(&self) -> bool {
        self.batches.iter().any(|(_, sum)| *sum > 0)
    }

    /// The mean of each batch. That of a short batch is drawn towards the overall mean, so that every
    /// duration has the same weight.
    pub fn means(&self) -> Vec<u64> {
        let count = self.batches.iter().map(|batch| batch.0 as f64).sum::<f64>();
        let mean = self.batches.iter().map(|batch| batch.1 as f64).sum::<f64>() / count;
        let usual = count / self.batches.len() as f64;
        let weighted = |batch: &(u64, u64)| mean + (batch.1 as f64 - mean * batch.0 as f64) / usual;
        self.batches
            .iter()
            .map(|batch| weighted(batch).round() as u64)
            .collect()
    }
}
