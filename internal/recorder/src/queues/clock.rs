//! Places a queue's work on the host's timeline, and rejects timestamps that cannot be true.

use super::calibration::{Calibration, Pair};
use super::steady::SteadyClock;

/// How far work may appear to lie before the process's start, or in the future, and still be valid.
const TOLERANCE_NS: i64 = 1_000_000_000;

/// A device clock that is further than this from its expected value is taken to have jumped.
const JUMP_NS: u64 = 60_000_000_000;

/// The furthest that work is moved to keep its position relative to the previous work item.
const MAX_NUDGE_NS: u64 = 1_000_000;

/// The host and device timestamps of one work item, in nanoseconds.
#[derive(Clone, Copy)]
pub struct Times {
    /// When the work was launched, on the host's clock.
    pub launched: i64,
    /// When the program called `Work::finish`, on the host's clock.
    pub finished: i64,
    /// When the work began to run, on the device's clock.
    pub begin: u64,
    /// When the work ended, on the device's clock.
    pub end: u64,
}

impl Times {
    /// Returns the duration on the device, or `None` if it is impossible given the process's age.
    fn duration(&self, process_began: i64) -> Option<i64> {
        let duration = i64::try_from(self.end.checked_sub(self.begin)?).ok()?;
        // A begin of 0 may be an unwritten timestamp, or the origin of a clock made from events.
        let earliest = match self.begin {
            0 => self.launched,
            _ => process_began,
        };
        let is_possible = self.end > 0 && duration <= self.finished - earliest + TOLERANCE_NS;
        is_possible.then_some(duration)
    }
}

/// The interval of a work item on the host's clock.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    pub begin: i64,
    pub end: i64,
    /// How much later the interval is on the host's clock than on the queue's [`SteadyClock`].
    pub shift: i64,
    pub is_estimate: bool,
}

/// Everything that is known about how one queue's clock relates to the host's.
#[derive(Default)]
pub struct DeviceClock {
    calibration: Calibration,
    steady: Option<SteadyClock>,
    /// The most recently placed work item, unless the device's clock has restarted since.
    last: Option<(Times, Placement)>,
}

impl DeviceClock {
    pub fn calibrate(&mut self, device: u64, host: i64) {
        if self.calibration.has_restarted(device) {
            self.restart();
        }
        self.calibration.add(Pair { device, host });
    }

    /// Places a work item on the host's clock, or returns `None` if its times are impossible.
    pub fn place(&mut self, times: &Times, process_began: i64) -> Option<Placement> {
        let duration = times.duration(process_began)?;
        let mut calibrated = self.calibration.host_time(times.begin);
        // Allow for uncorrected drift of 0.1% of the process's age.
        let latest_end = times.finished + TOLERANCE_NS + (times.finished - process_began) / 1000;
        if calibrated.is_some_and(|begin| begin + duration > latest_end) {
            return None;
        }
        let has_restarted = calibrated.is_some_and(|begin| begin < process_began - TOLERANCE_NS)
            || self.repeats_past_times(times, duration);
        if has_restarted {
            self.restart();
            calibrated = None;
        }

        let wanted = calibrated.unwrap_or_else(|| self.estimate(times, duration));
        let (steady_begin, steady_end) = self.on_steady_clock(times, wanted);
        let shift = self.nudged(times, steady_begin, wanted, calibrated.is_some()) - steady_begin;
        let placement = Placement {
            begin: steady_begin + shift,
            end: steady_end + shift,
            shift,
            is_estimate: calibrated.is_none(),
        };
        self.last = Some((*times, placement));
        Some(placement)
    }

    fn restart(&mut self) {
        self.calibration.forget_pairs();
        self.last = None;
    }

    /// Detects a restarted clock: the work was launched after the previous item finished, yet is
    /// dated far earlier, or starts at zero again because each item is timed from its own start.
    fn repeats_past_times(&self, times: &Times, duration: i64) -> bool {
        let was_launched_in_time = duration <= times.finished - times.launched;
        self.last.is_some_and(|(last, _)| {
            let is_far_earlier = last.begin.saturating_sub(times.begin) > TOLERANCE_NS as u64;
            let starts_again = times.begin <= 1 && last.begin <= 1;
            let follows_last = was_launched_in_time && last.finished <= times.launched;
            follows_last && (is_far_earlier || starts_again)
        })
    }

