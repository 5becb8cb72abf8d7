//! The source builds everywhere that it should: on other toolchains and systems, and as packages.

mod modules;
#[cfg(feature = "vendor")]
mod packages;
#[cfg(feature = "vendor")]
mod toolchains;
#[cfg(feature = "vendor")]
mod wine;
