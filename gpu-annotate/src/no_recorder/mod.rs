//! Stand-ins for the recorder, for off builds and for on builds without the feature `trace`.

/// Defines functions that ignore their arguments and return the given value.
macro_rules! nothing {
    ($(fn $name:ident$(<$generic:ident>)?($($arguments:tt)*) $(-> $result:ty = $value:expr)?;)*) => {$(
        #[inline(always)]
        pub(crate) fn $name$(<$generic>)?($($arguments)*) $(-> $result)? { $($value)? }
    )*};
}

pub mod captures;
pub mod queues;
