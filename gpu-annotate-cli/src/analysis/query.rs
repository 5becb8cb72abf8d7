//! The options that decide what is analysed.

use crate::filters::Skip;
use gpu_annotate_trace::Options;
use std::fmt;

/// Bytes that one thread may spend on rows with run-time names or groups, enough for about 10,000.
const ROOM_FOR_NAMES: usize = 6 << 20;

#[derive(Clone, Default)]
pub struct Query {
    pub tree: bool,
    /// Text shows every row, instead of one screen.
    pub shows_all: bool,
    pub by: Vec<By>,
    pub skip: Option<Skip>,
    /// Whether to keep what `diff` needs of each run.
    pub runs: bool,
    /// Whether to leave out each row's total on each rank, which `diff` does not read.
    pub omits_rank_totals: bool,
    /// The fields that `--rate` adds up.
    pub rates: Vec<String>,
    pub idle: bool,
    /// The number of calls and the range's name, from `--slowest` and `--of`.
    pub slowest: Option<(usize, String)>,
    /// The name of the range whose calls are the steps.
    pub over: Option<String>,
}

impl Query {
    pub fn options(&self) -> Options {
        Options {
            tree: self.tree,
            room_for_names: ROOM_FOR_NAMES,
        }
    }

    /// The fields that `--by` and `--rate` name.
    pub fn fields(&self) -> impl Iterator<Item = &String> {
        self.by.iter().filter_map(By::field).chain(&self.rates)
    }
}

/// What splits a row into groups.
#[derive(Clone, PartialEq)]
pub enum By {
    Rank,
    Thread,
    Name,
    /// A field's value. The payload counts as a field.
    Field(String),
}

impl By {
    pub fn field(&self) -> Option<&String> {
        match self {
            Self::Field(field) => Some(field),
            Self::Rank | Self::Thread | Self::Name => None,
        }
    }
}

impl From<String> for By {
    fn from(word: String) -> Self {
        match word.trim() {
            "rank" => Self::Rank,
            "thread" => Self::Thread,
            "name" => Self::Name,
            field => Self::Field(field.strip_prefix("field:").unwrap_or(field).into()),
        }
    }
}

impl fmt::Display for By {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rank => f.write_str("rank"),
            Self::Thread => f.write_str("thread"),
            Self::Name => f.write_str("name"),
            Self::Field(field) if Self::from(field.clone()) == *self => f.write_str(field),
            Self::Field(field) => write!(f, "field:{field}"),
        }
    }
}
