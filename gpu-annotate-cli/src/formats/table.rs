//! The table of input formats. To add one, implement [`Format`] in a new folder and give it a row.

use super::format::{Format, Opened};
use super::{nsys, perfetto, unsupported};
use crate::io::input::Input;
use crate::io::on_all_cores;
use crate::model::Problem;
use indicatif::ProgressBar;
use std::any::Any;
use std::path::PathBuf;

/// Of the formats that a folder holds, only the first is read.
pub const FORMATS: [Row; 2] = [Row::of::<perfetto::Traces>(), Row::of::<nsys::Profiles>()];

/// The row of our own traces. It also gets the files that no format detects, because a trace whose
/// start is damaged may have whole processes further on.
const TRACES: usize = 0;

/// The `File` of some format.
type AnyFile = Box<dyn Any + Send>;

/// A [`Format`] with its type erased, so that all formats fit one table.
pub struct Row {
    pub files: &'static str,
    pub pick: fn(&[PathBuf]) -> Vec<PathBuf>,
    detect: fn(&Input) -> bool,
    open: fn(Input, &ProgressBar) -> Result<AnyFile, Problem>,
    add_processes: fn(Vec<AnyFile>, &mut Opened),
}

impl Row {
    const fn of<F: Format>() -> Self {
        Self {
            files: F::FILES,
            pick: F::pick,
            detect: F::detect,
            open: |input, progress| Ok(Box::new(F::open(input, progress)?)),
            add_processes: |files, to| {
                let typed = |file: AnyFile| *file.downcast().expect("this row has opened it");
                F::add_processes(files.into_iter().map(typed).collect(), to);
            },
        }
    }
}

/// Opens files of any formats, on all cores.
pub fn open_files(files: &[PathBuf], progress: &ProgressBar) -> Opened {
    let open = |path: &PathBuf| open_one(Input::open(path, progress)?, progress);
    collect(on_all_cores(files, open), Opened::default())
}

/// Opens files whose first bytes have been read already, as a pipe's can be only once.
///
/// `began_ns` is the earliest time in any other files that these belong with.
pub fn open_inputs(inputs: Vec<Input>, began_ns: Option<u64>, progress: &ProgressBar) -> Opened {
    let files = inputs.into_iter().map(|input| open_one(input, progress));
    let opened = Opened {
        began_ns,
        ..Opened::default()
    };
    collect(files.collect(), opened)
}

/// Whether a file is of any format that the command reads.
pub fn is_recording(input: &Input) -> bool {
    row_of(input).is_some()
}

/// Whether a file is of a format that the command reads, and Perfetto does not.
pub fn needs_conversion(input: &Input) -> bool {
    row_of(input).is_some_and(|row| row != TRACES)
}

fn row_of(input: &Input) -> Option<usize> {
    FORMATS.iter().position(|row| (row.detect)(input))
}

fn open_one(input: Input, progress: &ProgressBar) -> Result<(usize, AnyFile), Problem> {
    let row = match row_of(&input) {
        Some(row) => row,
        None => unsupported::problem(&input).map_or(Ok(TRACES), Err)?,
    };
    Ok((row, (FORMATS[row].open)(input, progress)?))
}

fn collect(files: Vec<Result<(usize, AnyFile), Problem>>, mut opened: Opened) -> Opened {
    let mut by_row = FORMATS.map(|_| Vec::new());
    for file in files {
        match file {
            Ok((row, file)) => by_row[row].push(file),
            Err(problem) => opened.problems.push(problem),
        }
    }
    for (row, files) in FORMATS.iter().zip(by_row) {
        (row.add_processes)(files, &mut opened);
    }
    opened
}
