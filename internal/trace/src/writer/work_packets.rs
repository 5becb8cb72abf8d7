//! The packets of a submission and its work.

use super::arguments::write_argument;
use super::sequence::{Fields, write_event_at};
use super::tracks::TrackField;
use crate::event::{DeviceWork, Expects, Value, WorkKind};
use crate::format::{EventType, event, extra, packet};
use crate::wire::Wire;

/// The instant at which the arrow to device work starts.
pub struct Submission<'a> {
    pub step: u64,
    pub id: u64,
    pub name: &'a str,
    pub expects: Expects,
    pub arrow: u64,
}

impl Fields for Submission<'_> {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        out.message(packet::EVENT, |out| {
            out.number(event::TYPE, EventType::Instant as u64);
            out.fixed(event::FLOW, self.arrow);
            out.text(event::NAME, self.name);
        });
        out.message(packet::EXTRA, |out| match self.expects {
            Expects::One => out.number(extra::SUBMITTED, self.id),
            Expects::OneOrMore => out.number(extra::LAUNCHED_SOME, self.id),
            Expects::Any => out.number(extra::LAUNCHED, self.id),
        });
        out.number(packet::TIMESTAMP, self.step);
    }
}

/// The device has got the work of this submission.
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

/// It says all about the work, which is valid.
pub struct WorkBegin<'a> {
    pub work: &'a DeviceWork<'a>,
    pub track: TrackField,
    pub arguments: &'a [u8],
    pub arrow: u64,
}

impl Fields for WorkBegin<'_> {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        let work = self.work;
        write_event_at(
            out,
            work.begin,
            EventType::Begin,
            #[inline(always)]
            |out| {
                self.track.write(out);
                if work.id != 0 {
                    out.fixed(event::FLOW, self.arrow);
                }
                if work.is_estimate {
                    write_argument(out, "estimated", Value::Bool(true));
                }
                out.text(event::NAME, work.name);
                if !self.arguments.is_empty() {
                    out.put(self.arguments);
                }
            },
        );
        out.message(packet::EXTRA, |out| {
            out.number(extra::WORK, work.id);
            out.number(extra::DURATION, work.end - work.begin);
            if work.kind != WorkKind::Kernel {
                out.number(extra::WORK_KIND, work.kind as u64);
            }
            if work.is_estimate {
                out.number(extra::IS_ESTIMATE, 1);
            }
            if work.shift != 0 {
                out.number(extra::SHIFT, work.shift as u64);
            }
        });
    }
}

/// Only the viewer needs it.
pub struct WorkEnd(pub u64, pub TrackField);

impl Fields for WorkEnd {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        write_event_at(out, self.0, EventType::End, |out| self.1.write(out));
    }
}
