//! The `gpu-annotate` command: run a program, and report, compare and merge its traces.

mod diff;
mod events;
mod file;
mod merge;
#[cfg(feature = "nsys")]
mod nsys;
mod pftrace;
mod questions;
mod read;
mod report;
mod run;
mod terminal;
#[cfg(not(feature = "nsys"))]
mod without_nsys;

use clap::Parser;
use std::process::ExitCode;
#[cfg(not(feature = "nsys"))]
use without_nsys as nsys;

/// The exit status of a `diff` that is over its threshold.
const SLOWER: u8 = 1;
/// The exit status for bad input, and of a gate that cannot judge. clap has the same for bad usage.
const BAD_INPUT: u8 = 2;

/// Report, compare and merge the traces of programs that are annotated with gpu-annotate.
#[derive(Parser)]
#[command(name = "gpu-annotate", version)]
#[command(
    after_help = "Exit status: 1 for a diff over its threshold, 2 for one that cannot judge, and \
    for bad input or usage. `run` passes on its command's."
)]
enum Verb {
    /// Run a command, keep one trace of all its processes, and print the report on stderr
    Run(run::RunArguments),
    /// Print the figures of traces, or of profiles of Nsight Systems
    Report(report::ReportArguments),
    /// Show what changed between two runs
    Diff(diff::DiffArguments),
    /// Join traces into one file that Perfetto opens
    Merge(merge::MergeArguments),
}

fn main() -> ExitCode {
    run::survive_file_size_limit();
    let outcome = match Verb::parse() {
        Verb::Run(arguments) => run::main(&arguments),
        Verb::Report(arguments) => report::main(&arguments),
        Verb::Diff(arguments) => diff::main(&arguments),
        Verb::Merge(arguments) => merge::main(&arguments),
    };
    outcome.unwrap_or_else(|error| {
        terminal::say(format_args!("{error:#}"));
        ExitCode::from(BAD_INPUT)
    })
}
