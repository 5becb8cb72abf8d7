//! Says what the join could not attribute, what it inferred, and what the user can do about it.

use super::joined::{Joined, Work};
use super::scopes::OUTSIDE;
use crate::analysis::math::{add, sum};
use gpu_annotate_trace::Caveats;
use gpu_annotate_trace::text::{Escaped, counted};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A note names at most this many threads.
const MOST_THREADS: usize = 3;

pub fn add_caveats(joined: &Joined, caveats: &mut Caveats) {
    let count = |work: &dyn Fn(&&Work) -> bool| joined.kept_work().filter(work).count() as u64;
    caveats.invalid += joined
        .invalid_work
        .iter()
        .filter(|work| !work.is_skipped)
        .count() as u64;
    caveats.estimated += count(&|work| work.has_guessed_place);
    let kept_launches = joined
        .launches
        .iter()
        .filter(|launch| launch.began >= joined.since);
    caveats.never_finished += kept_launches.filter(|launch| launch.lacks_work()).count() as u64;

    let has_no_range = |work: &&Work| work.payers.scope == OUTSIDE;
    let mut counted_until = (0, 0);
    for work in joined.kept_work().filter(has_no_range) {
        let from = counted_until.max((work.queue, work.begin)).1;
        caveats.unattributed += 1;
        add(
            &mut caveats.unattributed_time,
            work.end.saturating_sub(from),
        );
        counted_until = counted_until.max((work.queue, work.end));
    }

    let mut notes = Vec::new();
    if let Some(threads) =
        launching_threads(joined, has_no_range).filter(|_| joined.scopes.count() > 1)
    {
        let for_async = match joined.has_async_ranges {
            true => " An async function's range gets device time only with `per_poll`.",
            false => "",
        };
        notes.push(format!(
            "The work of no range was launched by {threads}: put a range around those launches, on that thread.{for_async}"
        ));
    }
    if let Some(threads) = launching_threads(joined, |work| work.payers.is_inferred()) {
        notes.push(format!(
            "Device times with * are partly or wholly inferred: {threads} launched that work while the range was open on another thread."
        ));
    }
    if joined.nodes_without_origin > 0 {
        let nodes = counted(
            joined.nodes_without_origin,
            "replayed graph node has",
            "replayed graph nodes have",
        );
        notes.push(format!(
            "{nodes} no known origin, as in a child graph or a capture that was not recorded. Only the ranges around the launch are charged."
        ));
    }
    if count(&|work| work.is_whole_replay() && work.weight > 0) > 0 {
        notes.push(
            "Graphs were timed whole, so their kernels and captured ranges are not shown. Record their nodes with \
             `GPU_ANNOTATE=nodes gpu-annotate run --nsys`, or with `nsys profile --cuda-graph-trace=node`."
                .into(),
        );
    }
    caveats.remarks.extend(notes);
}

/// Lists the threads that launched the chosen work, by name where they have one, most time first.
fn launching_threads(joined: &Joined, is_chosen: impl Fn(&&Work) -> bool) -> Option<String> {
    let mut by_thread = vec![None; joined.threads.len()];
    for work in joined.kept_work().filter(is_chosen) {
        if let Some(launch) = joined.launch_of(work) {
            add(
                by_thread[launch.thread as usize].get_or_insert(0),
                work.duration(),
            );
        }
    }
    let mut by_name = BTreeMap::<_, Vec<u64>>::new();
    for (host, time) in joined.threads.iter().zip(by_thread) {
        let name = host.thread.name().map_or_else(
            || host.thread.tid.to_string(),
            |name| format!("`{}`", Escaped(name, 60)),
        );
        if let Some(time) = time {
            by_name.entry(name).or_default().push(time);
        }
    }
    let mut names: Vec<_> = by_name.iter().collect();
    names.sort_by_key(|(_, times)| Reverse(sum(times.iter().copied())));
    let shown: Vec<_> = names
        .iter()
        .take(MOST_THREADS)
        .map(|(name, _)| name.as_str())
        .collect();
    match (names.len(), shown.join(", ")) {
        (0, _) => None,
        (1, name) => Some(format!("thread {name}")),
        (..=MOST_THREADS, list) => Some(format!("threads {list}")),
        (count, list) => Some(format!("threads {list} and {} more", count - MOST_THREADS)),
    }
}
