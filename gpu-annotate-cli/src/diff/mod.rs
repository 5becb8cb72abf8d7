//! `gpu-annotate diff`: what changed between two runs, and whether that fails a gate.

mod arguments;
mod side;
mod verdict;

pub use arguments::DiffArguments;

use crate::table::{Table, time};
use crate::terminal::{self, counted};
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use side::Entry;
use std::collections::BTreeMap;
use std::process::ExitCode;
use verdict::Verdict;

/// What counts as a change when no `--fail-above` says.
const USUAL_THRESHOLD: f64 = 0.1;

const ONE_RUN: &str = "A shared machine can slow a whole run. To rule that out, record several runs \
                       of each side in turn, and compare their folders.\n";

/// A row of either run, with its twin in the other.
struct Change<'a> {
    old: Option<&'a Entry>,
    new: Option<&'a Entry>,
    verdict: Verdict,
}

pub fn main(arguments: &DiffArguments) -> Result<ExitCode> {
    let Some([old, new]) = side::load_both([&arguments.old, &arguments.new])? else {
        return Ok(ExitCode::from(crate::BAD_INPUT));
    };
    let threshold = arguments.fail_above.unwrap_or(USUAL_THRESHOLD);
    let changes = compare(&old, &new, threshold);
    let (table, conclusion) = (table(&changes), conclusion(&changes, threshold));
    terminal::print_styled(&format!("{table}\n{conclusion}\n"))?;

    let is_slower = changes.iter().any(|change| change.verdict.fails());
    if !is_slower || arguments.fail_above.is_none() {
        return Ok(ExitCode::SUCCESS);
    }
    if new.iter().all(|entry| entry.runs_deciles_ns.is_empty()) {
        terminal::print_styled(ONE_RUN)?;
    }
    Ok(ExitCode::from(crate::SLOWER))
}

/// Largest first.
fn compare<'a>(old: &'a [Entry], new: &'a [Entry], threshold: f64) -> Vec<Change<'a>> {
    let mut changes = Vec::new();
    for (old, new) in pairs(old, new) {
        let verdict = match (old, new) {
            (Some(old), Some(new)) => verdict::judge(old, new, threshold),
            (Some(_), None) => Verdict::Vanished,
            (None, _) => Verdict::New,
        };
        changes.push(Change { old, new, verdict });
    }
    // A range's device time is only a sum, so it takes a kernel's row to tell a change from noise.
    let device_does_more = changes.iter().any(Change::is_more_device_work);
    for change in &mut changes {
        if let (true, Some(old), Some(new)) = (device_does_more, change.old, change.new) {
            if !change.verdict.fails() && verdict::has_more_device_time(old, new, threshold) {
                change.verdict = Verdict::DeviceSlower;
            }
        }
    }
    changes.sort_by(|a, b| b.size().total_cmp(&a.size()));
    changes
}

/// Code may move and still have its name, so origins count only among rows of one name.
fn pairs<'a>(old: &'a [Entry], new: &'a [Entry]) -> Vec<(Option<&'a Entry>, Option<&'a Entry>)> {
    let mut by_name: BTreeMap<_, [Vec<&Entry>; 2]> = BTreeMap::new();
    for (side, entries) in [old, new].into_iter().enumerate() {
        for entry in entries {
            by_name.entry(entry.identity()).or_default()[side].push(entry);
        }
    }
    let mut pairs = Vec::new();
    for [olds, mut news] in by_name.into_values() {
        let is_unique = olds.len() == 1 && news.len() == 1;
        for old in olds {
            let is_twin = |new: &&Entry| is_unique || new.origin == old.origin;
            let twin = news.iter().position(is_twin);
            pairs.push((Some(old), twin.map(|index| news.remove(index))));
        }
        pairs.extend(news.into_iter().map(|new| (None, Some(new))));
    }
    pairs
}

