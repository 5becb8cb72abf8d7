//! A program whose allocator uses one of its descriptors, on whichever thread it is called.

use gpu_annotate::capture::Capture;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::OnceLock;

struct NeedsDescriptor;

#[global_allocator]
static ALLOCATOR: NeedsDescriptor = NeedsDescriptor;

/// Aborts unless the descriptor is usable, imitating an allocator that maps its arenas from a file.
fn use_descriptor() {
    static FILE: OnceLock<libc::c_int> = OnceLock::new();
    // SAFETY: the name is a C string, and the other call takes plain numbers.
    unsafe {
        let file = *FILE.get_or_init(|| libc::memfd_create(c"arena".as_ptr(), 0));
        if libc::fcntl(file, libc::F_GET_SEALS) < 0 {
            libc::abort();
        }
    }
}

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for NeedsDescriptor {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        use_descriptor();
        // SAFETY: the caller upholds the contract of `alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        use_descriptor();
        // SAFETY: the caller upholds the contract of `dealloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn main() {
    // With a second thread in the process, the recorder reads even `/proc` on its private thread.
    std::thread::scope(|threads| drop(threads.spawn(|| gpu_annotate::mark!("first"))));
    let capture = Capture::start("capture.pftrace");
    gpu_annotate::mark!("second");
    drop(capture);
    let _ = gpu_annotate::capture::snapshot("snapshot.pftrace");
}
