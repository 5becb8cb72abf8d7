//! Decodes one thread's CUDA records for one session.

use super::calls::{Calls, OpenCall};
use super::captured_ranges::{self, Path};
use super::records::{CallSignature, CudaMemory, CudaWork};
use super::work::{WorkWriter, write_memory};
use crate::records::clock::Scale;
use crate::records::record::{Kind, Record, Records};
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
    /// A direct-mapped cache of nodes that the session knows, which spares most the session's lock.
    known_nodes: Vec<u64>,
}

const CACHED_NODES: usize = 4096;

/// The parts of a thread's decoder that CUDA's records need.
pub struct Target<'a> {
    pub writer: &'a mut ThreadWriter,
    pub labels: &'a mut KnownLabels,
    pub session: &'a Session,
    pub is_paused: bool,
    /// The wall-clock time of the thread's latest record.
    pub latest: &'a mut u64,
}

impl CudaDecoder {
    /// Decodes `first`, whose time is `target.latest`, and any launches or work items that follow it.
    /// Returns the remaining records.
    #[inline(always)]
    pub fn read<'a>(
        &mut self,
        first: Record<'a>,
        rest: Records<'a>,
        scale: &Scale,
        target: Target<'_>,
    ) -> Records<'a> {
        let time = *target.latest;
        match first.kind {
            Kind::CudaCall => return self.read_calls(first, rest, scale, target),
            Kind::CudaWork => return self.read_work(first, rest, scale, target),
            _ => self.read_rare(&first, time, scale, target),
        }
        rest
    }

    /// Decodes a run of calls. An entry is mostly followed directly by its return.
    #[inline(always)]
    fn read_calls<'a>(
        &mut self,
        mut entry: Record<'a>,
        mut rest: Records<'a>,
        scale: &Scale,
        Target {
            writer,
            latest,
            session,
            ..
        }: Target<'_>,
    ) -> Records<'a> {
        let piece_size = session.piece_size();
        self.calls.supersede(*latest, writer);
        loop {
            let call = OpenCall::new(*latest, CallSignature(entry.small), entry.word() as u32);
            let Some(exit) = rest.next_of(Kind::CudaReturn) else {
                self.calls.keep_open(call);
                return rest;
            };
            *latest = scale.time(exit.head).max(*latest);
            call.finish(*latest, exit.small, writer);
            let has_room = writer.packets_size() < piece_size;
            match has_room.then(|| rest.next_of(Kind::CudaCall)).flatten() {
                Some(next) => entry = next,
                None => return rest,
            }
            *latest = scale.time(entry.head).max(*latest);
        }
    }

    #[inline(never)]
    fn read_work<'a>(
        &mut self,
        first: Record<'a>,
        mut rest: Records<'a>,
        scale: &Scale,
        target: Target<'_>,
    ) -> Records<'a> {
        let mut next = CudaWork::decode(&first);
        while let Some(work) = next {
            if work.node != 0
                && !self.cache_node(work.node)
                && target.session.add_captured_node(work.node)
            {
                if let Some(path) = captured_ranges::path_of(work.node) {
                    write_earlier_capture(work.node, &path, target.labels, target.writer);
                }
            }
            self.work.write(&work, scale, target.writer);
            next = rest
                .next_of(Kind::CudaWork)
                .and_then(|record| CudaWork::decode(&record));
        }
        rest
    }

    /// Puts a node into the cache, and returns whether it was there already.
    #[inline(always)]
    fn cache_node(&mut self, node: u64) -> bool {
        if self.known_nodes.is_empty() {
            self.known_nodes = vec![0; CACHED_NODES];
        }
        // A graph's nodes have consecutive ids, and the graph's id moves them apart from another's.
        let index = node.wrapping_add((node >> 32) * 1237) as usize % CACHED_NODES;
        std::mem::replace(&mut self.known_nodes[index], node) == node
    }

    #[inline(never)]
    fn read_rare(&mut self, record: &Record<'_>, time: u64, scale: &Scale, target: Target<'_>) {
        match record.kind {
            Kind::CudaReturn => self.calls.leave(time, record.small, target.writer),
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
