//! Encodes and decodes the records of a `Queue`'s submissions and work.
//!
//! A work record's own words are the id, the queue, the begin, the end and the shift, with times on
//! the clock of `os::monotonic_ns`. Its small number holds the flags.

use crate::records::clock::Scale;
use crate::records::record::{Kind, NewRecord, Record};
use gpu_annotate_core::events::values::{Role, ValueBuffer};
use gpu_annotate_trace::{DeviceWork, Expects, ThreadWriter, Value, WorkKind};

/// The small numbers of a `Submit`.
const EXPECTS_ANY: u32 = 0;
const EXPECTS_ONE: u32 = 1;
const EXPECTS_ONE_OR_MORE: u32 = 2;
const LAUNCHED: u32 = 3;

/// The flags of a `Work`.
const IS_ESTIMATE: u32 = 1;
const IS_INVALID: u32 = 2;
const IS_COPY: u32 = 4;
const IS_MEMSET: u32 = 8;

/// The encoded name of a submission, which many records can share.
pub struct SubmissionText(ValueBuffer);

impl SubmissionText {
    pub fn new(name: &str) -> Self {
        let mut buffer = ValueBuffer::default();
        buffer.add(Role::Name, Value::Str(name));
        Self(buffer)
    }
}

/// The encoded name, queue title and fields of a work item, which many records can share.
pub struct WorkText(ValueBuffer);

impl WorkText {
    pub fn new(name: &str, queue_title: &str, fields: &[(&str, Value<'_>)]) -> Self {
        let mut buffer = ValueBuffer::default();
        buffer.add(Role::Name, Value::Str(name));
        buffer.add(Role::Category, Value::Str(queue_title));
        for (key, value) in fields {
            buffer.add(Role::Key, Value::Str(key));
            buffer.add(Role::KeyedField, *value);
        }
        Self(buffer)
    }
}

#[inline]
pub fn encode_submission(id: u64, expects: Expects, text: &SubmissionText) -> NewRecord<'_> {
    let small = match expects {
        Expects::Any => EXPECTS_ANY,
        Expects::One => EXPECTS_ONE,
        Expects::OneOrMore => EXPECTS_ONE_OR_MORE,
    };
    NewRecord {
        values: text.0.values(),
        ..NewRecord::with_word(Kind::Submit, small, id)
    }
}

pub fn encode_launched(id: u64) -> NewRecord<'static> {
    NewRecord::with_word(Kind::Submit, LAUNCHED, id)
}

#[inline(never)]
pub fn decode_submission(record: &Record<'_>, time: u64, writer: &mut ThreadWriter) {
    let (id, name) = (record.word(), record.values().next_text());
    let expects = match record.small {
        LAUNCHED => return writer.launched(time, id),
        EXPECTS_ONE => Expects::One,
        EXPECTS_ONE_OR_MORE => Expects::OneOrMore,
        _ => Expects::Any,
    };
    writer.submit(time, id, name, expects);
}

/// Passes the work's record to `write`. The texts come from `text`, not from `work`.
#[inline(always)]
pub fn encode_work(work: &DeviceWork<'_>, text: &WorkText, write: impl FnOnce(&NewRecord<'_>)) {
    let kind = match work.kind {
        WorkKind::Kernel => 0,
        WorkKind::Copy => IS_COPY,
        WorkKind::Memset => IS_MEMSET,
    };
    let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
    write(&NewRecord {
        small: kind | flag(work.is_estimate, IS_ESTIMATE) | flag(work.is_invalid, IS_INVALID),
        word: work.id,
        more_words: &[work.queue, work.begin, work.end, work.shift as u64],
        values: text.0.values(),
        ..NewRecord::bare(Kind::Work)
    });
}

pub fn decode_work(record: &Record<'_>, scale: &Scale, writer: &mut ThreadWriter) {
    let Some([id, queue, begin, end, shift]) = record.words() else {
        return;
    };
    let has = |flag: u32| record.small & flag != 0;
    let kind = match (has(IS_COPY), has(IS_MEMSET)) {
        (true, _) => WorkKind::Copy,
        (_, true) => WorkKind::Memset,
        _ => WorkKind::Kernel,
    };
    let mut values = record.values();
    let (name, queue_title) = (values.next_text(), values.next_text());
    // A `Queue`'s work has none, and so allocates nothing.
    let mut fields = Vec::new();
    while !values.is_empty() {
        let key = values.next_text();
        fields.extend(values.next().map(|(_, stored)| (key, stored.value())));
    }
    writer.device_work(&DeviceWork {
        id,
        queue,
        queue_title,
        name,
        kind,
        begin: scale.wall_time(begin),
        end: scale.wall_time(end),
        shift: shift as i64,
        is_estimate: has(IS_ESTIMATE),
        is_invalid: has(IS_INVALID),
        fields: &fields,
        ..DeviceWork::default()
    });
}
