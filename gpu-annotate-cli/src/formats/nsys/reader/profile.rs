//! Reads one file into a capture for each of its processes.

use super::database::{Database, integer, text};
use super::devices::Devices;
use super::ids::{ProcessKey, stable_hash};
use super::session::{ProcessRows, Session, Stop};
use super::{calls, diagnostics, graphs, memory, nvtx, ranks, work};
use crate::formats::intervals::{Capture, Kind, NEVER};
use crate::io::terminal::counted;
use crate::model::{End, Ending, ProcessInfo};
use anyhow::Result;
use foldhash::HashMap;
use gpu_annotate_trace::format::VERSION;
use std::path::{Path, PathBuf};

const UPDATED_GRAPH: &str = "The program updated an executable graph, and nsys does not say from \
    which capture. Its nodes stay charged to the ranges of the first.";

/// The content of one report or export.
pub struct Profile {
    pub path: PathBuf,
    /// The same for a report and its exports, and different for the captures of one session.
    pub id: u64,
    /// The `uuid` of a process is the same in all captures of a session.
    pub processes: Vec<(ProcessInfo, Capture)>,
}

pub fn read(database: &Database, path: &Path) -> Result<Profile> {
    let mut session = Session::new(database)?;
    let devices = Devices::load(database)?;
    nvtx::load(database, &mut session)?;
    let graphs = graphs::load(database, &session.clock)?;
    work::load(database, &mut session, &devices, graphs)?;
    memory::load(database, &mut session, &devices)?;
    calls::load(database, &mut session)?;
    diagnostics::load(database, &mut session)?;
    link_effects_to_calls(&mut session);

    let ranks = ranks::load(database, &session)?;
    let mut titles = HashMap::default();
    database.each("PROCESSES", "globalPid? name?", |row| {
        // nsys gives either the program's name or its whole path.
        let name = text(row, 1).rsplit(['/', '\\']).next().map(String::from);
        titles.extend(integer(row, 0).map(ProcessKey::of).zip(name));
        Ok(())
    })?;

    let (mut processes, mut extents) = (Vec::new(), Vec::new());
    for (key, rows) in std::mem::take(&mut session.processes) {
        let main_thread = session.thread_names.get(&key.global_tid(key.pid()));
        let title = titles.get(&key).or(main_thread);
        let mut info = ProcessInfo {
            uuid: stable_hash((session.id, key, ranks.get(&key))),
            title: title.map_or("process".into(), String::clone),
            pid: key.pid().into(),
            rank: ranks.get(&key).map(|(rank, _)| *rank),
            ranks: ranks.get(&key).and_then(|(_, size)| *size),
            format_version: VERSION,
            remarks: session.notes.clone(),
            ..ProcessInfo::default()
        };
        if let Some(capture) = into_capture(&session, key, rows, &mut info) {
            extents.push((info.uuid, capture.extent));
            processes.push((info, capture));
        }
    }
    Ok(Profile {
        path: path.into(),
        id: stable_hash((session.clock.utc_start, extents)),
        processes,
    })
}

/// Clears the ids of work and memory operations whose call is not in the profile, and moves invalid
/// work to the time of its launch.
fn link_effects_to_calls(session: &mut Session) {
    let (mut work_count, mut without_launch) = (0, 0);
    for process in session.processes.values_mut() {
        let call_start = |id: &u32| process.effects.get(id).copied().flatten();
        for interval in &mut process.intervals.list {
            match &mut interval.kind {
                Kind::Work(work) => {
                    work_count += 1;
                    let launched = call_start(&work.launch);
                    if launched.is_none() {
                        work.launch = 0;
                        without_launch += 1;
                    }
                    // A start that is exactly the clock's zero, before the launch, was never set.
                    work.is_invalid |= interval.start == 0 && launched > Some(0);
                    if work.is_invalid {
                        let time = launched.unwrap_or(NEVER);
                        (interval.start, interval.end) = (time, time);
                    }
                }
                Kind::Memory { call, .. } if call_start(call).is_none() => *call = 0,
                _ => {}
            }
        }
    }
    if work_count == 0 && !session.has_launches {
        let note = "The profile has no work of a GPU.";
        session.notes.push(note.into());
    } else if without_launch > 0 {
        let pieces = counted(without_launch, "piece", "pieces");
        let note = format!("The profile lacks the launch of {pieces} of device work.");
        session.notes.push(note);
    }
}

/// Decides how the process's recording ended, and says so in `info`. Returns `None` for a process
/// with no times at all.
fn into_capture(
    session: &Session,
    key: ProcessKey,
    rows: ProcessRows,
    info: &mut ProcessInfo,
) -> Option<Capture> {
    let ProcessRows {
        mut intervals,
        warnings,
        ..
    } = rows;
    intervals.list.extend(rows.graphs.captured_nodes());
    let is_updated = rows.graphs.may_be_updated();
    info.remarks
        .extend(is_updated.then(|| UPDATED_GRAPH.into()));

    // nsys also warns about each process that outlives the session, though it has all its events.
    let is_warned = warnings.nvtx.is_some() || warnings.cuda.is_some();
    let may_have_died = session.stop == Stop::Exit;
    let nvtx_loss = (warnings.nvtx).filter(|_| may_have_died && rows.last_annotation.is_some());
    let cuda_loss = (warnings.cuda).filter(|_| may_have_died && !intervals.queues.is_empty());
    let dropped = warnings.dropped.iter().map(|(.., message)| message);
    for message in nvtx_loss.iter().chain(&cuda_loss).chain(dropped) {
        info.ending = Ending::CutOff;
        let whom = info.short_title();
        info.remarks
            .push(format!("nsys warns about {whom}: \"{message}.\""));
    }

    let outlives_session = match session.stop {
        Stop::Exit => rows.has_range_without_end && nvtx_loss.is_none(),
        Stop::Timer | Stop::Trigger => is_warned || rows.has_range_without_end,
    };
    let has_open_range = intervals.list.iter().any(|interval| interval.end == NEVER);
    if (outlives_session || session.stop == Stop::Trigger) && has_open_range {
        intervals.alive_at = intervals.alive_at.max(Some(session.clock.duration));
    }
    let is_cut = nvtx_loss.is_some() || session.stop == Stop::Trigger;
    let name_of = |tid| Some(session.thread_names.get(&key.global_tid(tid))?.as_str());
    let losses = warnings
        .dropped
        .iter()
        .map(|(count, cause, _)| (*count, *cause));
    let mut capture = Capture {
        threads: Capture::threads_of(&intervals, name_of),
        origin: session.clock.origin(),
        extent: intervals.extent()?,
        open_ranges_end: if is_cut { End::Cut } else { End::Unfinished },
        annotations_until: nvtx_loss.and(rows.last_annotation),
        losses: losses.collect(),
        intervals,
    };
    capture.sort();
    Some(capture)
}
