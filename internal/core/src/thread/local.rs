//! Access to thread-locals without a closure, for the hot path.

use std::marker::PhantomData;
use std::ops::Deref;
use std::thread::LocalKey;

/// A reference to this thread's value of a thread-local that has no destructor. It is not `Send`.
///
/// It replaces `LocalKey::with`, whose closure the compiler does not inline if it is long. That
/// tripled the instruction count of a range.
pub struct Local<T: 'static>(&'static T, PhantomData<*const ()>);

impl<T> Local<T> {
    #[inline(always)]
    pub fn of(key: &'static LocalKey<T>) -> Self {
        const { assert!(!std::mem::needs_drop::<T>()) };
        // SAFETY: without a destructor the value lives as long as the thread, and `deref` limits
        // each borrow to the life of this handle.
        Self(unsafe { &*key.with(std::ptr::from_ref) }, PhantomData)
    }
}

impl<T> Deref for Local<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}
