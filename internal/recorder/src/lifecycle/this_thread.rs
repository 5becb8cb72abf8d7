//! Writes records into this thread's ring. A thread without a ring takes the slow path for every
//! event.

use super::process::Process;
use super::{collector, tick};
use crate::buffers::thread_buffer::ThreadBuffer;
use crate::options::Options;
use crate::os;
use crate::records::clock::Source;
use crate::records::loss;
use crate::records::record::{Kind, NewRecord};
use crate::section::SignalSafeSection;
use gpu_annotate_core::id::unique_id;
use gpu_annotate_core::sync::ring::Ring;
use gpu_annotate_core::thread::cleanup::{ThreadData, at_thread_exit};
use gpu_annotate_core::thread::{self, ThreadState};
use gpu_annotate_trace::Thread;
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The recorder's thread-local state. It has no destructor, so it still works in the destructors of
/// other thread-locals.
struct ThisThread {
    handle: RefCell<ManuallyDrop<Option<ThreadHandle>>>,
    /// Events were lost, and the buffer has not been told.
    has_lost: Cell<bool>,
    is_closer: Cell<bool>,
}

#[derive(Clone)]
pub struct ThreadHandle {
    pub process: &'static Process,
    pub buffer: Arc<ThreadBuffer>,
    thread: Thread,
}

thread_local! {
    static THIS: ThisThread = const {
        ThisThread {
            handle: RefCell::new(ManuallyDrop::new(None)),
            has_lost: Cell::new(false),
            is_closer: Cell::new(false),
        }
    };
}

/// Writes a record if the ring has room. If this returns false, call [`write_slowly`].
#[inline(always)]
pub fn try_write(thread: &ThreadState, record: &NewRecord<'_>, source: Source) -> bool {
    let Ok(ring) = thread.ring.try_borrow_mut() else {
        return false;
    };
    match &**ring {
        Some(ring) => record.try_write(
            ring,
            #[inline(always)]
            || source.ticks(),
        ),
        None => false,
    }
}

/// Writes a record after making room in the ring, or else bypasses the ring. Nothing is lost unless
/// memory is short.
#[cold]
#[inline(never)]
pub fn write_slowly(options: &'static Options, record: &NewRecord<'_>) {
    let ended = record.kind.is_an_end().then(|| options.source.ticks());
    let ticks = || ended.unwrap_or_else(|| options.source.ticks());
    let _section = SignalSafeSection::enter();
    THIS.with(|this| {
        let is_written = this.make_room_and_write(options, record, ticks).is_some();
        if !is_written && !os::other_threads_are_gone() {
            this.has_lost.set(true);
            loss::lose(1);
        }
    });
}

impl ThisThread {
    fn make_room_and_write(
        &self,
        options: &'static Options,
        record: &NewRecord<'_>,
        ticks: impl Fn() -> u64,
    ) -> Option<()> {
        let thread = thread::current();
        // The ring is already borrowed if a signal handler has interrupted a write.
        let mut own_ring = thread.ring.try_borrow_mut().ok()?;
        let write_to = |ring: &Arc<Ring>| record.wrap_and_write(ring, &ticks);
        if own_ring.as_ref().is_some_and(write_to) {
            return Some(());
        }
        let ThreadHandle {
            process, buffer, ..
        } = self.handle(options)?;
        let mut contents = buffer.drained()?;
        if self.has_lost.take() {
            contents.note_loss(0);
        }
        let was_full = own_ring.take().is_some();
        let ring = contents.ring(was_full);
        if self.is_closer.get() || may_write_through(process) {
            let began = os::monotonic_ns();
            contents.add(record, ticks());
            drop(contents);
            if !matches!(record.kind, Kind::Push | Kind::Start) {
                for session in process.sessions() {
                    session.flush();
                }
            }
            SPENT_WRITING_THROUGH.fetch_add(os::monotonic_ns() - began, Relaxed);
            return Some(());
        }
        if !ring.as_ref().is_some_and(write_to) {
            contents.add(record, ticks());
        }
        **own_ring = ring;
        Some(())
    }

    fn handle(&self, options: &'static Options) -> Option<ThreadHandle> {
        let mut handle = self.handle.try_borrow_mut().ok()?;
        if !handle
            .as_ref()
            .is_some_and(|handle| handle.process.is_running())
        {
            **handle = Some(self.join(options)?);
        }
        Option::clone(&handle)
    }

    fn join(&self, options: &'static Options) -> Option<ThreadHandle> {
        if !loss::has_memory_to_spare() {
            return None;
        }
        let process = Process::get(options)?;
        // A late destructor joins again, and must not share tracks with the ranges that it left open.
        let thread = Thread {
            tid: os::thread_id(),
            serial: unique_id(),
        };
        let is_ours = collector::is_this_thread();
        let buffer = process.add_thread(thread, is_ours)?;
        if !is_ours {
            at_thread_exit(ThreadData::Events, leave);
            tick::start_if_needed(process);
        }
        Some(ThreadHandle {
            process,
            buffer,
            thread,
        })
    }

    /// Takes the ring and the buffer away from this thread.
    fn take_handle(&self) -> Option<ThreadHandle> {
        let ring = thread::current().ring.try_borrow_mut().ok()?.take();
        let handle = self.handle.try_borrow_mut().ok()?.take()?;
        if !handle.process.is_running() {
            // Another thread of the parent may have been changing them at the fork.
            std::mem::forget((ring, handle));
            return None;
        }
        Some(handle)
    }
}

/// The nanoseconds that this process has spent writing events straight to the file.
static SPENT_WRITING_THROUGH: AtomicU64 = AtomicU64::new(0);

/// Returns whether events should go to the file at once. A forked worker may leave by `_exit` at
/// any time, so its events do, until that has cost a second plus a twentieth of its lifetime.
fn may_write_through(process: &Process) -> bool {
    let Some(session) = process.run_file.as_ref().filter(|_| process.was_forked) else {
        return false;
    };
    SPENT_WRITING_THROUGH.load(Relaxed) < 1_000_000_000 + session.age() / 20
}

/// Returns this thread's handle, registering the thread if necessary. The caller needs a
/// `SignalSafeSection`.
pub fn handle(options: &'static Options) -> Option<ThreadHandle> {
    THIS.with(|this| this.handle(options))
}

/// Registers this thread before its first event, and again in a forked child.
pub fn register(options: &'static Options) {
    let _section = SignalSafeSection::enter();
    THIS.with(|this| {
        let is_from_parent = |handle: &ThreadHandle| !handle.process.is_running();
        if this
            .handle
            .try_borrow()
            .is_ok_and(|handle| handle.as_ref().is_some_and(is_from_parent))
        {
            this.take_handle();
            this.is_closer.set(false);
            SPENT_WRITING_THROUGH.store(0, Relaxed);
        }
        this.handle(options);
    });
}

fn leave() {
    let _section = SignalSafeSection::enter();
    if let Some(handle) = THIS.with(ThisThread::take_handle) {
        handle.process.remove_thread(handle.thread, &handle.buffer);
    }
}

/// Marks this thread as the one that has ended the sessions at exit. Its further events are written
/// at once.
pub fn become_closer() {
    THIS.with(|this| this.is_closer.set(true));
    if let Ok(mut ring) = thread::current().ring.try_borrow_mut() {
        std::mem::forget(ring.take());
    }
}