    /// Estimates the host time of the work's begin when there is no calibration. The work must
    /// begin after its launch and end before `finish`. Within those bounds it keeps its distance
    /// from the previous item, so that the gaps between items stay true.
    fn estimate(&self, times: &Times, duration: i64) -> i64 {
        let (earliest, latest) = (times.launched, times.finished - duration);
        let Some((last, placed)) = self.last else {
            return earliest;
        };
        let (device, host) = (last.begin, placed.begin);
        let begin = Pair { device, host }.host_time(times.begin, self.calibration.rate());
        let was_launched_after_the_fact = earliest > latest;
        if !was_launched_after_the_fact {
            begin.clamp(earliest, latest)
        } else if begin.abs_diff(earliest) <= JUMP_NS {
            begin
        } else {
            earliest
        }
    }

    /// Returns the work's begin and end on the steady clock. `wanted` is its begin on the host's.
    fn on_steady_clock(&mut self, times: &Times, wanted: i64) -> (i64, i64) {
        let (device, host, rate) = (times.begin, wanted, self.calibration.rate());
        let pair = Pair { device, host };
        let steady = self
            .steady
            .get_or_insert_with(|| SteadyClock::new(pair, rate));
        steady.set_rate(rate);
        let is_continuous = |(_, last): (Times, Placement)| {
            (steady.time(device) + last.shift).abs_diff(wanted) <= JUMP_NS
        };
        if !self.last.is_some_and(is_continuous) {
            steady.restart(pair);
        }
        (steady.time(times.begin), steady.end_time(times.end))
    }

