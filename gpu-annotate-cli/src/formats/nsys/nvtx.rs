//! The table of NVTX's ranges and marks.

use super::database::{Database, bytes, integer, text};
use super::session::{Session, process_of, thread_of};
use super::timeline::{Item, Kind, NEVER, Texts};
use crate::model::Label;
use anyhow::Result;
use foldhash::HashMap;
use gpu_annotate_trace::{Value, write_argument};
use rusqlite::Row;
use serde_json::Value as Json;

const TABLE: &str = "NVTX_EVENTS";

/// The values of `eventType`. The later ones in each list were imported from text.
const MARKS: [i64; 2] = [34, 65];
/// 35 and 37 are halves that found no end.
const PUSHES: [i64; 4] = [59, 35, 70, 66];
const STARTS: [i64; 4] = [60, 37, 71, 68];
/// Halves that found no begin.
const LONE_ENDS: [i64; 4] = [36, 38, 67, 69];
const CATEGORY_NAME: i64 = 33;
const THREAD_NAME: i64 = 39;
const DOMAIN_NAME: i64 = 75;

/// Further names get no label, and so take only the room that there is for run-time names.
const MOST_LABELS: usize = 10_000;

const COLUMNS: &str = "eventType globalTid domainId? text? textId? category? start end \
    jsonText? color? uint64Value? int64Value? doubleValue? uint32Value? int32Value? floatValue?";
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

/// A process and a `domainId`.
type Domain = (i64, i64);

#[derive(Default)]
struct Names {
    domains: HashMap<Domain, String>,
    categories: HashMap<(Domain, i64), String>,
    labels: HashMap<Domain, HashMap<String, &'static Label>>,
    /// Reused for each row.
    template: String,
}

pub fn load(database: &Database, session: &mut Session) -> Result<()> {
    let mut names = Names::default();
    // A name may come after the rows that it names.
    let types = format!("{CATEGORY_NAME}, {THREAD_NAME}, {DOMAIN_NAME}");
    // The first test is far quicker, and stops most rows.
    let condition = format!("eventType != {} and eventType in ({types})", PUSHES[0]);
    database.each_where(TABLE, COLUMNS, &condition, |row| {
        let thread = integer(row, THREAD).unwrap_or(0);
        let (domain, name) = (
            domain_of(row, thread),
            name_of(row, &session.strings).into(),
        );
        match (integer(row, TYPE), integer(row, CATEGORY)) {
            (Some(THREAD_NAME), _) => session.thread_names.insert(thread, name),
            (Some(DOMAIN_NAME), _) => names.domains.insert(domain, name),
            (_, category) => names
                .categories
                .insert((domain, category.unwrap_or(0)), name),
        };
        Ok(())
    })?;

    let (mut lone_ends, mut has_rows, mut signs_of_life) = (0, false, Vec::new());
    database.each(TABLE, COLUMNS, |row| {
        let thread = integer(row, THREAD).unwrap_or(0);
        let start = session.clock.since_start(integer(row, START).unwrap_or(0));
        let kind: fn(Texts) -> Kind = match integer(row, TYPE).unwrap_or(0) {
            number if PUSHES.contains(&number) => Kind::Push,
            number if STARTS.contains(&number) => Kind::Start,
            number if MARKS.contains(&number) => Kind::Mark,
            number => {
                lone_ends += usize::from(LONE_ENDS.contains(&number));
                signs_of_life.push((thread, start));
                return Ok(());
            }
        };
        let timeline = session.processes.of(thread);
        let (domain, name) = (domain_of(row, thread), name_of(row, &session.strings));
        let kind = kind(names.add_texts(row, domain, &name, &mut timeline.texts));
        let clock = &session.clock;
        let (start, end) = match (kind, integer(row, END).map(|end| clock.since_start(end))) {
            (Kind::Mark(_), _) => (start, start),
            (_, Some(end)) if clock.if_raw(end).is_none() => (start, end.max(start)),
            _ => (clock.if_raw(start).unwrap_or(start), NEVER),
        };
        let tid = thread_of(thread);
        timeline.items.push(Item {
            start,
            end,
            tid,
            kind,
        });
        has_rows = true;
        Ok(())
    })?;

    for (thread, time) in signs_of_life {
        if let Some(timeline) = session.processes.known(thread) {
            let time = session.clock.if_raw(time).unwrap_or(time);
            timeline.seen_at = timeline.seen_at.max(Some(time));
        }
    }
    if lone_ends > 0 {
        let ranges = crate::io::terminal::counted(lone_ends, "range", "ranges");
        let note = format!("Left out: {ranges} that began before the profile, with no name.");
        session.notes.push(note);
    }
    if !has_rows {
        let note = "The profile has no NVTX ranges, so no work is charged to any.";
        session.notes.push(note.into());
    }
    Ok(())
}

fn domain_of(row: &Row<'_>, thread: i64) -> Domain {
    (process_of(thread), integer(row, DOMAIN).unwrap_or(0))
}

/// A registered string, or else the row's own.
fn name_of<'a>(row: &'a Row<'_>, strings: &'a HashMap<i64, String>) -> std::borrow::Cow<'a, str> {
    match integer(row, TEXT_ID).and_then(|id| strings.get(&id)) {
        Some(registered) => registered.into(),
        None => String::from_utf8_lossy(bytes(row, TEXT).unwrap_or_default()),
    }
}

