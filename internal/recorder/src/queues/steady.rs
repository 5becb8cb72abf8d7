//! A clock for each queue, on which work items overlap exactly when they overlapped on the device.
//!
//! The position of work on the host's timeline shifts with each calibration and each better
//! estimate. If overlap were measured there, those shifts would change the device time.

use super::calibration::Pair;

pub struct SteadyClock {
    origin: Pair,
    rate: f64,
    /// The latest end time of any work so far.
    latest: Pair,
}

impl SteadyClock {
    /// Creates a clock that reads `origin.host` when the device's clock reads `origin.device`.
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

    /// Converts a work item's end time, and remembers it if it is the latest so far.
    pub fn end_time(&mut self, device: u64) -> i64 {
        let host = self.time(device);
        if host > self.latest.host {
            self.latest = Pair { device, host };
        }
        host
    }

    /// Changes the rate from the end of the latest work onwards, without a discontinuity.
    pub fn set_rate(&mut self, rate: f64) {
        if rate != self.rate {
            *self = Self::new(self.latest, rate);
        }
    }

    /// Resynchronises after the device's clock has jumped, placing later work after all earlier
    /// work.
    pub fn restart(&mut self, at: Pair) {
        let host = at.host.max(self.latest.host);
        *self = Self::new(Pair { host, ..at }, self.rate);
    }
}
