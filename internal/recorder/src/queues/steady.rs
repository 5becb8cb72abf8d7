//! A queue's own steady clock, on which its work overlaps exactly if it did on the device.
//!
//! Work's place on the host's timeline moves with each calibration and each better estimate. If
//! overlap were judged there, those moves would change device time.

use super::calibration::Pair;

pub struct SteadyClock {
    origin: Pair,
    rate: f64,
    /// The latest end of any work.
    latest: Pair,
}

impl SteadyClock {
    /// One that shows `origin.host` when the device's shows `origin.device`.
    pub fn new(origin: Pair, rate: f64) -> Self {
        Self {
            origin,
            rate,
            latest: origin,
        }
    }

    pub fn time(&self, device: u64) -> i64 {
        self.origin.host_time(device, self.rate)
    }

    /// The time of a work's end.
    pub fn end_time(&mut self, device: u64) -> i64 {
        let host = self.time(device);
        if host > self.latest.host {
            self.latest = Pair { device, host };
        }
        host
    }

    /// Changes the rate from the latest work on, without a step.
    pub fn set_rate(&mut self, rate: f64) {
        if rate != self.rate {
            *self = Self::new(self.latest, rate);
        }
    }

    /// Follows a device's clock that has jumped, and puts what comes after all earlier work.
    pub fn restart(&mut self, at: Pair) {
        let host = at.host.max(self.latest.host);
        *self = Self::new(Pair { host, ..at }, self.rate);
    }
}
