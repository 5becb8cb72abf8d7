//! wgpu-profiler asks for wgpu 30. This gives it ours, so that both can time the same passes.

pub use current::*;
