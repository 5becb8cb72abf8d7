//! Thread-locals on the hot path.

use std::marker::PhantomData;
use std::ops::Deref;
use std::thread::LocalKey;

/// This thread's value of a thread-local that has no destructor. It cannot leave the thread.
///
/// `LocalKey::with` takes a closure, which the compiler does not inline if it is long. A range then
/// took three times the instructions.
pub struct Local<T: 'static>(&'static T, PhantomData<*const ()>);

impl<T> Local<T> {
    #[inline(always)]
    pub fn of(key: &'static LocalKey<T>) -> Self {
        const { assert!(!std::mem::needs_drop::<T>()) };
        // SAFETY: without a destructor the value lasts as long as the thread, and `deref` lends it for
        // no longer than this borrow lasts.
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
