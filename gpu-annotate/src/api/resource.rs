//! Names a program's own objects in a profiler, and reports how its own locks are used.
//!
//! Only NVTX supports these annotations. CUPTI reports them, but Nsight Systems does not show them.

pub use gpu_annotate_types::resource::Identifier;

use super::event::Event;
use crate::engine;
use gpu_annotate_types::resource::Step;

/// A guard that gives an object a name in the profiler until the guard is dropped.
///
/// ```
/// use gpu_annotate::Event;
/// use gpu_annotate::resource::{Identifier, Resource};
///
/// let table = [0u8; 64];
/// let _named = Resource::new(Identifier::Pointer(table.as_ptr() as usize), &Event::new("page table"));
/// let _named = Resource::new(Identifier::Handle(3), &Event::new("socket").domain("net"));
/// ```
#[must_use = "the name is taken away when this is dropped"]
pub struct Resource(#[allow(dead_code, reason = "kept for its drop")] engine::WatchedObject);

impl Resource {
    /// Gives `object` the name and domain of `event`.
    #[inline]
    pub fn new(object: Identifier, event: &Event) -> Self {
        Self(event.0.object(Some(object)))
    }
}

/// Represents one of the program's own locks, so that a profiling tool can follow its use.
///
/// ```
/// use gpu_annotate::Event;
/// use gpu_annotate::resource::SyncObject;
///
/// let (queue, watched) = (std::sync::Mutex::new(0), SyncObject::new(&Event::new("queue")));
/// let attempt = watched.acquire();
/// match queue.try_lock() {
///     Ok(mut guard) => {
///         let held = attempt.success();
///         *guard += 1;
///         held.release();
///     }
///     Err(_) => attempt.failure(),
/// };
/// ```
#[must_use = "the tool forgets the object when this is dropped"]
pub struct SyncObject(engine::WatchedObject);

impl SyncObject {
    /// Creates a synchronisation object with the name and domain of `event`.
    #[inline]
    pub fn new(event: &Event) -> Self {
        Self(event.0.object(None))
    }

    /// Reports that this thread has started to acquire the lock.
    #[inline]
    pub fn acquire(&self) -> Acquiring {
        Acquiring(self.0.step(Step::Acquire, Step::Failure))
    }
}

/// An attempt to acquire a [`SyncObject`]. Dropping it reports that the attempt failed.
///
/// ```
/// # use gpu_annotate::{Event, resource::SyncObject};
/// SyncObject::new(&Event::new("queue")).acquire().failure();
/// ```
#[must_use = "dropping an attempt reports a failure"]
pub struct Acquiring(engine::Stage);

impl Acquiring {
    /// Reports that this thread now holds the lock.
    #[inline]
    pub fn success(self) -> Held {
        Held(self.0.step(Step::Success, Step::Release))
    }

    /// Reports that the lock was not acquired, which is the same as dropping the attempt.
    #[inline]
    pub fn failure(self) {}
}

/// A guard for a [`SyncObject`] that is held. Drop it just before releasing the real lock.
///
/// ```
/// # use gpu_annotate::{Event, resource::SyncObject};
/// SyncObject::new(&Event::new("queue")).acquire().success().release();
/// ```
#[must_use = "dropping it reports the release"]
pub struct Held(#[allow(dead_code, reason = "kept for its drop")] engine::Stage);
opaque_debug!(Resource, SyncObject, Acquiring, Held);

impl Held {
    /// Reports that the lock is being released, which is the same as dropping the guard.
    #[inline]
    pub fn release(self) {}
}
