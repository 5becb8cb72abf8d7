//! The command line of `run`.

use clap::Args;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Args)]
pub struct RunArguments {
    /// The trace to write [default: run-<PID>.pftrace]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The program, or what launches it, such as `cargo run` or `mpirun`
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}
