//! The Mem extension. In the mode `sanitizer` it accepts only names for CUDA's allocations.

use crate::Function;
use crate::handles::{Domain, name};
use crate::log::{log, mode, text};
use std::ffi::{c_char, c_void};

#[repr(C)]
struct RegionName {
    reference_type: u32,
    name_type: i32,
    address: u64,
    name: *const c_char,
}

#[repr(C)]
struct NameBatch {
    header: u64,
    count: usize,
    element_size: usize,
    element: &'static RegionName,
}

fn has_cuda_context() -> bool {
    type GetCurrent = extern "C" fn(&mut usize) -> i32;
    let mut context = 0;
    // SAFETY: nothing is loaded, and the function has that type.
    unsafe {
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
        let driver = libc::dlopen(c"libcuda.so.1".as_ptr(), flags);
        let address = libc::dlsym(driver, c"cuCtxGetCurrent".as_ptr());
        let get_current = std::mem::transmute::<*mut c_void, Option<GetCurrent>>(address);
        get_current.is_some_and(|call| call(&mut context) == 0) && context != 0
    }
}

extern "C" fn register_or_unregister(_: Domain, _: usize) {
    assert_ne!(
        mode(),
        "sanitizer",
        "a region must lie in a registered pool"
    );
}

extern "C" fn name_regions(domain: Domain, batch: &NameBatch) {
    let region = batch.element;
    assert_eq!(
        (batch.count, region.reference_type, region.name_type),
        (1, 1, 1)
    );
    // SAFETY: the client passes a C string.
    let text = unsafe { text(region.name) };
    if mode() == "sanitizer" {
        assert!(has_cuda_context(), "the sanitizer crashes without CUDA");
        let is_printable = text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        assert!(is_printable && (1..50).contains(&text.len()), "{text:?}");
    }
    log("region", region.address, name(domain), &text);
}

pub fn slots() -> Vec<(usize, Function)> {
    vec![
        (3, register_or_unregister as _),
        (5, register_or_unregister as _),
        (6, name_regions as _),
    ]
}
