//! A comparison as a table, as Markdown and as JSON.

use crate::analysis::diff::{
    BlindSpot, Change, Comparison, Device, ENOUGH_RUNS, Entry, Figure, REQUIREMENT, Verdict,
    whole_runs,
};
use crate::io::terminal::counted;
use crate::output::json;
use anstyle::{AnsiColor, Style};
use gpu_annotate_trace::text::{Escaped, Table, time};
use serde_json::{Value, json};

/// A comment on a pull request may have 65,536 characters.
const MOST_MARKDOWN_BYTES: usize = 50_000;

const FEW_RUNS: &str = "With fewer than five runs a side, false alarms and misses are common: a whole \
    run can be slow. To rule that out, record several runs of each side in turn, and compare their \
    folders.";

/// A heading, and what stands under it.
type Column = (&'static str, fn(&Change<'_>) -> String);

impl Comparison<'_> {
    fn columns(&self) -> Vec<Column> {
        let mut columns: Vec<Column> = vec![
            ("Calls", |change| {
                change.both(|row| Some(row.calls.to_string()))
            }),
            ("Total", |change| change.times(|row| Some(row.total_ns))),
            ("Self", |change| {
                signed_time(change.growth(|row| row.self_ns))
            }),
            ("Mean", |change| change.times(|row| Some(row.mean()))),
            ("p99", |change| change.times(|row| row.p99_ns)),
        ];
        let rows = || self.changes.iter().flat_map(|change| change.rows).flatten();
        if rows().any(|row| row.device_ns > 0.0) {
            columns.push(("Device", |change| {
                change.times(|row| Some(row.device_ns).filter(|time| *time > 0.0))
            }));
        }
        if self.idle_time().is_some() && rows().any(|row| row.starved_ns > Some(0.0)) {
            columns.push(("Starved", |change| {
                change.times(|row| row.starved_ns.filter(|time| *time > 0.0))
            }));
        }
        columns.push(("Verdict", |change| change.finding()));
        columns
    }

    pub fn table(&self) -> String {
        let columns = self.columns();
        let headings: Vec<_> = columns.iter().map(|column| column.0).collect();
        let mut table = Table::new(&headings, "Name");
        for change in &self.changes {
            let style = match change.verdict {
                Verdict::Slower => AnsiColor::Red.on_default(),
                Verdict::Faster => AnsiColor::Green.on_default(),
                Verdict::Noisy | Verdict::TooFew | Verdict::TooSmall => Style::new().dimmed(),
                _ => Style::new(),
            };
            let cells = columns.iter().map(|column| column.1(change));
            table.add_styled(cells, &change.entry().title(), style);
        }
        format!("{table}\n{}\n", self.conclusion().join("\n"))
    }

    /// The conclusion and the slower rows come first.
    pub fn markdown(&self) -> String {
        let mut text = self.conclusion().join("\n\n") + "\n\n";
        let columns = self.columns();
        text.extend(columns.iter().map(|column| format!("| {} ", column.0)));
        text += &format!("| Name |\n{}|---|\n", "|--:".repeat(columns.len()));
        let mut changes: Vec<_> = self.changes.iter().collect();
        changes.sort_by_key(|change| change.verdict != Verdict::Slower);
        for (shown, change) in changes.iter().enumerate() {
            if text.len() > MOST_MARKDOWN_BYTES {
                return format!("{text}\n({} more)\n", changes.len() - shown);
            }
            text.extend(
                columns
                    .iter()
                    .map(|column| format!("| {} ", column.1(change))),
            );
            text += &format!(
                "| {} |\n",
                quoted(&change.entry().title()).replace('|', "\\|")
            );
        }
        text
    }

    pub fn json(&self) -> Value {
        let figures = |row: &Entry| {
            json!({
                "calls": row.calls as u64,
                "total_ns": row.total_ns as u64,
                "self_ns": row.self_ns as u64,
                "device_ns": row.device_ns as u64,
                "mean_ns": row.mean() as u64,
                "p99_ns": row.p99_ns.map(|time| time as u64),
                "starved_ns": row.starved_ns.map(|time| time as u64),
            })
        };
        let row = |change: &Change<'_>| {
            let (entry, [old, new]) = (change.entry(), change.rows.map(|row| row.map(figures)));
            json!({
                "domain": entry.domain, "name": entry.name, "origin": entry.origin,
                "group": entry.group, "kind": entry.kind(), "title": entry.title(),
                "verdict": change.verdict.word(), "moved": change.moved, "old": old, "new": new,
            })
        };
        json!({
            "version": json::VERSION,
            "threshold": self.threshold,
            "status": self.status(),
            "conclusion": self.conclusion(),
            "rows": self.changes.iter().map(row).collect::<Vec<_>>(),
            "devices": { "old": self.sides[0].devices, "new": self.sides[1].devices },
        })
    }

    fn conclusion(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let slower = self.count(|verdict| verdict == Verdict::Slower);
        let rows = match slower {
            0 => "No row is".into(),
            _ => counted(slower, "row is", "rows are"),
        };
        let percent = (self.threshold * 1e8).round() / 1e6;
        let mut summary = format!("{rows} slower by more than {percent}%");
        let noisy = self.count(|verdict| verdict == Verdict::Noisy);
        let open = self.count(|verdict| matches!(verdict, Verdict::TooFew | Verdict::TooSmall));
        for (count, what) in [
            (noisy, "changed by no more than scatter explains"),
            (open, "could not be judged"),
        ] {
            summary.extend((count > 0).then(|| format!("; {count} {what}")));
        }
        lines.push(match self.status() {
            crate::io::BAD_INPUT => "The new side cannot be judged.".into(),
            _ => summary + ".",
        });
        lines.extend(self.blind_spots.iter().map(describe));
        lines.extend(self.idle_time());
        let runs = self
            .sides
            .map(|side| side.rows.iter().map(|row| whole_runs(row).len()).max());
        lines.extend((runs[0].min(runs[1]) < Some(ENOUGH_RUNS)).then(|| FEW_RUNS.into()));
        lines
    }

    /// Of all devices together.
    fn idle_time(&self) -> Option<String> {
        let sum = |part: fn(&Device) -> f64| {
            let [old, new] = self
                .sides
                .map(|side| time(side.devices.iter().map(part).sum::<f64>() as u64));
            format!("{old} > {new}")
        };
        self.sides.iter().all(|side| !side.devices.is_empty()).then(|| {
            format!(
                "The devices were busy for {}, and idle for {}: late {}, queued {}, unknown {}.",
                sum(|device| device.busy_ns),
                sum(|device| device.late_ns + device.queued_ns + device.unknown_ns),
                sum(|device| device.late_ns),
                sum(|device| device.queued_ns),
                sum(|device| device.unknown_ns),
            )
        })
    }
}

