//! `gpu-annotate diff`: what changed between two runs, and whether that fails a gate.

mod arguments;
mod load;

pub use arguments::DiffArguments;

use crate::analysis::diff::{Comparison, Criteria};
use crate::io::terminal;
use crate::output::diff::{as_json, as_markdown, as_text};
use crate::output::json;
use anyhow::Result;
use arguments::Format;
use std::process::ExitCode;

/// The threshold for a change when `--fail-above` is not given.
const DEFAULT_THRESHOLD: f64 = 0.1;

/// Compares the two sides, prints the result, and returns the gate's status.
pub fn main(arguments: &DiffArguments) -> Result<ExitCode> {
    let Some([old, new]) = load::load_both(arguments)? else {
        return Ok(ExitCode::from(crate::io::BAD_INPUT));
    };
    let criteria = Criteria {
        threshold: arguments.fail_above.unwrap_or(DEFAULT_THRESHOLD),
        only: &arguments.only,
        ignore: &arguments.ignore,
    };
    let run_rows = Comparison::whole_run_rows([&old, &new]);
    let comparison = Comparison::new([&old, &new], &run_rows, &criteria)?;
    match arguments.format {
        Format::Table => terminal::print_styled(&as_text(&comparison, arguments.all))?,
        Format::Markdown => terminal::print(as_markdown(&comparison, arguments.all).as_bytes())?,
        Format::Json => terminal::print(json::to_text(&as_json(&comparison))?.as_bytes())?,
    }
    let status = arguments.fail_above.map_or(0, |_| comparison.status());
    Ok(status.into())
}
