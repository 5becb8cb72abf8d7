//! Detection of whether this thread has written to a library's thread-local storage.

use std::ffi::{CStr, c_int, c_void};
use std::slice::from_raw_parts;

struct Search<'a> {
    file_prefix: &'a str,
    is_untouched: bool,
}

/// Returns whether this thread's storage for the library still has its initial contents. Returns
/// `false` if no loaded file's name starts with `file_prefix`, or if that library has no such
/// storage.
pub fn is_untouched(file_prefix: &str) -> bool {
    let mut search = Search {
        file_prefix,
        is_untouched: false,
    };
    // SAFETY: `visit` gets the type that it expects.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.is_untouched
}

unsafe extern "C" fn visit(
    library: *mut libc::dl_phdr_info,
    _size: usize,
    search: *mut c_void,
) -> c_int {
    // SAFETY: the loader passes a valid record, and our own pointer back.
    let (library, search) = unsafe { (&*library, &mut *search.cast::<Search<'_>>()) };
    if library.dlpi_name.is_null() {
        return 0;
    }
    // SAFETY: the name is a C string that lasts through this call.
    let path = unsafe { CStr::from_ptr(library.dlpi_name) }.to_bytes();
    let file = path.rsplit(|byte| *byte == b'/').next().unwrap_or(path);
    if !file.starts_with(search.file_prefix.as_bytes()) {
        return 0;
    }
    // SAFETY: the record is the loader's.
    search.is_untouched = unsafe { has_initial_storage(library) };
    1
}

/// Compares this thread's storage with the library's initialisation image.
///
/// # Safety
/// The loader must have just filled in `library` on this thread.
unsafe fn has_initial_storage(library: &libc::dl_phdr_info) -> bool {
    // SAFETY: the record says how many segments there are.
    let segments = unsafe { from_raw_parts(library.dlpi_phdr, library.dlpi_phnum.into()) };
    let Some(segment) = segments.iter().find(|it| it.p_type == libc::PT_TLS) else {
        return false;
    };
    // A library that was opened at run time gets its storage at a thread's first use.
    if library.dlpi_tls_data.is_null() {
        return true;
    }
    let template = library.dlpi_addr.wrapping_add(segment.p_vaddr) as *const u8;
    // SAFETY: the segment gives both sizes, and the storage is this thread's own.
    let (template, storage) = unsafe {
        (
            from_raw_parts(template, segment.p_filesz as usize),
            from_raw_parts(library.dlpi_tls_data.cast::<u8>(), segment.p_memsz as usize),
        )
    };
    // Storage begins as the template, followed by zeroes.
    storage
        .strip_prefix(template)
        .is_some_and(|rest| rest.iter().all(|byte| *byte == 0))
}
