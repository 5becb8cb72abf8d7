//! What takes the recorder's place in a build without it, whether that is off or on.

/// Functions that ignore their arguments and return the given value.
macro_rules! nothing {
    ($(fn $name:ident$(<$generic:ident>)?($($arguments:tt)*) $(-> $result:ty = $value:expr)?;)*) => {$(
        #[inline(always)]
        pub(crate) fn $name$(<$generic>)?($($arguments)*) $(-> $result)? { $($value)? }
    )*};
}

pub mod captures;
pub mod queues;
