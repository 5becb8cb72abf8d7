//! Gives each replay of a graph both forms, whole and by node, whichever of them the log has.

use crate::record::{GraphReplay, Id, KERNEL, Record, WHOLE_GRAPH};
use std::collections::BTreeMap;

/// The name of the one node that a replay gets if the log never traced its executable by node.
const UNKNOWN_NODES: &std::ffi::CStr = c"graph that the log has only whole";

/// Takes the records of each graph launch by correlation id, and completes them.
pub fn complete(launches: BTreeMap<u32, Vec<Record>>) -> BTreeMap<u32, GraphReplay> {
    let mut executables = BTreeMap::<u32, Vec<GraphReplay>>::new();
    for mut records in launches.into_values() {
        let replay = match records[0].kind() {
            WHOLE_GRAPH => GraphReplay {
                whole: records.swap_remove(0),
                nodes: Vec::new(),
            },
            _ => GraphReplay::of_nodes(records),
        };
        let replays = executables.entry(replay.whole.id(Id::Graph)).or_default();
        replays.push(replay);
    }
    let replays = executables.into_values().flat_map(complete_executable);
    replays
        .map(|replay| (replay.whole.id(Id::Correlation), replay))
        .collect()
}

/// A replay that lacks good nodes borrows those of the last good one before it, or else of the first.
fn complete_executable(mut replays: Vec<GraphReplay>) -> Vec<GraphReplay> {
    let is_good = Vec::from_iter((0..replays.len()).map(|index| {
        let (replay, next) = (&replays[index], replays.get(index + 1));
        !replay.nodes.is_empty() && !next.is_some_and(|next| is_overwritten(replay, next))
    }));
    let first_good = is_good.iter().position(|is_good| *is_good);
    let mut model = first_good.map(|index| replays[index].clone());
    for (replay, is_good) in replays.iter_mut().zip(is_good) {
        match &model {
            _ if is_good => model = Some(replay.clone()),
            Some(model) => *replay = transplant(model, replay),
            None => replay.nodes = vec![single_node(&replay.whole)],
        }
    }
    replays
}

fn is_overwritten(replay: &GraphReplay, next: &GraphReplay) -> bool {
    let next_start = next.whole.times().0;
    next.nodes.is_empty() && next_start != 0 && replay.whole.times().1 > next_start
}

/// Fits the model's nodes into the time of `replay`. Of an overwritten replay only the start is true.
fn transplant(model: &GraphReplay, replay: &GraphReplay) -> GraphReplay {
    let ((model_start, model_end), (start, end)) = (model.whole.times(), replay.whole.times());
    let scale = match replay.nodes.is_empty() {
        true => end.saturating_sub(start) as f64 / (model_end - model_start).max(1) as f64,
        false => 1.0,
    };
    let mut nodes = model.nodes.clone();
    for node in &mut nodes {
        node.set_id(Id::Correlation, replay.whole.id(Id::Correlation));
        if start == 0 || model_start == 0 {
            node.set_times(0, 0);
            node.finishes_at = replay.whole.finishes_at;
        } else {
            node.retime(|time| start + ((time - model_start) as f64 * scale) as u64);
        }
    }
    match replay.nodes.is_empty() {
        true => GraphReplay {
            whole: replay.whole.clone(),
            nodes,
        },
        false => GraphReplay::of_nodes(nodes),
    }
}

fn single_node(whole: &Record) -> Record {
    let (mut node, (start, end)) = (Record::new(KERNEL), whole.times());
    node.copy_ids_of(whole);
    node.set_kernel_name(UNKNOWN_NODES);
    node.set_node(u64::from(whole.id(Id::Graph)) << 32 | u64::from(u32::MAX));
    node.set_times(start, end);
    node.finishes_at = whole.finishes_at;
    node
}
