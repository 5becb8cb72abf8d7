//! Seeded timing noise for the simulated workloads.

use fastrand::Rng;

pub struct Noise(pub Rng);

impl Noise {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    /// A log-normal factor around 1, by the Box-Muller transform.
    pub fn factor(&mut self, deviation: f64) -> f64 {
        let radius = (-2.0 * (1.0 - self.0.f64()).ln()).sqrt();
        (deviation * radius * (std::f64::consts::TAU * self.0.f64()).cos()).exp()
    }

    /// The host's speed in one run: 3% scatter, and one run in twenty is up to 20% slower on top.
    pub fn of_run(&mut self) -> f64 {
        self.factor(0.03) * self.rarely(0.05, 0.2)
    }

    /// The factor of one call: 10% scatter, and one call in a hundred takes up to four times as long.
    pub fn of_call(&mut self) -> f64 {
        self.factor(0.1) * self.rarely(0.01, 3.0)
    }

    /// 1, or with this probability up to `1 + most`.
    fn rarely(&mut self, probability: f64, most: f64) -> f64 {
        if self.0.f64() < probability {
            1.0 + most * self.0.f64()
        } else {
            1.0
        }
    }
}
