//! Which kinds of record a client gets, and the faults that tests plant in them.

use super::buffers::{self, Complete, Held, Request};
use super::callbacks::has_subscriber;
use super::graphs::LaterReplays;
use super::status::{INVALID_KIND, SUCCESS, Status, checked};
use crate::clock;
use crate::handles::{Handle, Object};
use crate::record::{GraphReplay, Id, KERNEL, Record, WHOLE_GRAPH};
use crate::settings::{FAILURE, MODE, Mode};
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

const HOUR_NS: u64 = 3_600_000_000_000;

static IS_ENABLED: [AtomicBool; 128] = [const { AtomicBool::new(false) }; 128];
static HAS_TRACED_WHOLE_GRAPHS: AtomicBool = AtomicBool::new(false);
static PREPARED_EXECUTABLES: Mutex<BTreeSet<Handle>> = Mutex::new(BTreeSet::new());
static RECORDS: AtomicU64 = AtomicU64::new(0);
/// How far CUPTI's clock has been set back.
static CLOCK_STEP: AtomicU64 = AtomicU64::new(0);

fn is_enabled(kind: u32) -> bool {
    IS_ENABLED[kind as usize].load(SeqCst)
}

fn set_enabled(kind: u32, is_enabled: bool) -> Status {
    IS_ENABLED.get(kind as usize).map_or(INVALID_KIND, |flag| {
        flag.store(is_enabled, SeqCst);
        SUCCESS
    })
}

pub fn disable_all() {
    IS_ENABLED.iter().for_each(|flag| flag.store(false, SeqCst));
}

/// Returns how many records of enabled kinds there have been.
pub fn record_count() -> u64 {
    RECORDS.load(SeqCst)
}

/// Reports an activity that the calling thread has started, if its kind is enabled.
pub fn submit(record: Record) {
    if is_enabled(record.kind()) {
        store((record, None));
    }
}

/// Notes that an executable graph has been instantiated. CUPTI prepares it for being traced whole only
/// if whole graphs are enabled at that moment.
pub fn prepare_executable(executable: Handle) {
    if is_enabled(WHOLE_GRAPH) {
        PREPARED_EXECUTABLES.lock().unwrap().insert(executable);
    }
}

/// Reports a graph's replay: as one record while whole graphs are enabled, and otherwise by node.
pub fn submit_graph(replay: GraphReplay) {
    let has_switched = |mode| *MODE == mode && HAS_TRACED_WHOLE_GRAPHS.load(SeqCst);
    if is_enabled(WHOLE_GRAPH) || has_switched(Mode::WholeAfterSwitch) && is_enabled(KERNEL) {
        let executable = Object::Executable.handle(replay.whole.id(Id::Graph));
        assert!(
            PREPARED_EXECUTABLES.lock().unwrap().contains(&executable),
            "CUPTI crashes on tracing a graph whole that was instantiated while kind 51 was off"
        );
        HAS_TRACED_WHOLE_GRAPHS.store(true, SeqCst);
        store((replay.whole.clone(), None));
        LaterReplays::add(replay);
    } else if !has_switched(Mode::NothingAfterSwitch) {
        let later_replays = LaterReplays::after(&replay);
        for node in replay
            .nodes
            .into_iter()
            .filter(|node| is_enabled(node.kind()))
        {
            store((node, Some(later_replays.clone())));
        }
    }
}

fn store((mut record, later_replays): Held) {
    if *MODE == Mode::Silent {
        return;
    }
    let number = RECORDS.fetch_add(1, SeqCst) + 1;
    let (start, end) = record.times();
    match (*MODE, number % 10) {
        (Mode::Drops, 0) => return buffers::count_dropped(),
        (Mode::Untimed, 0) => record.set_times(0, 0),
        (Mode::OtherClock, _) => record.set_times(start + 24 * HOUR_NS, end + 24 * HOUR_NS),
        (Mode::ClockSteps, _) if number >= 50 => {
            CLOCK_STEP.store(HOUR_NS, SeqCst);
            record.set_times(start - HOUR_NS, end - HOUR_NS);
        }
        _ => {}
    }
    buffers::store((record, later_replays));
}

#[unsafe(no_mangle)]
extern "C" fn cuptiGetTimestamp(timestamp: &mut u64) -> Status {
    *timestamp = clock::now() - CLOCK_STEP.load(SeqCst);
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn cuptiActivityRegisterTimestampCallback(_callback: usize) -> Status {
    panic!("with a timestamp callback, CUPTI 12.6 to 13.0 loses the times of kernels")
}

#[unsafe(no_mangle)]
extern "C" fn cuptiActivityRegisterCallbacks(request: Request, complete: Complete) -> Status {
    checked("cuptiActivityRegisterCallbacks", || {
        assert!(
            has_subscriber() || FAILURE.is_none(),
            "a client that could not subscribe would displace the subscriber's buffers"
        );
        buffers::register(request, complete);
        SUCCESS
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuptiActivityEnable(kind: u32) -> Status {
    checked("cuptiActivityEnable", || {
        assert!(buffers::has_client(), "buffer callbacks must come first");
        set_enabled(kind, true)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuptiActivityDisable(kind: u32) -> Status {
    checked("cuptiActivityDisable", || set_enabled(kind, false))
}

#[unsafe(no_mangle)]
extern "C" fn cuptiActivityGetNumDroppedRecords(_: Handle, _: u32, count: &mut usize) -> Status {
    *count = buffers::take_dropped();
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn cuptiActivityFlushAll(flags: u32) -> Status {
    const FORCED: u32 = 1;
    checked("cuptiActivityFlushAll", || {
        if *MODE == Mode::Stuck {
            clock::sleep_until(u64::MAX);
        }
        buffers::flush(flags & FORCED != 0);
        SUCCESS
    })
}