impl Change<'_> {
    fn both(&self, show: impl Fn(&Entry) -> Option<String>) -> String {
        match self
            .rows
            .map(|row| row.and_then(&show).unwrap_or("-".into()))
        {
            [old, new] if old == new => new,
            [old, new] => format!("{old} > {new}"),
        }
    }

    fn times(&self, figure: fn(&Entry) -> Option<f64>) -> String {
        self.both(|row| Some(time(figure(row)? as u64)))
    }

    fn finding(&self) -> String {
        let mut text = self.verdict.word().to_string();
        if let Some(moved) = self.moved.first() {
            let figure = match moved.figure {
                Figure::Mean => "mean",
                Figure::Device => "device",
                Figure::P99 => "p99",
            };
            text += &format!(": {figure} {:+.0}%", 100.0 * (moved.ratio - 1.0));
            if let Some(rank) = moved.rank {
                let others = self.moved[1..]
                    .iter()
                    .filter(|moved| moved.rank.is_some())
                    .count();
                text += &format!(" on rank {rank}");
                text.extend((others > 0).then(|| format!(" and {others} more")));
            }
        }
        text
    }
}

fn describe(spot: &BlindSpot) -> String {
    const MOST_NAMED: usize = 5;
    match spot {
        BlindSpot::NothingJudged => format!("No row could be judged: {REQUIREMENT}."),
        BlindSpot::CutOff => {
            "The new side was cut off, or lacks a rank, where the old was whole.".into()
        }
        BlindSpot::Vanished(titles) => {
            let mut lost: Vec<_> = titles
                .iter()
                .take(MOST_NAMED)
                .map(|title| quoted(title))
                .collect();
            lost.extend(
                (titles.len() > MOST_NAMED)
                    .then(|| format!("and {} more", titles.len() - MOST_NAMED)),
            );
            format!(
                "Vanished, and in no judged row: {}. If that is meant, say so with --ignore.",
                lost.join(", ")
            )
        }
    }
}

/// A code span, in which Markdown finds no link, no tag and no mention.
pub fn quoted(name: &str) -> String {
    let name = Escaped(name, 260).to_string();
    let longest = name.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let space = if longest > 0 || name.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{space}{name}{space}{fence}")
}

fn signed_time(nanoseconds: f64) -> String {
    let sign = if nanoseconds < 0.0 { '-' } else { '+' };
    format!("{sign}{}", time(nanoseconds.abs() as u64))
}
