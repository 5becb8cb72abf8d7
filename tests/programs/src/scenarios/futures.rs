//! The attribute on async code.

use crate::support::{BoxFut, block_on, nap, on_thread, poll, sleep, yield_now};
use async_trait::async_trait;
use gpu_annotate::{mark, range};

#[range("wait {ms}")]
async fn wait(ms: u64) {
    nap(ms).await;
}

#[range("sample")]
fn sample() {}

#[range("forever")]
async fn forever() -> ! {
    loop {
        yield_now().await;
    }
}

pub fn overlap() {
    drop(wait(1));
    let (mut short, mut long) = (Box::pin(wait(20)), Box::pin(wait(100)));
    assert!(poll(long.as_mut()).is_pending());
    let short_is_done = poll(short.as_mut()).is_ready();
    sample();
    if !short_is_done {
        block_on(short);
    }
    mark!("between");
    on_thread("other", || block_on(long));

    let mut cancelled = Box::pin(forever());
    assert!(poll(cancelled.as_mut()).is_pending());
    mark!("suspended");
    drop(cancelled);
    mark!("cancelled");
}

pub fn polls() {
    #[range("polled {a}", per_poll)]
    async fn polled((a, _): (u8, u8)) {
        yield_now().await;
        mark!("resumed");
        yield_now().await;
    }
    let mut future = Box::pin(polled((1, 2)));
    while poll(future.as_mut()).is_pending() {
        mark!("outside");
    }
}

#[async_trait]
trait Engine {
    async fn first(&self, pair: (u8, u8), text: &str) -> usize;
    async fn second(&self);
    #[range("default")]
    async fn third(&self) {
        mark!("in default");
    }
}

#[derive(Debug)]
struct Above(u8);
struct Below;

#[range(domain = "above")]
#[async_trait]
impl Engine for Above {
    #[range("{self:?} {a} {text} {}", self.0)]
    async fn first(&self, (a, _): (u8, u8), text: &str) -> usize {
        nap(30).await;
        text.len()
    }

    async fn second(&self) {
        mark!("in above");
    }
}

#[async_trait]
#[range(domain = "below", per_poll)]
impl Engine for Below {
    async fn first(&self, _: (u8, u8), _: &str) -> usize {
        0
    }

    async fn second(&self) {
        yield_now().await;
        mark!("in below");
    }
}

/// The future does not borrow `path`, so the name is made at the call.
#[range("by hand {path}")]
fn by_hand(path: &str) -> BoxFut<'static> {
    Box::pin(async move { nap(30).await })
}

#[range("bare {n}", per_poll)]
fn bare(n: u8) -> impl Future<Output = u8> {
    let doubled = 2 * n;
    async move {
        yield_now().await;
        doubled
    }
}

pub fn boxed() {
    assert_eq!(block_on(Above(1).first((2, 3), "four")), 4);
    block_on(Above(1).second());
    block_on(Below.second());
    block_on(Below.third());
    let future = by_hand(&String::from("path"));
    sleep(1);
    mark!("not yet");
    block_on(future);
    assert_eq!(block_on(bare(2)), 4);
}
