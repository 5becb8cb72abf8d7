//! Steps whose body runs later: at an exit, at a panic, in the allocator or in a sink.

use super::run_inside;
use crate::script::{Script, Step};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

pub fn run(step: &'static Step) -> bool {
    let body = step.body;
    match step.word {
        "at-exit" => at_exit(step),
        "at-thread-exit" => {
            thread_local!(static BODIES: RefCell<Vec<RunsOnDrop>> = RefCell::default());
            BODIES.with_borrow_mut(|bodies| bodies.push(RunsOnDrop(body)));
        }
        "at-key-exit" => at_key_exit(step),
        "panic-hook" => std::panic::set_hook(Box::new(move |_| run_inside(body))),
        "chain-panic-hook" => {
            let previous = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |info| {
                run_inside(body);
                previous(info);
            }));
        }
        "in-allocator" => {
            ALLOCATOR_BODY.get_or_init(|| body);
        }
        "file-allocator" => back_allocator_with_file(),
        #[cfg(feature = "backends")]
        "in-sink" => gpu_annotate::sink::install(sink::RunsBody(body)).unwrap(),
        #[cfg(not(feature = "backends"))]
        "in-sink" => {}
        _ => return false,
    }
    true
}

struct RunsOnDrop(Script);

impl Drop for RunsOnDrop {
    fn drop(&mut self) {
        run_inside(self.0);
    }
}

unsafe extern "C" fn run_body_of(step: *mut c_void) {
    // SAFETY: both callers register this with the address of a step, which lives for ever.
    run_inside(unsafe { &*step.cast::<Step>() }.body);
}

fn at_exit(step: &'static Step) {
    unsafe extern "C" {
        fn __cxa_atexit(
            handler: unsafe extern "C" fn(*mut c_void),
            argument: *const c_void,
            library: *const c_void,
        ) -> c_int;
        static __dso_handle: u8;
    }
    let step = std::ptr::from_ref(step).cast();
    // SAFETY: this is what `atexit` does, with an argument for the handler.
    unsafe { __cxa_atexit(run_body_of, step, (&raw const __dso_handle).cast()) };
}

/// Runs the body in a pthread key's destructor, which comes after those of all `thread_local!`s.
fn at_key_exit(step: &'static Step) {
    let mut key = 0;
    // SAFETY: the pointers are valid, and the value is what the destructor expects.
    unsafe {
        libc::pthread_key_create(&mut key, Some(run_body_of));
        libc::pthread_setspecific(key, std::ptr::from_ref(step).cast());
    }
}

static ALLOCATOR_BODY: OnceLock<Script> = OnceLock::new();

static ALLOCATOR_FILE: OnceLock<c_int> = OnceLock::new();

/// Makes the allocator use a descriptor on every call, like one that maps its arenas from a file or
/// logs to one. The descriptor's number is above those that other steps use.
fn back_allocator_with_file() {
    // SAFETY: the name is a C string, and the rest are plain numbers.
    ALLOCATOR_FILE.get_or_init(|| unsafe {
        let file = libc::memfd_create(c"arenas".as_ptr(), 0);
        let moved = libc::fcntl(file, libc::F_DUPFD_CLOEXEC, 200);
        libc::close(file);
        moved
    });
}

thread_local!(static CALLBACK_DEPTH: Cell<u32> = const { Cell::new(0) });

/// Returns whether this thread is in code that the library may call: the allocator, a sink or
/// `Display`.
pub fn is_in_callback() -> bool {
    CALLBACK_DEPTH.get() > 0
}

pub fn run_callback(body: Script) {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            CALLBACK_DEPTH.set(CALLBACK_DEPTH.get() - 1);
        }
    }
    CALLBACK_DEPTH.set(CALLBACK_DEPTH.get() + 1);
    let _leave = Leave;
    run_inside(body);
}

/// The system allocator, preceded by a write to the `file-allocator` file and the `in-allocator`
/// body.
pub struct HookedAllocator;

impl HookedAllocator {
    /// Runs the hooks. The body may re-enter itself only once, or one that allocates would never
    /// end.
    fn run_body() {
        // SAFETY: the pointer is to one byte.
        let is_gone =
            |file: &c_int| unsafe { libc::pwrite(*file, c"a".as_ptr().cast(), 1, 0) } != 1;
        if ALLOCATOR_FILE.get().is_some_and(is_gone) {
            std::process::abort();
        }
        let Some(body) = ALLOCATOR_BODY.get() else {
            return;
        };
        if CALLBACK_DEPTH.get() < 2 {
            run_callback(body);
        }
    }
}

// SAFETY: every call goes to the system's allocator.
unsafe impl GlobalAlloc for HookedAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        Self::run_body();
        // SAFETY: the caller upholds the contract of `alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        Self::run_body();
        // SAFETY: the caller upholds the contract of `alloc_zeroed`.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        Self::run_body();
        // SAFETY: the caller upholds the contract of `dealloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[cfg(feature = "backends")]
mod sink {
    use super::{Script, run_callback};
    use gpu_annotate::memory::Allocation;
    use gpu_annotate::sink::{Annotation, Change, Sample, Sink, StreamInfo};

    pub struct RunsBody(pub Script);

    impl Sink for RunsBody {
        fn mark(&self, _: &Annotation<'_>) {
            run_callback(self.0);
        }
        fn push(&self, _: &Annotation<'_>) {
            run_callback(self.0);
        }
        fn pop(&self) {
            run_callback(self.0);
        }
        fn start(&self, _: u64, _: &Annotation<'_>) {
            run_callback(self.0);
        }
        fn end(&self, _: u64) {
            run_callback(self.0);
        }
        fn counter(&self, _: &Sample<'_>) {
            run_callback(self.0);
        }
        fn stream(&self, _: Change, _: &StreamInfo<'_>) {
            run_callback(self.0);
        }
        fn allocation(&self, _: Change, _: &Allocation) {
            run_callback(self.0);
        }
        fn flush(&self) {
            run_callback(self.0);
        }
    }
}
