//! Resolving queries in a later submission, after their work has completed.
//!
//! On Metal, a query that is resolved in the submission that writes it usually still holds zero or
//! its value from an earlier frame.

use crate::timestamps::Timestamps;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// An encoder's timestamps, and the host's interval in which the device wrote them.
type Completed = (Timestamps, RangeInclusive<Instant>);

/// Collects the timestamps of completed work until the next submission. Clones share the list.
#[derive(Clone, Default)]
pub struct LateResolver(Arc<Mutex<Vec<Completed>>>);

impl LateResolver {
    /// Adds the timestamps of the queue's latest submission to the list, once that has completed.
    pub fn collect_when_done(
        &self,
        queue: &wgpu::Queue,
        timed: Vec<Timestamps>,
        submitted: Instant,
    ) {
        let resolver = self.clone();
        queue.on_submitted_work_done(move || {
            let window = submitted..=Instant::now();
            let completed = timed.into_iter().map(|all| (all, window.clone()));
            resolver.list().extend(completed);
        });
    }

    /// Submits the commands that resolve everything on the list, if there is anything.
    pub fn resolve_completed(&self, device: &wgpu::Device, queue: &wgpu::Queue) {
        let completed = std::mem::take(&mut *self.list());
        if completed.is_empty() {
            return;
        }
        let mut encoder = device.create_command_encoder(&Default::default());
        for (timestamps, _) in &completed {
            timestamps.resolve(&mut encoder);
        }
        if queue.submit([encoder.finish()]).is_some() {
            for (timestamps, window) in completed {
                timestamps.report_when_read(*window.start(), Some(*window.end()));
            }
        }
    }

    fn list(&self) -> MutexGuard<'_, Vec<Completed>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
