//! From `GPU_ANNOTATE_OUTPUT` to a path. `gpu-annotate run -o` goes the same way.

mod rank;

pub use rank::{job_size, rank, rank_and_size};

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// A file in the folder in which `gpu-annotate run` collects traces, for as long as it does.
pub const COLLECTING: &str = "gpu-annotate-is-collecting";

/// The setting as it applies to this process.
pub struct Choice {
    /// Where the file goes.
    pub path: PathBuf,
    /// Whether the user chose the whole name, so that it stands for an earlier run's file too.
    pub may_replace: bool,
    /// A folder that was named as one, and may not exist yet.
    pub folder_to_make: Option<PathBuf>,
}

/// A relative setting counts from `folder`. One that is empty or a folder gets `program`'s name.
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
        // Process ids repeat by chance only.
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

/// A pipe, a device, or a name for one of the program's descriptors, whatever that leads to.
pub fn is_stream(path: &Path) -> bool {
    let names_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
        .iter()
        .any(|start| path.starts_with(start));
    match path.metadata() {
        Ok(found) => !found.is_dir() && (names_descriptor || !found.is_file()),
        Err(_) => false,
    }
}

/// No shell replaces a `~` in quotes, a service's file or `.env`.
fn at_home(path: &Path) -> PathBuf {
    let home = std::env::var_os("HOME").or_else(|| std::env::var_os("USERPROFILE"));
    match (path.strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => Path::new(&home).join(rest),
        _ => path.into(),
    }
}

/// Fills in `%p`, `%r`, `%h` and `%%`, and says which letters were used.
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

/// With `suffix` in front of the extension.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(suffix);
    if let Some(extension) = path.extension() {
        name.push(".");
        name.push(extension);
    }
    path.with_file_name(name)
}
