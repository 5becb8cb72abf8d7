//! A lock-free cache from the address of a kernel's symbol to the kernel's number.
//!
//! It spares each launch and each record from reading a name that may have thousands of characters.
//! The table uses open addressing with linear probing.

use super::hash::index_of;
use crate::sessions::cuda::names::KernelId;
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_sys::cupti::Symbol;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const INDEX_BITS: u32 = 14;
/// How many slots after its own an address may be stored in.
const PROBES: usize = 8;
const ID_BITS: u32 = u16::BITS;

/// Each slot is 0, or has an address in its upper 48 bits and a [`KernelId`] in the rest.
static SLOTS: [AtomicU64; (1 << INDEX_BITS) + PROBES] =
    [const { AtomicU64::new(0) }; (1 << INDEX_BITS) + PROBES];

/// Returns the number of the kernel that has this symbol.
#[inline(always)]
pub fn kernel_id(symbol: Symbol<'_>) -> KernelId {
    let slots = &SLOTS[index_of(symbol.address(), INDEX_BITS)..][..PROBES];
    id_in(&slots[0], symbol).unwrap_or_else(|| probe_or_insert(slots, symbol))
}

#[inline(always)]
fn id_in(slot: &AtomicU64, symbol: Symbol<'_>) -> Option<KernelId> {
    let entry = slot.load(Relaxed);
    (entry >> ID_BITS == symbol.address()).then_some(KernelId(entry as u16))
}

#[inline(never)]
fn probe_or_insert(slots: &[AtomicU64], symbol: Symbol<'_>) -> KernelId {
    if let Some(id) = slots.iter().find_map(|slot| id_in(slot, symbol)) {
        return id;
    }
    let Some(id) = with_runtime_reentrant(|_| KernelId::of(symbol.to_bytes())) else {
        return KernelId::NONE;
    };
    if symbol.address().leading_zeros() >= ID_BITS {
        let free = slots.iter().find(|slot| slot.load(Relaxed) == 0);
        let entry = symbol.address() << ID_BITS | u64::from(id.0);
        free.unwrap_or(&slots[0]).store(entry, Relaxed);
    }
    id
}

/// Empties the cache, because other symbols may get the addresses of those that are being unloaded.
pub fn forget_addresses() {
    for slot in SLOTS.iter().filter(|slot| slot.load(Relaxed) != 0) {
        slot.store(0, Relaxed);
    }
}
