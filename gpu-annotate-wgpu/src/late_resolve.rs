//! Resolving queries in a later submission, after their work has completed.
//!
//! On Metal, a query that is resolved in the submission that writes it usually still holds zero or
//! its value from an earlier frame.

use crate::timestamps::Timestamps;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

/// A submission whose queries are not resolved yet.
struct Submission {
    encoders: Vec<Timestamps>,
    submitted: Instant,
    /// Set by wgpu's callback, which must be `Send`. On the web, `Timestamps` is not.
    completed: Arc<OnceLock<Instant>>,
}

/// The submissions of one queue that wait for their queries to be resolved. Clones share the list.
#[derive(Clone, Default)]
pub struct LateResolver(Arc<Mutex<Vec<Submission>>>);

impl LateResolver {
    /// Keeps the timestamps of the queue's latest submission until that has completed.
    pub fn add(&self, queue: &wgpu::Queue, encoders: Vec<Timestamps>, submitted: Instant) {
        let completed = Arc::new(OnceLock::new());
        self.list().push(Submission {
            encoders,
            submitted,
            completed: Arc::clone(&completed),
        });
        queue.on_submitted_work_done(move || _ = completed.set(Instant::now()));
    }

    /// Submits the commands that resolve the queries of all completed submissions, if there are any.
    pub fn resolve_completed(&self, device: &wgpu::Device, queue: &wgpu::Queue) {
        let completed = self.take_completed();
        if completed.is_empty() {
            return;
        }
        let mut encoder = device.create_command_encoder(&Default::default());
        for timestamps in completed.iter().flat_map(|submission| &submission.encoders) {
            timestamps.resolve(&mut encoder);
        }
        if queue.submit([encoder.finish()]).is_none() {
            return;
        }
        for submission in completed {
            let completed = submission.completed.get().copied();
            for timestamps in submission.encoders {
                timestamps.report_when_read(submission.submitted, completed);
            }
        }
    }

    fn take_completed(&self) -> Vec<Submission> {
        let mut list = self.list();
        let is_completed = |submission: &&Submission| submission.completed.get().is_some();
        let count = list.iter().take_while(is_completed).count();
        list.drain(..count).collect()
    }

    fn list(&self) -> MutexGuard<'_, Vec<Submission>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
