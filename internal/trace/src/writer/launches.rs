//! A thread's launches: the instants at which the arrows to device work start.

use super::buffer::Fields;
use super::interning::{Weight, intern};
use super::sequence::Sequence;
use crate::event::{Expects, LaunchDefinition};
use crate::format::{EventType, event, extra, interned, packet};
use crate::wire::Wire;
use rustc_hash::FxHashMap;

/// A [`LaunchDefinition`] that one [`ThreadWriter`](crate::ThreadWriter) has interned.
#[derive(Clone, Copy, Debug)]
pub struct LaunchLabel {
    name_id: u64,
    pub(super) expects: Expects,
}

/// The launch labels that a thread has interned.
#[derive(Default)]
pub struct LaunchLabels {
    /// By the key that the caller has chosen.
    pub by_key: FxHashMap<u64, LaunchLabel>,
    /// The labels without a kernel, by their [`Expects`] and their call's name.
    by_name: [FxHashMap<Box<str>, LaunchLabel>; 3],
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
        let name_id = sequence.map_or(0, |sequence| {
            let (entry, id) = ((interned::NAME, sequence.next_name_id()), sequence.id);
            let mut more = Vec::new();
            more.number(extra::EXPECTS, definition.expects as u64);
            if !definition.kernel.is_empty() {
                more.text(extra::KERNEL, definition.kernel);
            }
            intern(sequence.packets(), id, entry, definition.call, &more);
            entry.1
        });
        let expects = definition.expects;
        LaunchLabel { name_id, expects }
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

    /// Empties the caches if they have grown large. Their labels are interned again when needed.
    pub fn forget_if_many(&mut self) {
        if self.weight.is_excessive() {
            *self = Self::default();
        }
    }
}

/// The packet of a launch.
pub struct LaunchPacket {
    pub step: u64,
    pub duration: u64,
    pub label: LaunchLabel,
    pub arrow: u64,
}

impl Fields for LaunchPacket {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        out.message(packet::EVENT, |out| {
            out.number(event::TYPE, EventType::Instant as u64);
            out.fixed(event::FLOW, self.arrow);
            out.number(event::NAME_ID, self.label.name_id);
        });
        if self.duration != 0 {
            out.number(packet::DURATION, self.duration);
        }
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
