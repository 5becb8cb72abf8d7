//! The table of NVTX's ranges and marks.

use super::database::{Database, bytes, integer};
use super::ids::{ProcessKey, tid_of};
use super::late_fields::{self, LateFields};
use super::names::{Domain, Templates};
use super::session::Session;
use super::{nested_names, payloads};
use crate::formats::intervals::{Interval, Kind, NEVER, Texts};
use crate::io::terminal::counted;
use anyhow::Result;
use foldhash::HashMap;
use gpu_annotate_trace::{Value, write_argument};
use rusqlite::Row;
use std::borrow::Cow;
use std::sync::Arc;

const TABLE: &str = "NVTX_EVENTS";

// The values of `eventType`. Those from 65 to 71 were imported from text files, and 35 and 37 are
// begins for which nsys found no end.
const MARKS: [i64; 2] = [34, 65];
const PUSHES: [i64; 4] = [59, 35, 70, 66];
const STARTS: [i64; 4] = [60, 37, 71, 68];
const ENDS_WITHOUT_BEGIN: [i64; 4] = [36, 38, 67, 69];
const CATEGORY_NAME: i64 = 33;
const THREAD_NAME: i64 = 39;
const DOMAIN_NAME: i64 = 75;

const COLUMNS: &str = "eventType globalTid domainId? text? textId? category? start end jsonText? \
    color? uint64Value? int64Value? doubleValue? uint32Value? int32Value? floatValue? rangeId?";
const TYPE: usize = 0;
const THREAD: usize = 1;
const DOMAIN: usize = 2;
const TEXT: usize = 3;
const TEXT_ID: usize = 4;
const CATEGORY: usize = 5;
const START: usize = 6;
const END: usize = 7;
const JSON: usize = 8;
const COLOR: usize = 9;
const PAYLOADS: std::ops::Range<usize> = 10..16;
const RANGE_ID: usize = 16;

#[derive(Default)]
struct Loader {
    domain_names: HashMap<Domain, String>,
    category_names: HashMap<(Domain, i64), String>,
    templates: Templates,
    late_fields: LateFields,
    ends_without_begin: usize,
    /// The times of the rows that are no intervals, at which their processes still lived.
    signs_of_life: Vec<(ProcessKey, i64)>,
}

pub fn load(database: &Database, session: &mut Session) -> Result<()> {
    let mut loader = Loader::default();
    // Names are read first, since one may come after the rows that it names.
    let types = format!("{CATEGORY_NAME}, {THREAD_NAME}, {DOMAIN_NAME}");
    // The first test is far quicker than the second, and stops most rows.
    let condition = format!("eventType != {} and eventType in ({types})", PUSHES[0]);
    database.each_where(TABLE, COLUMNS, &condition, |row| {
        loader.add_name(row, session);
        Ok(())
    })?;
    database.each(TABLE, COLUMNS, |row| {
        loader.add_event(row, session);
        Ok(())
    })?;
    loader.finish(session);
    Ok(())
}

impl Loader {
    fn add_name(&mut self, row: &Row<'_>, session: &mut Session) {
        let thread = integer(row, THREAD).unwrap_or(0);
        let (domain, name) = (
            domain_of(row, thread),
            name_of(row, &session.strings).into(),
        );
        let category = integer(row, CATEGORY).unwrap_or(0);
        match integer(row, TYPE) {
            Some(THREAD_NAME) => session.thread_names.insert(thread, name),
            Some(DOMAIN_NAME) => self.domain_names.insert(domain, name),
            _ => self.category_names.insert((domain, category), name),
        };
    }

