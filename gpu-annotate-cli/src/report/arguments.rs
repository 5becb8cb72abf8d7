//! The command line of `report`.

use crate::read::By;
use clap::{Args, ValueEnum};
use std::path::PathBuf;

#[derive(Args)]
pub struct ReportArguments {
    /// Traces, or folders that hold them
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Give the call tree
    #[arg(long)]
    pub tree: bool,
    /// Split rows by rank, thread, name (as formatted), payload or a field; several with commas
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    pub by: Vec<By>,
    /// Add up a field, such as tokens or bytes, and give it per second
    #[arg(long, value_name = "FIELD")]
    pub rate: Option<String>,
    /// JSON and CSV have exact nanoseconds
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Also draw the call tree as a flame graph
    #[arg(long, value_name = "OUT.svg")]
    pub flamegraph: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
}
