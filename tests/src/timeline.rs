//! The ranges and marks that a tool received, in one form for all tools.

use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Mark,
    Push,
    Start,
}

#[derive(Clone, Debug, Default)]
pub struct Span {
    /// The title, which is `domain:name`, or just the name in the default domain.
    pub title: String,
    pub kind: Kind,
    pub thread: u64,
    pub end_thread: Option<u64>,
    /// The time in nanoseconds, or for a stand-in the call's index in its log.
    pub begin: u64,
    pub end: Option<u64>,
    pub parent: Option<usize>,
    /// The name of the span's track, if that is not a thread's track.
    pub track: Option<String>,
    pub values: BTreeMap<String, String>,
}

impl Span {
    pub fn duration(&self) -> u64 {
        self.end.unwrap() - self.begin
    }

    /// Formats the values as `a=1 b=2`.
    pub fn values(&self) -> String {
        self.values
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// The name of the mark on which an NVTX tool gets the late fields that it would otherwise lose.
pub const LATE_FIELDS_MARK: &str = "gpu-annotate: late fields";

pub fn title(domain: &str, name: &str) -> String {
    if domain.is_empty() {
        name.into()
    } else {
        format!("{domain}:{name}")
    }
}

/// A list of spans, built from begins and ends in time order.
#[derive(Default)]
pub struct Timeline {
    pub spans: Vec<Span>,
    pub thread_names: HashMap<u64, String>,
    stacks: HashMap<u64, Vec<usize>>,
}

impl Timeline {
    /// Adds a span. `stack` identifies the thread or track on which it nests.
    pub fn begin(&mut self, stack: u64, span: Span) {
        let stack = self.stacks.entry(stack).or_default();
        let parent = stack.last().copied();
        stack.extend((span.kind != Kind::Mark).then_some(self.spans.len()));
        self.spans.push(Span { parent, ..span });
    }

    /// Ends the innermost open span of `stack` and returns it, or `None` if none is open.
    pub fn end(&mut self, stack: u64, time: u64) -> Option<&mut Span> {
        let span = &mut self.spans[self.stacks.get_mut(&stack)?.pop()?];
        span.end = Some(time);
        Some(span)
    }

    #[track_caller]
    pub fn get(&self, title: &str) -> &Span {
        self.spans
            .iter()
            .find(|span| span.title == title)
            .unwrap_or_else(|| panic!("no {title} in {:?}", self.paths()))
    }

    pub fn count(&self, title: &str) -> usize {
        self.spans.iter().filter(|span| span.title == title).count()
    }

    pub fn ancestors<'a>(&'a self, span: &'a Span) -> impl Iterator<Item = &'a Span> {
        std::iter::successors(span.parent, |parent| self.spans[*parent].parent)
            .map(|parent| &self.spans[parent])
    }

    /// Returns `title: a=1 b=2` for each span, in order.
    pub fn values(&self) -> Vec<String> {
        self.spans
            .iter()
            .map(|span| format!("{}: {}", span.title, span.values()))
            .collect()
    }

    pub fn is_balanced(&self) -> bool {
        self.stacks.values().all(Vec::is_empty)
    }

    /// Returns one line for each span, in order: `outer > inner` for a push/pop range, `outer >
    /// !name` for a mark, and `~name` for a start/end range. A range that never ended is followed
    /// by ` (open)`.
    pub fn paths(&self) -> Vec<String> {
        let path = |span: &Span| {
            let open = if span.kind != Kind::Mark && span.end.is_none() {
                " (open)"
            } else {
                ""
            };
            let own = format!("{}{}{open}", ["!", "", "~"][span.kind as usize], span.title);
            self.ancestors(span)
                .fold(own, |path, parent| format!("{} > {path}", parent.title))
        };
        self.spans.iter().map(path).collect()
    }

    /// Like [`Self::paths`], but each mark is followed by the start/end ranges that were open at
    /// that time.
    pub fn paths_with_overlaps(&self) -> Vec<String> {
        let with_overlaps = |(path, span): (String, &Span)| {
            let covers = |range: &&Span| {
                range.kind == Kind::Start
                    && range.begin < span.begin
                    && range.end > Some(span.begin)
            };
            let open: Vec<_> = self
                .spans
                .iter()
                .filter(covers)
                .map(|range| &range.title)
                .collect();
            if span.kind == Kind::Mark {
                format!("{path} {open:?}")
            } else {
                path
            }
        };
        self.paths()
            .into_iter()
            .zip(&self.spans)
            .map(with_overlaps)
            .collect()
    }
}
