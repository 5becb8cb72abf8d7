//! Device work as a record. Its own words are the id, the queue, the begin and the end; its small
//! number holds the flags; and its values are the name, the queue's title as a category, and the fields.

use super::translate::{self, LastStream};
use crate::records::clock::Scale;
use crate::records::device_work::{DeviceWork, WorkKind};
use crate::records::record::{Kind, NewRecord, Record};
use gpu_annotate_core::events::values::{Role, ValueBuffer};
use gpu_annotate_trace as trace;
use gpu_annotate_types::value::Value;

const IS_ESTIMATE: u32 = 1;
const IS_INVALID: u32 = 2;
const IS_COPY: u32 = 4;
const IS_MEMSET: u32 = 8;

pub fn encode<'a>(work: &DeviceWork<'_>, buffer: &'a mut ValueBuffer) -> NewRecord<'a> {
    buffer.add(Role::Name, Value::Str(work.name));
    buffer.add(Role::Category, Value::Str(work.queue_title));
    for (key, value) in work.fields {
        buffer.add(Role::Key, Value::Str(key));
        buffer.add(Role::KeyedField, *value);
    }
    let kind = match work.kind {
        WorkKind::Kernel => 0,
        WorkKind::Copy => IS_COPY,
        WorkKind::Memset => IS_MEMSET,
    };
    let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
    NewRecord {
        small: kind | flag(work.is_estimate, IS_ESTIMATE) | flag(work.is_invalid, IS_INVALID),
        word: work.id,
        more_words: [work.queue, work.begin, work.end],
        values: buffer.values(),
        ..NewRecord::bare(Kind::Work)
    }
}

pub fn decode(record: &Record<'_>, scale: &Scale, writer: &mut trace::ThreadWriter) {
    let has = |flag: u32| record.small & flag != 0;
    let kind = match (has(IS_COPY), has(IS_MEMSET)) {
        (true, _) => trace::WorkKind::Copy,
        (_, true) => trace::WorkKind::Memset,
        _ => trace::WorkKind::Kernel,
    };
    translate::with_details(record.values(), &mut LastStream::default(), |details| {
        let details = details.copied().unwrap_or_default();
        writer.device_work(&trace::DeviceWork {
            id: record.word(0),
            queue: record.word(1),
            queue_title: match details.category {
                Some(trace::Value::Str(title)) => title,
                _ => "",
            },
            name: details.name.unwrap_or_default(),
            kind,
            begin: scale.wall_time(record.word(2)),
            end: scale.wall_time(record.word(3)),
            shift: 0,
            is_estimate: has(IS_ESTIMATE),
            is_invalid: has(IS_INVALID),
            fields: details.fields,
        });
    });
}
