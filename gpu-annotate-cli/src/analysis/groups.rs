//! The part of a row that `--by` puts an event in.

use crate::analysis::query::By;
use crate::model::{Fields, Thread};
use std::fmt::{Display, Write};

/// Computes the group, such as `rank 1, status=200`, of each event in one process.
pub struct Groups {
    by: Vec<By>,
    process: String,
    /// A buffer that is reused for each event.
    text: String,
}

impl Groups {
    pub fn new(by: Vec<By>, process: String) -> Self {
        Self {
            by,
            process,
            text: String::new(),
        }
    }

    /// The groups of device work, which only the rank and fields split.
    pub fn of_work(by: &[By], process: String) -> Self {
        let splits_work = |by: &&By| matches!(by, By::Rank | By::Field(_));
        Self::new(by.iter().filter(splits_work).cloned().collect(), process)
    }

    /// The event's group. It is empty if the event has none of the fields that `--by` names.
    pub fn of(
        &mut self,
        thread: &Thread,
        formatted_name: Option<&[u8]>,
        fields: Fields<'_>,
    ) -> &str {
        self.text.clear();
        for by in &self.by {
            match by {
                By::Rank => append(&mut self.text, &self.process),
                By::Thread => append(&mut self.text, &thread.title),
                By::Name => {
                    if let Some(name) = formatted_name {
                        append(&mut self.text, String::from_utf8_lossy(name));
                    }
                }
                By::Field(field) => {
                    if let Some(value) = fields.get(field) {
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
