//! Named allocations: what the program asks of them, and what the back ends are told of each change.

mod changes;
mod queries;

pub use changes::{Ticket, release, release_all, track};
pub use queries::{find, list, live_and_peak_bytes};
