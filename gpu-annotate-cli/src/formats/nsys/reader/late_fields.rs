//! Joins the fields of `record!` to their ranges.
//!
//! nsys keeps only the payload of a range's begin, so the library sends later fields in a mark just
//! before the range ends.

use super::ids::ProcessKey;
use super::names::{Domain, Templates};
use super::session::ProcessRows;
use crate::formats::intervals::{Intervals, Kind};
use crate::model::Fields;
use foldhash::HashMap;
use gpu_annotate_trace::{Value, write_argument};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The name of a mark that carries late fields.
pub const MARK: &str = "gpu-annotate: late fields";
/// The field with the `rangeId` of a start/end range. Without it, the mark belongs to the innermost
/// push/pop range of its thread and its domain.
const RANGE_KEY: &str = "gpu-annotate: range";

#[derive(Default)]
pub struct LateFields {
    marks: BTreeMap<ProcessKey, Vec<Mark>>,
    /// The index of each start/end range among its process's intervals, by its `rangeId`.
    starts: HashMap<(ProcessKey, i64), usize>,
}

struct Mark {
    stack: (u32, Domain),
    time: i64,
    range_id: Option<i64>,
    fields: Vec<u8>,
}

impl LateFields {
    pub fn add_start(&mut self, process: ProcessKey, range_id: i64, index: usize) {
        self.starts.insert((process, range_id), index);
    }

    pub fn add_mark(&mut self, tid: u32, domain: Domain, time: i64, encoded: &[u8]) {
        let (mut range_id, mut fields) = (None, Vec::new());
        for (key, value) in Fields::new(encoded).iter() {
            match (key, value) {
                (RANGE_KEY, Value::U64(id)) => range_id = Some(id as i64),
                _ => write_argument(&mut fields, key, value),
            }
        }
        self.marks.entry(domain.0).or_default().push(Mark {
            stack: (tid, domain),
            time,
            range_id,
            fields,
        });
    }

    /// A mark whose range began before the profile is dropped.
    pub fn join(self, processes: &mut BTreeMap<ProcessKey, ProcessRows>, templates: &Templates) {
        for (key, mut marks) in self.marks {
            let Some(ProcessRows { intervals, .. }) = processes.get_mut(&key) else {
                continue;
            };
            marks.sort_by_key(|mark| (mark.stack, mark.time));
            let innermost = innermost_pushes(intervals, &marks, templates);
            for (mark, push) in marks.iter().zip(innermost) {
                let start = |id| self.starts.get(&(key, id)).copied();
                if let Some(index) = mark.range_id.map_or(push, start) {
                    intervals.add_fields(index, &mark.fields);
                }
            }
        }
    }
}

/// The index of the innermost push around each of these sorted marks, found in one sweep.
fn innermost_pushes(all: &Intervals, marks: &[Mark], templates: &Templates) -> Vec<Option<usize>> {
    let mut pushes = Vec::new();
    for (index, interval) in all.list.iter().enumerate() {
        if let Kind::Push(texts) = interval.kind {
            let stack = (interval.tid, templates.domain_of(texts.name));
            pushes.push(((stack, interval.start), Reverse(interval.end), index));
        }
    }
    pushes.sort_unstable();
    let (mut pushes, mut begun) = (pushes.into_iter().peekable(), Vec::new());
    let innermost = |mark: &Mark| {
        while let Some(push) = pushes.next_if(|push| push.0 <= (mark.stack, mark.time)) {
            begun.push(push);
        }
        while let Some(((stack, _), Reverse(end), index)) = begun.last() {
            if *stack == mark.stack && *end >= mark.time {
                return Some(*index);
            }
            begun.pop();
        }
        None
    };
    marks.iter().map(innermost).collect()
}
