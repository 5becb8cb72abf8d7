//! A thread's launches: the instants at which the arrows to device work start.

use super::buffer::Fields;
use super::interning::{Weight, intern};
use super::sequence::Sequence;
use super::stencil::Stencil;
use crate::event::{Expects, LaunchDefinition};
use crate::format::{EventType, event, extra, interned, packet};
use crate::wire::Wire;
use rustc_hash::FxHashMap;

/// A [`LaunchDefinition`] that one [`ThreadWriter`](crate::ThreadWriter) has interned.
#[derive(Clone, Copy, Debug)]
pub struct LaunchLabel {
    /// An index into the writer's templates.
    index: u32,
    pub(super) expects: Expects,
}

/// The launch labels that a thread has interned.
#[derive(Default)]
pub struct LaunchLabels {
    /// By the key that the caller has chosen.
    pub by_key: FxHashMap<u64, LaunchLabel>,
    /// The labels without a kernel, by their [`Expects`] and their call's name.
    by_name: [FxHashMap<Box<str>, LaunchLabel>; 3],
    /// Each label's interned name id and its fast path. It is empty if no packets are written.
    templates: Vec<(u64, Option<Stencil>)>,
    weight: Weight,
}

impl LaunchLabels {
    /// Interns a definition on `sequence`, which is `None` if no packets are written.
    pub fn define(
        &mut self,
        definition: &LaunchDefinition<'_>,
        sequence: Option<&mut Sequence>,
    ) -> LaunchLabel {
        self.weight.add(definition.call.len());
        let index = self.templates.len() as u32;
        self.templates.extend(sequence.map(|sequence| {
            let (entry, id) = ((interned::NAME, sequence.next_name_id()), sequence.id);
            let mut more = Vec::new();
            more.number(extra::EXPECTS, definition.expects as u64);
            if !definition.kernel.is_empty() {
                more.text(extra::KERNEL, definition.kernel);
            }
            intern(sequence.packets(), id, entry, definition.call, &more);
            let mut fields = Vec::new();
            write_instant(&mut fields, entry.1);
            (entry.1, Stencil::new(id, &fields))
        }));
        let expects = definition.expects;
        LaunchLabel { index, expects }
    }

    /// Returns the label of launches that have this name and know no kernel.
    #[inline]
    pub fn named(
        &mut self,
        call: &str,
        expects: Expects,
        sequence: Option<&mut Sequence>,
    ) -> LaunchLabel {
        let index = expects as usize - 1;
        if let Some(label) = self.by_name[index].get(call) {
            return *label;
        }
        let kernel = "";
        let label = self.define(
            &LaunchDefinition {
                call,
                kernel,
                expects,
            },
            sequence,
        );
        self.by_name[index].insert(call.into(), label);
        label
    }

    /// Writes a launch that began at `time`, which is not before the sequence's previous event.
    #[inline(always)]
    pub fn write(
        &self,
        label: LaunchLabel,
        time: u64,
        duration: u64,
        arrow: u64,
        sequence: &mut Sequence,
    ) {
        let ((name_id, stencil), step) = (
            &self.templates[label.index as usize],
            sequence.step_to(time),
        );
        let buffer = &mut sequence.buffer;
        if !stencil
            .as_ref()
            .is_some_and(|it| it.write(buffer, arrow, step, duration, None, false))
        {
            write_slowly(*name_id, step, duration, arrow, sequence);
        }
    }

    /// Empties the caches if they have grown large. Their labels are interned again when needed.
    pub fn forget_if_many(&mut self) {
        if self.weight.is_excessive() {
            *self = Self::default();
        }
    }
}

fn write_instant(out: &mut impl Wire, name_id: u64) {
    out.number(event::TYPE, EventType::Instant as u64);
    out.number(event::NAME_ID, name_id);
}

#[inline(never)]
fn write_slowly(name_id: u64, step: u64, duration: u64, arrow: u64, sequence: &mut Sequence) {
    sequence.add(LaunchPacket {
        name_id,
        step,
        duration,
        arrow,
    });
}

struct LaunchPacket {
    name_id: u64,
    step: u64,
    duration: u64,
    arrow: u64,
}

impl Fields for LaunchPacket {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        out.message(packet::EVENT, |out| {
            out.fixed(event::FLOW, self.arrow);
            write_instant(out, self.name_id);
        });
        out.number(packet::DURATION, self.duration);
        out.number(packet::TIMESTAMP, self.step);
    }
}

/// The packet that says when the device got the work of a submission.
pub struct HandedOver {
    pub time: u64,
    pub id: u64,
}

impl Fields for HandedOver {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        out.message(packet::EXTRA, |out| {
            out.number(extra::TIME, self.time);
            out.number(extra::HANDED_OVER, self.id);
        });
    }
}
