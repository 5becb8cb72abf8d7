//! One process that has several files, or several copies of the crate.
//!
//! Of the parts that have an event, the one that ends last keeps it, with its whole range: that one
//! knows most of how the range ended. What is left is told in the order of time on each thread.

mod lanes;
mod nesting;
mod part;
mod repeats;
mod source;

pub use part::in_order;
pub use repeats::for_each_new_packet;
pub use source::JoinedParts;
