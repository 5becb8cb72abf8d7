//! Named allocations: the program's queries, and the events that each change sends to the back
//! ends.

mod changes;
mod queries;

pub use changes::{Ticket, release, release_all, track};
pub use queries::{find, list, live_and_peak_bytes};
