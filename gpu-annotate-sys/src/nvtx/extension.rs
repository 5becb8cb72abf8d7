//! The handshake for an extension module. Each module is initialised on first use, since nsys adds
//! a warning to its report for a module that it does not know.

use super::abi;
use super::attach::{INITIALIZE_EXTENSION, InitializeExtension};
use super::once::Handshake;
use super::tables::{Cell, function};
use std::ptr::{null, null_mut};

const SLOTS: usize = 63;

pub(super) struct Extension {
    module: u16,
    compat: u16,
    segment: usize,
    slots: [Cell; SLOTS],
    handshake: Handshake,
}

impl Extension {
    pub const fn new(module: u16, compat: u16, segment: usize) -> Self {
        Self {
            module,
            compat,
            segment,
            slots: [const { Cell::new(null_mut()) }; SLOTS],
            handshake: Handshake::new(),
        }
    }

    /// Returns the tool's function for this slot, after the handshake if that has not happened yet.
    ///
    /// # Safety
    /// `F` must be the function pointer type that the module's header declares for this slot.
    #[inline]
    pub unsafe fn function<F: Copy>(&'static self, slot: usize) -> Option<F> {
        if !self.handshake.is_accepted(|| self.offer()) {
            return None;
        }
        // SAFETY: the caller vouches for the type.
        unsafe { function(&self.slots[slot]) }
    }

    #[inline]
    pub fn has(&'static self, slot: usize) -> bool {
        // SAFETY: the function is not called, so its type does not matter.
        unsafe { self.function::<unsafe extern "C" fn()>(slot) }.is_some()
    }

    fn offer(&'static self) -> bool {
        // SAFETY: the cell holds null or a function of this type.
        let initialize = unsafe { function::<InitializeExtension>(&INITIALIZE_EXTENSION) };
        let Some(initialize) = initialize else {
            return false;
        };
        let mut segment = abi::Segment {
            id: self.segment,
            slot_count: SLOTS,
            slots: self.slots.as_ptr().cast(),
        };
        let mut info = abi::ModuleInfo {
            version: abi::VERSION,
            size: size_of::<abi::ModuleInfo>() as u16,
            module: self.module,
            compat: self.compat,
            segment_count: 1,
            segments: &mut segment,
            export: 0,
            extra: if self.module == abi::PAYLOAD_MODULE {
                abi::TYPE_INFO.as_ptr().cast()
            } else {
                null()
            },
        };
        // SAFETY: the slots and the type table are static; the rest is read during the call only.
        unsafe { initialize(&mut info) != 0 }
    }
}

/// Calls a function of an extension. Evaluates to `None` if the tool does not implement it.
macro_rules! call {
    ($extension:ident, $slot:expr, ($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {
        // SAFETY: each use gives the signature of the module's header, and pointers that outlive the call.
        unsafe { $extension.function::<unsafe extern "C" fn($($type),*) $(-> $result)?>($slot).map(|f| f($($argument),*)) }
    };
}
pub(super) use call;
