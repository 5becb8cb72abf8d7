//! The result of start-up, and the registration of threads with the back ends.

use super::backend::Backend;
use crate::fork::fork_generation;
use crate::pause;
use crate::settings::Settings;
use crate::sync::slot::Slot;
use crate::text::CleanString;
use crate::thread::{self, ReentryGuard, ThreadState};
use gpu_annotate_sys::os;
use std::sync::OnceLock;

/// The settings and the attached back ends. Neither changes after start-up.
pub struct Runtime {
    pub settings: &'static Settings,
    /// The back ends that attached.
    pub backends: Vec<&'static dyn Backend>,
}

static STARTED: Slot<Runtime> = Slot::empty();

impl Runtime {
    #[inline]
    pub fn started() -> Option<&'static Self> {
        STARTED.get()
    }

    /// Makes this the process's runtime, which completes start-up.
    pub fn publish(self) -> &'static Self {
        // The runtime lives in a static, since an idle program must not allocate.
        static STORAGE: OnceLock<Runtime> = OnceLock::new();
        let runtime = STORAGE.get_or_init(|| self);
        STARTED.set(runtime);
        runtime
    }

    /// Registers this thread with the back ends if needed, and returns whether it may send events.
    /// The thread must be inside the library.
    #[inline]
    pub fn admit_this_thread(&self) -> bool {
        let thread = thread::current();
        !self.backends.is_empty() && (thread.is_registered() || self.register(&thread))
    }

    #[cold]
    fn register(&self, thread: &ThreadState) -> bool {
        // Pushes were skipped while start-up was stuck, and a vendor's tool must not get their
        // pops.
        if thread.skipped.any() && !pause::sites_may_skip() {
            return false;
        }
        thread.register(fork_generation());
        let name = os::thread_name().map(|name| CleanString::of(&name));
        for backend in &self.backends {
            backend.register_thread();
            if let Some(name) = &name {
                backend.name_thread(name.get());
            }
        }
        true
    }
}

/// Runs `work` inside the library if a back end is attached, even on a thread that is already
/// inside. Use it to end something that has begun, which a sink may also cause.
#[inline]
pub fn with_runtime_reentrant<R>(work: impl FnOnce(&'static Runtime) -> R) -> Option<R> {
    if thread::holds_lock() {
        return None;
    }
    let _inside = ReentryGuard::enter();
    let runtime = Runtime::started()?;
    runtime.admit_this_thread().then(|| work(runtime))
}
