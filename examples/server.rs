//! A server whose requests overlap and move between tokio's threads, and count primes on rayon's.
//!
//! ```sh
//! cargo build --release --example server --features nvtx
//! nsys profile -t nvtx target/release/examples/server
//! ```
//!
//! With the ring on, it saves a snapshot of recent events whenever a request was slow. In Perfetto,
//! arrows then lead from that request's arrival to its reply.
//!
//! ```sh
//! GPU_ANNOTATE=ring cargo run --release --example server --features trace
//! ```

use gpu_annotate::{capture, counter, mark, range, scope, start};
use rayon::prelude::*;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::{Semaphore, oneshot};

const REQUESTS: u64 = 12;
pub(crate) const SLOTS: usize = 3;
const SLOW: Duration = Duration::from_millis(250);
/// The id of the request whose client is slow to send its body.
const STRAGGLER: u64 = 7;

/// Handles a request under one range that covers its whole life, on whichever threads it runs.
#[range("request {id}", domain = "server", payload = id, flow = id)]
pub(crate) async fn handle(id: u64, slots: Arc<Semaphore>) -> usize {
    let limit = receive(id).await;

    let queued = start!("queued", domain = "server", color = "red", flow = id);
    let _slot = slots.acquire().await.expect("the semaphore stays open");
    queued.end();
    counter!("free slots", slots.available_permits(), domain = "server");

    let (reply, result) = oneshot::channel();
    rayon::spawn(move || {
        // A request that was cancelled needs no reply.
        let _ = reply.send(count_primes(id, limit));
    });
    let primes = result.await.expect("the stage replies");
    mark!("replied", domain = "server", fields(id, primes), flow = id);
    primes
}

/// Reads the request. With `per_poll`, the ranges cover running time but not the wait for the
/// client.
#[range(domain = "server", per_poll, flow = id)]
async fn receive(id: u64) -> u64 {
    let body = format!("limit={}", 100_000 * (1 + id % 4));
    let delay = if id == STRAGGLER {
        SLOW
    } else {
        Duration::from_millis(1 + id % REQUESTS)
    };
    tokio::time::sleep(delay).await;
    body.trim_start_matches("limit=")
        .parse()
        .expect("the body holds a number")
}

/// Counts the primes below `limit`. With `process`, the range covers rayon's other threads too.
#[range(process, color = "green", payload = limit, flow = id)]
fn count_primes(id: u64, limit: u64) -> usize {
    let is_prime = |n: &u64| *n > 1 && (2..=n.isqrt()).all(|divisor| n % divisor != 0);
    let part = |part: u64| {
        scope!("part", payload = part);
        (part * limit / 4..(part + 1) * limit / 4)
            .filter(is_prime)
            .count()
    };
    (0..4).into_par_iter().map(part).sum()
}

/// Handles a request and, if it was slow, saves a snapshot of the events that led up to it.
async fn serve(id: u64, slots: Arc<Semaphore>) -> usize {
    let arrival = Instant::now();
    let primes = handle(id, slots).await;
    if arrival.elapsed() >= SLOW && has_ring() {
        tokio::task::spawn_blocking(move || {
            let path = format!("slow-{id}.pftrace");
            match capture::snapshot(&path) {
                Ok(_) => eprintln!("request {id} was slow; see {path}"),
                Err(why) => eprintln!("request {id} was slow, and was not saved: {why}"),
            }
        })
        .await
        .expect("a snapshot does not panic");
    }
    primes
}

fn has_ring() -> bool {
    std::env::var("GPU_ANNOTATE").is_ok_and(|words| words.to_lowercase().contains("ring"))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(2)
        .thread_name(|n| format!("compute {n}"))
        .build_global()?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_time()
        .build()?;

    let slots = Arc::new(Semaphore::new(SLOTS));
    let requests: Vec<_> = (0..REQUESTS)
        .map(|id| runtime.spawn(serve(id, slots.clone())))
        .collect();
    for (id, request) in requests.into_iter().enumerate() {
        println!("request {id}: {} primes", runtime.block_on(request)?);
    }
    Ok(())
}
