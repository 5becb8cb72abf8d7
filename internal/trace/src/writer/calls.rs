//! API calls that waited, failed or hung, as slices on their thread's track.

use super::arguments::write_argument;
use super::interning::{InternedIds, intern};
use super::sequence::{Sequence, write_event_at};
use crate::event::{ApiCall, Value};
use crate::format::{CallEdge, EventType, UNFINISHED, event, extra, interned, packet};
use crate::wire::Wire;

/// Writes one thread's API calls.
#[derive(Default)]
pub struct Calls {
    names: InternedIds,
    /// The begin time of the call whose slice is open, because it had not returned.
    open_since: Option<u64>,
}

impl Calls {
    /// Writes a call, or completes the open one if that has the same begin.
    pub fn write(&mut self, call: &ApiCall<'_>, sequence: &mut Sequence) {
        if self.open_since == Some(call.begin) {
            if !call.is_unfinished {
                self.open_since = None;
                write_end(call, CallEdge::Return, sequence);
            }
            return;
        }
        self.close(call.begin, sequence);
        let name_id = self.names.get_or_define(call.name, |_| {
            let (entry, id) = ((interned::NAME, sequence.next_name_id()), sequence.id);
            intern(sequence.packets(), id, entry, call.name, &[]);
            entry.1
        });
        let timestamp = sequence.timestamp(call.begin);
        sequence.packet(|out| {
            timestamp.write(out);
            out.message(packet::EVENT, |out| {
                out.number(event::TYPE, EventType::Begin as u64);
                out.number(event::NAME_ID, name_id);
            });
            if !call.is_unfinished {
                out.number(packet::DURATION, call.end.saturating_sub(call.begin));
            }
            write_extra(out, call, CallEdge::Begin);
        });
        match call.is_unfinished {
            true => self.open_since = Some(call.begin),
            false => write_end(call, CallEdge::End, sequence),
        }
    }

    /// Ends the slice of a call that has not returned, if there is one.
    pub fn close(&mut self, time: u64, sequence: &mut Sequence) {
        if let Some(begin) = self.open_since.take() {
            let call = ApiCall {
                begin,
                end: time,
                is_unfinished: true,
                ..ApiCall::default()
            };
            write_end(&call, CallEdge::End, sequence);
        }
    }
}

/// The end names the wall clock, so that the thread's events from inside the call can still follow.
fn write_end(call: &ApiCall<'_>, edge: CallEdge, sequence: &mut Sequence) {
    sequence.packet(|out| {
        write_event_at(out, call.end.max(call.begin), EventType::End, |out| {
            if call.error != 0 {
                write_argument(out, "error", Value::U64(call.error.into()));
            }
            if call.is_unfinished {
                write_argument(out, UNFINISHED, Value::Bool(true));
            }
        });
        write_extra(out, call, edge);
    });
}

fn write_extra(out: &mut Vec<u8>, call: &ApiCall<'_>, edge: CallEdge) {
    out.message(packet::EXTRA, |out| {
        out.number(extra::CALL, edge as u64);
        if edge != CallEdge::End {
            out.nonzero(extra::IS_SYNCHRONIZING, call.is_synchronizing.into());
            out.nonzero(extra::LAUNCH, call.launch);
            out.nonzero(extra::ERROR, call.error.into());
        }
    });
}
