//! Short ways to feed the accumulators.

use gpu_annotate_trace::{Figures, Key, Options, Report, Row, ThreadFigures};

pub fn thread() -> ThreadFigures {
    ThreadFigures::new(Options::default())
}

pub fn key(name: &str) -> Key<'_> {
    Key {
        name: name.into(),
        ..Key::default()
    }
}

pub fn push(thread: &mut ThreadFigures, time: u64, name: &str) {
    let row = thread.row(&key(name));
    thread.push(time, row);
}

pub fn range(thread: &mut ThreadFigures, begin: u64, end: u64, name: &str) {
    push(thread, begin, name);
    thread.pop(end);
}

pub fn merged<'a>(parts: impl IntoIterator<Item = &'a Figures>) -> Report {
    let mut all = Figures::default();
    for part in parts {
        all.merge(part);
    }
    all.report()
}

#[track_caller]
pub fn row<'a>(report: &'a Report, title: &str) -> &'a Row {
    let found = report.rows.iter().find(|row| row.title == title);
    found.unwrap_or_else(|| panic!("no {title} in\n{}", report.table()))
}
