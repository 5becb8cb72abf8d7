//! Traits for the argument types that annotations accept.
//!
//! An off build has no `alloc` but must accept a `String`, so text is any `AsRef<str>`. The
//! inferred marker parameter `K` keeps that blanket implementation from overlapping the others.

use super::value::Value;
use core::fmt;

pub enum AsText {}
pub enum AsFormat {}
pub enum AsItself {}

/// A field's value, either ready to store or still to be formatted.
pub enum FieldValue<'a> {
    Value(Value<'a>),
    Formatted(fmt::Arguments<'a>),
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer of up to 64 bits, a float or a bool",
    note = "for other values, use `fields(x = value)`, `fields(%x)` or `fields(?x)`"
)]
pub trait Number {
    fn value(&self) -> Value<'static>;
}

macro_rules! numbers {
    ($variant:ident as $wide:ty: $($type:ty)*) => {$(
        impl Number for $type {
            #[inline]
            fn value(&self) -> Value<'static> {
                Value::$variant(*self as $wide)
            }
        }
    )*};
}
numbers!(U64 as u64: u8 u16 u32 u64 usize);
numbers!(I64 as i64: i8 i16 i32 i64 isize);
numbers!(F64 as f64: f32 f64);
numbers!(Bool as bool: bool);

impl<T: Number + ?Sized> Number for &T {
    #[inline]
    fn value(&self) -> Value<'static> {
        T::value(self)
    }
}

impl<T: Number + ?Sized> Number for &mut T {
    #[inline]
    fn value(&self) -> Value<'static> {
        T::value(self)
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number, a bool or a string",
    note = "write `%value` to record it with `Display`, or `?value` with `Debug`"
)]
pub trait Field<K> {
    fn field_value(&self) -> FieldValue<'_>;
}

impl<T: Number> Field<AsItself> for T {
    #[inline]
    fn field_value(&self) -> FieldValue<'_> {
        FieldValue::Value(self.value())
    }
}

impl<T: AsRef<str> + ?Sized> Field<AsText> for T {
    #[inline]
    fn field_value(&self) -> FieldValue<'_> {
        FieldValue::Value(Value::Str(self.as_ref()))
    }
}

impl Field<AsFormat> for fmt::Arguments<'_> {
    #[inline]
    fn field_value(&self) -> FieldValue<'_> {
        FieldValue::Formatted(*self)
    }
}

#[diagnostic::on_unimplemented(message = "a category is a string or a `u32`, not `{Self}`")]
pub trait Category<K> {
    fn category(&self) -> Value<'_>;
}

impl Category<AsItself> for u32 {
    #[inline]
    fn category(&self) -> Value<'_> {
        Value::U64((*self).into())
    }
}

impl<T: AsRef<str>> Category<AsText> for T {
    #[inline]
    fn category(&self) -> Value<'_> {
        Value::Str(self.as_ref())
    }
}

/// A name argument: a string or `format_args!`. It is read only while a back end is listening.
#[diagnostic::on_unimplemented(message = "a name is a string or `format_args!(..)`, not `{Self}`")]
pub trait Text<K> {
    fn with<R>(&self, take: impl FnOnce(fmt::Arguments<'_>) -> R) -> R;

    /// Returns the name as a plain string, or `None` if it has to be formatted.
    #[inline]
    fn plain(&self) -> Option<&str> {
        None
    }
}

impl<T: AsRef<str>> Text<AsText> for T {
    #[inline]
    fn with<R>(&self, take: impl FnOnce(fmt::Arguments<'_>) -> R) -> R {
        take(format_args!("{}", self.as_ref()))
    }

    #[inline]
    fn plain(&self) -> Option<&str> {
        Some(self.as_ref())
    }
}

impl Text<AsFormat> for fmt::Arguments<'_> {
    #[inline]
    fn with<R>(&self, take: impl FnOnce(fmt::Arguments<'_>) -> R) -> R {
        take(*self)
    }
}

#[diagnostic::on_unimplemented(
    message = "a handle or an address is a raw pointer, a `usize` or a `u64`, not `{Self}`"
)]
pub trait Address {
    fn address(self) -> usize;
}

macro_rules! addresses {
    ($($(@$generic:ident)? $type:ty),*) => {$(
        impl$(<$generic>)? Address for $type {
            #[inline]
            fn address(self) -> usize {
                self as usize
            }
        }
    )*};
}
addresses!(usize, u64, @T *const T, @T *mut T);

/// Accepts a bare literal such as `0x1000`, which Rust types as `i32`.
impl Address for i32 {
    #[inline]
    fn address(self) -> usize {
        self as u32 as usize
    }
}
