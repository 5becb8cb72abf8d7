//! The environment variables that choose a release of CUPTI and plant faults.
//!
//! | Variable | Effect |
//! |---|---|
//! | `STAND_IN_RELEASE` | The major release to imitate: 11, 12 or 13 (the default) |
//! | `STAND_IN_REAL_CUPTI` | A real libcupti, which then steps through the records and names callbacks |
//! | `STAND_IN_FAIL=function=code` | That function of CUPTI returns that code |
//! | `STAND_IN_SHUTTING_DOWN` | The driver says that it is shutting down |
//! | `STAND_IN_MODE` | One of the [`Mode`]s, in kebab case |

use std::env::var;
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[serde(rename = "")]
    Normal,
    /// Prints how many records, kernels and buffers there were, at exit.
    Counts,
    /// Every tenth record is dropped.
    Drops,
    /// Every tenth record has no times.
    Untimed,
    /// The last record of each buffer is unreadable.
    Damaged,
    /// Launches are announced, but nothing is recorded.
    Silent,
    /// A flush never returns.
    Stuck,
    /// CUPTI gives up when the driver starts.
    Fatal,
    /// CUPTI's clock is set back by an hour at the fiftieth record.
    ClockSteps,
    /// Records are on another clock than `cuptiGetTimestamp`.
    OtherClock,
    /// Once whole graphs have been traced, a replay that should be traced by node is traced whole.
    WholeAfterSwitch,
    /// Once whole graphs have been traced, a replay that should be traced by node gets no record.
    NothingAfterSwitch,
}

pub static MODE: LazyLock<Mode> = LazyLock::new(|| {
    let name = var("STAND_IN_MODE").unwrap_or_default();
    serde_json::from_value(name.into()).expect("STAND_IN_MODE")
});

pub static RELEASE: LazyLock<u32> = LazyLock::new(|| match var("STAND_IN_RELEASE").as_deref() {
    Ok("11") => 11,
    Ok("12") => 12,
    Ok("13") | Err(_) => 13,
    Ok(other) => panic!("STAND_IN_RELEASE is {other}; choose 11, 12 or 13"),
});

/// The function of CUPTI that fails, and its error code.
pub static FAILURE: LazyLock<Option<(String, i32)>> = LazyLock::new(|| {
    let setting = var("STAND_IN_FAIL").ok()?;
    let (function, code) = setting.split_once('=').expect("STAND_IN_FAIL");
    Some((function.into(), code.parse().expect("STAND_IN_FAIL")))
});

pub fn is_shutting_down() -> bool {
    var("STAND_IN_SHUTTING_DOWN").is_ok()
}

pub fn real_cupti() -> Option<String> {
    var("STAND_IN_REAL_CUPTI").ok()
}
