//! `gpu-annotate run`: the command records into a folder, whose files then become one result.

mod arguments;
mod destination;
mod nsys;
mod run_folder;
mod silence;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod system;
mod words;

pub use arguments::RunArguments;
pub use system::survive_file_size_limit;

use crate::analysis::query::Query;
use crate::analysis::totals::Totals;
use crate::commands::merge;
use crate::formats::perfetto;
use crate::io::output::Output;
use crate::io::stored::no_room;
use crate::io::terminal::{self, counted, say};
use crate::io::{cleanup, say_problems};
use crate::model::{Ending, ProcessInfo};
use crate::{analysis, output};
use anyhow::{Context, Result, bail};
use destination::Destination;
use gpu_annotate_trace::Report;
use nsys::NsysRun;
use run_folder::RunFolder;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};
use words::Words;

/// The exit status that shells give for a program that cannot be executed.
const CANNOT_EXECUTE: u8 = 126;
/// The exit status that shells give for a program that does not exist.
const NOT_FOUND: u8 = 127;

/// A command that has ended, and whose recording is still to be saved.
struct FinishedRun<'a> {
    arguments: &'a RunArguments,
    words: Words,
    status: ExitStatus,
    folder: RunFolder,
    destination: Destination,
}

pub fn main(arguments: &RunArguments) -> Result<ExitCode> {
    if !arguments.handover.is_empty() {
        let (program, error) = system::become_command(&arguments.handover);
        return Ok(cannot_run(&program, &error));
    }
    let cannot_write =
        || merge::cannot_write(arguments.output.as_deref().unwrap_or(Path::new(".")));
    let destination = Destination::open(arguments).with_context(cannot_write)?;
    let folder = destination
        .parent_of_run_folder()
        .and_then(|folder| RunFolder::create(&folder));
    let folder = folder.with_context(cannot_write)?;
    let words = Words::from_environment();

    let (mut command, nsys) = if arguments.nsys {
        let prepared = NsysRun::new(&arguments.command, &words, folder.setting());
        let (command, nsys) = prepared.map_err(no_room)?;
        (command, Some(nsys))
    } else {
        let mut command = system::command(&arguments.command);
        command.env("GPU_ANNOTATE", words.for_command(false));
        command.env(run_folder::VARIABLE, folder.setting());
        (command, None)
    };
    cleanup::leave_signals_alone();
    let mut signals = system::SignalRelay::new().context("cannot handle signals")?;
    let status = match command.spawn() {
        Ok(mut child) => signals.wait_for(&mut child)?,
        Err(error) if arguments.nsys => bail!("{}: {error}", nsys::MISSING),
        Err(error) => return Ok(cannot_run(&arguments.command[0], &error)),
    };

    folder.wait();
    if let Some(nsys) = nsys.filter(|_| folder.files().is_empty()) {
        nsys.print_log();
        bail!("nsys has left no profile ({status})");
    }
    FinishedRun {
        arguments,
        words,
        status,
        folder,
        destination,
    }
    .conclude(signals);
    Ok(system::end_like(status))
}

fn cannot_run(program: &OsStr, error: &io::Error) -> ExitCode {
    let program = program.to_string_lossy();
    say(format_args!("cannot run {program}: {error}"));
    ExitCode::from(match error.kind() {
        ErrorKind::NotFound => NOT_FOUND,
        _ => CANNOT_EXECUTE,
    })
}

