//! The recorder's state for one thread. Whoever holds its lock is the reader of the thread's ring.

use super::history::History;
use crate::options::Options;
use crate::os;
use crate::records::clock::{Clock, Scale};
use crate::records::loss;
use crate::records::record::{self, Batch, Kind, NewRecord, OwnedBatch};
#[cfg(feature = "cupti")]
use crate::sessions::cuda::captured_ranges::CaptureTracker;
use crate::sessions::decoder::Decoder;
use crate::sessions::session::Session;
use gpu_annotate_core::events::values::{Role, ValueBuffer};
use gpu_annotate_core::sync::ring::Ring;
use gpu_annotate_core::sync::wait;
use gpu_annotate_trace::{Figures, Thread};
use gpu_annotate_types::value::Value;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

/// The words of a full-sized ring: 512 KiB, which hold 21,845 ranges with static names.
const LARGEST_RING: usize = 1 << 16;
/// The same with `kernels`: 4 MiB, which hold 100,000 launches. That is three of the collector's periods
/// at the highest rate of launches, so a launching thread never has to empty its own ring.
const LARGEST_RING_WITH_KERNELS: usize = 1 << 19;
/// The words of a new ring. It grows whenever its thread fills it before it is collected.
const SMALLEST_RING: usize = 1 << 7;
const GROWTH: usize = 8;
/// The first few threads get the largest ring at once, so a usual program never waits for one to grow.
const EARLY_THREADS: usize = 4;

pub struct ThreadBuffer(Mutex<Contents>);

pub struct Contents {
    thread: Thread,
    name: Option<Arc<str>>,
    ring: Option<Arc<Ring>>,
    clock: Clock,
    /// The [`Scale::floor`] for the next batch.
    floor: u64,
    history: Option<&'static History>,
    /// The sessions that this thread is part of. Each gets its decoder with its first record.
    sessions: Vec<(Arc<Session>, Option<Decoder>)>,
    is_paused: bool,
    /// Records were lost, so the pushes that are open may never see their pops.
    is_broken: bool,
    #[cfg(feature = "cupti")]
    captures: CaptureTracker,
}

impl ThreadBuffer {
    pub fn new(
        thread: Thread,
        clock: Clock,
        history: Option<&'static History>,
        sessions: &[Arc<Session>],
        is_paused: bool,
    ) -> Self {
        Self(Mutex::new(Contents {
            thread,
            name: None,
            ring: None,
            clock,
            floor: clock.first_ns(),
            history,
            sessions: sessions
                .iter()
                .map(|session| (session.clone(), None))
                .collect(),
            is_paused,
            is_broken: false,
            #[cfg(feature = "cupti")]
            captures: CaptureTracker::default(),
        }))
    }

    /// Decodes all records written so far, and returns the locked contents. Returns `None` if
    /// another thread is stuck while holding them.
    pub fn drained(&self) -> Option<MutexGuard<'_, Contents>> {
        let mut contents = wait::lock_with_timeout(&self.0)?;
        contents.drain();
        Some(contents)
    }
}

