//! The report for a terminal: the recorder's own table or tree, and what only files can tell.

use super::ranks::Ranks;
use super::titles::Titles;
use super::{hangs, idle, memory, rates, slowest, steps};
use crate::analysis::Answers;
use crate::analysis::query::Query;
use crate::analysis::totals::Totals;
use gpu_annotate_trace::Report;
use gpu_annotate_trace::text::{Escaped, Table, Time, counted, time};
use std::fmt::{self, Write};

/// The table of device work has as many.
const MOST_KERNELS: usize = 20;

pub fn as_text(answers: &Answers, query: &Query) -> String {
    let mut out = String::new();
    write(&mut out, answers, query).expect("a string takes any text");
    out
}

/// One line for each thing that was lost, cut off or guessed.
pub fn notes(totals: &Totals, report: &Report) -> Vec<String> {
    let mut notes = report.notes();
    notes.extend(hangs::notes(&totals.processes));
    notes
}

/// The answer to a question takes the place of the figures, unless those were asked for too.
fn write(out: &mut String, answers: &Answers, query: &Query) -> fmt::Result {
    let Answers { totals, report, .. } = answers;
    let titles = Titles::new(report);
    if let Some(idle) = &answers.idle {
        idle::write(out, idle, &titles)?;
        writeln!(out)?;
    }
    if let Some((calls, (_, name))) = answers.slowest.as_ref().zip(query.slowest.as_ref()) {
        let begins = totals.processes.iter().map(|process| process.began_ns);
        let start = begins.filter(|began| *began > 0).min().unwrap_or(0);
        slowest::write(out, calls, name, &titles, start)?;
        writeln!(out)?;
    }
    if let Some((all, name)) = answers.steps.as_ref().zip(query.over.as_ref()) {
        steps::write(out, &steps::Saved::new(all, report), name)?;
        writeln!(out)?;
    }
    if out.is_empty() || query.tree || !query.rates.is_empty() {
        return write_figures(out, answers, query);
    }
    let notes = notes(totals, report);
    if notes.is_empty() {
        out.pop();
    }
    notes.iter().try_for_each(|note| writeln!(out, "{note}"))
}

fn write_figures(out: &mut String, answers: &Answers, query: &Query) -> fmt::Result {
    let Answers { totals, report, .. } = answers;
    let ranks = Ranks::new(totals, query);
    writeln!(out, "{}\n", heading(totals, &ranks))?;
    if query.tree {
        writeln!(out, "{}", report.call_tree())?;
    } else {
        writeln!(out, "{}", report.table())?;
    }
    let notes = hangs::notes(&totals.processes);
    if !notes.is_empty() {
        let separator = if report.notes().is_empty() { "\n" } else { "" };
        writeln!(out, "{separator}{}", notes.join("\n"))?;
    }
    if ranks.have_spread {
        write!(out, "\n{}", rank_table(report, &ranks))?;
    }
    for rate in &answers.rates {
        write!(out, "\n{}", rates::table(rate, report))?;
    }
    memory::write(out, answers)?;
    if !query.idle {
        idle::write_hint(out, answers)?;
    }
    hangs::write(out, &totals.processes)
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
    let ranks_of_job = match hangs::job_size(&totals.processes) {
        size if size > ranks.count as u64 => format!("{} of {size} ranks", ranks.count),
        _ => counted(ranks.count, "rank", "ranks"),
    };
    let subject = match (&totals.processes[..], ranks.count) {
        ([only], _) => Escaped(&only.title, 200).to_string(),
        (_, 0) => processes,
        (all, count) if all.len() == count => ranks_of_job,
        _ => format!("{processes} of {ranks_of_job}"),
    };
    format!("{subject}, {}", Time(ended.saturating_sub(began)))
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
        &["Ranks", "Min", "Mean", "Max", "Max/min", "Max on"],
        "Total on each rank",
    );
    for (title, spread) in rows.chain(kernels) {
        if let Some(spread) = spread {
            let mut cells = vec![spread.count.to_string()];
            cells.extend([spread.min_ns, spread.mean_ns, spread.max_ns].map(time));
            cells.push(match spread.min_ns {
                0 => "-".into(),
                min => format!("{:.2}", spread.max_ns as f64 / min as f64),
            });
            cells.push(format!("rank {}", spread.slowest));
            table.add(cells, &title);
        }
    }
    table
}
