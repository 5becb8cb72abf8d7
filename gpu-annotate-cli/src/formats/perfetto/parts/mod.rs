//! Joins the parts of one process: its several files, or the output of several copies of the crate.
//!
//! If several parts have an event, the part that ends last keeps it together with its whole range,
//! since that part knows best how the range ended. The remaining events are emitted in the order of
//! time on each thread.

mod lanes;
mod nesting;
mod part;
mod repeats;
mod source;

pub use part::in_order;
pub use repeats::for_each_new_packet;
pub use source::JoinedParts;
