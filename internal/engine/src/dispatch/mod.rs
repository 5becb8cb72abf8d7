//! Delivery of events to each attached back end.

mod device_sync;
pub mod extras;
pub mod hold;
pub mod open_streams;
pub mod polled_call;
pub mod range;
pub mod receivers;
mod send;
pub mod stream_table;
