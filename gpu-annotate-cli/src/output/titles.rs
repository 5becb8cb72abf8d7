//! The rows' titles, and the names by which users ask for rows.

use anyhow::{Result, bail, ensure};
use foldhash::HashMap;
use gpu_annotate_trace::text::Escaped;
use gpu_annotate_trace::{Key, Report, RowKind};

const MOST_SUGGESTIONS: usize = 5;
/// A name in a sentence is cut after this many characters.
const LONGEST_IN_SENTENCE: usize = 60;
/// What stands in a table in place of a range.
pub const OUTSIDE: &str = "(outside any range)";

pub struct Titles<'a>(HashMap<&'a Key<'static>, &'a str>);

impl<'a> Titles<'a> {
    pub fn new(report: &'a Report) -> Self {
        Self(
            report
                .rows
                .iter()
                .map(|row| (&row.key, &*row.title))
                .collect(),
        )
    }

    /// The title of a range's row, or a placeholder for the code outside any range.
    pub fn of_range(&self, key: Option<&Key<'static>>) -> String {
        key.map_or_else(|| OUTSIDE.into(), |key| self.of(key))
    }

    /// A range as a sentence names it, escaped.
    pub fn quoted(&self, key: Option<&Key<'static>>) -> String {
        match key {
            Some(key) => format!("`{}`", Escaped(&self.of(key), LONGEST_IN_SENTENCE)),
            None => "code outside any range".into(),
        }
    }

    pub fn of(&self, key: &Key<'static>) -> String {
        self.0
            .get(key)
            .map_or_else(|| key.title(), |title| (*title).into())
    }
}

/// Fails if no range has this name. The error suggests the most similar names.
pub fn require_range(name: &str, report: &Report) -> Result<()> {
    let (marks, ranges): (Vec<_>, Vec<_>) = report
        .rows
        .iter()
        .partition(|row| row.kind == RowKind::Mark);
    if ranges.iter().any(|row| row.key.is_called(name)) {
        return Ok(());
    }
    let is_mark = marks.iter().any(|row| row.key.is_called(name));
    ensure!(
        !is_mark,
        "`{name}` is a mark, which has no duration; name a range"
    );
    ensure!(
        !ranges.is_empty(),
        "no range is called `{name}`: the trace has no ranges"
    );

    let wanted = name.to_lowercase();
    let mut nearest: Vec<_> = ranges.iter().map(|row| &*row.key.name).collect();
    nearest.sort_unstable();
    nearest.dedup();
    nearest.sort_by_cached_key(|real| {
        let real = real.to_lowercase();
        let likeness = strsim::normalized_damerau_levenshtein(&real, &wanted);
        (!real.contains(&wanted), (1000.0 * (1.0 - likeness)) as u32)
    });
    nearest.truncate(MOST_SUGGESTIONS);
    bail!(
        "no range is called `{name}`; the nearest are `{}`",
        nearest.join("`, `")
    )
}
