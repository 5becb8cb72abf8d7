//! The command line of `run`.

use clap::Args;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Args)]
pub struct RunArguments {
    /// Record with Nsight Systems, found on PATH, and keep its .nsys-rep
    #[arg(long)]
    pub nsys: bool,
    /// The file to write, or a folder; %p is the process id, %r the rank and %h the host
    /// [default: run-<PID>.pftrace]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// How nsys starts the command: the descriptors of a file that holds it, its output and its error
    #[arg(long, hide = true, value_delimiter = ',')]
    pub handover: Vec<i32>,
    /// The program, or what launches it, such as `cargo run` or `mpirun`
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}
