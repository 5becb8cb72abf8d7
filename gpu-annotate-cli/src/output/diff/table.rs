//! A comparison's conclusion and table, for a terminal and as Markdown.

use super::conclusion::{conclusion, percent};
use super::names::{Names, quoted};
use crate::analysis::diff::{Change, Comparison, Entry, Figure, Subset, Verdict};
use crate::io::terminal::counted;
use crate::output::screen::Screen;
use anstyle::{AnsiColor, Style};
use gpu_annotate_trace::text::{Escaped, Table, device_time, time};

/// A comment on a pull request may have 65,536 characters.
const MOST_MARKDOWN_BYTES: usize = 50_000;
/// Without `--all`, a row that has come or gone shows only if it has this much time.
const LEAST_SHOWN_NS: f64 = 1e6;
/// A member's name in a row's title is cut after this many characters.
const LONGEST_MEMBER: usize = 100;

/// A column's heading, and the function that fills its cells.
type Column = (&'static str, fn(&Change<'_>) -> String);

/// The conclusion, and then the rows that changed. With `shows_all`, every row and more columns.
pub fn as_text(comparison: &Comparison<'_>, shows_all: bool) -> String {
    let (names, changes) = (Names::new(comparison), shown(comparison, shows_all));
    let columns = columns(comparison, &changes, shows_all);
    let mut table = Table::new(
        &Vec::from_iter(columns.iter().map(|column| column.0)),
        "Name",
    );
    for change in &changes {
        let style = match change.verdict {
            Verdict::Slower => AnsiColor::Red.on_default(),
            Verdict::Faster => AnsiColor::Green.on_default(),
            Verdict::Noisy | Verdict::TooFew | Verdict::TooSmall => Style::new().dimmed(),
            _ => Style::new(),
        };
        let cells = columns.iter().map(|column| column.1(change));
        table.add_styled(cells, &title(change, &names), style);
    }
    let mut screen = Screen::new(shows_all, true);
    screen.text(conclusion(comparison, &names).join("\n"));
    screen.table(table);
    screen.text(left_out(comparison, &changes));
    screen.finish()
}

/// The same as [`as_text`], cut to fit a comment on a pull request.
pub fn as_markdown(comparison: &Comparison<'_>, shows_all: bool) -> String {
    let (names, changes) = (Names::new(comparison), shown(comparison, shows_all));
    let columns = columns(comparison, &changes, shows_all);
    let mut text = conclusion(comparison, &names).join("\n\n") + "\n\n";
    if !changes.is_empty() {
        text += "| Name |";
        text.extend(columns.iter().map(|column| format!(" {} |", column.0)));
        text += &format!("\n|---|{}\n", "--:|".repeat(columns.len()));
    }
    for (index, change) in changes.iter().enumerate() {
        if text.len() > MOST_MARKDOWN_BYTES {
            return format!("{text}\n({} more)\n", changes.len() - index);
        }
        text += &format!("| {} |", quoted(&title(change, &names)).replace('|', "\\|"));
        text.extend(
            columns
                .iter()
                .map(|column| format!(" {} |", column.1(change))),
        );
        text.push('\n');
    }
    match left_out(comparison, &changes) {
        note if note.is_empty() => text,
        note => format!("{}\n\n{note}\n", text.trim_end()),
    }
}

/// The rows to show: the slower ones first, and otherwise the largest change first.
fn shown<'c, 'a>(comparison: &'c Comparison<'a>, shows_all: bool) -> Vec<&'c Change<'a>> {
    let has_judged_none = comparison.count(Verdict::is_judged) == 0;
    let has_changed = |change: &&Change<'_>| match change.verdict {
        Verdict::Slower | Verdict::Faster | Verdict::Noisy => true,
        Verdict::New | Verdict::Vanished => change.size() >= LEAST_SHOWN_NS,
        Verdict::Same => remark(change).is_some(),
        Verdict::TooFew | Verdict::TooSmall => has_judged_none,
    };
    let all = comparison.changes.iter().chain(&comparison.whole_run);
    let mut changes: Vec<_> = all
        .filter(|change| shows_all || has_changed(change))
        .collect();
    changes.sort_by_key(|change| change.verdict != Verdict::Slower);
    changes
}

fn left_out(comparison: &Comparison<'_>, shown: &[&Change<'_>]) -> String {
    match comparison.changes.len() + usize::from(comparison.whole_run.is_some()) - shown.len() {
        0 => String::new(),
        count => format!(
            "Left out: {} the same or not judged. --all shows every row.",
            counted(count, "row that is", "rows that are")
        ),
    }
}

