//! Names, opens and writes trace files, each on a thread of its own.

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
