//! CUDA's kernels, copies and memsets, for the recorder.

mod attach;
mod clock;
mod feeder;
mod flusher;
mod launches;
mod messages;
mod names;

pub use flusher::{fetch, fetch_running};

use crate::os;
use crate::work_recorder::WorkRecorder;
use feeder::Feeder;
use gpu_annotate_core::fork::is_forked_child;
use gpu_annotate_core::message::say;
use gpu_annotate_core::thread;

/// Runs once, just after start-up, with no lock held.
pub fn start() {
    let Some(recorder) = WorkRecorder::attached() else {
        return;
    };
    let feeder: &Feeder = Box::leak(Box::new(Feeder::new(recorder)));
    match attach::subscribe(feeder) {
        Ok(subscription) => {
            feeder.follow_clock(subscription.cupti());
            flusher::prepare(subscription);
            // CUPTI now holds the addresses of our functions.
            os::stay_loaded();
            os::at_exit(warn_a_child_that_annotated);
        }
        Err(cause) => say(format_args!("kernels are not recorded: {cause}")),
    }
}

extern "C" fn warn_a_child_that_annotated() {
    if is_forked_child() && thread::with(thread::ThreadState::is_registered) {
        messages::say_forked();
    }
}
