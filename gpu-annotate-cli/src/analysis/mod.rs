//! Turns events into answers.
//!
//! Two mechanisms serve all analyses: [`walker`] follows each thread's open ranges, and [`device`]
//! joins device work to its launch and its ranges. [`answers`] runs the analyses that a query asks for.

mod answers;
pub mod device;
pub mod diff;
pub mod gaps;
mod groups;
pub mod idle;
pub mod math;
pub mod memory;
pub mod overview;
pub mod query;
pub mod rates;
pub mod rows;
pub mod run_samples;
pub mod slowest;
pub mod sources;
pub mod spans;
pub mod stages;
pub mod steps;
pub mod totals;
mod unrecorded;
pub mod waits;
mod walker;

pub use answers::{Answers, ask, ask_files};
