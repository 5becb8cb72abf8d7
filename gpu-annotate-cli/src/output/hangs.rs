//! Where each thread stood when its trace ended. Threads at one place share an entry, and the
//! rarest places come first: in a hung job, the odd one out is what the others wait for.

use super::screen::Screen;
use crate::model::{Ending, OpenRanges, ProcessInfo};
use gpu_annotate_trace::text::{Escaped, Time, counted};
use std::collections::{BTreeMap, BTreeSet};

/// Without `--all`, an entry lists at most this many open ranges.
const MOST_RANGES: usize = 10;
const MOST_HOLDERS: usize = 3;
const MOST_NAMED: usize = 8;
/// A cut-off process is reported as silent after this long. A live one writes heartbeats far more
/// often.
const SILENCE_NS: u64 = 2_000_000_000;

/// Where a thread stood. Among places that are equally rare, earlier variants are listed first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Place<'a> {
    /// A rank has ended while others go on.
    Ended,
    /// Outside any range. Threads of different roles get separate entries, since most idle threads are
    /// normal.
    Outside(Option<&'a str>),
    Inside(Vec<(&'a str, &'a str)>),
    StartEndRanges(Vec<(&'a str, &'a str)>),
}

struct Holder<'a> {
    process: &'a ProcessInfo,
    thread: &'a str,
    /// The thread's open ranges, or else the time since which it has had none.
    standing: Result<&'a OpenRanges, u64>,
}

/// Sentences that name the processes that were cut off and the ranks that are missing.
pub fn notes(processes: &[ProcessInfo]) -> Vec<String> {
    let cut = processes
        .iter()
        .filter(|process| process.ending == Ending::CutOff);
    let cut = listed(cut.map(ProcessInfo::short_title), MOST_NAMED, ", ").map(|names| {
        format!("Cut off (killed, crashed or still running), so the last events may be missing: {names}.")
    });
    let missing = missing_ranks(processes).map(|ranks| {
        format!(
            "Missing, of the job's {} ranks: {ranks}.",
            job_size(processes)
        )
    });
    cut.into_iter().chain(missing).collect()
}

/// The number of ranks in the job, or 0 if no launcher gave it.
pub fn job_size(processes: &[ProcessInfo]) -> u64 {
    processes
        .iter()
        .filter_map(|process| process.ranks)
        .max()
        .unwrap_or(0)
}

fn missing_ranks(processes: &[ProcessInfo]) -> Option<String> {
    let (size, mut next) = (job_size(processes), 0);
    let present = BTreeSet::from_iter(processes.iter().filter_map(|process| process.rank));
    let gaps = present.range(..size).chain([&size]).filter_map(|rank| {
        let first = std::mem::replace(&mut next, rank.saturating_add(1));
        match rank - first {
            0 => None,
            1 => Some(format!("rank {first}")),
            _ => Some(format!("ranks {first} to {}", rank - 1)),
        }
    });
    listed(gaps, MOST_NAMED, ", ")
}

