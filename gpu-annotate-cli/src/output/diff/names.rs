//! How rows are named in a comparison's tables and sentences.

use crate::analysis::diff::{Comparison, Entry};
use foldhash::HashMap;
use gpu_annotate_trace::Key;
use gpu_annotate_trace::text::{Escaped, short_kernel_names};

/// The width of a kernel's short name, which leaves room for the table's other columns.
const KERNEL_WIDTH: usize = 32;
/// A name in a sentence or in Markdown is cut after this many characters.
const LONGEST_NAME: usize = 260;

/// The short names of the kernels of both sides.
pub struct Names<'a>(HashMap<&'a str, String>);

impl<'a> Names<'a> {
    pub fn new(comparison: &Comparison<'a>) -> Self {
        let kernels = comparison.sides.iter().flat_map(|side| side.device_rows());
        let full: Vec<_> = kernels.map(|kernel| kernel.name.as_str()).collect();
        let short = short_kernel_names(&full, KERNEL_WIDTH);
        Self(full.into_iter().zip(short).collect())
    }

    /// A row's title, with a kernel's short name.
    pub fn short(&self, row: &Entry) -> String {
        match self.0.get(&*row.name).filter(|_| row.is_on_device) {
            Some(name) => Key {
                name: name.into(),
                ..row.key()
            }
            .title(),
            None => row.title(),
        }
    }

    /// A row's title in a table, where device work is marked with its kind.
    pub fn in_table(&self, row: &Entry) -> String {
        match row.is_on_device {
            true => format!("{} ({})", self.short(row), row.kind()),
            false => row.title(),
        }
    }
}

/// Puts a name in a Markdown code span, in which there is no link, tag or mention.
pub fn quoted(name: &str) -> String {
    let name = Escaped(name, LONGEST_NAME).to_string();
    let longest = name.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let space = if longest > 0 || name.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{space}{name}{space}{fence}")
}

/// Lists the first few names, and counts the others.
pub fn listed(names: &[String]) -> String {
    const MOST_NAMED: usize = 3;
    let named: Vec<_> = names
        .iter()
        .take(MOST_NAMED)
        .map(|name| quoted(name))
        .collect();
    match (&named[..], names.len() - named.len()) {
        ([others @ .., last], 0) if !others.is_empty() => {
            format!("{} and {last}", others.join(", "))
        }
        (_, 0) => named.concat(),
        (_, more) => format!("{} and {more} more", named.join(", ")),
    }
}
