//! Atomic `'static` references. Every annotation reads one. `OnceLock` would not do, since it
//! cannot be set twice, and a fork during its initialisation leaves it locked in the child.

use super::primitives::atomic::AtomicPtr;
use super::primitives::constant;
use std::marker::PhantomData;
use std::ptr::{from_ref, null_mut};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

/// An atomic `Option<&'static T>`.
pub struct Slot<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T> Slot<T> {
    constant! {
        pub fn empty() -> Self {
            Self(AtomicPtr::new(null_mut()), PhantomData)
        }
    }

    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null, or came from a `&'static T`.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    pub fn set(&self, value: &'static T) {
        self.0.store(from_ref(value).cast_mut(), Release);
    }

    /// Stores `value` if the slot still holds `old`, by compare-and-swap. Returns whether it did.
    pub fn replace(&self, old: Option<&'static T>, value: &'static T) -> bool {
        let old = old.map_or(null_mut(), |old| from_ref(old).cast_mut());
        let new = from_ref(value).cast_mut();
        self.0.compare_exchange(old, new, AcqRel, Acquire).is_ok()
    }

    /// Returns the value, calling `make` if the slot is empty. Racing threads may each call `make`,
    /// but all get the same value.
    #[inline]
    pub fn get_or_set(&self, make: impl FnOnce() -> &'static T) -> &'static T {
        self.get().unwrap_or_else(|| {
            let value = make();
            self.replace(None, value);
            self.get().unwrap_or(value)
        })
    }
}

/// An atomic `&'static T`. Unlike a [`Slot`] it is never empty, so reading it needs no null check.
pub struct FilledSlot<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T> FilledSlot<T> {
    constant! {
        pub fn new(value: &'static T) -> Self {
            Self(AtomicPtr::new(from_ref(value).cast_mut()), PhantomData)
        }
    }

    #[inline(always)]
    pub fn get(&self) -> &'static T {
        // SAFETY: the pointer came from a `&'static T`.
        unsafe { &*self.0.load(Acquire) }
    }

    /// Stores `value` with a swap, so that a later setter sees everything that an earlier one did.
    pub fn set(&self, value: &'static T) {
        self.0.swap(from_ref(value).cast_mut(), AcqRel);
    }
}
