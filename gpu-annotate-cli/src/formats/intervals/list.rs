//! The intervals of one process, stored in few bytes each.

use crate::model::{Annotation, Device, Fields, Label};
use gpu_annotate_trace::{Expects, WorkKind};
use std::sync::Arc;

/// The end of a range or a call that did not end in the recording.
pub const NEVER: i64 = i64::MAX;
/// The `tid` of work and of memory operations, which happen on no thread.
pub const NO_THREAD: u32 = 0;

/// One process's intervals, and the lists that they refer to by index.
#[derive(Default)]
pub struct Intervals {
    pub list: Vec<Interval>,
    /// The annotations' own names and their encoded fields.
    pub texts: Vec<u8>,
    pub names: Arc<[Name]>,
    pub functions: Arc<[String]>,
    pub work_labels: Vec<WorkLabel>,
    pub queues: Vec<Queue>,
    pub devices: Vec<Device>,
    /// The latest time at which the process is known to have lived, apart from its intervals.
    pub alive_at: Option<i64>,
}

/// A range, a call or a piece of work. Its times are nanoseconds from the start of the recording.
#[derive(Clone, Copy)]
pub struct Interval {
    pub start: i64,
    pub end: i64,
    pub tid: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Push(Texts),
    Start(Texts),
    Mark(Texts),
    Call(Call),
    Work(Work),
    Captured {
        node: u64,
        capture_began: i64,
    },
    Memory {
        /// The id of the allocating or releasing call, or 0 if that is not in the recording.
        call: u32,
        device: u32,
        address: u64,
        bytes: u64,
        is_release: bool,
    },
}

/// Where an annotation's name and fields are.
#[derive(Clone, Copy)]
pub struct Texts {
    /// Index into `names`.
    pub name: u32,
    /// Of two ranges with equal times, the one with the lower number is the outer one.
    pub order: u32,
    /// Where in `texts` its own name is, followed by its fields.
    pub at: usize,
    /// 0 if its entry of `names` has its full name.
    pub name_length: u32,
    pub fields_length: u32,
}

/// A name that many annotations may share.
pub struct Name {
    pub label: &'static Label,
    /// The full name, where the label has a more general one.
    pub text: Option<Box<str>>,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub id: u32,
    /// Index into `functions`.
    pub function: u32,
    /// Set if the call is an `Event::Launch`.
    pub expects: Option<Expects>,
    /// Whether the call is an `Event::Call`.
    pub is_reported: bool,
    pub is_synchronizing: bool,
    pub error: u32,
}

#[derive(Clone, Copy)]
pub struct Work {
    /// The id of the launching call, or 0 if that is not in the recording.
    pub launch: u32,
    /// Index into `work_labels`.
    pub label: u32,
    /// Index into `queues`.
    pub queue: u32,
    pub graph: u32,
    pub node: u64,
    /// The device gave no times, so the interval only says where the event goes.
    pub is_invalid: bool,
}

/// What many pieces of work have in common.
pub struct WorkLabel {
    pub name: Arc<str>,
    pub kind: WorkKind,
    pub fields: Vec<u8>,
}

pub struct Queue {
    /// The same in all captures of the process.
    pub id: u64,
    pub title: String,
    pub device: Device,
}

impl Interval {
    pub fn instant(time: i64, tid: u32, kind: Kind) -> Self {
        Self {
            start: time,
            end: time,
            tid,
            kind,
        }
    }
}

impl Intervals {
    /// The first and the last time at which the process is known to have lived.
    pub fn extent(&self) -> Option<(i64, i64)> {
        let times = self.list.iter().flat_map(|it| [it.start, it.end]);
        let mut times = times.filter(|time| *time != NEVER).chain(self.alive_at);
        let widen = |(first, last): (i64, i64), time| (first.min(time), last.max(time));
        let any = times.next()?;
        Some(times.fold((any, any), widen))
    }

    /// Appends fields to an annotation's. They replace earlier ones of the same keys.
    pub fn add_fields(&mut self, index: usize, fields: &[u8]) {
        if let Kind::Push(texts) | Kind::Start(texts) = &mut self.list[index].kind {
            let length = texts.name_length as usize + texts.fields_length as usize;
            if texts.at + length != self.texts.len() {
                let old = std::mem::replace(&mut texts.at, self.texts.len());
                self.texts.extend_from_within(old..old + length);
            }
            self.texts.extend_from_slice(fields);
            texts.fields_length += fields.len() as u32;
        }
    }

    #[inline]
    pub fn annotation(&self, texts: Texts) -> Annotation<'_> {
        let (own_name, rest) = self.texts[texts.at..].split_at(texts.name_length as usize);
        let shared = &self.names[texts.name as usize];
        Annotation {
            label: shared.label,
            name: match own_name {
                [] => shared.text.as_deref().map(str::as_bytes),
                own => Some(own),
            },
            fields: Fields::new(&rest[..texts.fields_length as usize]),
        }
    }
}
