//! Loads the sides of a comparison, from traces or from saved reports.

use super::arguments::DiffArguments;
use crate::analysis;
use crate::analysis::diff::Side;
use crate::analysis::query::{By, Query};
use crate::analysis::sources::Sources;
use crate::commands::report;
use crate::io::input::Input;
use crate::io::say_problems;
use crate::io::terminal;
use crate::output::json;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

/// What a side's path has turned out to hold.
enum Source {
    Saved(Box<Side>),
    Trace(Box<Input>),
    Folder,
}

/// A side that has been read.
enum Loaded {
    Saved(Box<Side>),
    Analysed(Box<analysis::Answers>),
}

/// Loads the old and the new side. Returns `None` if a trace was unusable, after printing why.
pub fn load_both(arguments: &DiffArguments) -> Result<Option<[Side; 2]>> {
    let (old, new) = (open(&arguments.old)?, open(&arguments.new)?);
    let mut query = Query {
        by: arguments.by.clone(),
        skip: arguments.skip.clone(),
        runs: true,
        omits_rank_totals: true,
        idle: true,
        ..Query::default()
    };
    // A trace is read with the same options as the saved report that it is compared with.
    if let (Source::Saved(saved), _) | (_, Source::Saved(saved)) = (&old, &new) {
        if query.by.is_empty() {
            query.by = saved.by.iter().cloned().map(By::from).collect();
        }
        query.skip = (query.skip.take()).or_else(|| saved.skip.as_ref()?.parse().ok());
    }
    let (old_path, new_path) = (arguments.old.as_path(), arguments.new.as_path());
    let named = |path: &Path| path.display().to_string();
    let Some(old) = read(old_path, old, &query).with_context(|| named(old_path))? else {
        return Ok(None);
    };
    let Some(new) = read(new_path, new, &query).with_context(|| named(new_path))? else {
        return Ok(None);
    };
    let (old, new) = rayon::join(|| old.into_side(&query), || new.into_side(&query));
    let finish = |path, side: Result<Side>| {
        side.and_then(|side| complete(path, side, &query))
            .with_context(|| named(path))
    };
    let (mut old, mut new) = (finish(old_path, old)?, finish(new_path, new)?);
    Side::reconcile(&mut old, &mut new);
    Ok(Some([old, new]))
}

fn open(path: &Path) -> Result<Source> {
    if path.is_dir() {
        return Ok(Source::Folder);
    }
    let input = Input::peek(path).map_err(|problem| anyhow::anyhow!(problem.message))?;
    if !crate::formats::unsupported::is_json(&input) {
        let is_named_json = path
            .extension()
            .is_some_and(|extension| extension == "json");
        let is_other_text = is_named_json
            && !input.head.is_empty()
            && !crate::formats::perfetto::is_perfetto(&input);
        ensure!(
            !is_other_text,
            "{}: not valid JSON: it does not begin with `{{`",
            path.display()
        );
        return Ok(Source::Trace(Box::new(input)));
    }
    let saved = parse(input).with_context(|| path.display().to_string())?;
    Ok(Source::Saved(Box::new(saved)))
}

fn parse(mut input: Input) -> Result<Side> {
    const FOREIGN: &str = "not a report of `gpu-annotate report --format json`";
    let mut bytes = Vec::new();
    input.content.read_to_end(&mut bytes)?;
    // PowerShell's `>` writes UTF-16, which its byte-order mark gives away.
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!has_errors, "its text is not UTF-8");

    #[derive(Deserialize)]
    struct Versioned {
        version: Option<Value>,
    }
    ensure!(text.trim_start().starts_with('{'), FOREIGN);
    let versioned: Versioned = serde_json::from_str(&text).context("not valid JSON")?;
    let version = versioned.version.as_ref().and_then(Value::as_f64);
    let version = version.with_context(|| format!("{FOREIGN}: it has no number as `version`"))?;
    ensure!(
        version <= json::VERSION as f64,
        "the report has version {version}, and this command knows versions up to {}; \
         install a newer gpu-annotate-cli",
        json::VERSION
    );
    serde_json::from_str(&text).context(FOREIGN)
}

/// Analyses a side's traces. Returns `None` if one was unusable, after printing why.
fn read(path: &Path, source: Source, query: &Query) -> Result<Option<Loaded>> {
    let answers = match source {
        Source::Saved(saved) => return Ok(Some(Loaded::Saved(saved))),
        Source::Trace(pipe) if !path.is_file() => {
            analysis::ask(&Sources::of_input(*pipe, query), query)
        }
        _ => analysis::ask_files(&[path.into()], query),
    };
    let totals = &answers.totals;
    if say_problems(&totals.problems, !totals.processes.is_empty()) != ExitCode::SUCCESS {
        return Ok(None);
    }
    report::require_names(&answers, query)?;
    Ok(Some(Loaded::Analysed(Box::new(answers))))
}

impl Loaded {
    /// Traces go by way of JSON, so that they cannot differ from their saved report.
    fn into_side(self, query: &Query) -> Result<Side> {
        match self {
            Self::Saved(side) => Ok(*side),
            Self::Analysed(answers) => {
                let bytes = serde_json::to_vec(&json::Document::new(&answers, query))?;
                Ok(serde_json::from_slice(&bytes)?)
            }
        }
    }
}

/// Checks a side against the query, prints its notes, and appends its kernels to its rows.
fn complete(path: &Path, mut side: Side, query: &Query) -> Result<Side> {
    let by: Vec<_> = query.by.iter().map(By::to_string).collect();
    let skip = query.skip.as_ref().map(ToString::to_string);
    for (option, saved, wanted) in [
        ("by", side.by.join(","), by.join(",")),
        (
            "skip",
            side.skip.take().unwrap_or_default(),
            skip.unwrap_or_default(),
        ),
    ] {
        ensure!(
            saved == wanted,
            "the report was made with a different `--{option}`: {saved:?} and not {wanted:?}; \
             save it again from its traces"
        );
    }
    for note in &side.notes {
        terminal::say(format_args!("{}: {note}", path.display()));
    }
    for kernel in &mut side.kernels {
        kernel.is_on_device = true;
    }
    side.rows.append(&mut side.kernels);
    for entry in &mut side.rows {
        let kind = entry.kind();
        ensure!(
            json::KINDS.contains(&kind),
            "the row {:?} has the unknown kind {kind:?}",
            entry.name
        );
        if let Err(fault) = entry.complete() {
            bail!("the row {:?} has {fault}", entry.name);
        }
    }
    Ok(side)
}
