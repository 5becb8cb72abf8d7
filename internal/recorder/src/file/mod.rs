//! Trace files: their names, opening them, and the thread that writes each.

mod name;
mod open;
mod output;
mod pages;
mod run;
mod trace_file;

pub use name::{Place, program_name};
pub use open::Target;
pub use output::Output;
