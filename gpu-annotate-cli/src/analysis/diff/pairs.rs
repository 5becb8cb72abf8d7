//! Matches each row of the new side with its counterpart on the old side.
//!
//! Code may move and keep its name, so origins count only among rows of one name. Line numbers shift
//! with every edit, so such rows of one file are matched by their order.

use super::entry::Entry;
use super::side::Side;
use std::collections::BTreeMap;

/// A row on the old and on the new side. At least one is present.
pub type Pair<'a> = [Option<&'a Entry>; 2];

/// The pair's two rows, if both sides have one.
pub fn both<'a>([old, new]: &Pair<'a>) -> Option<[&'a Entry; 2]> {
    Some([(*old)?, (*new)?])
}

/// Pairs all rows but marks. Each row is in exactly one pair.
pub fn pairs(sides: [&Side; 2]) -> Vec<Pair<'_>> {
    let mut by_name = BTreeMap::<_, BTreeMap<_, [Vec<&Entry>; 2]>>::new();
    for (index, side) in sides.into_iter().enumerate() {
        for entry in side.rows.iter().filter(|row| !row.is_mark()) {
            let name = (
                &entry.domain,
                &entry.name,
                entry.kind(),
                group(entry, &side.by),
            );
            let by_file = by_name.entry(name).or_default();
            by_file.entry(file_and_line(entry).0).or_default()[index].push(entry);
        }
    }
    let mut pairs = Vec::new();
    for by_file in by_name.into_values() {
        let mut moved = [Vec::new(), Vec::new()];
        for [old, new] in by_file.into_values() {
            if old.is_empty() || new.is_empty() {
                moved[0].extend(old);
                moved[1].extend(new);
            } else {
                pair_in_order([old, new], &mut pairs);
            }
        }
        pair_in_order(moved, &mut pairs);
    }
    pairs
}

/// The parts of a row's group, without the ids of threads and processes, which differ between runs.
fn group<'a>(entry: &'a Entry, by: &[String]) -> Vec<&'a str> {
    let is_by = |word: &str| by.iter().any(|by| by == word);
    let without_id = |part: &'a str| match part.rsplit_once(' ') {
        Some(("process", _)) if is_by("rank") => "process",
        Some((name, id)) if is_by("thread") && name != "rank" && id.parse::<u64>().is_ok() => name,
        _ => part,
    };
    entry.group.split(", ").map(without_id).collect()
}

/// Splits a row's origin into file and line. A function's origin is its path, and gets line 0.
fn file_and_line(entry: &Entry) -> (&str, u64) {
    let split = entry.origin.rsplit_once(':');
    let with_line = split.and_then(|(file, line)| Some((file, line.parse().ok()?)));
    with_line.unwrap_or((&entry.origin, 0))
}

/// Aligns two lists of rows in source order, and leaves the extra rows of the longer list unmatched.
///
/// This is Needleman-Wunsch sequence alignment, by dynamic programming, with gaps only in the shorter
/// list. Matching two rows costs the log ratios of their means and of their call counts.
fn pair_in_order<'a>(mut sides: [Vec<&'a Entry>; 2], pairs: &mut Vec<Pair<'a>>) {
    for rows in &mut sides {
        rows.sort_by_key(|entry| (file_and_line(entry), &entry.group));
    }
    let more = usize::from(sides[1].len() > sides[0].len());
    let (longer, shorter) = (&sides[more], &sides[1 - more]);
    let log_ratio = |a: f64, b: f64| (a.max(1.0) / b.max(1.0)).ln().abs();
    // For each number of rows skipped so far: the lowest cost, and the matched indices of `longer`.
    let mut best = vec![(0.0, Vec::new()); longer.len() - shorter.len() + 1];
    for (index, row) in shorter.iter().enumerate() {
        let mut so_far = (f64::INFINITY, Vec::new());
        for (skipped, (distance, matched)) in best.iter_mut().enumerate() {
            let candidate = longer[index + skipped];
            *distance +=
                log_ratio(row.mean(), candidate.mean()) + log_ratio(row.calls, candidate.calls);
            matched.push(index + skipped);
            if *distance < so_far.0 {
                so_far = (*distance, matched.clone());
            }
            (*distance, *matched) = so_far.clone();
        }
    }
    let (_, matched) = best.pop().unwrap_or_default();
    for (index, row) in longer.iter().enumerate() {
        let mut pair = [matched.binary_search(&index).ok().map(|at| shorter[at]); 2];
        pair[more] = Some(row);
        pairs.push(pair);
    }
}
