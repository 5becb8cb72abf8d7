//! `run --nsys`: Nsight Systems records, into the folder of the parts.

use super::parts::Parts;
use super::system;
use crate::io::terminal;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::Command;

const PROFILE: [&str; 7] = [
    "nsys",
    "profile",
    "--trace=cuda,nvtx",
    // The report has no use for these, and they need privileges.
    "--sample=none",
    "--cpuctxsw=none",
    // A daemon that the command has started is neither waited for nor ended.
    "--wait=primary",
    "--kill=none",
];

pub const MISSING: &str =
    "--nsys needs `nsys` on PATH; it comes with the CUDA toolkit and with Nsight Systems";

/// What nsys prints for itself goes to `said`.
pub fn command(words: &[OsString], parts: &Parts, said: &File) -> io::Result<Command> {
    let mut output = parts.setting();
    output.push("profile");
    let mut nsys = system::command(&PROFILE.map(OsString::from));
    nsys.arg("--output").arg(output);
    system::add_own_streams(&mut nsys, said)?;
    nsys.args(words);
    Ok(nsys)
}

/// For a run that has left no profile.
pub fn repeat(mut said: File) {
    let mut text = Vec::new();
    let _ = said.rewind().and_then(|()| said.read_to_end(&mut text));
    terminal::print_aside(&String::from_utf8_lossy(&text));
}
