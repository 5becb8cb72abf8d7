//! `gpu-annotate report`: the figures of traces, in each of their forms.

mod arguments;
#[cfg(test)]
mod tests;

pub use arguments::ReportArguments;

use crate::analysis::query::Query;
use crate::analysis::{self, Answers};
use crate::formats;
use crate::io::input::Input;
use crate::io::say_problems;
use crate::io::terminal;
use crate::output::json::Document;
use crate::output::{as_text, csv, flamegraph, html, text, titles};
use anyhow::{Context, Result, bail, ensure};
use arguments::Format;
use std::path::Path;
use std::process::ExitCode;

pub fn main(arguments: &ReportArguments) -> Result<ExitCode> {
    let mut query = Query {
        tree: arguments.tree || arguments.flamegraph.is_some() || arguments.html.is_some(),
        shows_all: arguments.all,
        by: arguments.by.clone(),
        skip: arguments.skip.clone(),
        runs: matches!(arguments.format, Format::Json),
        rates: arguments
            .rate
            .iter()
            .map(|field| field.trim().into())
            .collect(),
        omits_rank_totals: false,
        idle: arguments.idle,
        slowest: arguments.slowest.map(usize::from).zip(arguments.of.clone()),
        over: arguments.over.clone(),
    };
    let has_two_tables = query.slowest.is_some() && query.over.is_some();
    ensure!(
        !has_two_tables || !matches!(arguments.format, Format::Csv),
        "a CSV holds one table: ask for `--slowest` and `--over` apart, or for JSON"
    );
    let answers = analysis::ask_files(&arguments.files, &query);
    let totals = &answers.totals;
    if totals.processes.is_empty() {
        return Ok(say_problems(&totals.problems, false));
    }
    if let Err(error) = require_names(&answers, &query) {
        say_problems(&totals.problems, true);
        return Err(error);
    }

    query.tree = arguments.tree;
    match arguments.format {
        Format::Table => terminal::print(as_text(&answers, &query).as_bytes())?,
        Format::Json => terminal::print(Document::new(&answers, &query).to_text()?.as_bytes())?,
        Format::Csv => {
            let document = Document::new(&answers, &query);
            terminal::print(&csv::write(&document, &query.rates)?)?;
            for note in text::notes(&answers) {
                terminal::say(note);
            }
        }
    }
    let status = say_problems(&totals.problems, true);
    if let Some(path) = &arguments.flamegraph {
        let picture = flamegraph::draw(&answers.report.tree);
        save(path, picture, "picture")
            .with_context(|| format!("cannot draw {}", path.display()))?;
    }
    if let Some(path) = &arguments.html {
        let page = html::page(&answers, &query).map(String::into_bytes);
        save(path, page, "page").with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(status)
}

/// Writes a file, unless that would replace a recording, as when the user forgot the file's name.
fn save(path: &Path, content: Result<Vec<u8>>, what: &str) -> Result<()> {
    let is_recording =
        path.is_file() && Input::peek(path).is_ok_and(|old| formats::is_recording(&old));
    ensure!(
        !is_recording,
        "that is a trace or a profile; name the {what} to write"
    );
    Ok(std::fs::write(path, content?)?)
}

/// Fails if the query names a field or a range that the files lack.
///
/// A misspelt field would otherwise look like a row that does not split.
pub fn require_names(answers: &Answers, query: &Query) -> Result<()> {
    let seen = &answers.totals.sums.fields;
    if let Some(field) = query.fields().find(|field| !seen.contains(*field)) {
        let seen: Vec<_> = seen.iter().map(String::as_str).collect();
        let seen = if seen.is_empty() {
            "none".into()
        } else {
            seen.join(", ")
        };
        bail!("no annotation has `{field}`; the fields in the trace are: {seen}");
    }
    if let Some(rate) = answers.rates.iter().find(|rate| rate.is_empty()) {
        bail!("`{}` is no number of any range's or mark's", rate.field);
    }
    // A name that has found calls is right, even if it is one call's formatted name and no row's.
    let slowest = query.slowest.as_ref().filter(|_| {
        answers
            .slowest
            .as_ref()
            .is_some_and(|found| found.count == 0)
    });
    let over = query.over.as_ref().filter(|_| {
        answers
            .steps
            .as_ref()
            .is_some_and(|found| found.steps.is_empty())
    });
    let mut unfound = slowest.map(|(_, name)| name).into_iter().chain(over);
    unfound.try_for_each(|name| titles::require_range(name, &answers.report))
}
