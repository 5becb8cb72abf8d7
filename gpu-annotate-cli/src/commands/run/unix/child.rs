//! Starts a program with the signal settings and the streams that this process inherited.

use super::inherited;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// The first word is the program, and the others are its arguments.
pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    // With a hook, Rust starts it by `execvp`, which gives a script that has no `#!` to the shell.
    // SAFETY: the hook only makes system calls.
    unsafe { command.args(&words[1..]).pre_exec(inherited::restore) };
    command
}
