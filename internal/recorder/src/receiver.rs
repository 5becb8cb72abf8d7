//! The recorder's entry point: each event becomes one record in its thread's ring.

use crate::lifecycle::this_thread;
use crate::options::Options;
use crate::records::clock::Source;
use crate::records::record::{Kind, NewRecord};
use gpu_annotate_core::backends::receiver::Receiver;
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::pause::RecordingState;
use gpu_annotate_core::thread::{self, ThreadState};
use gpu_annotate_types::value::Value;

/// Receives one label's events. `CYCLES` says whether times come from the cycle counter. It is a
/// constant because the other clock is a function call, around which every event would have to save
/// its registers.
struct RecordingReceiver<const CYCLES: bool> {
    label: u32,
    /// Whether a start/end range goes onto the current stream's track. An allocation's does not.
    follows_stream: bool,
    may_stand_by: bool,
    options: &'static Options,
}

pub fn new(options: &'static Options, label: &Label) -> &'static dyn Receiver {
    fn leaked<const CYCLES: bool>(
        options: &'static Options,
        label: &Label,
    ) -> &'static dyn Receiver {
        Box::leak(Box::new(RecordingReceiver::<CYCLES> {
            label: label.id,
            follows_stream: !label.constants.is_lifetime,
            may_stand_by: !options.is_continuous(),
            options,
        }))
    }
    match options.source {
        Source::Cycles => leaked::<true>(options, label),
        Source::System => leaked::<false>(options, label),
    }
}

/// Writes a record that belongs to no label, unless the recorder is in standby.
#[inline(always)]
pub fn write(options: &'static Options, record: &NewRecord<'_>) {
    if is_wanted() && !this_thread::try_write(&thread::current(), record, options.source) {
        this_thread::write_slowly(options, record);
    }
}

/// Returns false in standby. Events arrive even then if another back end is attached.
#[inline(always)]
fn is_wanted() -> bool {
    RecordingState::of_recorder() != RecordingState::Standby
}

impl<const CYCLES: bool> RecordingReceiver<CYCLES> {
    const SOURCE: Source = if CYCLES {
        Source::Cycles
    } else {
        Source::System
    };

    /// Writes a record on the fast path. Returns false if the slow path is needed.
    #[inline(always)]
    fn try_write(&self, thread: &ThreadState, record: &NewRecord<'_>) -> bool {
        self.may_stand_by && !is_wanted() || this_thread::try_write(thread, record, Self::SOURCE)
    }

    /// Writes a record without values or a stream. It stays in registers unless the ring is full.
    #[inline(always)]
    fn write_short(&self, thread: &ThreadState, kind: Kind, word: u64) {
        if !self.try_write(thread, &NewRecord::with_word(kind, self.label, word)) {
            self.write_short_slowly(kind, word);
        }
    }

    #[cold]
    #[inline(never)]
    fn write_short_slowly(&self, kind: Kind, word: u64) {
        this_thread::write_slowly(self.options, &NewRecord::with_word(kind, self.label, word));
    }

    /// Writes a mark, a push or a start.
    #[inline(always)]
    fn write(&self, thread: &ThreadState, values: Values<'_>, kind: Kind, id: u64) {
        // Each arm has its own copy, in which the compiler knows the record's layout.
        let is_done = match self.stream_of(kind, thread) {
            None => self.try_write(thread, &self.record(kind, id, None, values)),
            stream => self.try_write(thread, &self.record(kind, id, stream, values)),
        };
        if !is_done {
            self.write_slowly(thread, values, kind, id);
        }
    }

    #[cold]
    #[inline(never)]
    fn write_slowly(&self, thread: &ThreadState, values: Values<'_>, kind: Kind, id: u64) {
        let record = self.record(kind, id, self.stream_of(kind, thread), values);
        this_thread::write_slowly(self.options, &record);
    }

    #[inline(always)]
    fn stream_of(&self, kind: Kind, thread: &ThreadState) -> Option<u64> {
        let follows_stream = kind != Kind::Start || self.follows_stream;
        thread.stream.get().filter(|_| follows_stream)
    }

    #[inline(always)]
    fn record<'a>(
        &self,
        kind: Kind,
        id: u64,
        stream: Option<u64>,
        values: Values<'a>,
    ) -> NewRecord<'a> {
        NewRecord {
            stream,
            values,
            ..NewRecord::with_word(kind, self.label, id)
        }
    }

    /// Writes a start that has values or a stream. It is out of line, so that a plain start saves
    /// no registers.
    #[inline(never)]
    fn start_long(&self, thread: &ThreadState, values: Values<'_>) -> u64 {
        let id = thread.next_range_id();
        self.write(thread, values, Kind::Start, id);
        id
    }

    /// Writes a push that lies inside skipped pushes. It first records their number, since their
    /// pops will now be recorded too.
    #[cold]
    #[inline(never)]
    fn push_inside_skipped(&self, thread: &ThreadState, values: Values<'_>) {
        let skipped = thread.skipped.take();
        write(
            self.options,
            &NewRecord::with_word(Kind::Skipped, skipped, 0),
        );
        self.write(thread, values, Kind::Push, 0);
    }
}

impl<const CYCLES: bool> Receiver for RecordingReceiver<CYCLES> {
    #[inline(always)]
    fn mark(&self, thread: &ThreadState, values: Values<'_>) {
        self.write(thread, values, Kind::Mark, 0);
    }

    #[inline(always)]
    fn push(&self, thread: &ThreadState, values: Values<'_>) {
        if thread.skipped.any() {
            self.push_inside_skipped(thread, values);
        } else {
            self.write(thread, values, Kind::Push, 0);
        }
    }

    #[inline(always)]
    fn pop(&self, thread: &ThreadState) {
        // `pop` alone would do, but it is slow when nothing was skipped.
        if thread.skipped.any() {
            thread.skipped.pop();
        } else {
            self.write_short(thread, Kind::Pop, 0);
        }
    }

    fn pop_with(&self, thread: &ThreadState, late: Values<'_>) {
        if !thread.skipped.pop() {
            write(self.options, &self.record(Kind::PopWith, 0, None, late));
        }
    }

    fn start(&self, thread: &ThreadState, values: Values<'_>) -> u64 {
        if !values.is_empty() || thread.stream.get().is_some() {
            return self.start_long(thread, values);
        }
        let id = thread.next_range_id();
        self.write_short(thread, Kind::Start, id);
        id
    }

    fn end(&self, thread: &ThreadState, id: u64) {
        self.write_short(thread, Kind::End, id);
    }

    fn end_with(&self, _: &ThreadState, id: u64, late: Values<'_>) {
        write(self.options, &self.record(Kind::End, id, None, late));
    }

    fn sample(&self, thread: &ThreadState, value: &Value<'static>) {
        match value.as_integer() {
            Ok(number) => self.write_short(thread, Kind::Integer, number as u64),
            Err(number) => self.write_short(thread, Kind::Float, number.to_bits()),
        }
    }
}
