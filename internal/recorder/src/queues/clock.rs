//! Putting a queue's work on the host's clock.

use super::calibration::{Calibration, Pair};

const SECOND: i128 = 1_000_000_000;

/// Work that would lie this far before the queue was made, or in the future, has no true times.
const FARTHEST_NS: i128 = 60 * SECOND;

/// How far work is moved, at most, to stay behind the work that it followed on the device.
const LARGEST_NUDGE_NS: i128 = 1_000_000;

/// What is known of one piece of work.
#[derive(Clone, Copy)]
pub struct Times {
    /// On the host's clock.
    pub submitted: u64,
    /// On the host's clock.
    pub finished: u64,
    /// On the device's clock.
    pub begin: u64,
    /// On the device's clock.
    pub end: u64,
}

impl Times {
    /// The device's duration, unless the device has failed to write a time.
    fn duration(&self) -> Option<u64> {
        let duration = self.end.checked_sub(self.begin)?;
        // 0 is what an unwritten timestamp reads, but also where a clock made of events starts.
        let waited = self.finished.saturating_sub(self.submitted);
        let lacks_begin = self.begin == 0 && i128::from(duration) > i128::from(waited) + SECOND;
        (duration > 0 && !lacks_begin).then_some(duration)
    }
}

/// Work on the host's clock.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    pub begin: u64,
    pub end: u64,
    pub is_estimate: bool,
}

#[derive(Default)]
pub struct DeviceClock {
    calibration: Calibration,
    /// The host's clock less the device's, as far as the work so far tells.
    estimated_offset: Option<i128>,
    /// The end of the work that was placed last.
    last_end: Option<Pair>,
}

impl DeviceClock {
    pub fn calibrate(&mut self, device: u64, host: u64) {
        self.calibration.add(Pair { device, host });
    }

    /// `None` if the times cannot be true of a queue that was made at `queue_made`.
    pub fn place(&mut self, times: &Times, queue_made: u64) -> Option<Placement> {
        let duration = self.calibration.host_duration(times.duration()?);
        let offset = self.estimate_offset(times);
        let calibrated = self.calibration.host_time(times.begin);
        let begin = calibrated.unwrap_or(i128::from(times.begin) + offset);
        let begin = self.behind_last_work(times.begin, begin);
        let end = begin + i128::from(duration);

        let is_plausible = begin >= i128::from(queue_made) - FARTHEST_NS
            && end <= i128::from(times.finished) + FARTHEST_NS;
        if !is_plausible {
            return None;
        }
        let placement = Placement {
            begin: begin.try_into().ok()?,
            end: end.try_into().ok()?,
            is_estimate: calibrated.is_none(),
        };
        self.estimated_offset = Some(offset);
        self.last_end = Some(Pair {
            device: times.end,
            host: placement.end,
        });
        Some(placement)
    }

    /// Work begins after it is submitted, and ends before it is finished. The offset moves no more
    /// than that demands, which keeps the gaps between pieces of work true.
    fn estimate_offset(&self, times: &Times) -> i128 {
        let lowest = i128::from(times.submitted) - i128::from(times.begin);
        let highest = i128::from(times.finished) - i128::from(times.end);
        let Some(offset) = self.estimated_offset else {
            return lowest;
        };
        let has_jumped =
            offset > lowest.max(highest) + FARTHEST_NS || offset < lowest - FARTHEST_NS;
        let was_submitted_late = lowest > highest;
        if has_jumped {
            lowest
        } else if was_submitted_late {
            offset
        } else {
            offset.clamp(lowest, highest)
        }
    }

