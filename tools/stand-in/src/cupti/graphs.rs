//! The fault that follows a switch from tracing nodes back to tracing whole graphs.
//!
//! On an H100, each whole replay writes its nodes' timestamps into the records of the executable's
//! last by-node replay, if CUPTI still holds those. Only the first node's start survives.

use crate::record::{GraphReplay, Id, Record};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

/// The whole replays that have followed one by-node replay of the same executable, in order.
#[derive(Default)]
pub struct LaterReplays(Mutex<Vec<GraphReplay>>);

/// The last by-node replay of each executable. An entry expires once its records are delivered.
static LAST_BY_NODE: Mutex<BTreeMap<u32, Weak<LaterReplays>>> = Mutex::new(BTreeMap::new());

impl LaterReplays {
    /// Starts the list for a replay that is traced by node.
    pub fn after(replay: &GraphReplay) -> Arc<Self> {
        let later = Arc::default();
        let mut last = LAST_BY_NODE.lock().unwrap();
        last.insert(replay.whole.id(Id::Graph), Arc::downgrade(&later));
        later
    }

    /// Adds a replay that is traced whole to its executable's list.
    pub fn add(replay: GraphReplay) {
        let last = LAST_BY_NODE.lock().unwrap();
        let entry = last.get(&replay.whole.id(Id::Graph));
        if let Some(later) = entry.and_then(Weak::upgrade) {
            later.0.lock().unwrap().push(replay);
        }
    }

    /// Gives a node's record the times that the device has last written there by `now`.
    pub fn overwrite(&self, record: &mut Record, now: u64) {
        let replays = self.0.lock().unwrap();
        let latest = replays.iter().rev().find_map(|replay| {
            let is_same_node = |node: &Record| node.node() == record.node();
            let index = replay.nodes.iter().position(is_same_node)?;
            let node = &replay.nodes[index];
            (node.finishes_at <= now).then(|| (index, node.times()))
        });
        match latest {
            Some((0, (_, end))) => record.set_times(record.times().0, end),
            Some((_, (start, end))) => record.set_times(start, end),
            None => {}
        }
    }
}
