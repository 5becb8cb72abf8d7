//! Requests whose status is known only at their end, in each form of range.

use gpu_annotate::{range, record, scope, start};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

/// Runs three requests of each form: two end with the status 200, and one with 500.
pub fn requests() {
    const STATUSES: [u32; 3] = [200, 500, 200];
    for status in STATUSES {
        with_field(status);
        with_payload(status);
        without_values(status);
        in_domain(status);
        let moved = start!("moved", domain = "d", fields(status = 0));
        let end_elsewhere = move || record!(moved, status);
        std::thread::spawn(end_elsewhere).join().unwrap();
    }
    // The calls overlap, and end in the reverse of the order in which they began.
    let mut futures = Vec::<Pin<Box<dyn Future<Output = ()>>>>::new();
    for status in STATUSES {
        futures.push(Box::pin(asynchronous(status)));
        futures.push(Box::pin(polled(status)));
    }
    while !futures.is_empty() {
        let context = &mut Context::from_waker(Waker::noop());
        futures.retain_mut(|future| future.as_mut().poll(context).is_pending());
        futures.reverse();
    }
}

#[range("with field", fields(status = 0, kept = "yes"), handle = call)]
fn with_field(status: u32) {
    scope!("inner");
    record!(call, status);
}

#[range("with payload", payload = status / 1000, handle = call)]
fn with_payload(status: u32) {
    record!(call, status);
}

#[range("without values", handle = call)]
fn without_values(status: u32) {
    record!(call, status);
}

#[range("in domain", domain = "d", fields(status = 0), handle = call)]
fn in_domain(status: u32) {
    record!(call, status, first = "a", second = "b");
}

#[range("async", fields(status = 0), handle = call)]
async fn asynchronous(status: u32) {
    yield_once().await;
    record!(call, status);
}

#[range("polled", per_poll, fields(status = 0), handle = call)]
async fn polled(status: u32) {
    yield_once().await;
    record!(call, status);
}

async fn yield_once() {
    let mut is_first = true;
    let poll = |_: &mut Context<'_>| match std::mem::take(&mut is_first) {
        true => Poll::Pending,
        false => Poll::Ready(()),
    };
    std::future::poll_fn(poll).await;
}
