//! The figures of one counter.

#[derive(Clone, Debug)]
pub struct Samples {
    pub unit: String,
    pub count: u64,
    /// How many samples were NaN. They are left out of the sum and the extremes.
    not_numbers: u64,
    sum: f64,
    pub min: f64,
    pub max: f64,
    pub last: f64,
    last_time: u64,
}

impl Default for Samples {
    fn default() -> Self {
        Self {
            unit: String::new(),
            count: 0,
            not_numbers: 0,
            sum: 0.0,
            min: f64::NAN,
            max: f64::NAN,
            last: f64::NAN,
            last_time: 0,
        }
    }
}

impl Samples {
    #[inline(always)]
    pub fn record(&mut self, time: u64, value: f64) {
        self.count += 1;
        self.last = value;
        self.last_time = time;
        if value >= self.min && value <= self.max {
            self.sum += value;
        } else if value.is_nan() {
            self.not_numbers += 1;
        } else {
            self.sum += value;
            self.min = value.min(self.min);
            self.max = value.max(self.max);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        if self.unit.is_empty() {
            self.unit.clone_from(&other.unit);
        }
        if other.count > 0 && other.last_time >= self.last_time {
            self.last = other.last;
            self.last_time = other.last_time;
        }
        self.count += other.count;
        self.not_numbers += other.not_numbers;
        self.sum += other.sum;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }

    pub fn mean(&self) -> f64 {
        self.sum / (self.count - self.not_numbers) as f64
    }
}
