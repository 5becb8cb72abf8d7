//! Names for a program's own objects, and the use of its own locks.
//!
//! Only NVTX has these. CUPTI reports them; Nsight Systems does not show them.
//!
//! ```
//! use gpu_annotate::Event;
//! use gpu_annotate::resource::{Identifier, Resource};
//!
//! let table = [0u8; 64];
//! let _named = Resource::new(Identifier::Pointer(table.as_ptr() as usize), &Event::new("page table"));
//! ```

pub use gpu_annotate_types::resource::Identifier;

use super::event::Event;
use crate::engine;
use gpu_annotate_types::resource::Step;

/// A name that an object has until this is dropped.
///
/// ```
/// use gpu_annotate::Event;
/// use gpu_annotate::resource::{Identifier, Resource};
///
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

/// A lock of the program's own, whose use a tool can follow.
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
    /// Takes its name and domain from `event`.
    #[inline]
    pub fn new(event: &Event) -> Self {
        Self(event.0.object(None))
    }

    /// Says that this thread starts to acquire the lock.
    #[inline]
    pub fn acquire(&self) -> Acquiring {
        Acquiring(self.0.step(Step::Acquire, Step::Failure))
    }
}

/// An attempt to acquire a [`SyncObject`]. Dropping it is a failure.
///
/// ```
/// # use gpu_annotate::{Event, resource::SyncObject};
/// SyncObject::new(&Event::new("queue")).acquire().failure();
/// ```
#[must_use = "dropping an attempt reports a failure"]
pub struct Acquiring(engine::Stage);

impl Acquiring {
    /// The lock is now held.
    #[inline]
    pub fn success(self) -> Held {
        Held(self.0.step(Step::Success, Step::Release))
    }

    /// The same as dropping it.
    #[inline]
    pub fn failure(self) {}
}

/// A [`SyncObject`] that is held. Drop it just before the real lock is released.
///
/// ```
/// # use gpu_annotate::{Event, resource::SyncObject};
/// SyncObject::new(&Event::new("queue")).acquire().success().release();
/// ```
#[must_use = "dropping it reports the release"]
pub struct Held(#[allow(dead_code, reason = "kept for its drop")] engine::Stage);
opaque_debug!(Resource, SyncObject, Acquiring, Held);

impl Held {
    /// The same as dropping it.
    #[inline]
    pub fn release(self) {}
}
