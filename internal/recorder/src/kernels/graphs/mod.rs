//! CUDA graphs: where each replayed node was captured, and which replays are traced by node.
//!
//! The program's threads report what happens to graphs as [`events`]. The threads that read CUPTI's
//! buffers apply those to the tables in [`reader`], so the two sides share nothing else.

pub mod captures;
pub mod events;
pub mod executables;
mod gate;
mod order;
mod origins;
pub mod reader;
mod replays;
pub mod sampling;
