//! `--html`: the overview, one step's timeline and all tables as one self-contained page.

mod timeline;

use super::overview::OverviewText;
use super::ranks::Ranks;
use super::titles::Titles;
use super::{idle, memory, rates, text};
use crate::analysis::Answers;
use crate::analysis::query::Query;
use anyhow::Result;
use gpu_annotate_trace::text::Table;
use minijinja::{Environment, context};
use serde::Serialize;
use timeline::Timeline;

/// The page stays under this size, so that it can be sent by mail.
const MOST_BYTES: usize = 1_900_000;
/// How many rows a table and how many bars a lane may have at first. While the page is too large,
/// this is halved.
const MOST_ITEMS: usize = 2048;

#[derive(Serialize)]
struct PageTable<'a> {
    title: &'a str,
    /// Each has a name and its cells. The first has the headings.
    lines: Vec<(&'a str, &'a [String])>,
    left_out: usize,
}

impl<'a> PageTable<'a> {
    fn list(tables: &'a [(&'a str, Table)], most: usize) -> Vec<Self> {
        let filled = tables.iter().filter(|(_, table)| !table.is_empty());
        let tables = filled.map(|(title, table)| Self {
            title,
            lines: table.lines().take(most + 1).collect(),
            left_out: table.len().saturating_sub(most),
        });
        tables.collect()
    }
}

/// The template escapes all text, since its name ends in `.html`.
pub fn page(answers: &Answers, query: &Query) -> Result<String> {
    let mut environment = Environment::new();
    environment.add_template("page.html", include_str!("page.html"))?;
    let template = environment.get_template("page.html")?;

    let titles = Titles::new(&answers.report);
    let ranks = Ranks::new(&answers.totals, query);
    let overview = answers.overview.as_ref().map(|overview| OverviewText {
        overview,
        answers,
        titles: &titles,
    });
    let findings = overview.iter().flat_map(|text| {
        text.overview
            .findings
            .iter()
            .map(|finding| text.sentences(finding))
    });
    let findings: Vec<_> = findings.collect();
    let of_step = overview.iter().flat_map(|text| {
        [
            ("Phases", text.phase_table(false)),
            ("Top kernels", text.kernel_table(10)),
        ]
    });
    let of_step: Vec<_> = of_step.collect();
    let tables = full_tables(answers, &titles, &ranks);
    let notes = [text::notes(answers), memory::sentences(answers, &titles)].concat();

    let mut most = MOST_ITEMS;
    loop {
        let page = template.render(context! {
            subject => text::heading(&answers.totals, &ranks),
            headline => overview.as_ref().map(OverviewText::headline).unwrap_or_default(),
            findings => &findings[..findings.len().min(most)],
            timeline => answers.overview.as_ref().map(|overview| Timeline::new(answers, overview, &titles, most)),
            of_step => PageTable::list(&of_step, most),
            tables => PageTable::list(&tables, most),
            notes => &notes[..notes.len().min(most)],
            notes_left_out => notes.len().saturating_sub(most),
        })?;
        if page.len() <= MOST_BYTES || most == 1 {
            return Ok(page);
        }
        most /= 2;
    }
}

fn full_tables(
    answers: &Answers,
    titles: &Titles<'_>,
    ranks: &Ranks<'_>,
) -> Vec<(&'static str, Table)> {
    let report = &answers.report;
    let [async_ranges, kernels, queues, counters] = report.section_tables();
    let devices: Vec<_> = answers.devices.iter().map(|device| &device.times).collect();
    let mut tables = vec![
        ("Ranges", report.row_table()),
        ("Call tree", report.tree_table(MOST_ITEMS)),
        ("Async ranges", async_ranges),
        ("Kernels", kernels),
        ("Waits", idle::wait_table(&answers.waits, titles)),
        ("Devices", idle::device_table(&devices)),
        ("Queues", queues),
        ("Memory", memory::row_table(answers, titles, usize::MAX)),
        ("Ranks", text::rank_table(report, ranks)),
        ("Counters", counters),
    ];
    tables.extend(
        answers
            .rates
            .iter()
            .map(|rate| ("Rate", rates::table(rate, report))),
    );
    tables
}
