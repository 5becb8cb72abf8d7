//! `gpu-annotate run`: each process records into a folder, whose files are then joined.

mod arguments;
mod silence;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod system;

pub use arguments::RunArguments;

use crate::file::output::Output;
use crate::file::{Problem, input, say_problems};
use crate::terminal::{self, say};
use crate::{merge, questions, read, report};
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::slice::from_ref;
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// How long processes that outlive the command have to end, as ranks do after their launcher.
const PATIENCE: Duration = Duration::from_secs(5);
/// The statuses that shells give.
const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;

pub fn main(arguments: &RunArguments) -> Result<ExitCode> {
    let path = arguments.output.clone().unwrap_or_else(unused_name);
    // Better to refuse now than after a long run.
    let is_stream = matches!(Output::create(&path)?, Output::Stream(_));
    anyhow::ensure!(!is_stream, "{} is no plain file", path.display());
    let parts = folder_beside(&path).with_context(|| merge::cannot_write(&path))?;
    let words = Words::from_environment();

    let mut command = Command::new(&arguments.command[0]);
    command
        .args(&arguments.command[1..])
        .env("GPU_ANNOTATE", words.for_command())
        .env("GPU_ANNOTATE_OUTPUT", as_setting(parts.path()));
    let mut signals = system::Relay::new().context("cannot handle signals")?;
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => {
            let program = arguments.command[0].to_string_lossy();
            say(format_args!("cannot run {program}: {error}"));
            let is_missing = error.kind() == ErrorKind::NotFound;
            return Ok(ExitCode::from(if is_missing {
                NOT_FOUND
            } else {
                CANNOT_EXECUTE
            }));
        }
    };
    let status = signals.wait_for(&mut child)?;

    let joined = join_parts(parts, &path);
    signals.stop();
    let query = read::Query {
        tree: words.has("tree"),
        ..read::Query::default()
    };
    let explain = || silence::explain(&arguments.command, &words, status, &path);
    match joined.map(|is_written| is_written.then(|| questions::ask_files(from_ref(&path), &query)))
    {
        Ok(Some(answers)) if answers.totals.is_empty() => {
            // A recorder started and saw nothing.
            let _ = std::fs::remove_file(&path);
            explain();
        }
        Ok(Some(answers)) => print_report(&answers, &query, &path),
        Ok(None) => explain(),
        Err(error) => say(format_args!("{error:#}")),
    }
    Ok(system::end_like(status))
}

fn unused_name() -> PathBuf {
    let pid = std::process::id();
    let mut path = PathBuf::from(format!("run-{pid}.pftrace"));
    for attempt in 2.. {
        if !path.exists() {
            break;
        }
        path = format!("run-{pid}-{attempt}.pftrace").into();
    }
    path
}

/// Beside the result, since ranks on other hosts see that file system if any.
fn folder_beside(path: &Path) -> std::io::Result<TempDir> {
    let path = std::path::absolute(path)?;
    // The recorder knows this extension, and does not announce files that will soon be gone.
    tempfile::Builder::new()
        .prefix("parts-")
        .suffix(".gpu-annotate-run")
        .tempdir_in(path.parent().unwrap_or(&path))
}

/// The recorder fills in `%p` and its kin, in paths that are UTF-8.
fn as_setting(folder: &Path) -> OsString {
    let mut setting: OsString = match folder.to_str() {
        Some(text) => text.replace('%', "%%").into(),
        None => folder.into(),
    };
    setting.push(std::path::MAIN_SEPARATOR_STR);
    setting
}

/// The words that the user has in `GPU_ANNOTATE`.
struct Words(Vec<String>);

impl Words {
    fn from_environment() -> Self {
        let setting = std::env::var("GPU_ANNOTATE").unwrap_or_default();
        let words = setting.split(|c: char| !c.is_alphanumeric());
        let words = words.filter(|word| !word.is_empty());
        Self(words.map(str::to_lowercase).collect())
    }

    fn has(&self, wanted: &str) -> bool {
        self.0.iter().any(|word| word == wanted)
    }

    /// The words that choose a part of the run to record.
    fn selective(&self) -> Option<&'static str> {
        ["standby", "ring"].into_iter().find(|word| self.has(word))
    }

    /// Without the words that would record nothing, or have each process print a table.
    fn for_command(&self) -> String {
        const DROPPED: [&str; 8] = [
            "off", "0", "false", "no", "none", "summary", "tree", "trace",
        ];
        let words = self.0.iter().map(String::as_str);
        let mut words: Vec<_> = words.filter(|word| !DROPPED.contains(word)).collect();
        if words.is_empty() {
            words.push("auto");
        }
        if self.selective().is_none() {
            words.push("trace");
        }
        words.join(",")
    }
}

/// Says whether anything was recorded. The parts stay unless all that they hold is in the result.
fn join_parts(parts: TempDir, path: &Path) -> Result<bool> {
    let list = || input::find(&[parts.path().into()], &mut Vec::new());
    let deadline = Instant::now() + PATIENCE;
    let count_writers = || list().iter().filter(|file| system::is_locked(file)).count();
    while count_writers() > 0 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(20));
    }
    let writers = count_writers();

    let mut problems: Vec<Problem> = Vec::new();
    let joined = Output::create(path).and_then(|output| {
        merge::join(&list(), output, &mut problems).with_context(|| merge::cannot_write(path))
    });
    say_problems(&problems, true);
    let has_bad_part = problems.iter().any(|problem| problem.is_bad_input);
    if writers > 0 {
        let processes = terminal::counted(writers, "process is", "processes are");
        let folder = parts.keep();
        say(format_args!(
            "{processes} still recording into {}",
            folder.display()
        ));
    } else if joined.is_err() || has_bad_part {
        let folder = parts.keep();
        say(format_args!(
            "each process's trace stays in {}",
            folder.display()
        ));
    }
    joined
}

/// On stderr, so that the command's output stays its own.
fn print_report(answers: &questions::Answers, query: &read::Query, path: &Path) {
    let totals = &answers.totals;
    if !totals.processes.is_empty() {
        terminal::print_aside(&report::as_text(answers, query));
    }
    say_problems(&totals.problems, true);
    say(format_args!(
        "the trace is {}; open it at https://ui.perfetto.dev",
        path.display()
    ));
}

#[cfg(test)]
mod tests {
    use super::Words;

    #[test]
    fn the_users_words_stay_unless_they_defeat_the_run() {
        for (given, expected) in [
            ("", "auto,trace"),
            ("off", "auto,trace"),
            ("trace summary tree", "auto,trace"),
            ("nvtx kernels", "nvtx,kernels,trace"),
            ("ring", "ring"),
        ] {
            let words = Words(given.split_whitespace().map(String::from).collect());
            assert_eq!(words.for_command(), expected);
        }
    }
}
