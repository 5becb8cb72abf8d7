//! Threads that start and end without the loader's lock, which Rust's own take, and which a plugin's
//! constructor holds.

use gpu_annotate_sys::os::SignalsBlocked;
use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_void;
use std::io;
use std::mem::{ManuallyDrop, zeroed};
use std::ptr::{null, null_mut};

const STACK: usize = 2 << 20;

/// A thread of the library's. Dropping this lets it run on.
pub struct OwnThread(libc::pthread_t);

// SAFETY: a thread's handle, which is a pointer on some systems, may be used on any thread.
unsafe impl Send for OwnThread {}

impl OwnThread {
    /// The thread takes none of the program's signals, and gets errors in place of `SIGPIPE` and `SIGXFSZ`.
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

    /// As [`spawn`](Self::spawn), and the new thread frees nothing.
    ///
    /// # Safety
    /// `run` may use `argument` on another thread, for as long as it runs.
    pub unsafe fn start(
        run: extern "C" fn(*mut c_void) -> *mut c_void,
        argument: *mut c_void,
    ) -> io::Result<Self> {
        let _blocked = SignalsBlocked::enter();
        // SAFETY: the attributes are initialised before use, and the caller vouches for the rest.
        unsafe {
            let (mut thread, mut attributes) = (zeroed(), zeroed());
            libc::pthread_attr_init(&mut attributes);
            libc::pthread_attr_setstacksize(&mut attributes, STACK);
            let mut code = libc::pthread_create(&mut thread, &attributes, run, argument);
            libc::pthread_attr_destroy(&mut attributes);
            if code == libc::EINVAL {
                // The program's thread-locals do not fit that stack.
                code = libc::pthread_create(&mut thread, null(), run, argument);
            }
            match code {
                0 => Ok(Self(thread)),
                _ => Err(io::Error::from_raw_os_error(code)),
            }
        }
    }

    /// Waits until the thread is gone. Call it once its work is known to be done.
    pub fn join(self) {
        // SAFETY: the thread was neither joined nor detached, and now will not be.
        unsafe { libc::pthread_join(ManuallyDrop::new(self).0, null_mut()) };
    }
}

/// Not a `Box`: the program's allocator may annotate, which would make our thread one of the program's.
fn pack<F>(work: F) -> io::Result<*mut c_void> {
    // SAFETY: an `Option` of a closure is not empty.
    let place = unsafe { System.alloc(Layout::new::<Option<F>>()) };
    if place.is_null() {
        return Err(io::ErrorKind::OutOfMemory.into());
    }
    // SAFETY: the place has room for it.
    unsafe { place.cast::<F>().write(work) };
    Ok(place.cast())
}

/// # Safety
/// `packed` came from [`pack`] with this type, and is not used again.
unsafe fn unpack<F>(packed: *mut c_void) -> F {
    // SAFETY: as the caller vouches.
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
