//! Creating and submitting encoders.

use crate::encoder::{CommandBuffer, CommandEncoder};
use crate::timeline::Timeline;
use crate::timestamps::Timestamps;
use gpu_annotate::ENABLED;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

const CALIBRATION_TRIES: usize = 5;
const CALIBRATION_TIMEOUT: Duration = Duration::from_millis(200);

/// Creates and submits encoders whose passes are timed. Make one for each device; any thread may use
/// it or a clone.
#[derive(Clone)]
pub struct Timer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// `None` in an off build.
    timeline: Option<Arc<Timeline>>,
}

impl Timer {
    /// The device's track gets the adapter's name.
    ///
    /// While the recorder is recording, this waits for a few empty passes, to line the clocks up.
    /// No other call waits for the device.
    #[inline]
    #[must_use]
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let timer = Self {
            device: device.clone(),
            queue: queue.clone(),
            timeline: ENABLED.then(|| Arc::new(Timeline::new(device, queue))),
        };
        if let Some(timeline) = timer.timeline() {
            timer.calibrate(timeline);
        }
        timer
    }

    /// In place of `Device::create_command_encoder`.
    #[inline]
    #[must_use]
    pub fn create_command_encoder(
        &self,
        descriptor: &wgpu::CommandEncoderDescriptor<'_>,
    ) -> CommandEncoder {
        CommandEncoder {
            plain: self.device.create_command_encoder(descriptor),
            timestamps: self.timeline().cloned().map(Timestamps::new),
        }
    }

    /// In place of `Queue::submit`. The passes' times reach the recorder in the first `submit` or
    /// `Device::poll` after the device has run them, or when the queue is dropped.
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
        timed.iter().for_each(Timestamps::launched);
        let submitted = Instant::now();
        // If it fails, the buffers still hold the times of earlier work.
        let index = self.queue.submit(plain)?;
        for timestamps in timed {
            timestamps.report_when_done(submitted);
        }
        Some(index)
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
