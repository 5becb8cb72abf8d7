//! The text of `status()`.

use crate::backends::{self, Outcome};
use crate::entry::{query_runtime, unless_nested};
use crate::start_up;
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::thread::ReentryGuard;
use std::fmt::{self, Formatter};

fn outcome(feature: &str) -> Option<&'static Outcome> {
    let index = backends::COMPILED
        .iter()
        .position(|kind| kind.feature() == feature)?;
    start_up::outcomes().get(index)
}

pub fn is_attached(feature: &str) -> bool {
    outcome(feature).is_some_and(Result::is_ok)
}

pub fn describe_backend(feature: &str, f: &mut Formatter<'_>) -> fmt::Result {
    match outcome(feature) {
        Some(Ok(backend)) => match query_runtime(|_| backend.describe()) {
            Some(description) => write!(f, "attached; {description}"),
            None => f.write_str("attached"),
        },
        Some(Err(why)) => write!(f, "not attached; {}", why.reason),
        None => f.write_str("starting"),
    }
}

pub fn describe_settings(f: &mut Formatter<'_>) -> fmt::Result {
    let Some(Runtime { settings, .. }) = Runtime::started() else {
        return Ok(());
    };
    write!(f, "\n  filter: {}", settings.filter)?;
    let unmatched = unless_nested(|| {
        let _inside = ReentryGuard::enter();
        settings.unmatched_rules()
    });
    if let Some(line) = unmatched {
        write!(f, "\n  {line}")?;
    }
    if settings.sync {
        f.write_str("\n  sync: every push/pop range waits for the device")?;
    }
    Ok(())
}
