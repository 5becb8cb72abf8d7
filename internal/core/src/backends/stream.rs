//! A stream in the registry.

use crate::events::text::CleanString;
use gpu_annotate_types::stream::Vendor;

#[derive(Clone)]
pub struct StreamEntry {
    pub id: u64,
    pub handle: usize,
    /// `None` for the null, legacy and per-thread streams, which both vendors have.
    pub vendor: Option<Vendor>,
    pub name: Option<CleanString>,
}
