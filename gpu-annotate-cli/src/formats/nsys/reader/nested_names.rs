//! Keeps `phase 2` apart from the `phase 1` around it.
//!
//! Folded into one row, the inner range would pass for a recursive call and vanish from the tree. So
//! a template is not folded if it has only a few names, and two different ones nest.

use super::names::Templates;
use crate::formats::intervals::{Intervals, Kind, Texts};
use foldhash::HashSet;
use std::cmp::Reverse;

pub fn unfold(intervals: &mut Intervals, templates: &mut Templates) {
    let nesting = nesting_templates(intervals, templates);
    if nesting.is_empty() {
        return;
    }
    for interval in &mut intervals.list {
        let (Kind::Push(texts) | Kind::Start(texts) | Kind::Mark(texts)) = &mut interval.kind
        else {
            continue;
        };
        if nesting.contains(&texts.name) && texts.name_length > 0 {
            let name = String::from_utf8_lossy(own_name(&intervals.texts, *texts));
            let duration = interval.end.abs_diff(interval.start);
            texts.name = templates.add_unfolded(templates.domain_of(texts.name), &name, duration);
            texts.at += std::mem::take(&mut texts.name_length) as usize;
        }
    }
}

/// The templates with few names in which one name is pushed inside another.
fn nesting_templates(intervals: &Intervals, templates: &Templates) -> HashSet<u32> {
    let mut pushes = Vec::new();
    for interval in &intervals.list {
        match interval.kind {
            Kind::Push(texts) if templates.has_few_names(texts.name) => {
                let (stack, name) = (
                    (texts.name, interval.tid),
                    own_name(&intervals.texts, texts),
                );
                pushes.push((stack, interval.start, Reverse(interval.end), name));
            }
            _ => {}
        }
    }
    pushes.sort_unstable();
    let mut nesting = HashSet::default();
    for same_stack in pushes.chunk_by(|a, b| a.0 == b.0) {
        let (mut outer_end, mut outer_name) = (i64::MIN, &[][..]);
        for &((template, _), start, Reverse(end), name) in same_stack {
            if start >= outer_end {
                (outer_end, outer_name) = (end, name);
            } else if name != outer_name {
                nesting.insert(template);
            }
        }
    }
    nesting
}

fn own_name(all: &[u8], texts: Texts) -> &[u8] {
    &all[texts.at..][..texts.name_length as usize]
}
