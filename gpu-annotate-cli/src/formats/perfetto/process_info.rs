//! Fills in a [`ProcessInfo`] from a process's header and from its packets without events.

use crate::model::{Ending, ProcessInfo, Reach, Thread};
use gpu_annotate_trace::DROPPED_THREADS;
use gpu_annotate_trace::format::{CAUSE_LIMIT, Coverage, extra, process};
use gpu_annotate_trace::text::Escaped;
use gpu_annotate_trace::wire::Message;

pub fn from_header(
    uuid: u64,
    version: u64,
    description: Message<'_>,
    more: Message<'_>,
) -> ProcessInfo {
    let title = description.string(process::NAME);
    let began = more.number(extra::TIME).unwrap_or(0);
    let (rank, ending) = match version {
        ..=1 => (rank_in_title(&title), Ending::Unknown),
        _ if more.flag(extra::HAS_UNKNOWN_END) => (more.number(extra::RANK), Ending::Unknown),
        _ => (more.number(extra::RANK), Ending::CutOff),
    };
    ProcessInfo {
        uuid,
        process_id: more.number(extra::PROCESS_ID),
        copy_id: more.number(extra::COPY_ID).unwrap_or(0),
        clock_offset: more.number(extra::CLOCK_OFFSET).unwrap_or(0),
        title,
        pid: (description.number(process::PID).unwrap_or(0))
            .saturating_sub(id_offset(more).unwrap_or(0)),
        rank,
        ranks: more.number(extra::RANKS).filter(|ranks| *ranks > 0),
        format_version: version,
        began_ns: began,
        ended_ns: began,
        ending,
        captures: more.number(extra::IS_CAPTURE).unwrap_or(0),
        ..ProcessInfo::default()
    }
}

/// The number to subtract from the ids in the file to get those of a converted profile.
/// It is `None` for a process that our recorder has written.
pub fn id_offset(header: Message<'_>) -> Option<u64> {
    header.number(extra::ID_OFFSET)
}

/// Updates `info` from a packet that has no event.
pub fn notice(info: &mut ProcessInfo, more: Message<'_>, time: Option<u64>, thread: &Thread) {
    if let Some(time) = time {
        info.notice_time(time);
    }
    if more.flag(extra::CLOSED) {
        info.closed_ns = time;
    }
    if more.flag(extra::ENDS_EARLY) || more.string(extra::CAUSE) == CAUSE_LIMIT {
        info.ending = Ending::EndsEarly;
    } else if more.flag(extra::CLOSED) && info.ending != Ending::EndsEarly {
        info.ending = Ending::Closed;
    }
    if let Some(note) = more.text(extra::NOTE) {
        let note = Escaped(&note, 1000).to_string();
        if !info.remarks.contains(&note) {
            info.remarks.push(note);
        }
    }
    let key = (info.copy_id, thread.tid);
    let reach = |whom: &str, since| Reach {
        whom: whom.into(),
        since,
        until: None,
    };
    if let since @ Some(_) = more.number(extra::DROPPED_UNTIL) {
        info.reaches.insert(key, reach(DROPPED_THREADS, since));
    }
    let coverage = more.number(extra::PAUSED).map(Coverage::from_number);
    if coverage == Some(Coverage::Gap) {
        info.reaches.insert(key, reach(&thread.title, None));
    } else if let Some(reach) = coverage.and(info.reaches.get_mut(&key)) {
        reach.since = reach.since.or(time);
    }
}

/// Parses the rank out of a version 1 title such as `program (rank 3 on host)`.
fn rank_in_title(title: &str) -> Option<u64> {
    let (rank, _host) = title.rsplit_once(" (rank ")?.1.split_once(" on ")?;
    rank.parse().ok()
}