impl Contents {
    fn drain(&mut self) {
        let Some(ring) = self.ring.clone().filter(|ring| !ring.is_empty()) else {
            return;
        };
        let has_memory = loss::has_memory_to_spare();
        if has_memory {
            self.report_losses();
        }
        #[cfg(feature = "cupti")]
        self.captures.begin_read();
        let mut clock = self.clock;
        let take = |batch: Batch<'_>, scale: &Scale| {
            if has_memory {
                self.consume(batch, scale);
            } else {
                self.note_loss(batch.records().count() as u64);
            }
        };
        // SAFETY: only this buffer's thread writes, through `this_thread.rs`, and we hold the buffer's lock.
        unsafe { record::read(&ring, || clock.scale(), take) };
        self.clock = clock;
        if has_memory {
            self.flush_to_shared();
        }
    }

    fn consume(&mut self, batch: Batch<'_>, scale: &Scale) {
        let scale = &scale.not_before(self.floor);
        #[cfg(feature = "cupti")]
        self.captures.read(batch, scale);
        if let Some(history) = self.history {
            let name = self.name.as_ref();
            self.floor = history.add(self.thread, name, batch, *scale, self.is_paused);
        }
        for (session, decoder) in &mut self.sessions {
            let name = self.name.as_deref();
            let new = || Decoder::new(session.clone(), self.thread, name, self.is_paused);
            decoder.get_or_insert_with(new).read(batch, scale);
        }
    }

    fn decoders(&mut self) -> impl Iterator<Item = &mut Decoder> {
        self.sessions
            .iter_mut()
            .filter_map(|(_, decoder)| decoder.as_mut())
    }

    fn flush_to_shared(&mut self) {
        for decoder in self.decoders() {
            decoder.flush_to_shared();
            decoder.session.hand_over();
        }
    }

    /// Adds a record directly, bypassing the ring. The ring must just have been drained.
    pub fn add(&mut self, record: &NewRecord<'_>, ticks: u64) {
        if !loss::has_memory_to_spare() {
            return self.note_loss(1);
        }
        self.report_losses();
        self.add_now(record, ticks);
        self.flush_to_shared();
    }

    fn add_now(&mut self, record: &NewRecord<'_>, ticks: u64) {
        let scale = self.clock.scale();
        self.consume(OwnedBatch::of(record, ticks).get(), &scale);
    }

    pub fn note_loss(&mut self, events: u64) {
        self.is_broken = true;
        loss::lose(events);
    }

    /// Records the losses that are still unreported. They come before newer records, so a decoder
    /// gives them the thread's latest time.
    pub fn report_losses(&mut self) {
        let ticks = self.clock.first_ticks();
        if std::mem::take(&mut self.is_broken) {
            self.add_now(&NewRecord::bare(Kind::Cut), ticks);
        }
        if let events @ 1.. = loss::take_unreported() {
            let mut cause = ValueBuffer::default();
            cause.add(Role::Name, Value::Str(loss::CAUSE));
            let lost = NewRecord {
                values: cause.values(),
                ..NewRecord::with_word(Kind::Lost, 0, events)
            };
            self.add_now(&lost, ticks);
        }
    }

    /// Returns the ring, which must just have been drained. If `was_full`, it is replaced by a
    /// larger one.
    pub fn ring(&mut self, was_full: bool) -> Option<Arc<Ring>> {
        static RINGS: AtomicUsize = AtomicUsize::new(0);
        let largest = match Options::attached().is_some_and(|options| options.records_kernels) {
            true => LARGEST_RING_WITH_KERNELS,
            false => LARGEST_RING,
        };
        let words = match &self.ring {
            None if RINGS.fetch_add(1, Relaxed) < EARLY_THREADS => largest,
            None => SMALLEST_RING,
            Some(ring) if was_full && ring.capacity() < largest => ring.capacity() * GROWTH,
            Some(ring) => return Some(ring.clone()),
        };
        let ring = Ring::new(words.min(largest));
        if let Some(ring) = ring.filter(|_| loss::has_memory_to_spare()) {
            self.ring = Some(Arc::new(ring));
        }
        self.ring.clone()
    }

    pub fn set_name(&mut self, name: Arc<str>) {
        for decoder in self.decoders() {
            decoder.name_thread(&name);
        }
        if let Some(history) = self.history {
            history.name_thread(self.thread, &name);
        }
        self.name = Some(name);
    }

    pub fn thread(&self) -> Thread {
        self.thread
    }

    pub fn set_paused(&mut self, is_paused: bool) {
        if self.is_paused == is_paused {
            return;
        }
        if self.ring.is_some() {
            let kind = if is_paused { Kind::Pause } else { Kind::Resume };
            self.add(&NewRecord::bare(kind), self.clock.source.ticks());
        }
        self.is_paused = is_paused;
    }

    /// Returns whether the thread may have recorded pushes open. The history does not track that,
    /// so with one the answer is always yes.
    pub fn may_have_open_pushes(&mut self) -> bool {
        self.history.is_some() || self.decoders().any(|decoder| decoder.has_open_pushes())
    }

    pub fn join(&mut self, session: &Arc<Session>) {
        if !session.has_ended() && self.position(session).is_none() {
            self.sessions.push((session.clone(), None));
        }
    }

    fn position(&self, session: &Arc<Session>) -> Option<usize> {
        self.sessions
            .iter()
            .position(|(joined, _)| Arc::ptr_eq(joined, session))
    }

    pub fn leave(&mut self, session: &Arc<Session>, now: u64) {
        let left = self
            .position(session)
            .map(|index| self.sessions.remove(index));
        if let Some((_, Some(decoder))) = left {
            decoder.finish(now);
        }
    }

    pub fn figures(&self, session: &Arc<Session>) -> Option<&Figures> {
        let (_, decoder) = &self.sessions[self.position(session)?];
        decoder.as_ref().map(Decoder::figures)
    }

    /// Finishes the thread's part in the history and in all sessions, when the thread ends.
    pub fn close(&mut self) {
        if self.ring.take().is_some() {
            self.add(&NewRecord::bare(Kind::Cut), self.clock.source.ticks());
        }
        if let Some(history) = self.history {
            history.end_thread(self.thread);
        }
        for (_, decoder) in std::mem::take(&mut self.sessions) {
            if let Some(decoder) = decoder {
                decoder.finish(os::monotonic_ns());
            }
        }
    }
}
