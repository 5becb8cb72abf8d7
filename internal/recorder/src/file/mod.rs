//! Trace files: their names, opening them, and the thread that writes each.

mod name;
mod open;
mod pages;
mod run;
mod trace_file;
mod writer;

pub use name::{Place, program_name};
pub use open::Target;
pub use run::outlast_the_start_of_children;
pub use writer::FileWriter;
