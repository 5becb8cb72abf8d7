//! A lock-free cell for a library's function pointers.

use std::marker::PhantomData;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

/// A cell that is filled on first use. Unlike a `OnceLock` it never blocks, since a child forked
/// during the search would block forever. Racing threads each use their own result.
pub(crate) struct Found<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T> Found<T> {
    pub const fn nothing() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()), PhantomData)
    }

    /// Returns the value, or runs `search` to find it. A failed search is repeated at the next
    /// call.
    pub fn get_or_search(&self, search: impl FnOnce() -> Option<T>) -> Option<&'static T> {
        // SAFETY: the pointer is null or the leaked reference that is stored below.
        if let Some(found) = unsafe { self.0.load(Acquire).as_ref() } {
            return Some(found);
        }
        let found: &'static T = Box::leak(Box::new(search()?));
        self.0.store(std::ptr::from_ref(found).cast_mut(), Release);
        Some(found)
    }
}
