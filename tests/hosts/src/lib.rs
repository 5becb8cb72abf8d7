//! An interpreter for *hosts*: test programs, written as scripts, that mix annotations with the
//! things that real programs do to their process.
//!
//! ```text
//! mark close-from:3 create:data.db fork { repeat:5 { scope } _exit } observe
//! ```
//!
//! A step is a word, an optional `:argument` and an optional body in braces. `steps/` defines the
//! words. A host writes what it observes to its [`report`], which must be the same whether or not
//! the host is recorded.

pub mod portable;
#[cfg(target_os = "linux")]
pub mod report;
#[cfg(target_os = "linux")]
pub mod script;
#[cfg(target_os = "linux")]
pub mod steps;
#[cfg(target_os = "linux")]
mod system;
