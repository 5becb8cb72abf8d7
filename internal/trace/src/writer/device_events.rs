//! The methods of [`ThreadWriter`] for launches, API calls, graphs, device memory and device work.
//!
//! Labels and queues are cached under keys that the caller chooses, so their texts are needed only
//! when a lookup fails. What a lookup returns is valid until the next
//! [`flush_to_shared`](ThreadWriter::flush_to_shared), which empties caches that have grown large.

use super::label::LabelId;
use super::launches::{HandedOver, LaunchLabel};
use super::thread::ThreadWriter;
use super::tracks::write_device;
use super::work::QueueId;
use super::work_labels::WorkLabel;
use crate::event::{
    ApiCall, DeviceIdentity, DeviceMemory, DeviceWork, Expects, LaunchDefinition, QueueDefinition,
    Value, WorkDefinition, WorkTimes,
};
use crate::format::{extra, packet};
use crate::wire::Wire;

impl ThreadWriter {
    /// Says that this thread may launch CUDA work. Otherwise the phases around its first launch are
    /// shown under their templates, and not under their formatted names.
    pub fn expect_launches(&mut self) {
        self.phases.is_active = self.has_packets();
    }

    /// Looks up the launch label that was defined under this key.
    #[inline(always)]
    pub fn launch_label(&self, key: u64) -> Option<LaunchLabel> {
        self.launch_labels.by_key.get(&key).copied()
    }

    /// Defines a launch label, and caches it under this key.
    #[cold]
    pub fn define_launch(&mut self, key: u64, definition: &LaunchDefinition<'_>) -> LaunchLabel {
        let sequence = self.has_packets().then_some(&mut self.sequence);
        let label = self.launch_labels.define(definition, sequence);
        self.launch_labels.by_key.insert(key, label);
        label
    }

    /// Adds a CUDA call that began at `time`, and whose work or memory operation will be reported
    /// under `id`, which is not 0. The ranges that are open now are charged for it.
    #[inline(always)]
    pub fn launch(&mut self, time: u64, returned: u64, id: u64, label: LaunchLabel) {
        let time = self.advance(time);
        self.note_launch(time, id, label.expects);
        if self.has_packets() {
            self.write_launch(time, returned, id, label);
        }
    }

    /// As [`launch`](Self::launch), for a helper thread. The open ranges of `owner` are charged.
    pub fn launch_for(
        &mut self,
        owner: &mut Self,
        time: u64,
        returned: u64,
        id: u64,
        label: LaunchLabel,
    ) {
        let time = self.advance(time);
        owner.note_launch(time, id, label.expects);
        if self.has_packets() {
            self.write_launch(time, returned, id, label);
        }
    }

    #[inline(always)]
    fn note_launch(&mut self, time: u64, id: u64, expects: Expects) {
        if !self.figures.notice_open_ranges().has_origin {
            self.begin_origin();
        }
        self.figures.launches.launch(time, id, expects);
    }

    #[inline(never)]
    fn begin_origin(&mut self) {
        let phase = self
            .has_packets()
            .then(|| self.phases.innermost(&self.figures));
        self.figures.launches.begin_origin(phase.flatten());
    }

    /// As [`launch`](Self::launch), for a submission to a `Queue`, which takes no time.
    #[inline(always)]
    pub fn submit(&mut self, time: u64, id: u64, name: &str, expects: Expects) {
        let sequence = self.has_packets().then_some(&mut self.sequence);
        let label = self.launch_labels.named(name, expects, sequence);
        let time = self.advance(time);
        self.figures.submit(id, expects);
        if self.has_packets() {
            self.write_launch(time, time, id, label);
        }
    }

    #[inline(always)]
    fn write_launch(&mut self, time: u64, returned: u64, id: u64, label: LaunchLabel) {
        let (duration, arrow) = (returned.saturating_sub(time), self.recording.arrow_of(id));
        self.launch_labels
            .write(label, time, duration, arrow, &mut self.sequence);
    }

    /// Says that the device has just got the work of a submission, which may be any thread's.
    pub fn launched(&mut self, time: u64, id: u64) {
        let time = self.advance(time);
        if self.has_packets() {
            self.sequence.add(HandedOver { time, id });
        }
    }

    /// Says that the work of a submission, which may be any thread's, will not come.
    pub fn abandon(&mut self, id: u64) {
        self.work.abandoned.push(id);
        if self.has_packets() {
            self.sequence.extra(extra::ABANDONED, id);
        }
    }

