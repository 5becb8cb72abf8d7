//! Which NVTX names share a row of the report.
//!
//! Programs put numbers into names, and a row for each would be useless. Two rules fold them:
//!
//! 1. A run of digits that touches no letter is always a number: `layer 12` becomes `layer {}`.
//! 2. Digits inside a word usually belong to it, as in `conv1d`. But if sixteen or more of the names
//!    that rule 1 leaves differ only in digits, then the digits that vary are numbers too.

use super::ids::ProcessKey;
use crate::formats::intervals::Name;
use crate::model::Label;
use foldhash::{HashMap, HashSet};
use std::cmp::Reverse;

/// This many names that differ only in digits always share a row.
const MANY_NAMES: usize = 16;
/// Maximum number of labels in a file. Labels are never freed, so the names with the least time
/// beyond these are treated as names made at run time.
const MOST_LABELS: usize = 10_000;

/// A process and one of its `domainId`s.
pub type Domain = (ProcessKey, i64);

/// The distinct names of a file after rule 1, which are called templates.
#[derive(Default)]
pub struct Templates {
    indices: HashMap<Domain, HashMap<Box<str>, u32>>,
    /// By the template's index.
    uses: Vec<Use>,
    buffer: String,
}

/// What is known of the annotations that share a template.
struct Use {
    domain: Domain,
    total_time: u64,
    /// Their first distinct names, up to [`MANY_NAMES`].
    names: Vec<Box<str>>,
}

impl Templates {
    /// Counts a range or a mark. Returns its template's index, and whether that is the whole name.
    #[inline]
    pub fn add(&mut self, domain: Domain, name: &str, duration: u64) -> (u32, bool) {
        replace_digits(name, &mut self.buffer, |_, is_in_word| !is_in_word);
        let (index, is_whole) = (self.count_buffer(domain, duration), self.buffer == name);
        let names = &mut self.uses[index as usize].names;
        if !is_whole && names.len() < MANY_NAMES && names.iter().all(|known| **known != *name) {
            names.push(name.into());
        }
        (index, is_whole)
    }

    /// Counts a range or a mark whose name is to be its own template, and returns that one's index.
    pub fn add_unfolded(&mut self, domain: Domain, name: &str, duration: u64) -> u32 {
        name.clone_into(&mut self.buffer);
        self.count_buffer(domain, duration)
    }

    #[inline]
    fn count_buffer(&mut self, domain: Domain, duration: u64) -> u32 {
        let (template, indices) = (
            self.buffer.as_str(),
            self.indices.entry(domain).or_default(),
        );
        let index = indices.get(template).copied().unwrap_or_else(|| {
            indices.insert(template.into(), self.uses.len() as u32);
            self.uses.push(Use {
                domain,
                total_time: 0,
                names: Vec::new(),
            });
            self.uses.len() as u32 - 1
        });
        let total = &mut self.uses[index as usize].total_time;
        *total = total.saturating_add(duration);
        index
    }

    pub fn domain_of(&self, index: u32) -> Domain {
        self.uses[index as usize].domain
    }

    /// Whether a template has several names, but so few that each could have a row.
    pub fn has_few_names(&self, index: u32) -> bool {
        (2..MANY_NAMES).contains(&self.uses[index as usize].names.len())
    }

    /// Applies rule 2, and gives each template its label, in the order of their indices.
    pub fn into_names(self, domain_names: &HashMap<Domain, String>) -> Vec<Name> {
        // A domain whose name is not in the file counts as the default one, as it does for nsys.
        let mut templates = vec![("", ""); self.uses.len()];
        for (domain, indices) in &self.indices {
            let domain = domain_names.get(domain).map_or("", String::as_str);
            for (template, index) in indices {
                templates[*index as usize] = (domain, template);
            }
        }
        let folded = fold_similar(&templates);
        let row_of = |key| folded.get(&key).map_or(key, |name| (key.0, name.as_str()));

        let mut totals = HashMap::<_, u64>::default();
        for (template, used) in templates.iter().zip(&self.uses) {
            let total = totals.entry(row_of(*template)).or_default();
            *total = total.saturating_add(used.total_time);
        }
        let mut rows = Vec::from_iter(totals);
        rows.sort_unstable_by_key(|(row, total)| (Reverse(*total), *row));
        let kept = rows.iter().take(MOST_LABELS).map(|(row, _)| *row);
        let mut labels: HashMap<_, _> = kept.map(|row| (row, intern(row))).collect();

        let name_of = |template: (_, _)| {
            let row = row_of(template);
            let row = if labels.contains_key(&row) {
                row
            } else {
                (row.0, "")
            };
            let label = *labels.entry(row).or_insert_with(|| intern(row));
            let text = (label.name != template.1).then(|| template.1.into());
            Name { label, text }
        };
        templates.iter().copied().map(name_of).collect()
    }
}

