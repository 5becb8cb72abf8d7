//! What `--only`, `--ignore` and `--skip` match.

use gpu_annotate_trace::Key;
use gpu_annotate_types::pattern::{Pattern, Subject};

/// A pattern as in `GPU_ANNOTATE_FILTER`, or a row's title.
pub struct NamePattern<'a> {
    text: &'a str,
    pattern: Pattern,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    Pattern,
    Title,
}

impl<'a> NamePattern<'a> {
    pub fn new(text: &'a str) -> Self {
        let pattern = Pattern::new(text);
        Self { text, pattern }
    }

    pub fn closeness(&self, key: &Key<'_>) -> Option<Match> {
        if key.is_called(self.text) {
            return Some(Match::Title);
        }
        // Only a function's origin has its module, as in `a::B::f` or `<a::B as c::T>::f`.
        let path = key
            .origin
            .trim_start_matches('<')
            .split([' ', '<'])
            .next()?;
        let module = path.rsplit_once("::").map_or("", |(module, _)| module);
        let subject = Subject::new(&key.domain, module, &key.name);
        self.pattern.closeness(&subject).map(|_| Match::Pattern)
    }
}
