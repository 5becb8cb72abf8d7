//! The state that all encoders of one queue share: its track, its query pool and its clock.

use crate::clock::{Offset, TickPeriod};
use crate::pool::{Page, Pool};
use gpu_annotate::Queue;
use std::io::Write;
use std::ops::RangeInclusive;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use wgpu::Features;

/// Prints on standard error, once per process, why some work has no device time.
macro_rules! say_once {
    ($message:literal) => {{
        static SAID: std::sync::Once = std::sync::Once::new();
        SAID.call_once(|| crate::timeline::say($message));
    }};
}
pub(crate) use say_once;

pub fn say(message: &str) {
    // `eprintln!` would panic if standard error is closed.
    let _ = writeln!(std::io::stderr(), "gpu-annotate: {message}");
}

/// The shared state of one queue. Callbacks hold it, so it must not hold the `wgpu::Queue`, whose
/// drop runs the last callbacks.
pub struct Timeline {
    pub queue: Queue,
    device: wgpu::Device,
    features: Features,
    pub period: TickPeriod,
    /// Whether queries are resolved in a later submission, and not in their own encoder.
    pub resolves_late: bool,
    state: Mutex<State>,
}

struct State {
    pool: Pool,
    offset: Offset,
    /// The last timestamp of the encoder that was read last.
    latest: u64,
}

impl Timeline {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, resolves_late: bool) -> Self {
        Self {
            queue: Queue::new(device.adapter_info().name),
            device: device.clone(),
            features: device.features(),
            period: TickPeriod::new(queue.get_timestamp_period()),
            resolves_late,
            state: Mutex::new(State {
                pool: Pool::default(),
                offset: Offset::default(),
                latest: 0,
            }),
        }
    }

    /// Returns whether work that is encoded now is timed.
    pub fn is_timing(&self) -> bool {
        if !self.queue.is_recorded() {
            return false;
        }
        let has_timestamps = self.features.contains(Features::TIMESTAMP_QUERY);
        if !has_timestamps {
            say_once!(
                "wgpu's passes have no device time, since the device lacks the feature \
                 TIMESTAMP_QUERY; add gpu_annotate_wgpu::features(&adapter) to its \
                 required_features, on an adapter that has it"
            );
        }
        has_timestamps
    }

    pub fn can_write_between_passes(&self) -> bool {
        self.features
            .contains(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS)
    }

    /// Returns a page for an encoder that already has `pages` of them, or `None` if all are in use.
    pub fn acquire(&self, pages: usize) -> Option<Page> {
        let page = self.state().pool.acquire(&self.device, pages);
        if page.is_none() {
            say_once!(
                "some wgpu passes have no device time, since all queries are in use; \
                 submit more often, and let the device catch up"
            );
        }
        page
    }

    pub fn release(&self, page: Page) {
        self.state().pool.release(page);
    }

    /// Updates the clock from an encoder whose timestamps lie in `device` and were written during
    /// `host`. Returns the last timestamp of the encoder before it.
    pub fn observe_encoder(
        &self,
        device: RangeInclusive<u64>,
        host: RangeInclusive<Instant>,
    ) -> u64 {
        let mut state = self.state();
        let before = std::mem::replace(&mut state.latest, *device.end());
        state.offset.observe(device, host);
        if let Some(reading) = state.offset.new_reading(Instant::now()) {
            self.queue.calibrate(reading);
        }
        before
    }

    pub fn is_calibrated(&self) -> bool {
        self.state().offset.is_known()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
