//! Finds what the new side's recording has lost. A gate passes only what it has judged.

use super::change::{Change, Verdict};
use super::entry::Entry;
use super::side::Side;
use gpu_annotate_trace::Key;
use std::collections::{BTreeMap, HashMap, HashSet};

/// The new side may lack this much more of its launches' work than the old. A program that exits
/// without waiting for the device leaves a few launches without work.
const TOLERATED_LOSS: f64 = 0.005;
/// The name and the group of the rows that take the events for which there was no room.
const OVERFLOW: [&str; 2] = ["(other names)", "(other values)"];

/// A reason why the gate cannot pass, though no row is slower.
pub enum BlindSpot {
    NothingJudged,
    /// A larger share of the new side's processes was cut off than of the old side's.
    CutOff,
    /// This many of the new side's ranks are missing from some or all of its runs.
    MissingRanks(u64),
    /// The new side's recording lost events, for these causes.
    LostEvents(Vec<String>),
    /// This many of the new side's launches have no work with valid times.
    LostWork(u64),
    /// The old side has device work, and the new side has none.
    NoDeviceWork,
    /// These rows hold names that had no room for rows of their own.
    Overflow(Vec<String>),
    /// These rows have vanished, and no judged row was around them.
    Vanished(Vec<String>),
}

/// All reasons why the new side cannot be judged in full.
pub fn blind_spots([old, new]: [&Side; 2], changes: &[Change<'_>]) -> Vec<BlindSpot> {
    let judged = changes.iter().filter(|change| change.verdict.is_judged());
    let judged: HashMap<_, _> = judged
        .filter_map(|change| change.rows[0])
        .map(|row| (row.key(), row))
        .collect();
    let listed = |titles: Vec<String>| Some(titles).filter(|titles| !titles.is_empty());
    let lost = new.caveats.lost.iter().filter(|(_, count)| **count > 0.0);

    let (lost_work, lost_share) = work_without_times(new);
    let has_work = |side: &Side| side.device_rows().next().is_some();
    let spots = [
        judged.is_empty().then_some(BlindSpot::NothingJudged),
        (share_cut_off(new) > share_cut_off(old)).then_some(BlindSpot::CutOff),
        missing_ranks(old, new).map(BlindSpot::MissingRanks),
        listed(lost.map(|(cause, _)| cause.clone()).collect()).map(BlindSpot::LostEvents),
        (lost_share > work_without_times(old).1 + TOLERATED_LOSS)
            .then_some(BlindSpot::LostWork(lost_work as u64)),
        (has_work(old) && !has_work(new)).then_some(BlindSpot::NoDeviceWork),
        listed(overflowing(changes)).map(BlindSpot::Overflow),
        listed(vanished([old, new], changes, &judged)).map(BlindSpot::Vanished),
    ];
    spots.into_iter().flatten().collect()
}

fn share_cut_off(side: &Side) -> f64 {
    let cut_off = side.processes.iter().filter(|process| process.is_cut_off());
    cut_off.count() as f64 / side.processes.len().max(1) as f64
}

/// The number of ranks that some run of the new side lacks, if that is more than the old side lacks.
fn missing_ranks(old: &Side, new: &Side) -> Option<u64> {
    let ranks = |side: &Side| {
        HashSet::<u64>::from_iter(side.processes.iter().filter_map(|process| process.rank))
    };
    let size = |side: &Side| {
        side.processes
            .iter()
            .filter_map(|process| process.ranks)
            .max()
    };
    // Where the launcher gave no size, the job is taken to be the other side's.
    let old_size = size(old).or(size(new)).unwrap_or(ranks(old).len() as u64);
    let new_size = size(new)
        .or(size(old))
        .unwrap_or(ranks(old).union(&ranks(new)).count() as u64);
    let missing = new_size.saturating_sub(complete_ranks(new));
    (!new.processes.is_empty() && missing > old_size.saturating_sub(complete_ranks(old)))
        .then_some(missing)
}

/// The number of ranks that all of a side's runs have. A side without ranks counts its processes, since
/// it may be the same job under another launcher.
fn complete_ranks(side: &Side) -> u64 {
    let mut processes = BTreeMap::<u64, usize>::new();
    for rank in side.processes.iter().filter_map(|process| process.rank) {
        *processes.entry(rank).or_default() += 1;
    }
    let runs = side.runs();
    let complete = match processes.values().max() {
        Some(most) => processes
            .values()
            .filter(|count| **count >= runs.min(*most))
            .count(),
        None => side.processes.len() / runs,
    };
    complete as u64
}

/// The number of launches whose work is missing or invalid, and their share of all.
fn work_without_times(side: &Side) -> (f64, f64) {
    let lost = side.caveats.never_finished_work + side.caveats.invalid_work;
    let timed: f64 = side.device_rows().map(|row| row.calls).sum();
    (lost, lost / (lost + timed).max(1.0))
}

/// The titles of the rows that many names share for lack of room, if they are large enough to judge.
fn overflowing(changes: &[Change<'_>]) -> Vec<String> {
    let rows = changes.iter().filter_map(|change| {
        let mut rows = change.rows.into_iter().flatten();
        rows.find(|row| {
            (row.name == OVERFLOW[0] || row.group == OVERFLOW[1]) && could_be_judged(row)
        })
    });
    rows.map(Entry::title).collect()
}

fn could_be_judged(row: &Entry) -> bool {
    Verdict::of_unjudgeable([row, row]).is_none()
}

/// The titles of the vanished rows whose time no judged row accounts for.
fn vanished(
    [old, new]: [&Side; 2],
    changes: &[Change<'_>],
    judged: &HashMap<Key<'_>, &Entry>,
) -> Vec<String> {
    // A value of `--by` may go missing, as long as its row has others.
    let grouped = new.rows.iter().filter(|_| !new.by.is_empty());
    let grouped: HashSet<_> = grouped.map(|row| (&row.domain, &row.name)).collect();
    (changes
        .iter()
        .filter(|change| change.verdict == Verdict::Vanished))
    .map(Change::entry)
    .filter(|row| could_be_judged(row) && !grouped.contains(&(&row.domain, &row.name)))
    .filter(|row| !is_enclosed(row, old, judged))
    .map(Entry::title)
    .collect()
}

/// Whether every path from a row up through its callers reaches a judged row.
fn is_enclosed(row: &Entry, side: &Side, judged: &HashMap<Key<'_>, &Entry>) -> bool {
    let Some(callers) = &row.callers else {
        return judged
            .values()
            .any(|outer| fits_only_inside(row, outer, side));
    };
    let (mut to_visit, mut seen) = (callers.clone(), HashSet::new());
    while let Some(index) = to_visit.pop() {
        let Some(caller) = index.and_then(|index| side.rows.get(index)) else {
            return false;
        };
        if !judged.contains_key(&caller.key()) && seen.insert(index) {
            to_visit.extend(caller.callers.iter().flatten());
        }
    }
    !callers.is_empty()
}

/// For a report of an earlier release, which has no callers: whether the time outside `outer` is too
/// short to hold the row.
fn fits_only_inside(row: &Entry, outer: &Entry, side: &Side) -> bool {
    if row.is_on_device {
        let on_device: f64 = side.device_rows().map(|row| row.total_ns).sum();
        return on_device - outer.device_ns < row.total_ns;
    }
    let ranges = side.rows.iter().filter(|row| !row.is_on_device);
    let on_host: f64 = ranges.map(|row| row.self_ns).sum();
    on_host - outer.total_ns < row.total_ns && outer.total_ns - outer.self_ns >= row.total_ns
}
