//! The registry's record of a stream.

use crate::text::CleanString;
use gpu_annotate_types::stream::Vendor;

/// A live stream, as the back ends see it.
#[derive(Clone)]
pub struct StreamEntry {
    pub id: u64,
    pub handle: usize,
    /// The stream's vendor, or `None` for the null, legacy and per-thread streams, which both
    /// vendors have.
    pub vendor: Option<Vendor>,
    pub name: Option<CleanString>,
}
