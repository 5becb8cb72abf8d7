//! The subcommands: their arguments, and the wiring between the other layers.

pub mod diff;
pub mod merge;
pub mod report;
pub mod run;
