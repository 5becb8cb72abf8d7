//! The report for a terminal: chooses what to show, and in which order.

use super::overview::OverviewText;
use super::ranks::Ranks;
use super::screen::Screen;
use super::titles::Titles;
use super::{faults, hangs, idle, memory, rates, slowest, steps};
use crate::analysis::Answers;
use crate::analysis::query::Query;
use crate::analysis::totals::Totals;
use gpu_annotate_trace::Report;
use gpu_annotate_trace::text::{Escaped, Table, Time, counted, short_kernel_names, time};

/// The call tree's lines without `--all`.
const MOST_TREE_LINES: usize = 40;
const KERNEL_WIDTH: usize = 48;

/// The answer to a question takes the place of the figures, unless those were asked for too.
pub fn as_text(answers: &Answers, query: &Query) -> String {
    let Answers { totals, report, .. } = answers;
    let titles = Titles::new(report);
    let mut screen = Screen::new(query.shows_all, answers.overview.is_some());
    let asks_for_figures = query.tree || !query.rates.is_empty();
    let asks_question = query.idle || query.slowest.is_some() || query.over.is_some();
    let overview = answers.overview.as_ref().map(|overview| OverviewText {
        overview,
        answers,
        titles: &titles,
    });
    let overview = overview.filter(|_| {
        !asks_for_figures && !query.idle && query.slowest.is_none() && query.by.is_empty()
    });

    screen.list(faults::sentences(answers, &titles));
    if let Some(overview) = &overview {
        overview.write(&mut screen);
    }
    write_answers(&mut screen, answers, query, &titles);
    let shows_figures =
        asks_for_figures || !asks_question && (overview.is_none() || query.shows_all);
    let ranks = Ranks::new(totals, query);
    if shows_figures {
        write_figures(&mut screen, answers, query, &ranks);
    } else if !asks_question {
        let [async_ranges, _, _, counters] = report.section_tables();
        screen.table(async_ranges);
        screen.table(counters);
    }
    screen.list(coverage_notes(totals, report));
    if shows_figures && ranks.have_spread {
        screen.table(rank_table(report, &ranks));
    }
    for rate in &answers.rates {
        screen.table(rates::table(rate, report));
    }
    if shows_figures || !asks_question {
        memory::write(&mut screen, answers, &titles);
        hangs::write(&mut screen, &totals.processes);
    }
    if let Some((option, shows)) = overview.map(|overview| overview.next_question()) {
        screen.text(format!(
            "Next: `gpu-annotate report FILE {option}` {shows}. `--all` gives every row."
        ));
    }
    screen.finish()
}

/// One sentence for each thing that failed, or was lost, cut off or guessed.
pub fn notes(answers: &Answers) -> Vec<String> {
    let mut notes = faults::sentences(answers, &Titles::new(&answers.report));
    notes.extend(coverage_notes(&answers.totals, &answers.report));
    notes
}

fn coverage_notes(totals: &Totals, report: &Report) -> Vec<String> {
    let mut notes = report.notes();
    notes.extend(hangs::notes(&totals.processes));
    notes
}

fn write_answers(screen: &mut Screen, answers: &Answers, query: &Query, titles: &Titles<'_>) {
    if let Some(idle) = &answers.idle {
        idle::write(screen, answers, idle, titles);
    }
    if let Some((calls, (_, name))) = answers.slowest.as_ref().zip(query.slowest.as_ref()) {
        let begins = answers
            .totals
            .processes
            .iter()
            .map(|process| process.began_ns);
        let start = begins.filter(|began| *began > 0).min().unwrap_or(0);
        slowest::write(screen, calls, name, titles, start);
    }
    if let Some((all, name)) = answers.steps.as_ref().zip(query.over.as_ref()) {
        steps::write(screen, &steps::Saved::new(all, &answers.report), name);
    }
}

fn write_figures(screen: &mut Screen, answers: &Answers, query: &Query, ranks: &Ranks<'_>) {
    let report = &answers.report;
    screen.text(heading(&answers.totals, ranks));
    match (query.tree, query.shows_all) {
        (false, _) => screen.table(report.row_table()),
        (true, true) => screen.table(report.tree_table(usize::MAX)),
        // The tree chooses its own lines, by size and not by position.
        (true, false) => screen.fixed_table(report.tree_table(MOST_TREE_LINES)),
    }
    report
        .section_tables()
        .into_iter()
        .for_each(|table| screen.table(table));
}

pub fn heading(totals: &Totals, ranks: &Ranks<'_>) -> String {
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

pub fn rank_table(report: &Report, ranks: &Ranks<'_>) -> Table {
    let rows = report
        .rows
        .iter()
        .map(|row| (row.title.clone(), ranks.of_row(row)));
    let names: Vec<_> = report.kernels.iter().map(|kernel| &kernel.name).collect();
    let kernels = report
        .kernels
        .iter()
        .zip(short_kernel_names(&names, KERNEL_WIDTH));
    let kernels =
        kernels.map(|(kernel, name)| (format!("{name} (device)"), ranks.of_kernel(kernel)));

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
