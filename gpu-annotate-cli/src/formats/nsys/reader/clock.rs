//! The times in an export, and where they lie on the wall clock.

use super::database::{Database, integer};
use anyhow::Result;

/// No session lasts this many nanoseconds (32 years), so a greater time is a date.
pub const EARLIEST_DATE: i64 = 1_000_000_000_000_000_000;

/// Rows count nanoseconds from the session's start, plus any shift that the export has added.
#[derive(Default)]
pub struct Clock {
    /// The sum of `--ts-shift` and, with `--ts-normalize`, the session's date.
    shift: i64,
    /// The session's length, or 0 if that is unknown.
    pub duration: i64,
    /// The session's start on nsys's raw clock, or 0 if that is unknown.
    raw_start: i64,
    /// The session's start on the wall clock, or 0 if that is unknown.
    pub utc_start: i64,
}

impl Clock {
    pub fn load(database: &Database) -> Result<Self> {
        let (mut clock, mut shifted_start) = (Self::default(), None);
        database.each("TARGET_INFO_SESSION_START_TIME", "utcEpochNs?", |row| {
            clock.utc_start = integer(row, 0).unwrap_or(0);
            Ok(())
        })?;
        database.each("ANALYSIS_DETAILS", "duration? startTime?", |row| {
            (clock.duration, shifted_start) = (integer(row, 0).unwrap_or(0), integer(row, 1));
            Ok(())
        })?;
        let stated_shift = database.setting("EXPORT_CONFIG_TIME_SHIFT")?;
        let is_normalized = shifted_start.is_some_and(|start| start >= EARLIEST_DATE);
        clock.shift = match stated_shift.and_then(|shift| shift.parse().ok()) {
            Some(shift) => shift,
            None if is_normalized => clock.utc_start,
            None => 0,
        };
        clock.raw_start = shifted_start.map_or(0, |start| clock.since_start(start));
        Ok(clock)
    }

    #[inline]
    pub fn since_start(&self, time: i64) -> i64 {
        time.saturating_sub(self.shift)
    }

    /// Converts a time on nsys's raw clock to one since the session's start, or returns `None` for
    /// an ordinary time.
    ///
    /// A range that never ended gets a false end, and often a false begin, on the raw clock. Those
    /// may seem to lie days after the session.
    #[inline]
    pub fn if_raw(&self, time: i64) -> Option<i64> {
        let is_raw = self.raw_start > 0 && time >= self.raw_start && time > self.duration;
        is_raw.then(|| time - self.raw_start)
    }

    /// Where the session's start belongs on the wall clock, with the user's `--ts-shift`. If the
    /// export does not have the session's date, this is only that shift.
    pub fn origin(&self) -> i64 {
        match self.shift >= EARLIEST_DATE {
            true => self.shift,
            false => self.utc_start.saturating_add(self.shift),
        }
    }
}
