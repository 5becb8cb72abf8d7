//! Queries about the live allocations. A sink or an allocator may call these too.

use crate::entry::unless_nested;
use crate::start_up::is_active;
use gpu_annotate_core::allocations::REGISTRY;
use gpu_annotate_core::events::user_text::format_text_reentrant;
use gpu_annotate_types::allocation::Allocation;
use gpu_annotate_types::device::Device;
use std::fmt::Arguments;

pub fn find(name: Arguments<'_>) -> Option<Allocation> {
    let name = unless_nested(|| Some(format_text_reentrant(name)))?;
    REGISTRY.try_with(|registry| registry.find(name.get().as_str()))?
}

#[inline]
pub fn list() -> Vec<Allocation> {
    if !is_active() {
        return Vec::new();
    }
    REGISTRY
        .try_with(|registry| registry.list())
        .unwrap_or_default()
}

pub fn live_and_peak_bytes(device: Device) -> (u64, u64) {
    if !is_active() {
        return (0, 0);
    }
    let bytes = REGISTRY.try_with(|all| (all.live_bytes(device), all.peak_bytes(device)));
    bytes.unwrap_or_default()
}
