//! `load SECONDS` runs the `server` example under a steady load. If the ring is on, it takes a
//! snapshot every ten seconds.
//!
//! It prints the median and the p99 of the latency in milliseconds, the number of snapshots, and the
//! resident KiB after each fifth of the run.

#[allow(dead_code, reason = "the example's own main")]
#[allow(
    clippy::manual_is_multiple_of,
    reason = "the example runs on Rust 1.85"
)]
#[path = "../../../../examples/server.rs"]
mod server;

use gpu_annotate::capture;
use std::sync::Arc;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};
use tokio::sync::Semaphore;

const PER_SECOND: u32 = 50;
const SNAPSHOT_PERIOD: Duration = Duration::from_secs(10);

fn resident_kib() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS"));
    let size = line.unwrap().split_whitespace().nth(1);
    size.unwrap().parse().unwrap()
}

fn take_snapshots(until: Instant) -> u32 {
    let mut taken = 0;
    while Instant::now() + SNAPSHOT_PERIOD < until {
        sleep(SNAPSHOT_PERIOD);
        taken += u32::from(capture::snapshot("snapshot.pftrace").is_ok());
    }
    taken
}

fn main() {
    let seconds: u32 = std::env::args().nth(1).unwrap().parse().unwrap();
    let requests = seconds * PER_SECOND;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_time()
        .build()
        .unwrap();
    let slots = Arc::new(Semaphore::new(server::SLOTS));
    let (done, latencies) = std::sync::mpsc::channel();
    // Fill the list now, so that it does not count as memory growth.
    let mut all = vec![Duration::MAX; requests as usize];
    let mut resident = Vec::new();

    let start = Instant::now();
    let end = start + Duration::from_secs(seconds.into());
    let snapshots = thread::spawn(move || take_snapshots(end));
    let mut places = all.iter_mut();
    for request in 1..=requests {
        let due = start + Duration::from_secs(request.into()) / PER_SECOND;
        sleep(due.saturating_duration_since(Instant::now()));
        let (slots, done, arrival) = (slots.clone(), done.clone(), Instant::now());
        runtime.spawn(async move {
            // Ids that are multiples of four make the example's smallest requests, and never its
            // slow one.
            server::handle(4 * u64::from(request), slots).await;
            done.send(arrival.elapsed()).unwrap();
        });
        for latency in latencies.try_iter() {
            *places.next().unwrap() = latency;
        }
        if request % (requests / 5) == 0 {
            resident.push(resident_kib());
        }
    }
    for place in places {
        *place = latencies.recv().unwrap();
    }

    all.sort();
    for percent in [50, 99] {
        println!("{}", all[all.len() * percent / 100].as_secs_f64() * 1e3);
    }
    println!("{}", snapshots.join().unwrap());
    for size in resident {
        println!("{size}");
    }
}
