//! Which row of the new side is which of the old.
//!
//! Code may move and still have its name, so origins count only among rows of one name. Lines shift
//! with every edit, so those of one file pair by their order.

use super::entry::Entry;
use super::side::Side;
use std::collections::BTreeMap;

pub type Pair<'a> = [Option<&'a Entry>; 2];

pub fn pairs(sides: [&Side; 2]) -> Vec<Pair<'_>> {
    let mut by_name = BTreeMap::<_, BTreeMap<_, [Vec<&Entry>; 2]>>::new();
    for (index, side) in sides.into_iter().enumerate() {
        for entry in side.rows.iter().filter(|row| row.kind() != "mark") {
            let name = (
                &entry.domain,
                &entry.name,
                entry.kind(),
                group(entry, &side.by),
            );
            let places = by_name.entry(name).or_default();
            places.entry(file_and_line(entry).0).or_default()[index].push(entry);
        }
    }
    let mut pairs = Vec::new();
    for places in by_name.into_values() {
        let mut moved = [Vec::new(), Vec::new()];
        for [old, new] in places.into_values() {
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

/// Without the ids of threads and processes, which are others in each run.
fn group<'a>(entry: &'a Entry, by: &[String]) -> Vec<&'a str> {
    let is_by = |word: &str| by.iter().any(|by| by == word);
    let without_id = |part: &'a str| match part.rsplit_once(' ') {
        Some(("process", _)) if is_by("rank") => "process",
        Some((name, id)) if is_by("thread") && name != "rank" && id.parse::<u64>().is_ok() => name,
        _ => part,
    };
    entry.group.split(", ").map(without_id).collect()
}

/// A function's origin is its path, with no line.
fn file_and_line(entry: &Entry) -> (&str, u64) {
    let split = entry.origin.rsplit_once(':');
    let with_line = split.and_then(|(file, line)| Some((file, line.parse().ok()?)));
    with_line.unwrap_or((&entry.origin, 0))
}

/// Where one side has more, those stay alone without which the others are most alike.
fn pair_in_order<'a>(mut sides: [Vec<&'a Entry>; 2], pairs: &mut Vec<Pair<'a>>) {
    for rows in &mut sides {
        rows.sort_by_key(|entry| (file_and_line(entry), &entry.group));
    }
    let more = usize::from(sides[1].len() > sides[0].len());
    let (longer, shorter) = (&sides[more], &sides[1 - more]);
    let apart = |a: f64, b: f64| (a.max(1.0) / b.max(1.0)).ln().abs();
    // The least distance, and the twins so far, with each number of rows left alone.
    let mut best = vec![(0.0, Vec::new()); longer.len() - shorter.len() + 1];
    for (index, row) in shorter.iter().enumerate() {
        let mut so_far = (f64::INFINITY, Vec::new());
        for (alone, (distance, twins)) in best.iter_mut().enumerate() {
            let twin = longer[index + alone];
            *distance += apart(row.mean(), twin.mean()) + apart(row.calls, twin.calls);
            twins.push(index + alone);
            if *distance < so_far.0 {
                so_far = (*distance, twins.clone());
            }
            (*distance, *twins) = so_far.clone();
        }
    }
    let (_, twins) = best.pop().unwrap_or_default();
    for (index, row) in longer.iter().enumerate() {
        let mut pair = [twins.binary_search(&index).ok().map(|at| shorter[at]); 2];
        pair[more] = Some(row);
        pairs.push(pair);
    }
}