impl Names {
    fn add_texts(&mut self, row: &Row<'_>, domain: Domain, name: &str, to: &mut Vec<u8>) -> Texts {
        let label = self.label(domain, name);
        let own_name = if label.name == name { "" } else { name };
        let at = to.len();
        to.extend_from_slice(own_name.as_bytes());
        self.add_fields(row, domain, to);
        let fields_length = (to.len() - at - own_name.len()) as u32;
        // So no two have the same place, and that gives the order of the rows.
        to.push(0);
        Texts {
            label,
            at,
            name_length: own_name.len() as u32,
            fields_length,
        }
    }

    fn label(&mut self, domain: Domain, name: &str) -> &'static Label {
        write_template(name, &mut self.template);
        let labels = self.labels.entry(domain).or_default();
        if labels.len() >= MOST_LABELS && !labels.contains_key(&self.template) {
            self.template.clear();
        }
        if let Some(label) = labels.get(&self.template) {
            return label;
        }
        let label = Label {
            // One whose name is not in the file counts as the default, as it does for nsys.
            domain: self.domains.get(&domain).cloned().unwrap_or_default(),
            name: self.template.clone(),
            is_unnamed: self.template.is_empty(),
            ..Label::default()
        };
        labels
            .entry(self.template.clone())
            .or_insert(label.intern())
    }

    /// They get the keys that they have in our traces.
    fn add_fields(&self, row: &Row<'_>, domain: Domain, to: &mut Vec<u8>) {
        if let Some(id) = integer(row, CATEGORY).filter(|id| *id != 0) {
            let name = self.categories.get(&(domain, id));
            write_argument(
                to,
                "category",
                name.map_or(Value::I64(id), |name| Value::Str(name)),
            );
        }
        if let Some(color) = integer(row, COLOR).filter(|color| *color != 0) {
            write_argument(
                to,
                "color",
                Value::Str(&format!("#{:06x}", color & 0xff_ffff)),
            );
        }
        if let Some(payload) = PAYLOADS.into_iter().find_map(|column| payload(row, column)) {
            write_argument(to, "payload", payload);
        }
        if let Some(json) = bytes(row, JSON) {
            match serde_json::from_slice(json) {
                Ok(json) => add_json("payload", &json, true, to),
                Err(_) => write_argument(to, "payload", Value::Str(&text(row, JSON))),
            }
        }
    }
}

fn payload(row: &Row<'_>, column: usize) -> Option<Value<'static>> {
    use rusqlite::types::ValueRef::{Integer, Real};
    match row.get_ref(column).ok()? {
        // SQLite has no unsigned integers.
        Integer(bits) if bits >= 0 || column == PAYLOADS.start => Some(Value::U64(bits as u64)),
        Integer(number) => Some(Value::I64(number)),
        Real(number) => Some(Value::F64(number)),
        _ => None,
    }
}

/// A payload is an object of fields, perhaps inside one that names its schema. Several are an array.
fn add_json(key: &str, json: &Json, is_outermost: bool, to: &mut Vec<u8>) {
    match json {
        Json::Object(fields) => fields
            .iter()
            .for_each(|(key, json)| add_json(key, json, false, to)),
        Json::Array(all) if is_outermost => {
            all.iter().for_each(|json| add_json(key, json, false, to))
        }
        Json::Array(_) => write_argument(to, key, Value::Str(&json.to_string())),
        Json::String(text) => write_argument(to, key, Value::Str(text)),
        Json::Bool(flag) => write_argument(to, key, Value::Bool(*flag)),
        Json::Number(number) => {
            let integer = number
                .as_u64()
                .map(Value::U64)
                .or(number.as_i64().map(Value::I64));
            let float = Value::F64(number.as_f64().unwrap_or(f64::NAN));
            write_argument(to, key, integer.unwrap_or(float));
        }
        Json::Null => {}
    }
}

/// The name with `{}` for each number: each run of digits that touches no letter.
fn write_template(name: &str, template: &mut String) {
    template.clear();
    let mut rest = name;
    while let Some(at) = rest.bytes().position(|byte| byte.is_ascii_digit()) {
        let (before, from_digits) = rest.split_at(at);
        let length = from_digits.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, after) = from_digits.split_at(length);
        let is_in_word =
            before.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic);
        template.push_str(before);
        template.push_str(if is_in_word { digits } else { "{}" });
        rest = after;
    }
    template.push_str(rest);
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_digits_that_touch_no_letter_are_a_number() {
        let mut template = String::new();
        for (name, expected) in [
            ("layer 12", "layer {}"),
            ("7", "{}"),
            ("conv1d fp16 3d", "conv1d fp16 3d"),
            ("blocks.2._attn, seq = -45", "blocks.{}._attn, seq = -{}"),
            ("layer_3[0.25]", "layer_{}[{}.{}]"),
            ("é1 层2 →3", "é1 层2 →{}"),
        ] {
            super::write_template(name, &mut template);
            assert_eq!(template, expected);
        }
    }
}
