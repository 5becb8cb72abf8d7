//! The rows of one run, from traces or from a saved report.

use crate::file::input::Input;
use crate::file::say_problems;
use crate::questions;
use crate::read::{self, By, Query};
use crate::report::json;
use crate::terminal;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// What `diff` reads of a row. The numbers are floats, as tools that rewrite JSON may leave them.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Entry {
    #[serde(default)]
    pub domain: String,
    pub name: String,
    #[serde(default)]
    pub origin: String,
    #[serde(default)]
    pub group: String,
    #[serde(default)]
    pub kind: String,
    #[serde(default)]
    pub title: String,
    pub calls: f64,
    pub total_ns: f64,
    #[serde(default)]
    pub self_ns: f64,
    #[serde(default)]
    pub device_ns: f64,
    pub deciles_ns: Option<[f64; 9]>,
    #[serde(default)]
    pub runs_deciles_ns: Vec<[f64; 9]>,
    /// It is a kernel, whose total is the device's time.
    #[serde(skip)]
    pub is_on_device: bool,
}

impl Entry {
    pub fn identity(&self) -> (&str, &str, &str, &str) {
        let kind = if self.kind.is_empty() {
            json::RANGE
        } else {
            &self.kind
        };
        (&self.domain, &self.name, &self.group, kind)
    }

    pub fn title(&self) -> String {
        if self.is_on_device {
            format!("{} ({} on the device)", self.name, self.kind)
        } else if !self.title.is_empty() {
            self.title.clone()
        } else if self.domain.is_empty() {
            self.name.clone()
        } else {
            format!("{}: {}", self.domain, self.name)
        }
    }

    fn check(&self) -> Result<()> {
        let kind = self.identity().3;
        ensure!(json::KINDS.contains(&kind), "the unknown kind {kind:?}");
        let numbers = [self.calls, self.total_ns, self.self_ns, self.device_ns];
        let deciles = self.deciles_ns.iter().chain(&self.runs_deciles_ns);
        let mut numbers = numbers.iter().chain(deciles.flatten());
        ensure!(numbers.all(|number| *number >= 0.0), "a negative figure");
        Ok(())
    }
}

#[derive(Deserialize)]
struct Saved {
    #[serde(default)]
    by: Vec<String>,
    rows: Vec<Entry>,
    #[serde(default)]
    kernels: Vec<Entry>,
    #[serde(default)]
    notes: Vec<String>,
}

enum Source {
    Saved(Saved),
    Trace(Input),
    Folder,
}

/// `None` if a trace was unusable, which has been said.
pub fn load_both(paths: [&PathBuf; 2]) -> Result<Option<[Vec<Entry>; 2]>> {
    let (old, new) = (open(paths[0])?, open(paths[1])?);
    // A trace is split as the report was that it is compared with.
    let by = match (&old, &new) {
        (Source::Saved(old), Source::Saved(new)) if old.by != new.by => {
            bail!(
                "the reports were made with different `--by`: {:?} and {:?}",
                old.by,
                new.by
            )
        }
        (Source::Saved(saved), _) | (_, Source::Saved(saved)) => &saved.by[..],
        _ => &[],
    };
    let query = Query {
        by: by.iter().map(|word| By::from(word.clone())).collect(),
        ..Query::default()
    };
    let Some(old) = entries(paths[0], old, &query)? else {
        return Ok(None);
    };
    Ok(entries(paths[1], new, &query)?.map(|new| [old, new]))
}

fn open(path: &Path) -> Result<Source> {
    if path.is_dir() {
        return Ok(Source::Folder);
    }
    let hidden = indicatif::ProgressBar::hidden();
    let input = Input::open(path, &hidden).map_err(|problem| anyhow::anyhow!(problem.message))?;
    if !input.is_json() {
        let is_named_json = path
            .extension()
            .is_some_and(|extension| extension == "json");
        let is_other_text = is_named_json && !input.head.is_empty() && !input.is_perfetto();
        ensure!(
            !is_other_text,
            "{}: not valid JSON: it does not begin with `{{`",
            path.display()
        );
        return Ok(Source::Trace(input));
    }
    let saved = parse(input).with_context(|| path.display().to_string())?;
    Ok(Source::Saved(saved))
}

fn parse(mut input: Input) -> Result<Saved> {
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

fn entries(path: &Path, source: Source, query: &Query) -> Result<Option<Vec<Entry>>> {
    let saved = match source {
        Source::Saved(saved) => saved,
        traces => {
            let answers = match traces {
                Source::Trace(pipe) if !path.is_file() => {
                    questions::ask(&read::Sources::of_input(pipe, query), query)
                }
                _ => questions::ask_files(&[path.into()], query),
            };
            let totals = &answers.totals;
            if say_problems(&totals.problems, !totals.processes.is_empty()) != ExitCode::SUCCESS {
                return Ok(None);
            }
            // By way of JSON, so that a saved report and its traces cannot differ.
            serde_json::from_value(serde_json::to_value(json::Document::new(&answers, query))?)?
        }
    };
    for note in &saved.notes {
        terminal::say(format_args!("{}: {note}", path.display()));
    }
    let kernels = saved.kernels.into_iter().map(|kernel| Entry {
        is_on_device: true,
        ..kernel
    });
    let ranges = saved.rows.into_iter().filter(|row| row.kind != json::MARK);
    let entries: Vec<_> = ranges.chain(kernels).collect();
    for entry in &entries {
        if let Err(fault) = entry.check() {
            bail!("{}: the row {:?} has {fault}", path.display(), entry.name);
        }
    }
    Ok(Some(entries))
}
