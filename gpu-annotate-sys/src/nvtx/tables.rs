//! The tables of core calls, which the tool fills with its functions.

use super::abi;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// One entry of a table: a function of the tool, or null.
pub(super) type Cell = AtomicPtr<c_void>;
pub(super) type ExportTable = extern "system" fn(u32) -> *const c_void;

/// The id and size of each module. Unused ones are offered too, since CUPTI fails to initialise if
/// any is refused.
const MODULES: [(usize, usize); 6] = [
    (abi::CORE, abi::CORE_SIZE),
    (abi::CUDA, abi::CUDA_SIZE),
    (abi::OPENCL, abi::OPENCL_SIZE),
    (abi::CUDART, abi::CUDART_SIZE),
    (abi::CORE2, abi::CORE2_SIZE),
    (abi::SYNC, abi::SYNC_SIZE),
];

/// The tool's functions, by module and call id.
pub(super) static CELLS: [[Cell; 16]; 7] = [const { [const { Cell::new(null_mut()) }; 16] }; 7];

/// The tables in the form that the tool receives: the cells' addresses, between two nulls.
static TABLES: [[Option<&Cell>; 17]; 7] = {
    let mut tables = [[None; 17]; 7];
    let mut i = 0;
    while i < MODULES.len() {
        let (module, size) = MODULES[i];
        let mut id = 1;
        while id < size {
            tables[module][id] = Some(&CELLS[module][id]);
            id += 1;
        }
        i += 1;
    }
    tables
};

/// Returns the function in a cell, if there is one.
///
/// # Safety
/// `F` must be the function pointer type that the headers declare for this cell.
#[inline]
pub(super) unsafe fn function<F: Copy>(cell: &Cell) -> Option<F> {
    const { assert!(size_of::<Option<F>>() == size_of::<*mut c_void>()) };
    // SAFETY: the cell holds null or, as the caller guarantees, a function of type `F`.
    unsafe { std::mem::transmute_copy(&cell.load(Relaxed)) }
}

pub(super) extern "system" fn export_table(id: u32) -> *const c_void {
    extern "system" fn set_tool_version(_: u32) {}
    static CALLBACKS: abi::Callbacks = abi::Callbacks {
        size: size_of::<abi::Callbacks>(),
        module_table,
    };
    static VERSION: abi::VersionInfo = abi::VersionInfo {
        size: size_of::<abi::VersionInfo>(),
        version: abi::VERSION as u32,
        reserved: 0,
        set_tool_version,
    };
    match id {
        abi::EXPORT_CALLBACKS => (&raw const CALLBACKS).cast(),
        abi::EXPORT_VERSION => (&raw const VERSION).cast(),
        _ => null(),
    }
}

unsafe extern "system" fn module_table(
    module: u32,
    table: *mut *const c_void,
    size: *mut u32,
) -> i32 {
    let Some(&(module, length)) = MODULES.iter().find(|(id, _)| *id == module as usize) else {
        return 0;
    };
    // SAFETY: the tool passes null or a valid pointer for each.
    unsafe {
        if !table.is_null() {
            table.write(TABLES[module].as_ptr().cast());
        }
        if !size.is_null() {
            size.write(length as u32);
        }
    }
    1
}