    /// Each new pair shifts the clock a little, which must not show as work that overlaps.
    fn behind_last_work(&self, device_begin: u64, host_begin: i128) -> i128 {
        let Some(last_end) = self.last_end else {
            return host_begin;
        };
        let follows_on_device = device_begin >= last_end.device;
        let overlap = i128::from(last_end.host) - host_begin;
        if follows_on_device && (0..=LARGEST_NUDGE_NS).contains(&overlap) {
            host_begin + overlap
        } else {
            host_begin
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: u64 = 1_000_000;
    const HOUR: u64 = 3_600_000 * MS;
    /// The host's clock when the queue is made.
    const MADE: u64 = 5 * HOUR;

    /// Host times count from `MADE`, in and out.
    fn place(clock: &mut DeviceClock, host: [u64; 2], device: [u64; 2]) -> Option<[u64; 2]> {
        let times = Times {
            submitted: MADE + host[0],
            finished: MADE + host[1],
            begin: device[0],
            end: device[1],
        };
        let placement = clock.place(&times, MADE)?;
        Some([placement.begin - MADE, placement.end - MADE])
    }

    #[test]
    fn the_estimate_keeps_the_gaps_of_a_busy_queue() {
        let clock = &mut DeviceClock::default();
        let first = place(clock, [10, 900], [HOUR, HOUR + 100]);
        let second = place(clock, [20, 910], [HOUR + 150, HOUR + 300]);
        assert_eq!([first, second], [Some([10, 110]), Some([160, 310])]);
    }

    #[test]
    fn the_estimate_stays_between_submit_and_finish_whatever_the_drift() {
        let mut random = fastrand::Rng::with_seed(1);
        for rate in [0.99, 1.0, 1.01] {
            let device = |host: u64| HOUR + (host as f64 * rate) as u64;
            let clock = &mut DeviceClock::default();
            for step in 0..2000 {
                let submitted = step * 20 * MS;
                let begin = submitted + random.u64(MS / 10..MS);
                let end = begin + random.u64(1000..5 * MS);
                let finished = end + random.u64(..5 * MS);
                let device_times = [device(begin), device(end)];
                let placed = place(clock, [submitted, finished], device_times).unwrap();
                assert!(submitted <= placed[0] && placed[1] <= finished);
                assert_eq!(placed[1] - placed[0], device(end) - device(begin));
            }
        }
    }

    #[test]
    fn work_that_is_reported_after_the_fact_keeps_its_order() {
        let clock = &mut DeviceClock::default();
        assert_eq!(place(clock, [0, 1], [0, MS]), Some([0, MS]));
        assert_eq!(place(clock, [2, 3], [MS, 9 * MS]), Some([MS, 9 * MS]));
    }

    #[test]
    fn the_estimate_starts_again_when_the_clock_wraps() {
        let clock = &mut DeviceClock::default();
        place(clock, [0, MS], [HOUR, HOUR + 10]);
        assert_eq!(place(clock, [MS, 2 * MS], [5, 15]), Some([MS, MS + 10]));
    }

    #[test]
    fn times_that_cannot_be_true_are_refused_and_change_nothing() {
        for is_calibrated in [false, true] {
            let clock = &mut DeviceClock::default();
            if is_calibrated {
                clock.calibrate(HOUR, MADE);
            }
            place(clock, [0, MS], [HOUR, HOUR + 10]);
            for device in [
                [0, 0],
                [HOUR, HOUR],
                [HOUR, 0],
                [HOUR + 1, HOUR],
                [0, HOUR],
                [0, 2000 * MS],
                [HOUR, u64::MAX],
                [1, u64::MAX],
            ] {
                assert_eq!(place(clock, [0, MS], device), None, "{device:?}");
            }
            let next = place(clock, [0, MS], [HOUR + 50, HOUR + 60]);
            assert_eq!(next, Some([50, 60]));
        }
    }

    #[test]
    fn a_new_pair_makes_no_overlap_but_a_true_one_stays() {
        let clock = &mut DeviceClock::default();
        clock.calibrate(HOUR, MADE + 500);
        assert_eq!(place(clock, [0, MS], [HOUR, HOUR + 900]), Some([500, 1400]));
        clock.calibrate(HOUR + 900, MADE + 900);
        let next = place(clock, [0, MS], [HOUR + 900, HOUR + 2000]);
        let overlapping = place(clock, [0, MS], [HOUR + 1900, HOUR + 3000]);
        assert_eq!(
            [next, overlapping],
            [Some([1400, 2500]), Some([1900, 3000])]
        );
    }
}
