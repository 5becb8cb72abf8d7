//! Records CUDA's calls, kernels, copies, graphs and allocations through CUPTI.
//!
//! [`calls`] runs on the program's threads, and writes each call into the thread's ring. The work that
//! a call launched comes later in CUPTI's buffers, which the [`flusher`] asks for and [`buffers`] reads.
//! A correlation id joins the two.

mod attach;
mod buffers;
mod calls;
mod clock;
mod flusher;
mod graphs;
mod hash;
mod launches;
mod listener;
mod messages;
mod start;
mod stream_names;
mod symbols;

pub use flusher::{fetch, fetch_running};
pub use start::start;
pub use stream_names::stream_changed;