    /// Adjusts the work's begin on the host's clock. Each new pair or estimate shifts the mapping a
    /// little, which must neither make consecutive work overlap nor move nested work out of its
    /// parent.
    fn nudged(&self, times: &Times, steady_begin: i64, wanted: i64, is_calibrated: bool) -> i64 {
        let Some((last, placed)) = self.last else {
            return wanted;
        };
        let begin = if times.begin >= last.end {
            wanted.max(placed.end)
        } else if is_calibrated {
            steady_begin + placed.shift
        } else {
            wanted
        };
        if begin.abs_diff(wanted) <= MAX_NUDGE_NS {
            begin
        } else {
            wanted
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: u64 = 1_000_000;
    const SECOND: u64 = 1000 * MS;
    const HOUR: u64 = 3600 * SECOND;

    /// Places work in a process that began at time 0. `host` holds the launch and finish times.
    fn placement(clock: &mut DeviceClock, host: [u64; 2], device: [u64; 2]) -> Option<Placement> {
        let times = Times {
            launched: host[0] as i64,
            finished: host[1] as i64,
            begin: device[0],
            end: device[1],
        };
        clock.place(&times, 0)
    }

    fn place(clock: &mut DeviceClock, host: [u64; 2], device: [u64; 2]) -> Option<[u64; 2]> {
        placement(clock, host, device).map(|placed| [placed.begin as u64, placed.end as u64])
    }

    /// Places work, and returns its begin and end on the steady clock.
    fn steady(clock: &mut DeviceClock, host: [u64; 2], device: [u64; 2]) -> [i64; 2] {
        let placed = placement(clock, host, device).unwrap();
        [placed.begin - placed.shift, placed.end - placed.shift]
    }

    fn calibrated() -> DeviceClock {
        let mut clock = DeviceClock::default();
        clock.calibrate(HOUR, 0);
        clock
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
    fn neither_an_estimate_nor_a_late_pair_changes_what_overlaps() {
        let mut random = fastrand::Rng::with_seed(1);
        for has_pairs in [false, true] {
            let (clock, mut offsets) = (&mut DeviceClock::default(), Vec::new());
            for step in 0..200 {
                if has_pairs && step % 100 == 50 {
                    clock.calibrate(HOUR + step * MS, (step * MS + step * step * 500) as i64);
                }
                let begin = HOUR + random.u64(MS..200 * MS);
                let device = [begin, begin + random.u64(..50 * MS)];
                let times = steady(clock, [random.u64(..MS), SECOND + step], device);
                offsets.extend([0, 1].map(|edge| device[edge] as i64 - times[edge]));
            }
            offsets.dedup();
            assert_eq!(offsets.len(), 1);
        }
    }

    #[test]
    fn work_that_is_reported_after_the_fact_keeps_its_order() {
        let clock = &mut DeviceClock::default();
        assert_eq!(place(clock, [0, 1], [0, MS]), Some([0, MS]));
        assert_eq!(place(clock, [2, 3], [MS, 9 * MS]), Some([MS, 9 * MS]));

        let host = [HOUR, HOUR + 1];
        let long_ago = placement(&mut calibrated(), host, [HOUR + MS, 2 * HOUR]).unwrap();
        assert_eq!((long_ago.begin, long_ago.is_estimate), (MS as i64, false));
    }

    #[test]
    fn work_that_is_timed_from_a_start_of_its_own_does_not_overlap() {
        let clock = &mut DeviceClock::default();
        let times = [0, 1].map(|step| steady(clock, [step * 20, step * 20 + 15], [0, 10]));
        assert_eq!(times, [[0, 10], [20, 30]]);
    }

    #[test]
    fn after_a_restart_of_the_clock_durations_count_and_places_are_estimates() {
        for mut clock in [DeviceClock::default(), calibrated()] {
            let clock = &mut clock;
            assert_eq!(steady(clock, [0, MS], [HOUR, HOUR + 10]), [0, 10]);
            let next = placement(clock, [MS / 2, 2 * MS], [5, 15]).unwrap();
            assert_eq!((next.begin, next.end, next.shift), (500_000, 500_010, 0));
            assert!(next.is_estimate);

            clock.calibrate(3 * MS, 4 * MS as i64);
            let next = placement(clock, [3 * MS, 9 * MS], [4 * MS, 5 * MS]).unwrap();
            assert_eq!((next.begin, next.is_estimate), (5_000_000, false));
        }
    }

    #[test]
    fn a_clock_that_began_with_the_process_may_restart_too() {
        let clock = &mut DeviceClock::default();
        clock.calibrate(5, 0);
        let first = steady(clock, [0, 9 * SECOND], [MS, 8 * SECOND]);
        steady(clock, [0, 9 * SECOND], [8 * SECOND, 8 * SECOND + 1]);
        let next = steady(clock, [10 * SECOND, 11 * SECOND], [MS, 2 * MS]);
        assert!(first[1] <= next[0], "{first:?} {next:?}");
    }

    #[test]
    fn times_that_cannot_be_true_are_refused_and_change_nothing() {
        for mut clock in [DeviceClock::default(), calibrated()] {
            let clock = &mut clock;
            place(clock, [0, MS], [HOUR, HOUR + 10]);
            for device in [
                [0, 0],
                [HOUR, 0],
                [HOUR + 1, HOUR],
                [0, HOUR],
                [0, 2 * SECOND],
                [HOUR - SECOND, HOUR + 2 * MS],
                [HOUR, HOUR + 30 * SECOND],
                [HOUR, u64::MAX],
                [1, u64::MAX],
            ] {
                assert_eq!(place(clock, [0, MS], device), None, "{device:?}");
            }
            let next = place(clock, [0, MS], [HOUR + 50, HOUR + 60]);
            assert_eq!(next, Some([50, 60]));
        }
        let in_future = HOUR + 30 * SECOND;
        let device = [in_future - MS, in_future];
        assert_eq!(place(&mut calibrated(), [0, MS], device), None);
    }

    #[test]
    fn no_readings_make_it_overflow() {
        let mut random = fastrand::Rng::with_seed(1);
        let clock = &mut DeviceClock::default();
        for step in 0..20_000 {
            let reading = random.u64(..) >> random.u32(..64);
            if random.u8(..4) == 0 {
                clock.calibrate(reading, (step * MS) as i64);
            }
            let end = reading.wrapping_add(random.u64(..) >> random.u32(..64));
            if let Some(placed) = placement(clock, [step * MS, step * MS + 9], [reading, end]) {
                assert!(placed.begin <= placed.end);
            }
        }
    }

    #[test]
    fn a_new_pair_makes_no_overlap_but_a_true_one_stays() {
        let clock = &mut DeviceClock::default();
        clock.calibrate(HOUR, 500);
        assert_eq!(place(clock, [0, MS], [HOUR, HOUR + 900]), Some([500, 1400]));
        clock.calibrate(HOUR + 900, 900);
        let next = place(clock, [0, MS], [HOUR + 900, HOUR + 2000]);
        let overlapping = place(clock, [0, MS], [HOUR + 1900, HOUR + 3000]);
        assert_eq!(
            [next, overlapping],
            [Some([1400, 2500]), Some([2400, 3500])]
        );
    }
}
