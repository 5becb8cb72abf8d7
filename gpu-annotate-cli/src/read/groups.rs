//! The part of a row that `--by` puts an event in.

use super::By;
use crate::file::event::Event;
use std::fmt::{Display, Write};

/// Begins a fingerprint of several parts, and none of one.
const MARK: u8 = u8::MAX;

/// The groups of one thread's events.
pub struct Groups<'a> {
    by: &'a [By],
    /// What of that differs from event to event.
    by_name: bool,
    fields: Vec<&'a String>,
    process: String,
    pub thread: String,
    /// Reused for each event.
    text: String,
}

impl<'a> Groups<'a> {
    pub fn new(by: &'a [By], process: String) -> Self {
        Self {
            by,
            by_name: by.contains(&By::Name),
            fields: by.iter().filter_map(By::field).collect(),
            process,
            thread: String::new(),
            text: String::new(),
        }
    }

    /// Whether the events of one annotation may be in different groups.
    pub fn vary(&self) -> bool {
        self.by_name || !self.fields.is_empty()
    }

    /// Bytes that are the same for two events of one thread and label only if their rows are.
    #[inline(always)]
    pub fn fingerprint<'b>(
        &self,
        event: &Event<'b>,
        is_unnamed: bool,
        scratch: &'b mut Vec<u8>,
    ) -> &'b [u8] {
        let name = event.name.filter(|_| is_unnamed || self.by_name);
        let only_part = match (name, &self.fields[..]) {
            (name, []) => name,
            (None, [field]) => event.encoded_argument(field).map(|value| value.0),
            _ => None,
        };
        if let Some(part) = only_part.filter(|part| part.first() != Some(&MARK)) {
            return part;
        }
        scratch.clear();
        scratch.push(MARK);
        add_part(name, scratch);
        for field in &self.fields {
            add_part(event.encoded_argument(field).map(|value| value.0), scratch);
        }
        scratch
    }

    /// Empty if the event has none of the things that are asked for.
    pub fn of(&mut self, event: &Event<'_>, formatted_name: Option<&[u8]>) -> &str {
        self.text.clear();
        for by in self.by {
            match by {
                By::Rank => append(&mut self.text, &self.process),
                By::Thread => append(&mut self.text, &self.thread),
                By::Name => {
                    if let Some(name) = formatted_name {
                        append(&mut self.text, String::from_utf8_lossy(name));
                    }
                }
                By::Field(field) => {
                    if let Some(value) = event.argument(field) {
                        append(&mut self.text, format_args!("{field}={value}"));
                    }
                }
            }
        }
        &self.text
    }
}

fn append(text: &mut String, part: impl Display) {
    let separator = if text.is_empty() { "" } else { ", " };
    write!(text, "{separator}{part}").expect("a string takes any text");
}

#[inline(always)]
fn add_part(part: Option<&[u8]>, bytes: &mut Vec<u8>) {
    let length = part.map_or(u32::MAX, |part| part.len() as u32);
    bytes.extend_from_slice(&length.to_le_bytes());
    bytes.extend_from_slice(part.unwrap_or_default());
}
