//! Owned text and list types, with stand-ins for the off build, which has no allocator.

#[cfg(feature = "alloc")]
pub type OwnedText = alloc::string::String;
#[cfg(feature = "alloc")]
pub type List<T> = alloc::vec::Vec<T>;

#[cfg(not(feature = "alloc"))]
pub type OwnedText = &'static str;
#[cfg(not(feature = "alloc"))]
pub type List<T> = [T; 0];
