//! Threads that start and end without the dynamic loader's lock. Rust's own threads take that lock,
//! which deadlocks if a plug-in's constructor, which holds it, waits for them.

use gpu_annotate_sys::os::SignalsBlocked;
use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_void;
use std::io;
use std::mem::{ManuallyDrop, zeroed};
use std::ptr::{null, null_mut};

const STACK: usize = 2 << 20;

/// A thread that belongs to the library. Dropping the handle detaches the thread.
pub struct OwnThread(libc::pthread_t);

// SAFETY: a thread's handle, which is a pointer on some systems, may be used on any thread.
unsafe impl Send for OwnThread {}

impl OwnThread {
    /// Starts a thread with signals blocked, so it never handles one of the program's, and gets
    /// errors in place of `SIGPIPE` and `SIGXFSZ`.
    pub fn spawn<F: FnOnce() + Send + 'static>(work: F) -> io::Result<Self> {
        extern "C" fn run<F: FnOnce()>(work: *mut c_void) -> *mut c_void {
            crate::os::name_this_thread(c"gpu-annotate");
            // SAFETY: `spawn` gave this thread the work.
            let work = unsafe { unpack::<F>(work) };
            work();
            null_mut()
        }
        let work = pack(work)?;
        // SAFETY: the work is unpacked by the thread, or else here.
        unsafe { Self::start(run::<F>, work).inspect_err(|_| drop(unpack::<F>(work))) }
    }

    /// Starts a thread like [`spawn`](Self::spawn), from a C function, so that it frees no memory.
    ///
    /// # Safety
    /// `run` must be able to use `argument` on another thread for as long as it runs.
    pub unsafe fn start(
        run: extern "C" fn(*mut c_void) -> *mut c_void,
        argument: *mut c_void,
    ) -> io::Result<Self> {
        let _blocked = SignalsBlocked::enter();
        // SAFETY: the attributes are initialised before use, and the caller guarantees the rest.
        unsafe {
            let (mut thread, mut attributes) = (zeroed(), zeroed());
            libc::pthread_attr_init(&mut attributes);
            libc::pthread_attr_setstacksize(&mut attributes, STACK);
            let mut code = libc::pthread_create(&mut thread, &attributes, run, argument);
            libc::pthread_attr_destroy(&mut attributes);
            if code == libc::EINVAL {
                // The program's thread-locals do not fit in our stack size, so use the default.
                code = libc::pthread_create(&mut thread, null(), run, argument);
            }
            match code {
                0 => Ok(Self(thread)),
                _ => Err(io::Error::from_raw_os_error(code)),
            }
        }
    }

    /// Waits for the thread to end. There is no timeout, so call it only once its work is done.
    pub fn join(self) {
        // SAFETY: the thread was neither joined nor detached, and now will not be.
        unsafe { libc::pthread_join(ManuallyDrop::new(self).0, null_mut()) };
    }
}

/// Moves `work` to the heap through the system allocator. A `Box` would use the program's
/// allocator, which may annotate, and would then register our thread as one of the program's.
fn pack<F>(work: F) -> io::Result<*mut c_void> {
    // SAFETY: an `Option` of a closure has a non-zero size.
    let place = unsafe { System.alloc(Layout::new::<Option<F>>()) };
    if place.is_null() {
        return Err(io::ErrorKind::OutOfMemory.into());
    }
    // SAFETY: the allocation is large enough for `F`, and aligned for it.
    unsafe { place.cast::<F>().write(work) };
    Ok(place.cast())
}

/// # Safety
/// `packed` must come from [`pack`] with the same type, and must not be used again.
unsafe fn unpack<F>(packed: *mut c_void) -> F {
    // SAFETY: the caller guarantees that `packed` holds an `F` that nobody else will use.
    unsafe {
        let work = packed.cast::<F>().read();
        System.dealloc(packed.cast(), Layout::new::<Option<F>>());
        work
    }
}

impl Drop for OwnThread {
    fn drop(&mut self) {
        // SAFETY: the thread was neither joined nor detached.
        unsafe { libc::pthread_detach(self.0) };
    }
}
