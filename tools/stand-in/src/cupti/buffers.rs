//! The client's buffers, and the thread that hands them back.
//!
//! As in release 13, each launching thread fills a buffer of its own. A record takes its place at the
//! launch, and one unfinished record withholds its whole buffer, unless a flush is forced. A second
//! client's callbacks replace the first's, and get its buffers. No lock is held during a callback.

use super::graphs::LaterReplays;
use crate::clock;
use crate::record::{KERNEL, Record};
use crate::settings::{MODE, Mode};
use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once};
use std::time::Duration;

pub type Request = extern "C" fn(&mut usize, &mut usize, &mut usize);
pub type Complete = extern "C" fn(usize, u32, usize, usize, usize);

/// How often the worker looks whether the work of a full buffer has finished.
const POLL: Duration = Duration::from_millis(1);

/// A record that CUPTI holds, with the replays that may overwrite it if it is a graph's node.
pub type Held = (Record, Option<Arc<LaterReplays>>);

struct Buffer {
    address: usize,
    size: usize,
    /// The client's limit on the number of records, or 0.
    most_records: usize,
    filled: usize,
    records: Vec<Held>,
    finishes_at: u64,
}

#[derive(Clone)]
pub struct Counts {
    pub kernels: usize,
    /// The number of records in each buffer that was handed back.
    pub buffers: Vec<usize>,
}

struct State {
    client: Option<(Request, Complete)>,
    /// The buffer that each thread is filling, by thread id.
    filling: BTreeMap<libc::pthread_t, Buffer>,
    full: Vec<Buffer>,
    /// For each flush that has been requested and not begun, whether it is forced.
    flushes: Vec<bool>,
    flushes_requested: usize,
    flushes_done: usize,
    dropped: usize,
    counts: Counts,
}

static STATE: Mutex<State> = Mutex::new(State {
    client: None,
    filling: BTreeMap::new(),
    full: Vec::new(),
    flushes: Vec::new(),
    flushes_requested: 0,
    flushes_done: 0,
    dropped: 0,
    counts: Counts {
        kernels: 0,
        buffers: Vec::new(),
    },
});
static CHANGED: Condvar = Condvar::new();

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap()
}

pub fn register(request: Request, complete: Complete) {
    static WORKER: Once = Once::new();
    state().client = Some((request, complete));
    WORKER.call_once(|| drop(std::thread::spawn(work)));
}

pub fn has_client() -> bool {
    state().client.is_some()
}

pub fn counts() -> Counts {
    state().counts.clone()
}

pub fn count_dropped() {
    state().dropped += 1;
}

pub fn take_dropped() -> usize {
    std::mem::take(&mut state().dropped)
}

/// Puts a record into the calling thread's buffer. It is dropped if the client lends none.
pub fn store(held: Held) {
    // SAFETY: the call has no requirements.
    let thread = unsafe { libc::pthread_self() };
    let size = held.0.bytes().len();
    let mut state = state();
    let lacks_room = |buffer: &Buffer| buffer.filled + size > buffer.size;
    if state.filling.get(&thread).is_none_or(lacks_room) {
        state.retire(thread);
        let (request, _) = state.client.unwrap();
        drop(state);
        let Some(buffer) = Buffer::borrow(request).filter(|buffer| !lacks_room(buffer)) else {
            return count_dropped();
        };
        state = self::state();
        state.filling.insert(thread, buffer);
    }
    let buffer = state.filling.get_mut(&thread).unwrap();
    buffer.filled += size;
    buffer.finishes_at = buffer.finishes_at.max(held.0.finishes_at);
    buffer.records.push(held);
    if buffer.records.len() == buffer.most_records {
        state.retire(thread);
    }
}

/// Returns once the worker has handed back every buffer whose work has finished, or all if forced.
pub fn flush(is_forced: bool) {
    let mut state = state();
    if state.client.is_none() {
        return;
    }
    state.flushes.push(is_forced);
    state.flushes_requested += 1;
    let request = state.flushes_requested;
    CHANGED.notify_all();
    drop(CHANGED.wait_while(state, |state| state.flushes_done < request));
}

fn work() {
    loop {
        let is_idle = |state: &mut State| state.flushes.is_empty() && state.full.is_empty();
        let mut state = CHANGED.wait_while(state(), is_idle).unwrap();
        let (flushes, now) = (std::mem::take(&mut state.flushes), clock::now());
        let due = state.take_due(&flushes, now);
        let (_, complete) = state.client.unwrap();
        drop(state);

        for buffer in due {
            buffer.hand_back(complete, now);
        }
        if flushes.is_empty() {
            std::thread::sleep(POLL);
        } else {
            self::state().flushes_done += flushes.len();
            CHANGED.notify_all();
        }
    }
}

impl State {
    fn retire(&mut self, thread: libc::pthread_t) {
        self.full.extend(self.filling.remove(&thread));
        CHANGED.notify_all();
    }

    /// Removes the buffers that are to be handed back now. One that is not full needs a flush.
    fn take_due(&mut self, flushes: &[bool], now: u64) -> Vec<Buffer> {
        let is_due = |buffer: &Buffer| flushes.contains(&true) || buffer.finishes_at <= now;
        let (mut due, waiting): (Vec<_>, _) = self.full.drain(..).partition(is_due);
        self.full = waiting;
        if !flushes.is_empty() {
            let filling = std::mem::take(&mut self.filling).into_iter();
            let (flushed, kept): (BTreeMap<_, _>, _) = filling.partition(|(_, open)| is_due(open));
            self.filling = kept;
            due.extend(flushed.into_values());
        }
        for buffer in &due {
            let kernels = buffer.records.iter().filter(|held| held.0.kind() == KERNEL);
            self.counts.kernels += kernels.count();
            self.counts.buffers.push(buffer.records.len());
        }
        due
    }
}

impl Buffer {
    fn borrow(request: Request) -> Option<Self> {
        let (mut address, mut size, mut most_records) = (0, 0, 0);
        request(&mut address, &mut size, &mut most_records);
        assert!(address % 8 == 0, "a buffer must be aligned to 8 bytes");
        (address != 0).then_some(Self {
            address,
            size,
            most_records,
            filled: 0,
            records: Vec::new(),
            finishes_at: 0,
        })
    }

    fn hand_back(self, complete: Complete, now: u64) {
        // SAFETY: the client has lent this much memory, and gets it back only below.
        let memory = unsafe { std::slice::from_raw_parts_mut(self.address as *mut u8, self.size) };
        let (mut last, mut next) = (0, 0);
        for (mut record, later_replays) in self.records {
            if record.finishes_at > now {
                record.set_times(0, 0);
            } else if let Some(later_replays) = later_replays {
                later_replays.overwrite(&mut record, now);
            }
            (last, next) = (next, next + record.bytes().len());
            memory[last..next].copy_from_slice(record.bytes());
        }
        if *MODE == Mode::Damaged {
            memory[last..][..4].fill(0);
        }
        complete(0, 0, self.address, self.size, self.filled);
    }
}
