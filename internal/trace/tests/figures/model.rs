//! What the figures mean, as a model that looks at every nanosecond.

use gpu_annotate_trace::End;
use std::collections::{BTreeMap, BTreeSet};

/// A name and an origin.
pub type Code = (&'static str, &'static str);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sums {
    pub calls: u64,
    pub total: u64,
    pub self_time: u64,
    pub device_time: u64,
}

#[derive(Default)]
pub struct Model {
    pub rows: BTreeMap<Code, Sums>,
    pub names: BTreeMap<&'static str, Sums>,
    pub paths: BTreeMap<Vec<Code>, Sums>,
    pub durations: BTreeMap<Code, Vec<(u64, End)>>,
    pub overlapping: BTreeMap<Code, Vec<(u64, End)>>,
    pub marks: BTreeMap<Code, u64>,
    pub paused: u64,
    pub unattributed_time: u64,
    pub busy: u64,
}

/// The ranges that are open on a thread, and when they began.
pub type Stack = Vec<(Code, u64)>;

/// Entering a row that is on the path goes back to it.
fn path_of(stack: &Stack) -> Vec<Code> {
    let mut path = Vec::new();
    for (code, _) in stack {
        match path.iter().position(|earlier| earlier == code) {
            Some(index) => path.truncate(index + 1),
            None => path.push(*code),
        }
    }
    path
}

impl Model {
    fn change_all_open(&mut self, stacks: &[&Stack], change: impl Fn(&mut Sums)) {
        let open = stacks.iter().copied().flatten();
        let codes: BTreeSet<_> = open.map(|(code, _)| *code).collect();
        let names: BTreeSet<_> = codes.iter().map(|(name, _)| *name).collect();
        for code in codes {
            change(self.rows.entry(code).or_default());
        }
        for name in names {
            change(self.names.entry(name).or_default());
        }
        let mut paths = BTreeSet::new();
        for path in stacks.iter().copied().map(path_of) {
            paths.extend((1..=path.len()).map(|length| path[..length].to_vec()));
        }
        for path in paths {
            change(self.paths.entry(path).or_default());
        }
    }

    fn change_innermost(&mut self, stack: &Stack, change: impl Fn(&mut Sums)) {
        if let Some((code, _)) = stack.last() {
            change(self.rows.entry(*code).or_default());
            change(self.names.entry(code.0).or_default());
            change(self.paths.entry(path_of(stack)).or_default());
        }
    }

    /// One nanosecond passes on a thread.
    pub fn tick(&mut self, stack: &Stack, is_paused: bool) {
        self.change_all_open(&[stack], |sums| sums.total += 1);
        if is_paused {
            self.paused += u64::from(!stack.is_empty());
        } else {
            self.change_innermost(stack, |sums| sums.self_time += 1);
        }
    }

    pub fn pop(&mut self, stack: &mut Stack, time: u64, end: End) {
        self.change_innermost(stack, |sums| sums.calls += 1);
        if let Some((code, began)) = stack.pop() {
            self.durations
                .entry(code)
                .or_default()
                .push((time - began, end));
        }
    }

    /// One nanosecond passes on a queue, which runs work that was submitted under these stacks.
    pub fn tick_on_queue(&mut self, running: &[&Stack]) {
        self.change_all_open(running, |sums| sums.device_time += 1);
        self.unattributed_time += u64::from(running.iter().any(|stack| stack.is_empty()));
        self.busy += u64::from(!running.is_empty());
    }
}
