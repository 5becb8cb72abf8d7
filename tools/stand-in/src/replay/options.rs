//! The command line of `tools/replay`.

use std::ffi::OsString;
use std::path::PathBuf;

pub const USAGE: &str = "\
Usage: tools/replay [OPTIONS] LOG

Plays a log of CUPTI's callbacks and records, plain or gzipped, through the library.
GPU_ANNOTATE says what to record, as in GPU_ANNOTATE=trace,summary,kernels.

  --repeat TIMES        Play the program's loop so many times
  --max-gap SECONDS     Shorten longer intervals in which the host and the GPU do nothing
  --kill-after SECONDS  End by SIGKILL at this time of the log
  --thread-name NAME    Name every thread but the main one, such as pt_autograd_0
  --capture FILE        Capture from the start of the program's loop to the end
  --snapshot FILE       Write the ring at the end
  --host-clock          Run at full speed on the machine's own clock, to measure the library";

#[derive(Default)]
pub struct Options {
    pub log: PathBuf,
    pub repeat: Option<u32>,
    pub max_gap_ns: Option<u64>,
    pub kill_after_ns: Option<u64>,
    pub thread_name: Option<String>,
    pub capture: Option<String>,
    pub snapshot: Option<String>,
    pub uses_host_clock: bool,
}

impl Options {
    /// Returns `None` if the user asks for help.
    pub fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<Option<Self>, String> {
        let (mut options, mut log) = (Self::default(), None);
        while let Some(argument) = arguments.next() {
            let word = argument.to_string_lossy().into_owned();
            let mut value = || {
                let value = arguments.next().and_then(|next| next.into_string().ok());
                value.ok_or(format!("{word} needs a value"))
            };
            let mut number = |least: f64| {
                let number = value()?.parse().ok();
                let number = number.filter(|number| (least..1e9).contains(number));
                number.ok_or(format!("{word} needs a number of at least {least}"))
            };
            match word.as_str() {
                "-h" | "--help" => return Ok(None),
                "--repeat" => options.repeat = Some(number(1.0)? as u32),
                "--max-gap" => options.max_gap_ns = Some((number(0.0)? * 1e9) as u64),
                "--kill-after" => options.kill_after_ns = Some((number(0.0)? * 1e9) as u64),
                "--thread-name" => options.thread_name = Some(value()?),
                "--capture" => options.capture = Some(value()?),
                "--snapshot" => options.snapshot = Some(value()?),
                "--host-clock" => options.uses_host_clock = true,
                _ if word.starts_with('-') => return Err(format!("there is no option {word}")),
                _ if log.is_some() => return Err("only one log can be played".into()),
                _ => log = Some(argument),
            }
        }
        options.log = log.ok_or("no log was given")?.into();
        Ok(Some(options))
    }
}