pub fn write(screen: &mut Screen, processes: &[ProcessInfo]) {
    let is_cut_off = |process: &ProcessInfo| process.ending == Ending::CutOff;
    let job_goes_on = processes
        .iter()
        .any(|process| process.rank.is_some() && is_cut_off(process));
    let last = processes
        .iter()
        .map(|process| process.ended_ns)
        .max()
        .unwrap_or(0);
    let silence = |process: &ProcessInfo| {
        Some(last - process.ended_ns).filter(|time| is_cut_off(process) && *time > SILENCE_NS)
    };

    let mut by_place = BTreeMap::<_, Vec<_>>::new();
    for process in processes {
        let mut here = holders(process);
        if job_goes_on
            && here.is_empty()
            && process.rank.is_some()
            && process.ending == Ending::Closed
        {
            let standing = Err(process.ended_ns);
            here.push((
                Place::Ended,
                Holder {
                    process,
                    thread: "",
                    standing,
                },
            ));
        }
        for (place, holder) in here {
            by_place
                .entry((silence(process).is_none(), place))
                .or_default()
                .push(holder);
        }
    }
    // A thread outside ranges stands out only if a thread of the same role elsewhere is inside one.
    let all_open = || processes.iter().flat_map(|process| &process.open);
    let is_last = |place: &Place<'_>, holders: &[Holder<'_>]| match place {
        Place::Outside(role) => {
            !all_open().any(|open| open.thread.is_some() && open.role.as_deref() == *role)
                || holders.len() == 1 && processes.len() == 1
        }
        other => matches!(other, Place::StartEndRanges(_)),
    };
    let mut places = Vec::from_iter(by_place);
    places.sort_by_cached_key(|((_, place), holders)| (is_last(place, holders), holders.len()));

    let mut entries = Vec::new();
    for ((_, place), holders) in &places {
        let names = listed(holders.iter().map(Holder::title), MOST_HOLDERS, "; ");
        let mut lines = vec![format!(
            "{:12}{}:",
            "",
            Escaped(&names.unwrap_or_default(), 400)
        )];
        let process = holders[0].process;
        match holders[0].standing {
            Ok(open) => lines.extend(range_lines(open, screen.shows_all())),
            Err(since) if *place == Place::Ended => {
                lines.push(format!("{:10}    (has ended)", Time(last - since)))
            }
            Err(since) => {
                let time = Time(process.ended_ns.saturating_sub(since));
                lines.push(format!(
                    "{time:10}    (outside any range, since its last event)"
                ));
            }
        }
        lines.extend(silence(process).map(|time| {
            format!(
                "{:10}    (silent since then: killed or stopped)",
                Time(time)
            )
        }));
        entries.push(lines.join("\n"));
    }
    if let Some(first) = entries.first_mut() {
        let missing = missing_ranks(processes).filter(|_| job_goes_on);
        let missing = missing.map(|ranks| {
            format!(
                "{:12}{ranks}:\n{:14}(missing: no file, or no annotation yet)\n",
                "", ""
            )
        });
        *first = format!(
            "  At least  Where each thread stood, and for how long\n{}{first}",
            missing.unwrap_or_default()
        );
    }
    screen.list(entries);
}

fn holders(process: &ProcessInfo) -> Vec<(Place<'_>, Holder<'_>)> {
    let mut all = Vec::new();
    for open in &process.open {
        let names = open
            .ranges
            .iter()
            .map(|range| (&*range.domain, &*range.name));
        let (place, thread) = match &open.thread {
            Some(thread) => (Place::Inside(names.collect()), thread.as_str()),
            None => (Place::StartEndRanges(names.collect()), "start/end ranges"),
        };
        all.push((
            place,
            Holder {
                process,
                thread,
                standing: Ok(open),
            },
        ));
    }
    // Each copy of the library reports the thread, and the latest event among them counts.
    for outside in &process.outside_ranges {
        let thread = outside.thread.as_str();
        if all.iter().all(|(_, holder)| holder.thread != thread) {
            let reports = process
                .outside_ranges
                .iter()
                .filter(|other| other.thread == thread);
            let standing = Err(reports.map(|other| other.since_ns).max().unwrap_or(0));
            all.push((
                Place::Outside(outside.role.as_deref()),
                Holder {
                    process,
                    thread,
                    standing,
                },
            ));
        }
    }
    all
}

impl Holder<'_> {
    fn title(&self) -> String {
        match self.thread {
            "" => self.process.short_title(),
            thread => format!("{}, {thread}", self.process.short_title()),
        }
    }
}

/// Joins the first `most` names and counts the others. Returns `None` for an empty list.
fn listed(mut names: impl Iterator<Item = String>, most: usize, separator: &str) -> Option<String> {
    let mut shown: Vec<_> = names.by_ref().take(most).collect();
    if let rest @ 1.. = names.count() {
        shown.push(format!("and {}", counted(rest, "other", "others")));
    }
    (!shown.is_empty()).then(|| shown.join(separator))
}

/// A line for each of a thread's innermost ranges, or for each of the oldest start/end ranges.
fn range_lines(open: &OpenRanges, shows_all: bool) -> Vec<String> {
    let count = open
        .ranges
        .len()
        .min(if shows_all { usize::MAX } else { MOST_RANGES });
    let first = if open.thread.is_some() {
        open.ranges.len() - count
    } else {
        0
    };
    let mut lines = Vec::new();
    if open.count > count {
        lines.push(format!(
            "{:14}({} of {} are not listed)",
            "",
            open.count - count,
            open.count
        ));
    }
    for (depth, range) in open.ranges[first..][..count].iter().enumerate() {
        let indent = if open.thread.is_some() { 2 * depth } else { 0 };
        let separator = if range.domain.is_empty() { "" } else { ": " };
        let title = range
            .fields
            .after(&format!("{}{separator}{}", range.domain, range.name));
        let time = Time(range.open_for_ns);
        lines.push(format!(
            "{time:10}    {:indent$}{}",
            "",
            Escaped(&title, 260)
        ));
    }
    lines
}
