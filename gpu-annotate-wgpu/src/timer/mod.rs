//! The timer, which creates and submits encoders.

use crate::encoder::{CommandBuffer, CommandEncoder};
use crate::late_resolve::LateResolver;
use crate::scopes::Scopes;
use crate::timeline::Timeline;
use crate::timestamps::Timestamps;
use gpu_annotate::ENABLED;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};
use wgpu::Backend;

const CALIBRATION_TRIES: usize = 5;
const CALIBRATION_TIMEOUT: Duration = Duration::from_millis(200);

/// Creates and submits encoders whose passes are timed. Make one for each device; any thread may use
/// it or a clone.
#[derive(Clone)]
pub struct Timer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// This is `None` in an off build.
    timeline: Option<Arc<Timeline>>,
    /// `Some` only on Metal.
    late_resolver: Option<LateResolver>,
    /// False for the WebGPU back end, whose `submit` returns `None` even when it succeeds.
    has_submission_indices: bool,
}

impl Timer {
    /// Creates a timer for a device and its queue. The device's track gets the adapter's name.
    ///
    /// While the recorder is recording, this waits for a few empty passes to calibrate the clocks.
    /// No other call waits for the device.
    #[inline]
    #[must_use]
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self::for_backend(
            device,
            queue,
            ENABLED.then(|| device.adapter_info().backend),
        )
    }

    /// `backend` is `None` in an off build.
    #[inline]
    fn for_backend(device: &wgpu::Device, queue: &wgpu::Queue, backend: Option<Backend>) -> Self {
        let resolves_late = backend == Some(Backend::Metal);
        let timer = Self {
            device: device.clone(),
            queue: queue.clone(),
            timeline: backend.map(|_| Arc::new(Timeline::new(device, queue, resolves_late))),
            late_resolver: resolves_late.then(LateResolver::default),
            has_submission_indices: backend != Some(Backend::BrowserWebGpu),
        };
        if let Some(timeline) = timer.timeline() {
            timer.calibrate(timeline);
        }
        timer
    }

    /// Creates a timed encoder. Use it in place of `Device::create_command_encoder`.
    #[inline]
    #[must_use]
    pub fn create_command_encoder(
        &self,
        descriptor: &wgpu::CommandEncoderDescriptor<'_>,
    ) -> CommandEncoder {
        CommandEncoder {
            plain: self.device.create_command_encoder(descriptor),
            timestamps: self.timeline().cloned().map(Timestamps::new),
            scopes: Scopes::default(),
        }
    }

    /// Submits command buffers. Use it in place of `Queue::submit`.
    ///
    /// The passes' times reach the recorder in the first `submit` or `Device::poll` after the
    /// device has run them, or when the queue is dropped. On Metal they need one more call of this
    /// method, which may have no buffers, and then a `poll`.
    #[inline]
    pub fn submit(
        &self,
        buffers: impl IntoIterator<Item = impl Into<CommandBuffer>>,
    ) -> Option<wgpu::SubmissionIndex> {
        let buffers = buffers.into_iter().map(Into::into);
        if !ENABLED {
            return self.queue.submit(buffers.map(|buffer| buffer.plain));
        }
        let (mut plain, mut timed) = (Vec::new(), Vec::new());
        for buffer in buffers {
            plain.push(buffer.plain);
            timed.extend(buffer.timestamps.filter(|all| !all.is_empty()));
        }
        if let Some(resolver) = &self.late_resolver {
            resolver.resolve_completed(&self.device, &self.queue);
        }
        if timed.is_empty() {
            return self.queue.submit(plain);
        }
        self.submit_timed(plain, timed)
    }

    /// Submits buffers that have timestamps. Only a recorded program gets here and reads the clock.
    fn submit_timed(
        &self,
        buffers: Vec<wgpu::CommandBuffer>,
        timed: Vec<Timestamps>,
    ) -> Option<wgpu::SubmissionIndex> {
        timed.iter().for_each(Timestamps::launched);
        let submitted = Instant::now();
        let index = self.queue.submit(buffers);
        // After a failed submission, the result buffers still hold the times of earlier work.
        if index.is_none() && self.has_submission_indices {
            return None;
        }
        match &self.late_resolver {
            Some(resolver) => resolver.add(&self.queue, timed, submitted),
            None => timed
                .into_iter()
                .for_each(|all| all.report_when_read(submitted, None)),
        }
        index
    }

    #[inline]
    fn timeline(&self) -> Option<&Arc<Timeline>> {
        self.timeline.as_ref().filter(|_| ENABLED)
    }

    fn calibrate(&self, timeline: &Timeline) -> Option<()> {
        for _ in 0..CALIBRATION_TRIES {
            if !timeline.is_timing() || timeline.is_calibrated() {
                break;
            }
            let mut encoder = self.create_command_encoder(&Default::default());
            encoder.read_clock();
            let wait = wgpu::PollType::Wait {
                submission_index: Some(self.submit([encoder.finish()])?),
                timeout: Some(CALIBRATION_TIMEOUT),
            };
            self.device.poll(wait).ok()?;
        }
        Some(())
    }
}

impl fmt::Debug for Timer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Timer").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
