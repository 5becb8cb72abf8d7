//! From `GPU_ANNOTATE_OUTPUT` to a path.

use crate::os;
use gpu_annotate_core::message::say;
use gpu_annotate_core::settings::rank::rank;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// Extensions that promise another format.
const MISLEADING: [&str; 9] = [
    "json", "csv", "txt", "svg", "html", "gz", "zip", "sqlite", "nsys-rep",
];

/// The setting, with the working folder of start-up.
pub struct Place {
    pub setting: Option<OsString>,
    folder: PathBuf,
}

/// The setting as it applies to this process.
pub struct Choice {
    pub path: PathBuf,
    /// Whether the user chose the whole name, so that it stands for an earlier run's file too.
    pub may_replace: bool,
    /// A folder that was named as one, and may not exist yet.
    pub folder_to_make: Option<PathBuf>,
}

pub fn program_name() -> String {
    let path = std::env::current_exe().unwrap_or_default();
    path.file_stem()
        .map_or("trace".into(), |stem| stem.to_string_lossy().into())
}

impl Place {
    pub fn new(setting: Option<&OsStr>) -> Self {
        let extension = setting.and_then(|setting| Path::new(setting).extension());
        let is_misleading = |extension: &&OsStr| {
            MISLEADING
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known))
        };
        if let Some(extension) = extension.filter(is_misleading) {
            say(format_args!(
                "GPU_ANNOTATE_OUTPUT ends in .{}, but a trace is Perfetto's protobuf whatever its name; name it .pftrace, and get other formats from `gpu-annotate report`",
                extension.to_string_lossy()
            ));
        }
        Self {
            setting: setting.map(OsString::from),
            folder: std::env::current_dir().unwrap_or_default(),
        }
    }

    pub fn choose(&self) -> Choice {
        let template = self.setting.as_deref().unwrap_or_default();
        let (given, letters) = match template.to_str() {
            Some(template) => expand(template),
            None => (template.into(), String::new()),
        };
        let ends_in_separator = given.to_string_lossy().ends_with(std::path::is_separator);
        let mut path = self.folder.join(at_home(&given));
        let folder_to_make = ends_in_separator.then(|| path.clone());
        let is_folder = given.as_os_str().is_empty() || ends_in_separator || path.is_dir();
        if is_folder {
            path.push(format!("{}-{}.pftrace", program_name(), std::process::id()));
        }
        let tells_ranks_apart = !is_folder && letters.contains(['r', 'p']);
        if let Some(rank) = rank().filter(|_| !tells_ranks_apart && !is_stream(&path)) {
            path = with_suffix(&path, &format!("-rank{rank}"));
        }
        Choice {
            path: std::path::absolute(&path).unwrap_or(path),
            // Process ids repeat by chance only.
            may_replace: !is_folder && !letters.contains('p'),
            folder_to_make,
        }
    }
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
fn expand(template: &str) -> (PathBuf, String) {
    let (mut path, mut letters) = (String::new(), String::new());
    let mut chars = template.chars().peekable();
    while let Some(c) = chars.next() {
        let letter = chars.next_if(|next| c == '%' && "prh%".contains(*next));
        letters.extend(letter);
        match letter {
            Some('p') => path += &std::process::id().to_string(),
            Some('r') => path += &rank().unwrap_or(0).to_string(),
            Some('h') => path += &os::host_name(),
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
