//! The built-in recorder: Perfetto files, and the figures of the summary.
//!
//! A [`receiver`] copies each event as a [`record`] into the ring of its thread's [`buffer`]. Ten
//! times a second the [`collector`] empties all rings, and a thread empties its own when that is full.
//! The records go to the [`history`] of `GPU_ANNOTATE=ring`, and through a [`decoder`] to each
//! [`session`]: the whole run, a capture or a measurement. A thread of the session's [`file`] writes.

mod apart;
mod backend;
mod buffer;
mod captures;
mod clock;
mod collector;
mod decoder;
mod device;
mod device_work;
mod exit;
mod file;
mod history;
#[cfg(feature = "cupti")]
mod kernels;
mod labels;
mod loss;
mod options;
mod process;
pub mod queues;
mod receiver;
mod record;
mod section;
mod session;
mod summary;
mod this_thread;
mod tick;
mod titles;
mod translate;
mod work_recorder;

pub use backend::{Recorder, Running, attach};
