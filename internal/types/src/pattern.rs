//! Matches the left side of a filter rule against an annotation.

use alloc::borrow::ToOwned;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// A pattern for a domain, a name or part of a path, in which `*` matches any text.
#[derive(Debug)]
pub struct Pattern {
    text: String,
    /// Whether the pattern has no `::`. A lone word such as `io` does not match mid-path.
    is_lone_word: bool,
}

/// An annotation's domain, name and path, normalised for matching against a [`Pattern`].
pub struct Subject {
    domain: String,
    name: String,
    /// The segments of the module path, followed by those of the name.
    path: Vec<String>,
    module_length: usize,
}

/// How specifically a pattern matches an annotation. The rule with the greatest value wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    Module { depth: usize },
    Domain,
    Name { depth: usize },
}

/// Ignores case and `r#`, and reads a hyphen as an underscore so that package names match paths.
fn normalize(text: &str) -> String {
    text.to_lowercase().replace("r#", "").replace('-', "_")
}

fn segments(path: &str) -> Vec<String> {
    let named = path.split("::").filter(|segment| !segment.is_empty());
    named.map(str::to_owned).collect()
}

impl Subject {
    pub fn new(domain: &str, module: &str, name: &str) -> Self {
        let name = normalize(name);
        let mut path = segments(&normalize(module));
        let module_length = path.len();
        let own = segments(&name);
        // A free function's default name repeats the end of its module path, so drop the overlap.
        let repeated = (0..own.len()).rfind(|count| path.ends_with(&own[..*count]));
        path.extend_from_slice(&own[repeated.unwrap_or(0)..]);
        Self {
            domain: normalize(domain),
            name,
            path,
            module_length,
        }
    }
}

impl Pattern {
    pub fn new(key: &str) -> Self {
        let key = normalize(key);
        let mut text = key.as_str();
        for start in ["crate::", "::"] {
            text = text.strip_prefix(start).unwrap_or(text);
        }
        // Drop these suffixes, since a rule already covers everything below its path.
        for end in ["()", "::**", "::*", "::"] {
            text = text.strip_suffix(end).unwrap_or(text);
        }
        Self {
            text: text.to_owned(),
            is_lone_word: !key.contains("::"),
        }
    }

    /// Counts the characters other than `*`, which breaks ties between equally close patterns.
    pub fn length(&self) -> usize {
        self.text.chars().filter(|c| *c != '*').count()
    }

    pub fn closeness(&self, subject: &Subject) -> Option<Closeness> {
        let Subject { domain, name, .. } = subject;
        let in_path = self.closeness_in_path(subject);
        if domain.is_empty() {
            return in_path;
        }
        if self.matches(domain) {
            return in_path.max(Some(Closeness::Domain));
        }
        // Also accept `domain: name`, the form that the summary prints.
        let names_both = [": ", ":", "::"]
            .iter()
            .any(|between| self.matches(&format!("{domain}{between}{name}")));
        if names_both && !name.is_empty() {
            let depth = subject.path.len();
            return Some(Closeness::Name { depth });
        }
        in_path
    }

    fn closeness_in_path(&self, subject: &Subject) -> Option<Closeness> {
        let path = &subject.path;
        let matches_part = |start: usize, end: usize| {
            let is_last_of_name = end == path.len() && end > subject.module_length;
            let is_allowed = start == 0 || is_last_of_name || !self.is_lone_word;
            is_allowed && self.matches(&path[start..end].join("::"))
        };
        let depth = (1..=path.len()).find(|&end| (0..end).any(|start| matches_part(start, end)))?;
        Some(if depth > subject.module_length {
            Closeness::Name { depth }
        } else {
            Closeness::Module { depth }
        })
    }

    fn matches(&self, text: &str) -> bool {
        let mut pieces = self.text.split('*');
        let Some(mut rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else {
            return false;
        };
        let Some(last) = pieces.next_back() else {
            return rest.is_empty();
        };
        for piece in pieces {
            match rest.split_once(piece) {
                Some((_, after)) => rest = after,
                None => return false,
            }
        }
        rest.ends_with(last)
    }
}
