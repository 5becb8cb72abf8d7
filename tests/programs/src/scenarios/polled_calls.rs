//! Whole calls of `per_poll` functions.

use crate::support::{block_on, on_thread, poll, sleep, unwind, yield_now};
use gpu_annotate::{Queue, mark, range, record};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Submits work that keeps the device busy for one microsecond.
fn launch(queue: &Queue) {
    static DEVICE_CLOCK: AtomicU64 = AtomicU64::new(1_000);
    let begin = DEVICE_CLOCK.fetch_add(2_000, Relaxed);
    queue.submit("kernel").finish(begin, begin + 1_000);
}

#[range("request", per_poll)]
async fn request(queue: &Queue) {
    for _ in 0..3 {
        launch(queue);
        yield_now().await;
    }
    launch(queue);
}

/// Runs five overlapping requests of four polls each, with 10 ms between rounds of polls. Each round
/// runs on a new thread. It prints what `Summary::get` says of them.
pub fn polled_calls() {
    let queue = Queue::new("gpu");
    let mut requests = Vec::from_iter((0..5).map(|_| Box::pin(request(&queue))));
    while !requests.is_empty() {
        on_thread("worker", || {
            requests.retain_mut(|request| poll(request.as_mut()).is_pending());
        });
        // No range is open here, although five calls are.
        launch(&queue);
        sleep(10);
    }
    if let Some(row) = gpu_annotate::summary().get("", "request") {
        println!(
            "{} {} {}",
            row.calls,
            row.total.as_nanos(),
            row.device_time.as_nanos()
        );
    }
}

/// Ends a call in each possible way, with a mark after each.
pub fn polled_endings() {
    #[range("{name}", per_poll, handle = call)]
    async fn call(name: &str, then: fn()) {
        record!(call, step = 1);
        yield_now().await;
        record!(call, step = 2);
        then();
    }
    #[range("outer", per_poll)]
    async fn outer() {
        call("inner", || {}).await;
    }

    drop(call("never polled", || {}));
    let mut finished = Box::pin(call("finished", || {}));
    block_on(finished.as_mut());
    mark!("finished but not dropped");

    let mut cancelled = Box::pin(call("cancelled", || {}));
    assert!(poll(cancelled.as_mut()).is_pending());
    mark!("suspended");
    drop(cancelled);

    let mut panicking = Box::pin(call("panicking", || unwind()));
    let run = std::panic::AssertUnwindSafe(|| block_on(panicking.as_mut()));
    assert!(std::panic::catch_unwind(run).is_err());
    mark!("panicked but not dropped");

    block_on(outer());
    mark!("done");
}
