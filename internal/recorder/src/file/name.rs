//! Chooses the path of this process's trace files from `GPU_ANNOTATE_OUTPUT`.

use crate::os;
use gpu_annotate_core::message::say;
use gpu_annotate_trace::naming::{self, Choice};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// File extensions that suggest a format other than Perfetto's, and so get a warning.
const MISLEADING: [&str; 9] = [
    "json", "csv", "txt", "svg", "html", "gz", "zip", "sqlite", "nsys-rep",
];

/// The value of `GPU_ANNOTATE_OUTPUT`, with the working folder at start-up to resolve it against.
pub struct OutputSetting {
    pub setting: Option<OsString>,
    folder: PathBuf,
}

pub fn program_name() -> String {
    let path = std::env::current_exe().unwrap_or_default();
    path.file_stem()
        .map_or("trace".into(), |stem| stem.to_string_lossy().into())
}

impl OutputSetting {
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
        let setting = self.setting.as_deref().unwrap_or_default();
        let mut choice = naming::choose(setting, &self.folder, &program_name(), &os::host_name());
        choice.path = std::path::absolute(&choice.path).unwrap_or(choice.path);
        choice
    }
}