fn intern((domain, name): (&str, &str)) -> &'static Label {
    let label = Label {
        domain: domain.into(),
        name: name.into(),
        is_unnamed: name.is_empty(),
        ..Label::default()
    };
    label.intern()
}

/// Rule 2: the row's name for each pair of a domain and a template that it folds.
fn fold_similar<'a>(templates: &[(&'a str, &'a str)]) -> HashMap<(&'a str, &'a str), String> {
    let mut groups = HashMap::<_, HashSet<&str>>::default();
    for (domain, template) in templates {
        // A digit marks each run, since `{}` may already stand for a number of rule 1.
        let mut shape = String::new();
        for_each_part(template, |text, digits, _| {
            shape.extend([text, if digits.is_empty() { "" } else { "0" }]);
        });
        groups.entry((*domain, shape)).or_default().insert(template);
    }
    let mut folded = HashMap::default();
    for ((domain, _), members) in groups {
        if members.len() >= MANY_NAMES {
            let name = common_name(&Vec::from_iter(members.iter().copied()));
            folded.extend(
                members
                    .iter()
                    .map(|member| ((domain, *member), name.clone())),
            );
        }
    }
    folded
}

/// The name with `{}` for each run of digits that is not the same in all these names.
fn common_name(names: &[&str]) -> String {
    let runs_of = |name| {
        let mut runs = Vec::new();
        for_each_part(name, |_, digits, _| runs.push(digits));
        runs
    };
    let first = runs_of(names[0]);
    let mut varies = vec![false; first.len()];
    for name in names {
        for (index, run) in runs_of(name).into_iter().enumerate() {
            varies[index] |= run != first[index];
        }
    }
    let mut common = String::new();
    replace_digits(names[0], &mut common, |index, _| varies[index]);
    common
}

/// Writes the name with `{}` for each run of digits that `is_number` accepts. That gets the run's
/// index, and whether it touches a letter.
fn replace_digits(name: &str, to: &mut String, is_number: impl Fn(usize, bool) -> bool) {
    to.clear();
    let mut index = 0;
    for_each_part(name, |text, digits, is_in_word| {
        let is_replaced = !digits.is_empty() && is_number(index, is_in_word);
        to.push_str(text);
        to.push_str(if is_replaced { "{}" } else { digits });
        index += 1;
    });
}

/// Visits each run of digits with the text before it, and whether the run touches a letter. The last
/// visit has the rest of the name, and no digits.
fn for_each_part<'a>(name: &'a str, mut visit: impl FnMut(&'a str, &'a str, bool)) {
    let mut rest = name;
    while let Some(at) = rest.bytes().position(|byte| byte.is_ascii_digit()) {
        let (before, from_digits) = rest.split_at(at);
        let length = from_digits.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, after) = from_digits.split_at(length);
        let is_in_word =
            before.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic);
        visit(before, digits, is_in_word);
        rest = after;
    }
    visit(rest, "", false);
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_digits_that_touch_no_letter_are_always_a_number() {
        let mut template = String::new();
        for (name, expected) in [
            ("layer 12", "layer {}"),
            ("7", "{}"),
            ("conv1d fp16 3d", "conv1d fp16 3d"),
            ("blocks.2._attn, seq = -45", "blocks.{}._attn, seq = -{}"),
            ("layer_3[0.25]", "layer_{}[{}.{}]"),
            ("é1 层2 →3", "é1 层2 →{}"),
        ] {
            super::replace_digits(name, &mut template, |_, is_in_word| !is_in_word);
            assert_eq!(template, expected);
        }
    }
}