    fn add_event(&mut self, row: &Row<'_>, session: &mut Session) {
        let (clock, thread) = (&session.clock, integer(row, THREAD).unwrap_or(0));
        let (key, tid) = (ProcessKey::of(thread), tid_of(thread));
        let start = clock.since_start(integer(row, START).unwrap_or(0));
        let event_type = integer(row, TYPE).unwrap_or(0);
        let kind: fn(Texts) -> Kind = match event_type {
            number if PUSHES.contains(&number) => Kind::Push,
            number if STARTS.contains(&number) => Kind::Start,
            number if MARKS.contains(&number) => Kind::Mark,
            number => {
                self.ends_without_begin += usize::from(ENDS_WITHOUT_BEGIN.contains(&number));
                let time = clock.if_raw(start).unwrap_or(start);
                return self.signs_of_life.push((key, time));
            }
        };
        let (domain, name) = (domain_of(row, thread), name_of(row, &session.strings));
        let is_mark = MARKS.contains(&event_type);
        if is_mark && name == late_fields::MARK {
            let mut fields = Vec::new();
            payloads::write_structured(bytes(row, JSON).unwrap_or(b"{}"), &mut fields);
            return self.late_fields.add_mark(tid, domain, start, &fields);
        }

        let process = session.processes.entry(key).or_default();
        let stored_end = integer(row, END).map(|end| clock.since_start(end));
        let (start, end) = match stored_end {
            _ if is_mark => (start, start),
            Some(end) if clock.if_raw(end).is_none() => (start, end.max(start)),
            _ => (clock.if_raw(start).unwrap_or(start), NEVER),
        };
        process.has_range_without_end |= !is_mark && stored_end.is_none();
        let last = if end == NEVER { start } else { end };
        process.last_annotation = process.last_annotation.max(Some(last));

        let intervals = &mut process.intervals;
        let (name_index, is_whole) = self.templates.add(domain, &name, last.abs_diff(start));
        let (at, own_name) = (intervals.texts.len(), if is_whole { "" } else { &name });
        intervals.texts.extend_from_slice(own_name.as_bytes());
        self.write_fields(row, domain, &mut intervals.texts);
        let kind = kind(Texts {
            name: name_index,
            order: intervals.list.len() as u32,
            at,
            name_length: own_name.len() as u32,
            fields_length: (intervals.texts.len() - at - own_name.len()) as u32,
        });
        if let Kind::Start(_) = kind {
            let id = integer(row, RANGE_ID).unwrap_or(0);
            self.late_fields.add_start(key, id, intervals.list.len());
        }
        intervals.list.push(Interval {
            start,
            end,
            tid,
            kind,
        });
    }

    /// Writes a row's attributes under the keys that they have in our traces.
    fn write_fields(&self, row: &Row<'_>, domain: Domain, to: &mut Vec<u8>) {
        if let Some(id) = integer(row, CATEGORY).filter(|id| *id != 0) {
            let name = self.category_names.get(&(domain, id));
            let category = name.map_or(Value::I64(id), |name| Value::Str(name));
            write_argument(to, "category", category);
        }
        if let Some(color) = integer(row, COLOR).filter(|color| *color != 0) {
            let color = format!("#{:06x}", color & 0xff_ffff);
            write_argument(to, "color", Value::Str(&color));
        }
        payloads::write_scalar(row, PAYLOADS, to);
        if let Some(json) = bytes(row, JSON) {
            payloads::write_structured(json, to);
        }
    }

    fn finish(mut self, session: &mut Session) {
        self.late_fields
            .join(&mut session.processes, &self.templates);
        for process in session.processes.values_mut() {
            nested_names::unfold(&mut process.intervals, &mut self.templates);
        }
        let names = Arc::from(self.templates.into_names(&self.domain_names));
        for process in session.processes.values_mut() {
            process.intervals.names = Arc::clone(&names);
        }
        for (key, time) in self.signs_of_life {
            if let Some(process) = session.processes.get_mut(&key) {
                process.intervals.alive_at = process.intervals.alive_at.max(Some(time));
            }
        }
        if self.ends_without_begin > 0 {
            let ranges = counted(self.ends_without_begin, "range", "ranges");
            let note = format!("Left out: {ranges} that began before the profile, with no name.");
            session.notes.push(note);
        }
        if session.processes.is_empty() {
            let note = "The profile has no NVTX ranges, so no work is charged to any.";
            session.notes.push(note.into());
        }
    }
}

fn domain_of(row: &Row<'_>, thread: i64) -> Domain {
    (ProcessKey::of(thread), integer(row, DOMAIN).unwrap_or(0))
}

/// The row's registered string, or else its own text.
fn name_of<'a>(row: &'a Row<'_>, strings: &'a HashMap<i64, String>) -> Cow<'a, str> {
    match integer(row, TEXT_ID).and_then(|id| strings.get(&id)) {
        Some(registered) => registered.into(),
        None => String::from_utf8_lossy(bytes(row, TEXT).unwrap_or_default()),
    }
}
