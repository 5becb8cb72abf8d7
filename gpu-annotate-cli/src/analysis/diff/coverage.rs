//! What keeps a gate from passing though nothing is slower.

use super::change::Change;
use super::entry::Entry;
use super::side::Side;
use super::verdict::{self, Verdict};
use gpu_annotate_trace::Key;
use std::collections::{HashMap, HashSet};

pub enum BlindSpot {
    NothingJudged,
    CutOff,
    Vanished(Vec<String>),
}

pub(super) fn spots([old, new]: [&Side; 2], changes: &[Change<'_>]) -> Vec<BlindSpot> {
    let mut spots = Vec::new();
    let judged = changes.iter().filter(|change| change.verdict.is_judged());
    let judged: HashMap<_, _> = judged
        .filter_map(|change| change.rows[0])
        .map(|row| (row.key(), row))
        .collect();
    if judged.is_empty() {
        spots.push(BlindSpot::NothingJudged);
    }
    if new.share_cut_off() > old.share_cut_off() {
        spots.push(BlindSpot::CutOff);
    }

    // A value of `--by` may go missing, as long as its row has others.
    let grouped = new.rows.iter().filter(|_| !new.by.is_empty());
    let grouped: HashSet<_> = grouped.map(|row| (&row.domain, &row.name)).collect();
    let vanished = changes
        .iter()
        .filter(|change| change.verdict == Verdict::Vanished);
    let lost: Vec<_> = (vanished.map(Change::entry))
        .filter(|row| {
            verdict::obstacle(row, row).is_none() && !grouped.contains(&(&row.domain, &row.name))
        })
        .filter(|row| !is_enclosed(row, old, &judged))
        .map(|row| row.title())
        .collect();
    spots.extend((!lost.is_empty()).then_some(BlindSpot::Vanished(lost)));
    spots
}

/// Whether each way up from it through its callers leads to a judged row.
fn is_enclosed(row: &Entry, side: &Side, judged: &HashMap<Key<'_>, &Entry>) -> bool {
    let Some(callers) = &row.callers else {
        // An earlier version's report has no callers, but the row may have no room anywhere else.
        let ranges = side.rows.iter().filter(|row| !row.is_on_device);
        let kernels = side.rows.iter().filter(|row| row.is_on_device);
        let is_around = |outer: &&Entry| match row.is_on_device {
            true => {
                kernels.clone().map(|row| row.total_ns).sum::<f64>() - outer.device_ns
                    < row.total_ns
            }
            false => {
                ranges.clone().map(|row| row.self_ns).sum::<f64>() - outer.total_ns < row.total_ns
                    && outer.total_ns - outer.self_ns >= row.total_ns
            }
        };
        return judged.values().any(is_around);
    };
    let (mut to_visit, mut seen) = (callers.clone(), HashSet::new());
    while let Some(place) = to_visit.pop() {
        let Some(caller) = place.and_then(|place| side.rows.get(place)) else {
            return false;
        };
        if !judged.contains_key(&caller.key()) && seen.insert(place) {
            to_visit.extend(caller.callers.iter().flatten());
        }
    }
    !callers.is_empty()
}
