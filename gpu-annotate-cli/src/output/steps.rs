//! How rows drift over the steps and differ between ranks, as text and for JSON.

use super::screen::Screen;
use crate::analysis::math::{median, sum};
use crate::analysis::steps::{RowInStep, Series, Steps};
use gpu_annotate_trace::text::{Escaped, Table, Time, counted, percent, time, time_or_dash};
use gpu_annotate_trace::{Report, Row};
use serde::{Serialize, Serializer};
use std::cmp::Reverse;

const MOST_LINES: usize = 8;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const MOST_BARS: usize = 20;

/// The rows that are in any step, in the report's order.
pub struct Saved<'a> {
    steps: &'a Steps,
    rows: Vec<(&'a Row, &'a Series)>,
}

#[derive(Serialize)]
pub struct SavedStep<'a> {
    pub step: usize,
    pub began_ns: u64,
    pub duration_ns: u64,
    pub ranks: u64,
    pub rows: Vec<SavedRow<'a>>,
}

#[derive(Serialize)]
pub struct SavedRow<'a> {
    name: &'a str,
    pub title: &'a str,
    pub mean_ns: u64,
    pub max_ns: u64,
    pub max_on: &'a str,
    /// The times are the device's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    on_device: bool,
}

impl<'a> Saved<'a> {
    pub fn new(steps: &'a Steps, report: &'a Report) -> Self {
        let rows = report
            .rows
            .iter()
            .filter_map(|row| Some((row, steps.of_row(row)?)));
        Self {
            steps,
            rows: rows.collect(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = SavedStep<'a>> {
        self.steps.steps.iter().enumerate().map(|(index, step)| {
            let in_step = |(row, series): &(&'a Row, &Series)| {
                let all = &series.steps;
                let own = all[all
                    .binary_search_by_key(&index, |own| own.step as usize)
                    .ok()?];
                Some(SavedRow {
                    name: &row.key.name,
                    title: &row.title,
                    mean_ns: own.mean,
                    max_ns: own.max,
                    max_on: &self.steps.ranks[own.rank as usize].title,
                    on_device: series.is_device_time,
                })
            };
            SavedStep {
                step: index,
                began_ns: step.began,
                duration_ns: step.duration,
                ranks: step.ranks,
                rows: self.rows.iter().filter_map(in_step).collect(),
            }
        })
    }
}

impl Serialize for Saved<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.iter())
    }
}

pub fn write(screen: &mut Screen, all: &Saved<'_>, name: &str) {
    let Steps {
        steps, ranks, cut, ..
    } = all.steps;
    let on_ranks = if ranks.len() > 1 {
        format!(" on {} ranks", ranks.len())
    } else {
        String::new()
    };
    screen.text(format!(
        "{} of {}{on_ranks}, whose median is {}.",
        counted(steps.len(), "step", "steps"),
        Escaped(name, 200),
        Time(median(steps.iter().map(|step| step.duration).collect()))
    ));
    let most = if screen.shows_all() {
        usize::MAX
    } else {
        MOST_LINES
    };
    if !steps.is_empty() {
        screen.table(drift_table(all, most));
    }
    let mut notes = Vec::new();
    if all.steps.has_imbalance {
        screen.table(imbalance_table(all, most));
        notes.push(
            "In a range that waits for others, the largest rank is the one that came first.".into(),
        );
    }
    let fewest = ranks.iter().min_by_key(|rank| rank.steps);
    if let Some(rank) = fewest.filter(|rank| rank.steps < steps.len()) {
        notes.push(format!(
            "Only {} of them on {}: the other steps compare the ranks that have them.",
            rank.steps, rank.title
        ));
    }
    if *cut > 0 {
        notes.push(format!(
            "Left out, since only a part was recorded: {}.",
            counted(*cut, "call", "calls")
        ));
    }
    screen.text(notes.join("\n"));
}

