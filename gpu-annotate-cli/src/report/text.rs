//! The report for a terminal: the recorder's own table or tree, and what only files can tell.

use super::ranks::Ranks;
use super::standing;
use crate::read::{Ending, Query, Totals};
use gpu_annotate_trace::Report;
use gpu_annotate_trace::text::{Escaped, Quantity, Table, Time, counted, time};
use std::fmt::{self, Write};

const MOST_NAMED: usize = 8;
/// The table of device work has as many.
const MOST_KERNELS: usize = 20;

pub fn as_text(totals: &Totals, query: &Query) -> String {
    let mut out = String::new();
    write(&mut out, totals, query).expect("a string takes any text");
    out
}

/// One line for each thing that was lost, cut off or guessed.
pub fn notes(totals: &Totals, report: &Report) -> Vec<String> {
    let mut notes = report.notes();
    notes.extend(cut_off(totals));
    notes
}

fn write(out: &mut String, totals: &Totals, query: &Query) -> fmt::Result {
    let report = totals.sums.figures.report();
    let ranks = Ranks::new(totals, query);
    writeln!(out, "{}\n", heading(totals, &ranks))?;
    if query.tree {
        writeln!(out, "{}", report.call_tree())?;
    } else {
        writeln!(out, "{}", report.table())?;
    }
    if let Some(note) = cut_off(totals) {
        let separator = if report.notes().is_empty() { "\n" } else { "" };
        writeln!(out, "{separator}{note}")?;
    }
    if ranks.have_spread {
        write!(out, "\n{}", rank_table(&report, &ranks))?;
    }
    if let Some(field) = &query.rate {
        write!(out, "\n{}", rate_table(&report, totals, field))?;
    }
    standing::write(out, &totals.processes)
}

fn heading(totals: &Totals, ranks: &Ranks<'_>) -> String {
    let timed = || {
        totals
            .processes
            .iter()
            .filter(|process| process.began_ns > 0)
    };
    let began = timed().map(|process| process.began_ns).min().unwrap_or(0);
    let ended = timed().map(|process| process.ended_ns).max().unwrap_or(0);
    let processes = counted(totals.processes.len(), "process", "processes");
    let subject = match (&totals.processes[..], ranks.count) {
        ([only], _) => Escaped(&only.title, 200).to_string(),
        (_, 0) => processes,
        (all, count) if all.len() == count => format!("{count} ranks"),
        (_, count) => format!("{processes} of {}", counted(count, "rank", "ranks")),
    };
    format!("{subject}, {}", Time(ended.saturating_sub(began)))
}

fn cut_off(totals: &Totals) -> Option<String> {
    let cut = totals.processes.iter();
    let cut = cut.filter(|process| process.ending == Ending::CutOff);
    let mut names: Vec<_> = cut.map(|process| process.short_title()).collect();
    if names.len() > MOST_NAMED {
        let rest = names.split_off(MOST_NAMED).len();
        names.push(format!("and {rest} more"));
    }
    (!names.is_empty()).then(|| {
        format!(
            "Cut off (killed, crashed or still running), so the last events may be missing: {}.",
            names.join(", ")
        )
    })
}

fn rank_table(report: &Report, ranks: &Ranks<'_>) -> Table {
    let rows = report
        .rows
        .iter()
        .map(|row| (row.title.clone(), ranks.of_row(row)));
    let kernels = report.kernels.iter().take(MOST_KERNELS);
    let kernels =
        kernels.map(|kernel| (format!("{} (device)", kernel.name), ranks.of_kernel(kernel)));

    let mut table = Table::new(
        &["Ranks", "Min", "Mean", "Max", "Slowest"],
        "Total on each rank",
    );
    for (title, spread) in rows.chain(kernels) {
        if let Some(spread) = spread {
            let mut cells = vec![spread.count.to_string()];
            cells.extend([spread.min_ns, spread.mean_ns, spread.max_ns].map(time));
            cells.push(format!("rank {}", spread.slowest));
            table.add(cells, &title);
        }
    }
    table
}

fn rate_table(report: &Report, totals: &Totals, field: &str) -> Table {
    let sums = &totals.sums;
    let rows = report.rows.iter();
    let rows = rows.map(|row| {
        (
            row.title.clone(),
            sums.amounts.get(&(row.key.clone(), row.kind)),
        )
    });
    let kernels = report.kernels.iter();
    let kernels = kernels.map(|kernel| {
        (
            format!("{} (device)", kernel.name),
            sums.device_amounts.get(&kernel.name),
        )
    });

    let field = Escaped(field, 60);
    let mut table = Table::new(&[&field.to_string(), "Time", &format!("{field}/s")], "Name");
    for (title, amount) in rows.chain(kernels) {
        let Some(amount) = amount else { continue };
        let [duration, rate] = match amount.per_second() {
            Some(rate) => [time(amount.time), Quantity(rate).to_string()],
            None => ["-", "-"].map(String::from),
        };
        table.add(
            vec![Quantity(amount.sum).to_string(), duration, rate],
            &title,
        );
    }
    table
}
