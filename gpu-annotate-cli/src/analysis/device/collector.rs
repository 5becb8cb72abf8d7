//! Runs the launch join beside another pass, at almost no cost for a process without device events.

use super::join::join;
use super::joined::Joined;
use super::log::DeviceLog;
use crate::analysis::query::Query;
use crate::model::{Consumer, Event, Source, Thread};
use std::sync::Arc;

/// The log is dropped after this many ranges without any device event. If one comes after all, the
/// process is read a second time.
const RANGES_ON_TRIAL: usize = 1 << 14;

pub struct Collector<'a> {
    log: Option<DeviceLog<'a>>,
    has_device_events: bool,
}

impl<'a> Collector<'a> {
    pub fn new(query: &'a Query, process: &dyn Source) -> Self {
        let has_warm_up = process.with_warm_up().is_some();
        Self {
            log: (!has_warm_up).then(|| DeviceLog::new(query, process.info(), 0)),
            has_device_events: false,
        }
    }

    /// Joins the process that was just replayed. The result is empty if it has no device events.
    pub fn finish(self, query: &Query, process: &dyn Source) -> Joined {
        if !self.has_device_events {
            return Joined::default();
        }
        join(self.log.unwrap_or_else(|| {
            let (whole, since) = process.with_warm_up().unwrap_or((process, 0));
            let mut log = DeviceLog::new(query, process.info(), since);
            whole.replay(&mut log);
            log
        }))
    }
}

impl Consumer for Collector<'_> {
    #[inline]
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        self.has_device_events |= matches!(
            event,
            Event::Launch(_) | Event::Work { .. } | Event::Call(_) | Event::Memory { .. }
        );
        if let Some(log) = &mut self.log {
            log.event(thread, time, event);
            if !self.has_device_events && log.range_count() > RANGES_ON_TRIAL {
                self.log = None;
            }
        }
    }
}
