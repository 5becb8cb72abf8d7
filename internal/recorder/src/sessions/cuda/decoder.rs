//! Decodes one thread's CUDA records for one session.

use super::calls::Calls;
use super::captured_ranges::{self, Path};
use super::records::{CallSignature, CudaMemory, CudaWork};
use super::work::{WorkWriter, write_memory};
use crate::records::clock::Scale;
use crate::records::record::{Kind, Record};
use crate::sessions::labels::KnownLabels;
use crate::sessions::session::Session;
use crate::sessions::translate;
use gpu_annotate_core::events::values::Role;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_trace::ThreadWriter;

#[derive(Default)]
pub struct CudaDecoder {
    calls: Calls,
    work: WorkWriter,
}

/// The parts of a thread's decoder that CUDA's records need.
pub struct Target<'a> {
    pub writer: &'a mut ThreadWriter,
    pub labels: &'a mut KnownLabels,
    pub session: &'a Session,
    pub is_paused: bool,
}

impl CudaDecoder {
    /// Decodes a record whose wall-clock time is `time`.
    #[inline(always)]
    pub fn apply(&mut self, record: &Record<'_>, time: u64, scale: &Scale, target: Target<'_>) {
        match record.kind {
            Kind::CudaCall => {
                let (signature, correlation) = (CallSignature(record.small), record.word() as u32);
                self.calls
                    .enter(time, signature, correlation, target.writer);
            }
            Kind::CudaReturn => self.calls.leave(time, record.small, target.writer),
            Kind::CudaWork => self.decode_work(record, scale, target),
            Kind::Captured => {
                self.calls.note_captured();
                if let Some([node, began]) = record.words().filter(|_| !target.is_paused) {
                    target.session.add_captured_node(node);
                    target.writer.captured(time, node, scale.wall_time(began));
                }
            }
            Kind::CudaMemory => {
                if let Some(memory) = CudaMemory::decode(record) {
                    write_memory(&memory, scale, target.writer);
                }
            }
            _ => {}
        }
    }

    /// Writes the call that the thread is still in, for the end of a batch.
    pub fn end_batch(&mut self, writer: &mut ThreadWriter) {
        self.calls.announce(writer);
    }

    #[inline(always)]
    fn decode_work(&mut self, record: &Record<'_>, scale: &Scale, target: Target<'_>) {
        let Some(work) = CudaWork::decode(record) else {
            return;
        };
        if work.node != 0 && target.session.add_captured_node(work.node) {
            if let Some(path) = captured_ranges::path_of(work.node) {
                write_earlier_capture(work.node, &path, target.labels, target.writer);
            }
        }
        self.work.write(&work, scale, target.writer);
    }
}

/// Tells a session the ranges of a node whose capture it did not see.
#[cold]
fn write_earlier_capture(node: u64, path: &Path, labels: &mut KnownLabels, to: &mut ThreadWriter) {
    let mut ranges = Vec::new();
    for push in path.iter().filter_map(|push| push.get().records().next()) {
        let label = labels.get(push.small).or_else(|| {
            let label = translate::define(to, Label::by_id(push.small)?);
            labels.insert(push.small, label);
            Some(label)
        });
        let name = push.values().filter(|(role, _)| *role == Role::Name).last();
        let name = name.and_then(|(_, name)| name.text());
        ranges.extend(label.map(|label| (label, name.map(|name| name.as_str()))));
    }
    to.captured_earlier(node, &ranges);
}
