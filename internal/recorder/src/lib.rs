//! The built-in recorder of [gpu-annotate](https://docs.rs/gpu-annotate): Perfetto files, and the
//! figures of the summary. Depend on that crate instead: this one changes with every release.
//!
//! `receiver` copies each event as one of the `records` into its thread's ring. Ten times a second
//! the collector in `lifecycle` empties all rings into `buffers`, and a thread empties its own when
//! that is full. From there the records go to the history of `GPU_ANNOTATE=ring`, and to each of the
//! `sessions`: the whole run, a capture or a measurement. A thread of the session's `file` writes.

#![allow(
    missing_docs,
    reason = "it is private to one release, and says what a name does not"
)]

mod backend;
mod buffers;
mod file;
#[cfg(feature = "cupti")]
mod kernels;
mod lifecycle;
mod options;
mod os;
pub mod queues;
mod receiver;
mod records;
mod section;
mod sessions;
mod work_recorder;

pub use backend::{Recorder, Running, attach};