impl Change<'_> {
    fn entry(&self) -> &Entry {
        self.new.or(self.old).expect("a change has a side")
    }

    fn growth(&self, figure: fn(&Entry) -> f64) -> f64 {
        self.new.map_or(0.0, figure) - self.old.map_or(0.0, figure)
    }

    fn size(&self) -> f64 {
        let on_host = self.growth(|entry| entry.total_ns);
        let on_device = self.growth(|entry| entry.device_ns);
        on_host.abs().max(on_device.abs())
    }

    fn is_more_device_work(&self) -> bool {
        let has_more_calls = self.growth(|entry| entry.calls) > 0.0;
        self.entry().is_on_device && (self.verdict.fails() || has_more_calls)
    }

    fn both(&self, show: impl Fn(&Entry) -> String) -> [String; 2] {
        [self.old, self.new].map(|entry| entry.map_or("-".into(), &show))
    }

    fn cells(&self, with_device: bool) -> Vec<String> {
        let calls = match self.both(|entry| entry.calls.to_string()) {
            [old, new] if old == new => new,
            [old, new] => format!("{old} > {new}"),
        };
        let per_call = self.old.zip(self.new);
        let per_call = per_call.and_then(|(old, new)| verdict::typical_ratio(old, new));
        let mut cells = vec![calls];
        cells.extend(self.both(|entry| time(entry.total_ns as u64)));
        cells.push(signed_time(self.growth(|entry| entry.total_ns)));
        cells.push(signed_time(self.growth(|entry| entry.self_ns)));
        cells.push(per_call.map_or("-".into(), |ratio| {
            format!("{:+.0}%", 100.0 * (ratio - 1.0))
        }));
        if with_device {
            cells.extend(self.both(|entry| match entry.device_ns as u64 {
                0 => "-".into(),
                on_device => time(on_device),
            }));
        }
        cells.push(self.verdict.to_string());
        cells
    }
}

fn signed_time(nanoseconds: f64) -> String {
    let sign = if nanoseconds < 0.0 { '-' } else { '+' };
    format!("{sign}{}", time(nanoseconds.abs() as u64))
}

fn table(changes: &[Change<'_>]) -> Table {
    let mut entries = changes
        .iter()
        .flat_map(|change| [change.old, change.new])
        .flatten();
    let with_device = entries.any(|entry| entry.device_ns > 0.0);
    let mut headings = vec!["Calls", "Old", "New", "Change", "Self", "A call"];
    if with_device {
        headings.extend(["Old device", "New device"]);
    }
    headings.push("Verdict");

    let mut table = Table::new(&headings, "Name");
    for change in changes {
        let style = match change.verdict {
            verdict if verdict.fails() => AnsiColor::Red.on_default(),
            Verdict::Faster => AnsiColor::Green.on_default(),
            verdict if verdict.is_open() => Style::new().dimmed(),
            _ => Style::new(),
        };
        table.add_styled(change.cells(with_device), &change.entry().title(), style);
    }
    table
}

fn conclusion(changes: &[Change<'_>], threshold: f64) -> String {
    let count = |is_counted: fn(Verdict) -> bool| {
        let verdicts = changes.iter().map(|change| change.verdict);
        verdicts.filter(|verdict| is_counted(*verdict)).count()
    };
    let (slower, open) = (count(Verdict::fails), count(Verdict::is_open));
    let passed = count(|verdict| matches!(verdict, Verdict::Same | Verdict::Faster));
    if slower + passed == 0 {
        return format!("No row could be judged: {}.", verdict::REQUIREMENT);
    }
    let percent = (threshold * 1e8).round() / 1e6;
    let rows = match slower {
        0 => "No row is".into(),
        _ => counted(slower, "row is", "rows are"),
    };
    match open {
        0 => format!("{rows} slower by more than {percent}%."),
        _ => format!("{rows} slower by more than {percent}%; {open} could not be judged."),
    }
}
