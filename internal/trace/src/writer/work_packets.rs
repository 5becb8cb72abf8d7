//! The packets of device work.

use super::buffer::{Fields, encode_block, write_packet};
use super::work_labels::WorkTemplate;
use crate::event::{WorkKind, WorkTimes};
use crate::format::{event, extra, packet};
use crate::wire::{BLOCK, Wire};

/// The begin of valid work. It has all that our reader needs, so only the viewer reads the end.
pub struct WorkBegin<'a> {
    pub template: &'a WorkTemplate,
    pub times: &'a WorkTimes,
    pub arguments: &'a [u8],
    pub arrow: u64,
}

impl Fields for WorkBegin<'_> {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        let (times, kind) = (self.times, self.template.kind);
        let length_at = out.open_message(packet::EVENT);
        if times.id != 0 {
            out.fixed(event::FLOW, self.arrow);
        }
        self.template.event.write(out);
        if !self.arguments.is_empty() {
            out.put(self.arguments);
        }
        out.close_message(length_at);
        out.number(packet::DURATION, times.end - times.begin);
        let rare = kind as u64 | u64::from(times.is_estimate) | times.shift as u64;
        if rare | times.graph | times.node != 0 {
            let length_at = out.open_message(packet::EXTRA);
            write_optional_fields(out, kind, times);
            out.close_message(length_at);
        }
    }
}

/// Encodes the `extra` of a kernel that has no optional fields but its graph and its node, if it has those.
#[inline(always)]
pub fn graph_fields(times: &WorkTimes) -> Option<([u8; BLOCK], u8)> {
    (times.graph | times.node != 0).then(|| {
        encode_block(|out| {
            out.message(packet::EXTRA, |out| {
                write_optional_fields(out, WorkKind::Kernel, times);
            });
        })
    })
}

/// Writes those of the work's fields in `extra` that are not 0.
#[inline(always)]
fn write_optional_fields(out: &mut impl Wire, kind: WorkKind, times: &WorkTimes) {
    out.nonzero(extra::WORK_KIND, kind as u64);
    out.nonzero(extra::IS_ESTIMATE, times.is_estimate.into());
    out.nonzero(extra::SHIFT, times.shift as u64);
    out.nonzero(extra::GRAPH, times.graph);
    out.nonzero(extra::NODE, times.node);
}

/// Appends the packet of work without usable times, which has no slice.
#[cold]
pub fn write_invalid(out: &mut Vec<u8>, sequence: u32, template: &WorkTemplate, times: &WorkTimes) {
    write_packet(out, sequence, |out| {
        out.message(packet::EXTRA, |out| {
            out.number(extra::WORK, times.id);
            write_optional_fields(out, template.kind, times);
        });
    });
}
