//! Turns the value of `GPU_ANNOTATE_OUTPUT`, or of `gpu-annotate run -o`, into a path.

mod rank;

pub use rank::{job_size, rank, rank_and_size};

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// The name of a file that `gpu-annotate run` keeps in the folder where it is collecting traces.
pub const COLLECTING: &str = "gpu-annotate-is-collecting";

/// The output path that the setting means for this process.
pub struct Choice {
    /// The path of the trace file.
    pub path: PathBuf,
    /// Whether an existing file may be replaced. That is so only if the user chose the whole name.
    pub may_replace: bool,
    /// The folder to create first, if the setting ends in a path separator.
    pub folder_to_make: Option<PathBuf>,
}

/// Resolves the setting. A relative path counts from `folder`. If the setting is empty or a folder,
/// the file is named after `program`.
pub fn choose(setting: &OsStr, folder: &Path, program: &str, host: &str) -> Choice {
    let (given, letters) = match setting.to_str() {
        Some(template) => expand(template, host),
        None => (setting.into(), String::new()),
    };
    let ends_in_separator = given.to_string_lossy().ends_with(std::path::is_separator);
    let mut path = folder.join(at_home(&given));
    let folder_to_make = ends_in_separator.then(|| path.clone());
    let is_folder = given.as_os_str().is_empty() || ends_in_separator || path.is_dir();
    if is_folder {
        path.push(format!("{program}-{}.pftrace", std::process::id()));
    }
    let tells_ranks_apart = !is_folder && letters.contains(['r', 'p']);
    if let Some(rank) = rank().filter(|_| !tells_ranks_apart && !is_stream(&path)) {
        path = with_suffix(&path, &format!("-rank{rank}"));
    }
    Choice {
        path,
        // A name with a process id equals an earlier run's only by chance.
        may_replace: !is_folder && !letters.contains('p'),
        folder_to_make,
    }
}

/// The names to try, in turn, for a file that must not replace the one at `path`.
pub fn names_beside(path: &Path) -> impl Iterator<Item = PathBuf> {
    let pid = std::process::id();
    (0u64..).map(move |attempt| match attempt {
        0 => with_suffix(path, &format!("-{pid}")),
        _ => with_suffix(path, &format!("-{pid}-{attempt}")),
    })
}

/// Whether `gpu-annotate run` will join this file to others, and name the result itself.
pub fn is_collected(path: &Path) -> bool {
    path.with_file_name(COLLECTING).exists()
}

/// Whether the path is a pipe, a device, or a name for one of the program's file descriptors.
pub fn is_stream(path: &Path) -> bool {
    let names_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
        .iter()
        .any(|start| path.starts_with(start));
    match path.metadata() {
        Ok(found) => !found.is_dir() && (names_descriptor || !found.is_file()),
        Err(_) => false,
    }
}

/// Expands a leading `~`, which no shell does inside quotes, a service's unit file or `.env`.
fn at_home(path: &Path) -> PathBuf {
    let home = std::env::var_os("HOME").or_else(|| std::env::var_os("USERPROFILE"));
    match (path.strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => Path::new(&home).join(rest),
        _ => path.into(),
    }
}

/// Fills in `%p`, `%r`, `%h` and `%%`, and also returns the letters that were used.
fn expand(template: &str, host: &str) -> (PathBuf, String) {
    let (mut path, mut letters) = (String::new(), String::new());
    let mut chars = template.chars().peekable();
    while let Some(c) = chars.next() {
        let letter = chars.next_if(|next| c == '%' && "prh%".contains(*next));
        letters.extend(letter);
        match letter {
            Some('p') => path += &std::process::id().to_string(),
            Some('r') => path += &rank().unwrap_or(0).to_string(),
            Some('h') => path += host,
            _ => path.push(c),
        }
    }
    (path.into(), letters)
}

/// Returns the path with `suffix` in front of its extension.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(suffix);
    if let Some(extension) = path.extension() {
        name.push(".");
        name.push(extension);
    }
    path.with_file_name(name)
}
