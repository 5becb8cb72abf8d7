//! Names, opens and writes trace files, each on a thread of its own.

mod name;
mod open;
mod pages;
mod run;
mod trace_file;
mod writer;

pub use name::{OutputSetting, program_name};
pub use open::Target;
pub use run::date_after_children;
pub use writer::FileWriter;
