//! Standard output, messages and progress.

pub use gpu_annotate_trace::text::counted;

use anyhow::{Context, Result};
use gpu_annotate_trace::text::Escaped;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

/// Work on fewer bytes than this takes no noticeable time, and gets no progress bar.
const LONG_WORK: u64 = 32 << 20;

/// Prints one line on stderr. Control characters are escaped, since it may hold users' text.
pub fn say(message: impl Display) {
    let message = message.to_string();
    print_aside(&format!("gpu-annotate: {}\n", Escaped(&message, 2000)));
}

/// Prints to stderr, and ignores a failure, which could not be reported anywhere.
pub fn print_aside(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn print(bytes: &[u8]) -> Result<()> {
    write_and_flush(io::stdout().lock(), bytes)
}

/// Prints to stdout, and drops the colours unless that is a terminal which wants them.
pub fn print_styled(text: &str) -> Result<()> {
    write_and_flush(anstream::stdout().lock(), text.as_bytes())
}

fn write_and_flush(mut stdout: impl Write, bytes: &[u8]) -> Result<()> {
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        // The reader has seen enough, as with `| head`.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

/// A progress bar for work on this many bytes. It is shown only for long work, on a terminal.
pub fn progress(verb: &'static str, bytes: u64) -> ProgressBar {
    if bytes < LONG_WORK {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {bytes}/{total_bytes}, {eta}");
    ProgressBar::new(bytes)
        .with_style(style.expect("the template is valid"))
        .with_prefix(verb)
        .with_finish(ProgressFinish::AndClear)
}
