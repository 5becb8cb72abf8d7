//! Device time for wgpu's passes and scopes, in [gpu-annotate](gpu_annotate)'s recorder.
//!
//! Ask for [`features`], make a [`Timer`], and let it create and submit your encoders. Each pass
//! then stands on the device's track under its label, and is charged to the ranges that were open
//! where it was encoded.
//!
//! ```
//! # let instance = wgpu::Instance::default();
//! # let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
//! let descriptor = wgpu::DeviceDescriptor {
//!     required_features: gpu_annotate_wgpu::features(&adapter),
//!     ..Default::default()
//! };
//! let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
//! let timer = gpu_annotate_wgpu::Timer::new(&device, &queue);
//!
//! let mut encoder = timer.create_command_encoder(&Default::default());
//! {
//!     let mut encoder = encoder.scope("bloom");
//!     let pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
//!         label: Some("blur"),
//!         timestamp_writes: None,
//!     });
//!     // A plain `wgpu::ComputePass`.
//! }
//! timer.submit([encoder.finish()]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The application turns on gpu-annotate's feature `trace`, and runs with `GPU_ANNOTATE=summary` or
//! under `gpu-annotate run`. With no feature on, each call here is the plain call of wgpu's.

#![forbid(unsafe_code)]

mod clock;
mod encoder;
mod late_resolve;
mod pool;
mod scopes;
mod timeline;
mod timer;
mod timestamps;

pub use encoder::{CommandBuffer, CommandEncoder, Scope};
pub use timer::Timer;

use wgpu::Features;

/// The features for timestamps that this adapter has. Add them to your device's
/// `required_features`. There are none while gpu-annotate is off.
#[inline]
#[must_use]
pub fn features(adapter: &wgpu::Adapter) -> Features {
    if !gpu_annotate::ENABLED {
        return Features::empty();
    }
    adapter.features() & (Features::TIMESTAMP_QUERY | Features::TIMESTAMP_QUERY_INSIDE_ENCODERS)
}
