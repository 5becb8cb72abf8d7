//! Works out why a command recorded nothing.

use super::arguments::RunArguments;
use super::words::Words;
use memchr::memmem;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

/// Launchers that do not pass their environment on to the program.
const ENVIRONMENT_CLEARERS: [&str; 6] = ["sudo", "doas", "ssh", "docker", "podman", "kubectl"];
/// A string that nearly every Rust executable contains.
const RUST_MARKER: &[u8] = b"/rustc/";
const PROGRAM_MAGICS: [&[u8]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ"];

/// What a program needs in order to be recorded.
struct Needs {
    name: &'static str,
    feature: &'static str,
    /// A string that executables contain if they have the feature.
    evidence: &'static [u8],
    variables: &'static str,
}

const FOR_RECORDER: Needs = Needs {
    name: "recorder",
    feature: "trace",
    evidence: b".pftrace",
    variables: "GPU_ANNOTATE and GPU_ANNOTATE_OUTPUT",
};
const FOR_NSYS: Needs = Needs {
    name: "NVTX",
    feature: "nvtx",
    evidence: b"NVTX_INJECTION",
    variables: "nsys's variables",
};

/// The cause when a process began to record and did not close its file.
pub const CUT_OFF: &str = "a process was cut off, as by `_exit`, `exec` or a signal, before its \
    first events were written; call gpu_annotate::flush() before that";

/// The most likely cause, with its fix.
pub fn cause(arguments: &RunArguments, words: &Words, status: ExitStatus) -> String {
    let Needs {
        name,
        feature,
        evidence,
        variables,
    } = if arguments.nsys {
        FOR_NSYS
    } else {
        FOR_RECORDER
    };
    let command = &arguments.command;
    let launcher = Path::new(&command[0]).file_stem().unwrap_or_default();
    let launcher = launcher.to_string_lossy();
    if ENVIRONMENT_CLEARERS.contains(&&*launcher) {
        return format!(
            "{launcher} does not pass the variables on; put `gpu-annotate run` after it"
        );
    }
    // Cargo is a Rust program too, but not the one that is meant.
    let program = command.iter().rev().filter(|_| launcher != "cargo");
    let program = program.filter_map(|word| rust_program(word)).next();
    if let Some(path) = program.as_ref().filter(|path| !contains(path, evidence)) {
        return format!(
            "{} has no {name}; build it with gpu-annotate's cargo feature `{feature}`",
            path.display()
        );
    }
    if let Some(word) = words.selective().filter(|_| !arguments.nsys) {
        return format!(
            "GPU_ANNOTATE={word} records only captures and snapshots, and none was for this file"
        );
    }
    if !status.success() {
        return format!("the command failed ({status}) before any recorder saw an annotation");
    }
    let filter = std::env::var("GPU_ANNOTATE_FILTER").unwrap_or_default();
    let unseen = match filter.trim() {
        "" => "no annotation ran".into(),
        filter => format!("no annotation passed GPU_ANNOTATE_FILTER={filter}"),
    };
    match (&program, &*launcher) {
        (Some(path), _) if path.as_os_str() == command[0] => unseen,
        (Some(_), _) => format!("{unseen}, or {variables} were not passed on"),
        (None, "cargo") => format!(
            "the build lacks the feature `{feature}` (add `--features gpu-annotate/{feature}`), or {unseen}"
        ),
        (None, _) => format!(
            "no program or library in it has gpu-annotate's cargo feature `{feature}`, or {unseen}, \
             or {variables} were not passed on"
        ),
    }
}

/// Returns a word of the command as a path, if it names a Rust executable.
fn rust_program(word: &OsStr) -> Option<PathBuf> {
    let path = PathBuf::from(word);
    if !path.is_file() {
        return None;
    }
    let mut head = [0; 4];
    File::open(&path).ok()?.read_exact(&mut head).ok()?;
    let is_program = PROGRAM_MAGICS.iter().any(|magic| head.starts_with(magic));
    (is_program && contains(&path, RUST_MARKER)).then_some(path)
}

/// Whether a file contains these bytes.
fn contains(path: &Path, wanted: &[u8]) -> bool {
    let search = || -> io::Result<bool> {
        let (mut file, mut piece) = (File::open(path)?, Vec::new());
        while file.by_ref().take(1 << 20).read_to_end(&mut piece)? > 0 {
            if memmem::find(&piece, wanted).is_some() {
                return Ok(true);
            }
            piece.drain(..piece.len().saturating_sub(wanted.len()));
        }
        Ok(false)
    };
    search().unwrap_or(false)
}