    /// Adds an API call, after the [`launch`](Self::launch) of the same call if it has one.
    ///
    /// An unfinished call may be given again with the same begin once it has returned.
    pub fn call(&mut self, call: &ApiCall<'_>) {
        self.advance(call.begin);
        if !call.is_unfinished {
            self.figures.call(call);
        }
        if self.has_packets() {
            self.calls.write(call, &mut self.sequence);
        }
    }

    /// Says that a graph node has been captured. Its replays are charged to the open ranges that
    /// began at `capture_began` or later.
    pub fn captured(&mut self, time: u64, node: u64, capture_began: u64) {
        let time = self.advance(time);
        let phases = self
            .has_packets()
            .then(|| self.phases.since(capture_began, &self.figures));
        let rows = self.figures.rows_since(capture_began);
        self.figures
            .launches
            .nodes
            .push((node, rows, phases.unwrap_or_default()));
        self.write_extra(time, |out| {
            out.number(extra::CAPTURED, node);
            out.number(extra::CAPTURE_BEGAN, capture_began);
        });
    }

    /// As [`captured`](Self::captured), for a node that was captured before the recording began.
    /// `path` has the label and the formatted name of each of its ranges, outermost first. Those
    /// ranges get the node's device time, and no calls.
    pub fn captured_earlier(&mut self, node: u64, path: &[(LabelId, Option<&str>)]) {
        let rows: Vec<_> = path
            .iter()
            .map(|(label, name)| self.row_of(*label, *name))
            .collect();
        let named = rows.iter().copied().zip(path.iter().map(|(_, name)| *name));
        let phases = self
            .has_packets()
            .then(|| self.phases.earlier(named, &self.figures));
        self.figures
            .launches
            .nodes
            .push((node, rows, phases.unwrap_or_default()));
        if !self.has_packets() {
            return;
        }
        self.sequence.packet(|out| {
            out.message(packet::EXTRA, |out| {
                out.number(extra::CAPTURED, node);
                for (label, name) in path {
                    let label = &self.labels[label.0 as usize];
                    out.message(extra::CAPTURED_IN, |out| label.write_reference(out, *name));
                }
            });
        });
    }

    /// Adds an allocation or a release of device memory by any thread, at any time.
    pub fn memory(&mut self, time: u64, memory: &DeviceMemory, device: DeviceIdentity<'_>) {
        self.work.add_memory(time, memory, device);
        self.write_extra(time, |out| {
            match memory.is_release {
                true => out.number(extra::RELEASED, memory.bytes),
                false => out.number(extra::ALLOCATED, memory.bytes),
            }
            out.number(extra::ADDRESS, memory.address);
            out.nonzero(extra::LAUNCH, memory.call);
            write_device(out, device);
        });
    }

    /// Looks up the work label that was defined under this key.
    #[inline(always)]
    pub fn work_label(&self, key: u64) -> Option<WorkLabel> {
        self.work.labels.by_key.get(&key).copied()
    }

    /// Defines a work label, and caches it under this key.
    #[cold]
    pub fn define_work(&mut self, key: u64, definition: &WorkDefinition<'_>) -> WorkLabel {
        let label = self
            .work
            .define(definition, true, &mut self.sequence.buffer);
        self.work.labels.by_key.insert(key, label);
        label
    }

    /// Looks up the queue with this id.
    #[inline(always)]
    pub fn queue(&self, id: u64) -> Option<QueueId> {
        self.work.queue(id)
    }

    /// Defines or renames the queue with this id, which no other queue of the process has.
    #[cold]
    pub fn define_queue(&mut self, id: u64, definition: &QueueDefinition<'_>) -> QueueId {
        self.work.define_queue(id, definition)
    }

    /// Adds finished work of any thread's launch. `fields` are the arguments that its label lacks.
    /// The work is written when this thread flushes.
    #[inline(always)]
    pub fn work(
        &mut self,
        label: WorkLabel,
        queue: QueueId,
        times: &WorkTimes,
        fields: &[(&str, Value<'_>)],
    ) {
        self.work.add(label, queue, times, fields);
    }

    /// As [`work`](Self::work), for work that brings its own texts, as that of a `Queue` does.
    #[inline]
    pub fn device_work(&mut self, work: &DeviceWork<'_>) {
        let (title, device) = (work.queue_title, None);
        let known = self
            .queue(work.queue)
            .filter(|it| self.work.title_of(*it) == title);
        let queue = known
            .unwrap_or_else(|| self.define_queue(work.queue, &QueueDefinition { title, device }));
        let label = self
            .work
            .named(work.name, work.kind, &mut self.sequence.buffer);
        self.work.add(label, queue, &work.times(), work.fields);
    }
}