fn columns(comparison: &Comparison<'_>, shown: &[&Change<'_>], shows_all: bool) -> Vec<Column> {
    let rows = || shown.iter().flat_map(|change| change.rows).flatten();
    let has_device = rows().any(|row| row.device_ns > 0.0);
    let has_idle = comparison.sides.iter().all(|side| !side.devices.is_empty());
    let all: [(bool, Column); 8] = [
        (
            shows_all || !has_device,
            ("Calls", |change| {
                both(change, |row| Some(row.calls.to_string()))
            }),
        ),
        (
            shows_all,
            ("Total", |change| times(change, |row| Some(row.total_ns))),
        ),
        (
            true,
            ("Self", |change| match change.growth(|row| row.self_ns) {
                0.0 if change.entry().self_ns == 0.0 => "-".into(),
                growth => format!(
                    "{}{}",
                    if growth < 0.0 { '-' } else { '+' },
                    time(growth.abs() as u64)
                ),
            }),
        ),
        (
            true,
            ("Mean", |change| times(change, |row| Some(row.mean()))),
        ),
        (shows_all, ("p99", |change| times(change, |row| row.p99_ns))),
        (
            has_device,
            ("Device a call", |change| {
                both(change, |row| {
                    let mean = Some(row.device_mean()).filter(|time| *time > 0.0)?;
                    Some(device_time(
                        mean as u64,
                        row.inferred_device_ns > 0.0,
                        row.estimated,
                    ))
                })
            }),
        ),
        (
            shows_all && has_idle && rows().any(|row| row.starved_ns > Some(0.0)),
            ("Starved", |change| times(change, |row| row.starved_ns)),
        ),
        (true, ("Verdict", verdict)),
    ];
    all.into_iter()
        .filter_map(|(is_shown, column)| is_shown.then_some(column))
        .collect()
}

/// A cell with the old and the new value, or with one if they are equal.
fn both(change: &Change<'_>, show: impl Fn(&Entry) -> Option<String>) -> String {
    match change
        .rows
        .map(|row| row.and_then(&show).unwrap_or("-".into()))
    {
        [old, new] if old == new => new,
        [old, new] => format!("{old} > {new}"),
    }
}

fn times(change: &Change<'_>, figure: fn(&Entry) -> Option<f64>) -> String {
    both(change, |row| {
        Some(time(figure(row).filter(|time| *time > 0.0)? as u64))
    })
}

/// The row's title, with the member that the verdict is about.
fn title(change: &Change<'_>, names: &Names<'_>) -> String {
    let title = names.in_table(change.entry());
    match change.moved.first().map(|moved| moved.subset) {
        Some(Subset::Member(name)) => format!("{} in {title}", Escaped(name, LONGEST_MEMBER)),
        _ => title,
    }
}

fn verdict(change: &Change<'_>) -> String {
    let word = change.verdict.word();
    let Some(moved) = change.moved.first() else {
        let remark = remark(change).filter(|_| change.verdict == Verdict::Same);
        return remark.map_or(word.into(), |remark| format!("{word}, {remark}"));
    };
    let figure = match moved.figure {
        Figure::Mean => "mean",
        Figure::Device => "device",
        Figure::Latency => "latency",
        Figure::P99 => "p99",
        Figure::Open => {
            return format!(
                "{word}: open for {}",
                time(change.entry().longest_open() as u64)
            );
        }
    };
    let others = change.moved[1..]
        .iter()
        .filter(|moved| moved.subset != Subset::All)
        .count();
    let place = match (moved.subset, others) {
        (Subset::All | Subset::Member(_), _) => String::new(),
        (Subset::Rank(rank), 0) => format!(" on rank {rank}"),
        (Subset::Rank(rank), _) => format!(" on rank {rank} +{others}"),
        (Subset::Process(_), _) => format!(" in {}", counted(others + 1, "process", "processes")),
    };
    format!("{word}: {figure} {}{place}", percent(moved.ratio))
}

/// Why a row's mean has changed though its cost has not: it waits longer or less, or has moved into or
/// out of a graph's capture.
fn remark(change: &Change<'_>) -> Option<&'static str> {
    let [Some(old), Some(new)] = change.rows else {
        return None;
    };
    if !old.knows_waits() || !new.knows_waits() {
        return None;
    }
    let longer_wait = new.mean_wait() - old.mean_wait();
    match [old, new].map(Entry::is_captured) {
        [false, true] => Some("now in a graph"),
        [true, false] => Some("no longer in a graph"),
        _ if longer_wait.abs() <= old.mean().min(new.mean()) / 2.0 => None,
        _ if longer_wait > 0.0 => Some("but waits longer"),
        _ => Some("but waits less"),
    }
}