impl FinishedRun<'_> {
    /// Saves the recording and prints its report.
    ///
    /// The report is made from the processes' own files, so it appears even if the disk has no room
    /// for the result. It goes to stderr, which keeps it out of the command's output.
    fn conclude(mut self, signals: system::SignalRelay) {
        let files = self.folder.files();
        let writers = run_folder::count_writers(&files);
        let query = Query {
            tree: self.words.has("tree"),
            ..Query::default()
        };
        let answers = match self.arguments.nsys {
            true => nsys::redact_and_read(&files[0], &query),
            false => analysis::ask_files(&files, &query),
        };
        let totals = &answers.totals;
        let is_damaged = totals.problems.iter().any(|problem| problem.is_bad_input);
        let has_events = answers.report != Report::default();
        if !has_events {
            // A run that has nothing to show replaces nothing.
            self.explain_silence(&files, totals, is_damaged);
            self.destination.earlier = None;
        }
        let is_worth_keeping = has_events || self.arguments.nsys;
        let saved = is_worth_keeping.then(|| self.save(&files)).transpose();
        if saved.is_ok() && !is_damaged && writers == 0 {
            files
                .iter()
                .for_each(|file| drop(std::fs::remove_file(file)));
        }
        signals.stop();
        if has_events {
            terminal::print_aside(&output::as_text(&answers, &query));
        }
        if has_events || is_damaged {
            say_problems(&totals.problems, true);
        }
        match saved {
            Ok(Some(path)) => self.say_where(&path),
            Ok(None) => {}
            Err(error) => say(format_args!(
                "{}: {error:#}",
                merge::cannot_write(&self.destination.path)
            )),
        }
        self.say_what_is_missing(writers);
    }

    /// Joins the files, moves the result to its destination, and returns its path.
    fn save(&mut self, files: &[PathBuf]) -> Result<PathBuf> {
        if self.arguments.nsys {
            return Ok(self.destination.take(&files[0])?);
        }
        let joined = self.folder.path.join("joined");
        // The problems are dropped here, since the report finds the same ones.
        merge::join(
            files,
            Output::create(&joined, perfetto::is_trace)?,
            &mut Vec::new(),
        )?;
        let taken = self.destination.take(&joined);
        let _ = std::fs::remove_file(&joined);
        Ok(taken?)
    }

    /// Says why nothing was recorded.
    fn explain_silence(&self, files: &[PathBuf], totals: &Totals, is_damaged: bool) {
        let is_cut_off = |process: &ProcessInfo| process.ending == Ending::CutOff;
        let has_only_headers = totals.processes.is_empty() && !files.is_empty();
        let mut cause = if is_damaged || self.folder.was_emptied() {
            return;
        } else if !self.arguments.nsys
            && (has_only_headers || totals.processes.iter().any(is_cut_off))
        {
            silence::CUT_OFF.into()
        } else {
            silence::cause(self.arguments, &self.words, self.status)
        };
        if self.destination.has_earlier_file() {
            cause += &format!(
                "; {} is still that of an earlier run",
                self.destination.path.display()
            );
        }
        say(format_args!("nothing was recorded: {cause}"));
    }

    fn say_where(&self, path: &Path) {
        if path != self.destination.path {
            say(format_args!(
                "{} holds another recording, and is left as it is",
                self.destination.path.display()
            ));
        }
        say(match self.arguments.nsys {
            true => format!(
                "the profile is {}; open it in Nsight Systems, or ask `gpu-annotate report`",
                path.display()
            ),
            false => format!(
                "the trace is {}; open it at https://ui.perfetto.dev",
                path.display()
            ),
        });
    }

    /// Says which processes the result lacks, and where their files are.
    fn say_what_is_missing(self, writers: usize) {
        let (folder, descendants) = (self.folder.path.clone(), self.folder.count_descendants());
        let name = folder.display();
        if self.folder.was_emptied() {
            say(format_args!(
                "{name} was deleted or emptied during the run; what had been recorded until then is lost"
            ));
        }
        drop(self.folder);
        let [writing, running] =
            [writers, descendants].map(|count| counted(count, "process is", "processes are"));
        if writers > 0 {
            say(format_args!("{writing} still recording into {name}"));
        } else if folder.exists() {
            say(format_args!("each process's trace stays in {name}"));
        } else if descendants > 0 {
            say(format_args!(
                "{running} still running, and would record into {name}"
            ));
        }
    }
}
