//! The `gpu-annotate` command: run a program, and report, compare and merge its traces.

mod analysis;
mod commands;
mod filters;
mod formats;
mod io;
mod model;
mod output;

use clap::Parser;
use commands::{diff, merge, report, run};
use io::{BAD_INPUT, terminal};
use std::process::ExitCode;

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