fn title(row: &Row, series: &Series) -> String {
    match series.is_device_time {
        true => format!("{} (device)", row.title),
        false => row.title.clone(),
    }
}

/// The rows whose time in a step changed most from the first tenth of the steps to the last.
fn drift_table(all: &Saved<'_>, most_lines: usize) -> Table {
    let count = all.steps.steps.len();
    let tenth = count.div_ceil(10);
    let line = |(row, series): &(&Row, &Series)| {
        let own = &series.steps;
        let usual = |from: usize| {
            let in_tenth = own
                .iter()
                .filter(|own| (from..from + tenth).contains(&(own.step as usize)));
            let mut times: Vec<_> = in_tenth.map(|own| own.mean).collect();
            times.resize(tenth, 0);
            median(times)
        };
        let (first, last) = (usual(0), usual(count - tenth));
        let change = match first {
            0 => "-".into(),
            _ => format!("{:+.0}%", 100.0 * (last as f64 / first as f64 - 1.0)),
        };
        let peak = own
            .iter()
            .min_by_key(|own| Reverse(own.max))
            .map_or((0, 0), |own| (own.max, own.step));
        let cells = [
            time_or_dash(first),
            time_or_dash(last),
            change,
            time(peak.0),
            peak.1.to_string(),
            bars(own, count),
        ];
        // Rows that hardly change come in the order of their size.
        let weight = first
            .abs_diff(last)
            .max(sum(own.iter().map(|own| own.mean)) / count as u64 / 20);
        (Reverse(weight), cells, title(row, series))
    };
    let mut lines: Vec<_> = all.rows.iter().map(line).collect();
    lines.sort_by_key(|line| line.0);
    let headings = ["First", "Last", "Drift", "Max", "In step", "Over the run"];
    let mut table = Table::new(&headings, "Time in a step");
    for (_, cells, title) in lines.iter().take(most_lines) {
        table.add(cells, title);
    }
    table.add_rest(lines.len(), most_lines);
    table
}

/// Each bar is the mean of an equal part of the steps, on a scale from 0.
fn bars(row: &[RowInStep], steps: usize) -> String {
    let count = steps.min(MOST_BARS);
    let mut means = vec![0.0; count];
    for own in row {
        let bar = own.step as usize * count / steps;
        let width = ((bar + 1) * steps).div_ceil(count) - (bar * steps).div_ceil(count);
        means[bar] += own.mean as f64 / width as f64;
    }
    let top = means.iter().copied().fold(1.0, f64::max);
    means
        .iter()
        .map(|mean| BARS[(mean / top * 7.0).round() as usize])
        .collect()
}

fn imbalance_table(all: &Saved<'_>, most_lines: usize) -> Table {
    let mut rows = all.rows.clone();
    rows.sort_by_cached_key(|(_, series)| Reverse(series.imbalance()));
    let headings = ["Imbalance", "Largest", "Mean", "Most on", "Its part"];
    let mut table = Table::new(&headings, "Step by step, the largest rank against the mean");
    for (row, series) in rows.iter().take(most_lines) {
        let own = &series.steps;
        let mut by_rank = vec![0.0; all.steps.ranks.len()];
        for step in own {
            by_rank[step.rank as usize] += step.max.saturating_sub(step.mean) as f64;
        }
        let most = by_rank
            .iter()
            .zip(&all.steps.ranks)
            .max_by(|a, b| a.0.total_cmp(b.0));
        let lost = series.imbalance();
        let sums = [
            lost,
            sum(own.iter().map(|own| own.max)),
            sum(own.iter().map(|own| own.mean)),
        ];
        let whose = most
            .filter(|_| lost > 0)
            .map(|(part, rank)| [rank.title.clone(), percent(part / lost as f64)]);
        table.add(
            sums.map(time)
                .into_iter()
                .chain(whose.into_iter().flatten()),
            &title(row, series),
        );
    }
    table.add_rest(rows.len(), most_lines);
    table
}
