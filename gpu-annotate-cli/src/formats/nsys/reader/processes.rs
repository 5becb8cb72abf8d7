//! Puts the processes of several profiles on one clock, and joins the captures of each.

use super::clock::EARLIEST_DATE;
use super::profile::Profile;
use crate::formats::format::Opened;
use crate::formats::intervals::{Capture, IntervalSource};
use crate::model::{Ending, Problem, ProcessInfo, Source};
use foldhash::{HashMap, HashSet};
use std::path::PathBuf;

const UNDATED: &str = "the export does not say when it was recorded, so it is taken to begin \
    with the other files; export it with the table TARGET_INFO_SESSION_START_TIME";

/// Adds the processes of these profiles, in the order of their first files.
pub fn add_processes(mut profiles: Vec<Profile>, to: &mut Opened) {
    let problems = &mut to.problems;
    let mut seen = HashSet::default();
    profiles.retain(|profile| {
        let is_new = seen.insert(profile.id);
        let cause = "it repeats a profile that has been read, which counts once";
        problems.extend((!is_new).then(|| Problem::note(&profile.path, cause)));
        is_new
    });
    align_clocks(&mut profiles, to.began_ns, problems);

    let mut processes = Vec::<(PathBuf, Vec<(ProcessInfo, Capture)>)>::new();
    let mut indices = HashMap::default();
    for profile in profiles {
        for (info, capture) in profile.processes {
            let index = *indices.entry(info.uuid).or_insert(processes.len());
            if index == processes.len() {
                processes.push((profile.path.clone(), Vec::new()));
            }
            processes[index].1.push((info, capture));
        }
    }
    let sources = processes.into_iter().map(join_captures);
    to.processes
        .extend(sources.map(|source| Box::new(source) as Box<dyn Source>));
}

/// Moves each profile that has no date to the start of the earliest file that has one. It counts from
/// 0, and so would lie decades before the others.
fn align_clocks(profiles: &mut [Profile], others_began: Option<u64>, problems: &mut Vec<Problem>) {
    let first_time = |profile: &Profile| {
        let captures = profile.processes.iter().map(|(_, capture)| capture);
        captures
            .map(|it| it.extent.0.saturating_add(it.origin))
            .min()
    };
    let firsts = profiles.iter().filter_map(first_time);
    let firsts = firsts.chain(others_began.map(|time| time as i64));
    let first_date = firsts.filter(|time| *time >= EARLIEST_DATE).min();
    for profile in profiles {
        let first = first_time(profile).unwrap_or(0);
        let origin = profile.processes.first().map_or(0, |(_, it)| it.origin);
        let shift = match first_date {
            // The rows are dates already, and the export does not say so.
            _ if first.saturating_sub(origin) >= EARLIEST_DATE => origin.saturating_neg(),
            Some(date) if first < EARLIEST_DATE => {
                problems.push(Problem::note(&profile.path, UNDATED));
                date.saturating_sub(first).saturating_add(origin.max(0))
            }
            // Times must be positive, even if a range began before the session.
            _ => 1_i64.saturating_sub(first).max(0),
        };
        for (_, capture) in &mut profile.processes {
            capture.origin = capture.origin.saturating_add(shift);
        }
    }
}

fn join_captures((path, mut parts): (PathBuf, Vec<(ProcessInfo, Capture)>)) -> IntervalSource {
    parts.sort_by_key(|(_, capture)| capture.wall_clock(capture.extent.0));
    let (infos, mut captures): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    // Time must not go back, though different shifts in the exports could make captures overlap.
    let mut end = 0;
    for capture in &mut captures {
        let overlap = u64::saturating_sub(end, capture.wall_clock(capture.extent.0));
        capture.origin = capture.origin.saturating_add_unsigned(overlap);
        end = capture.wall_clock(capture.extent.1);
    }
    let mut info = infos[0].clone();
    for later in &infos[1..] {
        info.captures = infos.len() as u64;
        if later.ending == Ending::CutOff {
            info.ending = later.ending;
        }
        info.remarks.extend_from_slice(&later.remarks);
    }
    IntervalSource::new(path, info, captures)
}
