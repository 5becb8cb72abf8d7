//! What the reader is to work out.

use crate::filters::Skip;
use gpu_annotate_trace::Options;
use std::fmt;

/// For a thread's rows whose names or groups are made at run time: some 10,000 of them.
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
    /// The fields to add up.
    pub rates: Vec<String>,
    pub idle: bool,
    /// So many calls of the range with this name.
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

    /// The fields that it names.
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
    /// The payload is one too.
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
