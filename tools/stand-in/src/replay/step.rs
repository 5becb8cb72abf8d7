//! The steps that a replay consists of.

use super::host::Annotation;
use crate::cupti::callbacks::{ApiCall, GraphData};
use crate::handles::Handle;
use crate::record::{GraphReplay, Record};
use std::ffi::CStr;

/// One thing that one thread did at one time.
#[derive(Clone)]
pub struct Step {
    pub time: u64,
    /// The thread's index, in the order of first appearance. The main thread is 0.
    pub thread: usize,
    pub action: Action,
    /// What CUPTI begins to record after the action.
    pub records: Vec<Record>,
    pub graph: Option<GraphReplay>,
}

#[derive(Clone)]
pub enum Action {
    Annotate(Annotation, &'static CStr, u64),
    Enter(ApiCall),
    /// The thread's innermost call returns this result.
    Exit(i32),
    Resource(u32, Handle, GraphData),
    /// The step has only records, whose call the log leaves out.
    Nothing,
}

impl Step {
    pub fn new(time: u64, thread: usize, action: Action) -> Self {
        Self {
            time,
            thread,
            action,
            records: Vec::new(),
            graph: None,
        }
    }

    /// Returns the records of the device work that the step launches. A graph counts as one.
    pub fn work(&self) -> impl Iterator<Item = &Record> {
        let whole = self.graph.iter().map(|replay| &replay.whole);
        self.records.iter().filter(|r| r.is_work()).chain(whole)
    }

    pub fn range_depth_change(&self) -> i64 {
        match self.action {
            Action::Annotate(Annotation::Push, ..) => 1,
            Action::Annotate(Annotation::Pop, ..) => -1,
            _ => 0,
        }
    }

    pub fn records_mut(&mut self) -> impl Iterator<Item = &mut Record> {
        let graph = self.graph.iter_mut().flat_map(GraphReplay::records_mut);
        self.records.iter_mut().chain(graph)
    }

    pub fn retime(&mut self, map: impl Fn(u64) -> u64) {
        self.time = map(self.time);
        self.records_mut().for_each(|record| record.retime(&map));
    }
}
