//! Tests that the source builds with other toolchains, for other systems, and as published
//! packages.

mod modules;
#[cfg(feature = "vendor")]
mod packages;
#[cfg(feature = "vendor")]
mod toolchains;
#[cfg(feature = "vendor")]
mod wine;
