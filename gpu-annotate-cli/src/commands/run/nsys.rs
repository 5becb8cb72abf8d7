//! `run --nsys`: starts Nsight Systems, which records into the run's folder.

use super::system::{self, Handover};
use super::words::Words;
use crate::analysis::query::Query;
use crate::analysis::{self, Answers};
use crate::formats::nsys::redact;
use crate::io::terminal;
use anyhow::ensure;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::Command;

const PROFILE: [&str; 7] = [
    "nsys",
    "profile",
    "--trace=cuda,nvtx",
    // The report has no use for samples or context switches, and they need privileges.
    "--sample=none",
    "--cpuctxsw=none",
    // A daemon that the command has started is neither waited for nor ended.
    "--wait=primary",
    "--kill=none",
];

/// The words of `GPU_ANNOTATE` that turn on an option of nsys.
const OPTIONS: [(&str, &str); 2] = [
    ("nodes", "--cuda-graph-trace=node"),
    ("memory", "--cuda-memory-usage=true"),
];

pub const MISSING: &str =
    "--nsys needs `nsys` on PATH; it comes with the CUDA toolkit and with Nsight Systems";

/// What a run of nsys needs until it has ended.
pub struct NsysRun {
    /// What nsys prints for itself.
    log: File,
    _handover: Handover,
}

impl NsysRun {
    /// Builds the call of nsys that records `command`. `folder` is an output setting that ends in a
    /// separator.
    pub fn new(
        command: &[OsString],
        words: &Words,
        folder: OsString,
    ) -> io::Result<(Command, Self)> {
        let mut output = folder;
        output.push("profile");
        let mut nsys = system::command(&PROFILE.map(OsString::from));
        let chosen = OPTIONS.iter().filter(|(word, _)| words.has(word));
        nsys.args(chosen.map(|(_, option)| option));
        nsys.arg("--output").arg(output);
        let (log, variable) = (
            tempfile::tempfile()?,
            ("GPU_ANNOTATE", words.for_command(true)),
        );
        let _handover = Handover::prepare(&mut nsys, command, variable, &log)?;
        Ok((nsys, Self { log, _handover }))
    }

    /// Prints what nsys said, for a run that has left no profile.
    pub fn print_log(mut self) {
        let mut text = Vec::new();
        let _ = (self.log.rewind()).and_then(|()| self.log.read_to_end(&mut text));
        terminal::print_aside(&String::from_utf8_lossy(&text));
    }
}

/// Blanks the processes' arguments and environments in a new profile, and analyses it.
///
/// The profile is replaced only if nsys can read the blanked copy. Otherwise the user is warned.
pub fn redact_and_read(profile: &Path, query: &Query) -> Answers {
    let copy = profile.with_file_name("redacted.nsys-rep");
    let redacted = redact(profile, &copy).and_then(|()| {
        let answers = analysis::ask_files(std::slice::from_ref(&copy), query);
        let is_damaged = answers.totals.problems.iter().any(|it| it.is_bad_input);
        ensure!(!is_damaged, "the result cannot be read");
        fs::rename(&copy, profile)?;
        Ok(answers)
    });
    redacted.unwrap_or_else(|error| {
        let _ = fs::remove_file(&copy);
        terminal::say(format_args!(
            "the profile may hold the arguments and the environment of any process, since they \
             could not be removed ({error}); share only its SQLite export, which has neither"
        ));
        analysis::ask_files(&[profile.into()], query)
    })
}
