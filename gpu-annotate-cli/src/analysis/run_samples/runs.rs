//! What each row did in each run of a program, and on each of its ranks.
//!
//! A file is a run. Where ranks have files of their own, the first of each rank make the first run.

use super::batches::{Course, Courses, RowName};
use crate::model::ProcessInfo;
use foldhash::{HashMap, HashSet};
use gpu_annotate_trace::{Durations, Key, Report, RowKind};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A row in some processes of one run.
#[derive(Clone, Default)]
pub struct Part {
    began: u64,
    pub calls: u64,
    pub durations: Durations,
    pub device_time: u64,
    pub course: Course,
}

#[derive(Default)]
pub struct Runs {
    /// By rank, and then by file.
    parts: HashMap<RowName, BTreeMap<Option<u64>, BTreeMap<PathBuf, Part>>>,
    pub callers: HashMap<RowName, HashSet<Option<RowName>>>,
}

impl Runs {
    pub fn add(&mut self, path: &Path, facts: &ProcessInfo, report: Report, courses: Courses) {
        let rows = report
            .rows
            .into_iter()
            .filter(|row| row.kind != RowKind::Mark);
        let rows = rows.map(|row| {
            (
                (row.key, Some(row.kind)),
                row.calls,
                row.durations,
                row.device_time,
            )
        });
        let kernels = report.kernels.into_iter();
        let kernels =
            kernels.map(|row| ((row.key().to_static(), None), row.calls, row.durations, 0));
        for (name, calls, durations, device_time) in rows.chain(kernels) {
            let part = Part {
                began: facts.began_ns,
                calls,
                durations,
                device_time,
                course: courses
                    .rows
                    .get(&without_rank(&name))
                    .cloned()
                    .unwrap_or_default(),
            };
            let files = self
                .parts
                .entry(name)
                .or_default()
                .entry(facts.rank)
                .or_default();
            files.entry(path.into()).or_default().add(&part);
        }
        for (row, caller) in courses.callers {
            self.callers.entry(row).or_default().insert(caller);
        }
    }

    /// The whole runs, and then each rank's if there are several. The earliest are first.
    pub fn of(&self, name: &RowName) -> Vec<(Option<u64>, Part)> {
        let (mut whole, mut of_ranks) = (Vec::new(), Vec::new());
        let ranks = self.parts.get(name).into_iter().flatten();
        for (rank, files) in ranks.clone() {
            let mut parts: Vec<_> = files.values().collect();
            parts.sort_by_key(|part| part.began);
            whole.resize(whole.len().max(parts.len()), (None, Part::default()));
            for (part, (_, run)) in parts.into_iter().zip(&mut whole) {
                run.add(part);
                of_ranks.extend(rank.map(|rank| (Some(rank), part.clone())));
            }
        }
        if ranks.count() > 1 {
            whole.append(&mut of_ranks);
        }
        whole
    }
}

/// Courses are of one process, so they do not split device work as `--by rank` does.
pub fn without_rank((key, kind): &RowName) -> RowName {
    let group = if kind.is_some() {
        key.group.clone()
    } else {
        "".into()
    };
    (
        Key {
            group,
            ..key.clone()
        },
        *kind,
    )
}

impl Part {
    fn add(&mut self, other: &Self) {
        self.began = self.began.max(other.began);
        self.calls += other.calls;
        self.durations.merge(&other.durations);
        self.device_time = self.device_time.saturating_add(other.device_time);
        self.course.calls.append(&other.course.calls);
        self.course.work.append(&other.course.work);
    }
}
