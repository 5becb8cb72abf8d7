//! Which of a folder's files are meant.

use super::nsys;
use crate::io::input::identity;
use crate::model::Problem;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use walkdir::WalkDir;

const TRACES: [&str; 2] = [".pftrace", ".perfetto-trace"];
const EXPORTS: [&str; 1] = [".sqlite"];
/// The second was the ending until 2021.
const REPORTS: [&str; 2] = [".nsys-rep", ".qdrep"];
/// Only gzip is read, but a file in any other of these is worth a line.
const PACKERS: [&str; 6] = [".gz", ".zst", ".xz", ".bz2", ".lz4", ".zip"];

/// Each file once, with folders replaced by the files that are meant in them.
pub fn find(paths: &[PathBuf], problems: &mut Vec<Problem>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths {
        match path.is_dir() {
            true => files.extend(files_in(path, problems)),
            false => files.push(path.clone()),
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(identity(file)));
    files
}

/// The traces below it, or where it has none, the profiles of Nsight Systems.
fn files_in(folder: &Path, problems: &mut Vec<Problem>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        match entry {
            Ok(entry) => files.push(entry.into_path()),
            Err(error) => problems.push(Problem::bad_input(folder, error)),
        }
    }
    let named = |endings| {
        let is_one = move |path: &&PathBuf| stem(path, endings).is_some() && path.is_file();
        files.iter().filter(is_one).cloned()
    };
    let traces: Vec<_> = named(&TRACES).collect();
    let mut profiles: Vec<_> = named(&EXPORTS)
        .filter(|path| !nsys::is_foreign(path))
        .collect();
    profiles.extend(named(&REPORTS));
    profiles.sort();

    if traces.is_empty() && profiles.is_empty() {
        let cause = "the folder has no .pftrace file, and no profile of Nsight Systems";
        problems.push(Problem::bad_input(folder, cause));
    } else if traces.is_empty() {
        return profiles
            .iter()
            .filter(|path| !is_stood_for(path, &profiles))
            .cloned()
            .collect();
    } else if !profiles.is_empty() {
        let name = |path: &PathBuf| {
            path.strip_prefix(folder)
                .unwrap_or(path)
                .display()
                .to_string()
        };
        let names = profiles.iter().map(name).collect::<Vec<_>>().join(", ");
        let cause =
            format!("it has traces, so these of Nsight Systems are read only if named: {names}");
        problems.push(Problem::note(folder, cause));
    }
    traces
}

/// The path without its ending, if that is one of these.
fn stem(path: &Path, endings: &[&str]) -> Option<String> {
    let name = path.to_string_lossy();
    let unpacked = PACKERS
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(&name);
    endings
        .iter()
        .find_map(|ending| unpacked.strip_suffix(ending))
        .map(String::from)
}

/// Of a report and its export, the export is read, which needs no nsys. But one that is older than
/// the report is left from an earlier run.
fn is_stood_for(path: &Path, profiles: &[PathBuf]) -> bool {
    let is_export_fresh = |export: &Path, report: &Path| {
        let name = stem(export, &EXPORTS)?;
        (name == stem(report, &REPORTS)?).then_some(())?;
        let [exported, recorded] =
            [export, report].map(|path| path.metadata().ok()?.modified().ok());
        // Files that were unpacked or copied together differ by moments.
        Some(exported? + Duration::from_secs(2) >= recorded?)
    };
    profiles.iter().any(|other| {
        is_export_fresh(other, path) == Some(true) || is_export_fresh(path, other) == Some(false)
    })
}
