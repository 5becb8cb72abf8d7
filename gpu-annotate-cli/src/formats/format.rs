//! What an input format must provide.

use crate::io::input::Input;
use crate::model::{Problem, Source};
use indicatif::ProgressBar;
use std::path::PathBuf;

/// An input format. It takes effect through its row in the table of formats.
pub trait Format {
    /// What its files are called in messages, in the plural.
    const FILES: &'static str;

    /// One file that has been opened.
    type File: Send + 'static;

    /// Whether a file's first bytes are of this format.
    fn detect(input: &Input) -> bool;

    /// Chooses among all the files below a folder those that this format is to read.
    fn pick(files: &[PathBuf]) -> Vec<PathBuf>;

    /// Opens one file. Several files are opened at the same time.
    fn open(input: Input, progress: &ProgressBar) -> Result<Self::File, Problem>;

    /// Adds the processes of all its files, since one process may span several. The processes of the
    /// formats above it in the table are there already.
    fn add_processes(files: Vec<Self::File>, to: &mut Opened);
}

/// The processes in some files, and what is wrong with those files.
#[derive(Default)]
pub struct Opened {
    /// In the order of their formats, and then of their files.
    pub processes: Vec<Box<dyn Source>>,
    /// The problems that were found before any event was read.
    pub problems: Vec<Problem>,
    /// Each returns the damage in one file, which is found only as its events are read.
    pub damage_checks: Vec<DamageCheck>,
    /// How many bytes one pass over all events reads from files.
    pub bytes_per_pass: u64,
    /// The earliest known time in the files, on the wall clock.
    pub began_ns: Option<u64>,
}

pub type DamageCheck = Box<dyn Fn() -> Option<Problem> + Send + Sync>;
