//! The command line of `report`.

use crate::analysis::query::By;
use crate::filters::Skip;
use clap::{Args, ValueEnum};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(Args)]
pub struct ReportArguments {
    /// Traces, profiles of Nsight Systems, or folders that hold them
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Show every row and whole names, instead of one screen
    #[arg(long)]
    pub all: bool,
    /// Give the call tree
    #[arg(long)]
    pub tree: bool,
    /// Split rows by rank, thread, name (as formatted), payload or a field; several with commas
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    pub by: Vec<By>,
    /// Leave out each process's events until the Nth call of NAME has ended
    #[arg(long, value_name = "NAME=N")]
    pub skip: Option<Skip>,
    /// Add up fields, such as tokens or bytes, and give them per second; several with commas
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    pub rate: Vec<String>,
    /// Why were the devices idle? Name the ranges in which the host stood meanwhile
    #[arg(long)]
    pub idle: bool,
    /// Why were these calls slow? Show the N slowest, each stage beside its median
    #[arg(long, value_name = "N", requires = "of")]
    pub slowest: Option<NonZeroUsize>,
    /// The range whose calls `--slowest` shows
    #[arg(long, value_name = "NAME", requires = "slowest")]
    pub of: Option<String>,
    /// Take each call of this range as a step: show drift, and imbalance between ranks
    #[arg(long, value_name = "NAME")]
    pub over: Option<String>,
    /// JSON and CSV have exact nanoseconds
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Also draw the call tree as a flame graph
    #[arg(long, value_name = "OUT.svg")]
    pub flamegraph: Option<PathBuf>,
    /// Also write the overview, a step's timeline and all tables as one self-contained page
    #[arg(long, value_name = "OUT.html")]
    pub html: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
}
