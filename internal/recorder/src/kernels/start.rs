//! Starts to record CUDA.

use super::graphs::sampling;
use super::listener::{self, CudaListener};
use super::{attach, buffers, flusher, messages};
use crate::options::Options;
use crate::os;
use crate::records::clock::Source;
use gpu_annotate_core::fork::is_forked_child;
use gpu_annotate_core::message::say;
use gpu_annotate_core::thread;

/// Subscribes to CUPTI, or says why that failed. It runs once, just after start-up, with no lock held.
pub fn start(options: &Options) {
    let request = options.settings.request;
    let subscribed = match options.source {
        Source::Cycles => attach::subscribe::<CudaListener<true>>(request.memory),
        Source::System => attach::subscribe::<CudaListener<false>>(request.memory),
    };
    match subscribed {
        Ok(subscription) => {
            buffers::follow_clock(subscription.cupti());
            if !request.nodes {
                sampling::start(subscription);
            }
            flusher::prepare(subscription, listener::after_flush);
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
