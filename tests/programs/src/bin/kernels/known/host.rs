//! Launches from helper threads and from futures.

use crate::cuda::{Gpu, Kernel, Stream};
use gpu_annotate::{range, scope};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

const MS: u64 = 1_000_000;

/// In each of five `forward` ranges, two threads with no range of their own launch 3 ms each.
pub fn helper_threads(gpu: &Gpu) {
    for _ in 0..5 {
        scope!("forward");
        std::thread::scope(|threads| {
            for _ in 0..2 {
                threads.spawn(|| {
                    let stream = gpu.stream();
                    stream.launch(Kernel::Mlp, 3 * MS);
                    stream.wait();
                });
            }
        });
    }
}

/// Launches the kernel in each of three polls, and finishes in the fourth.
async fn launch_thrice(stream: &Stream<'_>, kernel: Kernel, nanoseconds: u64) {
    let mut remaining = 0..3;
    std::future::poll_fn(|_| match remaining.next() {
        Some(_) => {
            stream.launch(kernel, nanoseconds);
            Poll::Pending
        }
        None => Poll::Ready(()),
    })
    .await
}

#[range("short request")]
async fn short_request(stream: &Stream<'_>) {
    launch_thrice(stream, Kernel::Mlp, MS).await;
}

#[range("long request")]
async fn long_request(stream: &Stream<'_>) {
    launch_thrice(stream, Kernel::Attention, 4 * MS).await;
}

#[range("polled request", per_poll)]
async fn polled_request(stream: &Stream<'_>) {
    launch_thrice(stream, Kernel::Norm, 2 * MS).await;
}

/// Three requests take turns on one thread, five times over.
pub fn tasks(gpu: &Gpu) {
    let (stream, context) = (gpu.stream(), &mut Context::from_waker(Waker::noop()));
    for _ in 0..5 {
        let mut tasks: Vec<Pin<Box<dyn Future<Output = ()>>>> = vec![
            Box::pin(short_request(&stream)),
            Box::pin(long_request(&stream)),
            Box::pin(polled_request(&stream)),
        ];
        while !tasks.is_empty() {
            tasks.retain_mut(|task| task.as_mut().poll(context).is_pending());
        }
        stream.wait();
    }
}
