//! Turns one thread's records into one session's packets and figures. Most of the recorder's time
//! is spent here.

#[cfg(feature = "cupti")]
use super::cuda::decoder::{CudaDecoder, Target};
use super::device;
use super::labels::KnownLabels;
use super::session::Session;
use super::translate::{self, LastStream, with_details};
use crate::options::Options;
use crate::records::clock::Scale;
use crate::records::record::{Batch, Kind, Record, Records};
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::pause::HeardPushes;
use gpu_annotate_trace::format::Coverage;
use gpu_annotate_trace::{EndFields, Figures, LabelId, Number, Thread, ThreadWriter};
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub struct Decoder {
    pub session: Arc<Session>,
    writer: ThreadWriter,
    labels: KnownLabels,
    open: HeardPushes,
    is_paused: bool,
    /// The time of the latest record. Later records are clamped to it, so a thread's times never go
    /// back.
    latest: u64,
    /// The file had no room for the record at `latest`.
    is_cut_short: bool,
    /// The file has all of the thread's events before this time.
    sent_until: u64,
    #[cfg(feature = "cupti")]
    cuda: CudaDecoder,
}

impl Decoder {
    pub fn new(session: Arc<Session>, thread: Thread, name: Option<&str>, is_paused: bool) -> Self {
        let mut writer = ThreadWriter::new(&session.recording, thread);
        if Options::attached().is_some_and(|options| options.records_kernels) {
            writer.expect_launches();
        }
        if let Some(name) = name {
            writer.name_thread(name);
        }
        if is_paused {
            writer.cover(0, Coverage::Paused);
        }
        Self {
            sent_until: session.wall_time(session.began),
            session,
            writer,
            labels: KnownLabels::new(),
            open: HeardPushes::none(),
            is_paused,
            latest: 0,
            is_cut_short: false,
            #[cfg(feature = "cupti")]
            cuda: CudaDecoder::default(),
        }
    }

    pub fn name_thread(&mut self, name: &str) {
        self.writer.name_thread(name);
        self.flush_to_shared();
    }

    pub fn read(&mut self, batch: Batch<'_>, scale: &Scale) {
        let scale = &scale.on_wall_clock(self.session.to_wall);
        if self.is_cut_short {
            return;
        }
        self.latest = self.latest.max(scale.floor);
        if self.session.is_joining.load(Ordering::SeqCst) {
            return self.read_while_joining(batch, scale);
        }
        let mut records = batch.records();
        let mut last_stream = LastStream::default();
        while !self.session.is_full() {
            let piece_size = self.session.piece_size();
            while self.writer.packets_size() < piece_size {
                let Some(record) = records.next() else { return };
                self.latest = scale.time(record.head).max(self.latest);
                self.apply(record, &mut records, scale, &mut last_stream);
            }
            self.send();
        }
        if let Some(left_out) = records.next() {
            self.latest = scale.time(left_out.head).max(self.latest);
            self.is_cut_short = true;
            self.session.end_early(self.latest);
        }
    }

    /// Reads a batch while other threads are still joining the session. No range may begin yet,
    /// since a thread that has not joined might end it unnoticed.
    #[cold]
    fn read_while_joining(&mut self, batch: Batch<'_>, scale: &Scale) {
        for record in batch.records() {
            self.latest = scale.time(record.head).max(self.latest);
            match record.kind {
                Kind::End => self.end_with_fields(&record),
                Kind::Pause | Kind::Resume => self.set_paused(record.kind == Kind::Pause),
                _ => {}
            }
        }
    }

    /// Reads the halves of ranges that a ring has kept from before `until`, each with its time, and
    /// restores the thread's state at that moment.
    pub fn read_gap<'a>(
        &mut self,
        halves: impl Iterator<Item = (Batch<'a>, u64)>,
        until: u64,
        open: HeardPushes,
        is_paused: bool,
    ) {
        self.writer.cover(0, Coverage::Gap);
        for (half, time) in halves {
            self.read(half, &Scale::fixed_at(time));
        }
        self.open = open;
        self.latest = self.session.wall_time(until);
        self.set_paused(is_paused);
    }

    fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
        let coverage = if is_paused {
            Coverage::Paused
        } else {
            Coverage::Recorded
        };
        self.writer.cover(self.latest, coverage);
    }

    pub fn lost(&mut self, count: u64, cause: &str) {
        self.writer.lost(self.latest, count, cause);
    }

    /// Decodes a record. One of CUDA's also takes those like it from the front of `rest`.
    #[inline(always)]
    #[cfg_attr(not(feature = "cupti"), expect(unused_variables))]
    fn apply<'a>(
        &mut self,
        record: Record<'a>,
        rest: &mut Records<'a>,
        scale: &Scale,
        last_stream: &mut LastStream,
    ) {
        let time = self.latest;
        match record.kind {
            Kind::Pop => self.pop(time),
            Kind::Push => match self.label(record.small) {
                Some(label) => {
                    self.open.push_heard();
                    with_details(
                        record.values(),
                        last_stream,
                        #[inline(always)]
                        |details| self.writer.push(time, label, details),
                    );
                }
                None => self.open.push_unheard(1),
            },
            Kind::Mark => {
                if let Some(label) = self.label(record.small) {
                    with_details(record.values(), last_stream, |details| {
                        self.writer.mark(time, label, details);
                    });
                }
            }
            Kind::Start => {
                if let Some(label) = self.label(record.small) {
                    let id = record.word();
                    with_details(
                        record.values(),
                        last_stream,
                        #[inline(always)]
                        |details| self.writer.start(time, id, label, details),
                    );
                }
            }
            Kind::End if record.values().is_empty() => self.writer.end(time, record.word()),
            Kind::End | Kind::PopWith => self.end_with_fields(&{ record }),
            Kind::Integer => self.sample(record.small, Number::Integer(record.word() as i64)),
            Kind::Float => self.sample(record.small, Number::Float(f64::from_bits(record.word()))),
            Kind::Skipped => self.open.push_unheard(record.small),
            Kind::Pause => self.set_paused(true),
            Kind::Resume => self.set_paused(false),
            Kind::Cut => self.cut(time),
            Kind::Lost => self.lost(record.word(), name_in(record.values())),
            Kind::Submit => device::decode_submission(&{ record }, time, &mut self.writer),
            Kind::Abandon => self.writer.abandon(record.word()),
            // The record is copied, since borrowing it would force every record out of registers.
            Kind::Work => device::decode_work(&{ record }, scale, &mut self.writer),
            Kind::Note => self.writer.note(name_in(record.values())),
            Kind::CudaCall
            | Kind::CudaReturn
            | Kind::Captured
            | Kind::CudaWork
            | Kind::CudaMemory => {
                #[cfg(feature = "cupti")]
                {
                    *rest = self.read_cuda(&{ record }, rest.rest(), scale);
                }
            }
        }
    }

    #[cfg(feature = "cupti")]
    #[inline(never)]
    fn read_cuda<'a>(&mut self, first: &Record<'a>, rest: Batch<'a>, scale: &Scale) -> Records<'a> {
        let target = Target {
            writer: &mut self.writer,
            labels: &mut self.labels,
            session: &self.session,
            is_paused: self.is_paused,
            latest: &mut self.latest,
        };
        self.cuda.read(*first, rest.records(), scale, target)
    }

    /// Returns the writer's id for a label, or `None` in a pause, which leaves out whatever begins
    /// in it.
    #[inline(always)]
    fn label(&mut self, id: u32) -> Option<LabelId> {
        if self.is_paused {
            return None;
        }
        self.labels.get(id).or_else(|| self.define(id))
    }

    #[cold]
    fn define(&mut self, id: u32) -> Option<LabelId> {
        let label = translate::define(&mut self.writer, Label::by_id(id)?);
        self.labels.insert(id, label);
        Some(label)
    }

    #[inline(always)]
    fn pop(&mut self, time: u64) {
        if self.open.pop() {
            self.writer.pop(time);
        }
    }

    #[inline(never)]
    fn end_with_fields(&mut self, record: &Record<'_>) {
        let fields = record.values().keyed();
        let late = EndFields::new(fields.map(|(key, value)| (key.as_str(), value)));
        if record.kind == Kind::End {
            self.writer.end_with(self.latest, record.word(), late);
        } else if self.open.pop() {
            self.writer.pop_with(self.latest, &late);
        }
    }

    fn cut(&mut self, time: u64) {
        self.writer.close_pushes(time);
        self.open = HeardPushes::none();
    }

    #[inline(always)]
    fn sample(&mut self, id: u32, number: Number) {
        if let Some(label) = self.label(id) {
            self.writer.sample(self.latest, label, number);
        }
    }

    fn send(&mut self) {
        if self.session.send(self.writer.packets()) {
            self.sent_until = self.sent_until.max(self.latest);
        } else {
            self.session.end_early(self.sent_until);
        }
    }

    /// Passes events that concern other threads to the session, and sends all packets to the file.
    pub fn flush_to_shared(&mut self) {
        #[cfg(feature = "cupti")]
        self.cuda.end_batch(&mut self.writer);
        self.session
            .with_shared(|shared| self.writer.flush_to_shared(shared));
        self.send();
    }

    pub fn has_open_pushes(&self) -> bool {
        self.open.any()
    }

    pub fn figures(&self) -> &Figures {
        self.writer.figures()
    }

    /// Ends the thread's open ranges: at `now` on the monotonic clock, or where the file became
    /// full.
    pub fn finish(mut self, now: u64) {
        if !self.is_cut_short {
            self.latest = self.latest.max(self.session.wall_time(now));
        }
        self.cut(self.latest);
        let packets = self
            .session
            .with_shared(|shared| self.writer.finish(shared));
        self.session.send(&mut packets.unwrap_or_default());
        self.session.hand_over();
    }
}

fn name_in(mut values: Values<'_>) -> &str {
    let name = values.find_map(|(_, stored)| stored.text());
    name.map_or("", |name| name.as_str())
}
