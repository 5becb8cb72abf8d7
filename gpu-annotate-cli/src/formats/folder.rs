//! Finds the files to read among the paths that the user gave.

use super::table::FORMATS;
use crate::io::input::identity;
use crate::model::Problem;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// Lists each file once, with folders replaced by the recordings below them.
pub fn find(paths: &[PathBuf], problems: &mut Vec<Problem>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths {
        match path.is_dir() {
            true => files.extend(recordings_in(path, problems)),
            false => files.push(path.clone()),
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(identity(file)));
    files
}

/// The files of the first format that the folder holds. Those of other formats are often the same run
/// again, so they only get a note.
fn recordings_in(folder: &Path, problems: &mut Vec<Problem>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.path().is_file() => files.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => problems.push(Problem::bad_input(folder, error)),
        }
    }
    let picked = FORMATS.iter().map(|row| (row.files, (row.pick)(&files)));
    let mut present = picked.filter(|(_, files)| !files.is_empty());
    let Some((kind, chosen)) = present.next() else {
        let kinds = FORMATS.map(|row| row.files).join(", and no ");
        let cause = format!("the folder has no {kinds}");
        problems.push(Problem::bad_input(folder, cause));
        return Vec::new();
    };
    for (other_kind, files) in present {
        let name = |path: &PathBuf| {
            let relative = path.strip_prefix(folder).unwrap_or(path);
            relative.display().to_string()
        };
        let names = files.iter().map(name).collect::<Vec<_>>().join(", ");
        let cause = format!("it has {kind}, so these {other_kind} are read only if named: {names}");
        problems.push(Problem::note(folder, cause));
    }
    chosen
}
