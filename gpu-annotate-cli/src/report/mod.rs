//! `gpu-annotate report`: the figures of traces, in each of their forms.

mod arguments;
mod csv;
pub mod flamegraph;
pub mod json;
mod ranks;
mod standing;
mod text;

pub use arguments::ReportArguments;
pub use text::as_text;

use crate::file::say_problems;
use crate::read::{self, Query, Totals};
use crate::terminal;
use anyhow::{Result, bail};
use arguments::Format;
use json::Document;
use std::process::ExitCode;

pub fn main(arguments: &ReportArguments) -> Result<ExitCode> {
    let mut query = Query {
        tree: arguments.tree || arguments.flamegraph.is_some(),
        by: arguments.by.clone(),
        rate: arguments.rate.clone(),
    };
    let totals = read::paths(&arguments.files, &query);
    if totals.processes.is_empty() {
        return Ok(say_problems(&totals.problems, false));
    }
    if let Err(error) = require_fields(&totals, &query) {
        say_problems(&totals.problems, true);
        return Err(error);
    }

    query.tree = arguments.tree;
    match arguments.format {
        Format::Table => terminal::print(as_text(&totals, &query).as_bytes())?,
        Format::Json => terminal::print(Document::new(&totals, &query).to_text()?.as_bytes())?,
        Format::Csv => {
            let document = Document::new(&totals, &query);
            terminal::print(&csv::write(&document)?)?;
            for note in text::notes(&totals, &totals.sums.figures.report()) {
                terminal::say(note);
            }
        }
    }
    let status = say_problems(&totals.problems, true);
    if let Some(path) = &arguments.flamegraph {
        flamegraph::save(&totals.sums.figures.report().tree, path)?;
    }
    Ok(status)
}

/// A misspelt field would otherwise look like a row that does not split.
fn require_fields(totals: &Totals, query: &Query) -> Result<()> {
    let seen = &totals.sums.fields;
    if let Some(field) = query.fields().find(|field| !seen.contains(*field)) {
        let seen: Vec<_> = seen.iter().map(String::as_str).collect();
        let seen = if seen.is_empty() {
            "none".into()
        } else {
            seen.join(", ")
        };
        bail!("no annotation has `{field}`; the fields in the trace are: {seen}");
    }
    let has_amounts = !totals.sums.amounts.is_empty() || !totals.sums.device_amounts.is_empty();
    match &query.rate {
        Some(field) if !has_amounts => bail!("`{field}` is no number of any range's or mark's"),
        _ => Ok(()),
    }
}
