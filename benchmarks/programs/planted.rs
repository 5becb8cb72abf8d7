//! A slow-down for the gate to find. The benchmark adds this module to each of its workloads.

use gpu_annotate::{Queue, Work};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

static QUEUE: LazyLock<Queue> = LazyLock::new(|| Queue::new("device"));
static SHAPE: LazyLock<String> = LazyLock::new(|| std::env::var("SHAPE").unwrap());
static STATE: Mutex<State> = Mutex::new(State {
    calls: 0,
    owed: Duration::ZERO,
    device_clock: 1,
});

struct State {
    calls: u32,
    /// The delay that has built up, and that a later call will take.
    owed: Duration,
    device_clock: u64,
}

/// A guard that adds a quarter to its block's total time, in the shape that `SHAPE` names. It also
/// reports the block as a kernel.
pub struct Planted {
    began: Instant,
    calls_in_run: u32,
    work: Option<Work>,
}

impl Planted {
    pub fn new(calls_in_run: u32) -> Self {
        Self {
            work: Some(QUEUE.submit("kernel")),
            began: Instant::now(),
            calls_in_run,
        }
    }
}

impl Drop for Planted {
    fn drop(&mut self) {
        let taken = self.began.elapsed();
        let mut state = STATE.lock().unwrap();
        state.calls += 1;
        let progress = f64::from(state.calls) / f64::from(self.calls_in_run + 1);
        // The share of its time that each call adds to the delay, and the calls between payments.
        let (part, period) = match SHAPE.as_str() {
            "all" => (0.25, 1),
            "some" => (0.25, 4),
            "tail" => (0.25, self.calls_in_run / 2),
            "drift" => (0.5 * progress, 1),
            // This rank is one of two, so it takes twice the share.
            "rank" => (0.5, 1),
            _ => (0.0, 1),
        };
        state.owed += taken.mul_f64(part);
        let delay = match state.calls % period {
            0 => std::mem::take(&mut state.owed),
            _ => Duration::ZERO,
        };

        let on_device = taken.mul_f64(if *SHAPE == "device" { 1.25 } else { 1.0 });
        let begin = state.device_clock;
        state.device_clock += on_device.as_nanos() as u64;
        self.work.take().unwrap().finish(begin, state.device_clock);
        drop(state);
        while self.began.elapsed() < taken + delay {}
    }
}
