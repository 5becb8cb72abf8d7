//! Profiles of Nsight Systems: its reports, and their SQLite exports. docs/nsys.md says how they are
//! read.

mod detect;
#[cfg_attr(not(feature = "nsys"), path = "without_reader.rs")]
mod reader;
mod redact;

pub use detect::is_report;
pub use redact::redact;

use super::format::{Format, Opened};
use crate::io::input::{Input, stem};
use crate::model::Problem;
use foldhash::HashMap;
use indicatif::ProgressBar;
use std::path::{Path, PathBuf};
use std::time::Duration;

const EXPORT_ENDINGS: [&str; 1] = [".sqlite"];
/// Reports ended in `.qdrep` until 2021.
const REPORT_ENDINGS: [&str; 2] = [".nsys-rep", ".qdrep"];

pub struct Profiles;

impl Format for Profiles {
    const FILES: &'static str = "profiles of Nsight Systems";

    type File = reader::Profile;

    fn detect(input: &Input) -> bool {
        detect::is_sqlite(input) || is_report(input)
    }

    /// Of a report and its export, the export is read, since that needs no nsys. But an export that
    /// is older than the report is left over from an earlier run.
    fn pick(files: &[PathBuf]) -> Vec<PathBuf> {
        let by_stem = |endings| {
            let with_stem = move |path| Some((stem(path, endings)?, path));
            files.iter().map(PathBuf::as_path).filter_map(with_stem)
        };
        let mut reports: HashMap<_, _> = by_stem(&REPORT_ENDINGS[..]).collect();
        let mut picked = Vec::new();
        for (stem, export) in by_stem(&EXPORT_ENDINGS[..]) {
            let is_stale = reports.get(&stem).is_some_and(|it| is_older(export, it));
            if !is_stale && !reader::is_other_database(export) {
                reports.remove(&stem);
                picked.push(export.to_owned());
            }
        }
        picked.extend(reports.into_values().map(Path::to_owned));
        picked.sort();
        picked
    }

    fn open(input: Input, progress: &ProgressBar) -> Result<Self::File, Problem> {
        reader::read(input, progress)
    }

    fn add_processes(files: Vec<Self::File>, to: &mut Opened) {
        reader::add_processes(files, to);
    }
}

fn is_older(export: &Path, report: &Path) -> bool {
    let modified = |path: &Path| path.metadata().ok()?.modified().ok();
    // Files that were unpacked or copied together differ by moments.
    let times = modified(export).zip(modified(report));
    times.is_some_and(|(exported, recorded)| exported + Duration::from_secs(2) < recorded)
}
