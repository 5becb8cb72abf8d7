//! Text and lists. An off build has no allocator, and nothing to put into them.

#[cfg(feature = "alloc")]
pub type OwnedText = alloc::string::String;
#[cfg(feature = "alloc")]
pub type List<T> = alloc::vec::Vec<T>;

#[cfg(not(feature = "alloc"))]
pub type OwnedText = &'static str;
#[cfg(not(feature = "alloc"))]
pub type List<T> = [T; 0];
