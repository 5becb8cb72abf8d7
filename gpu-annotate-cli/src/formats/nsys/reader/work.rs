//! The tables of what GPUs ran: kernels, copies, memsets and whole graphs.

use super::database::{Database, integer};
use super::devices::Devices;
use super::graphs::{Graphs, graph_of};
use super::ids::ProcessKey;
use super::session::Session;
use crate::formats::intervals::{Interval, Kind, NO_THREAD, Work, WorkLabel};
use anyhow::Result;
use foldhash::{HashMap, HashSet};
use gpu_annotate_trace::{Value, WorkKind, write_argument};
use std::sync::Arc;

/// The columns that every table of work is asked for, before its own.
const COMMON_COLUMNS: &str =
    "start end globalPid correlationId deviceId contextId? streamId graphNodeId?";
const FIRST_OWN_COLUMN: usize = 8;
/// The value of `srcKind` or `dstKind` for pageable host memory.
const PAGEABLE: i64 = 0;

/// The values of a table's own columns, which say what the work was. A NULL is -1.
type OwnValues = [i64; 7];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Table {
    Kernels,
    Copies,
    Memsets,
    /// One row for each launch of a graph, unless nsys was asked for the graph's nodes.
    Graphs,
}

/// Each table with its name and its own columns.
const TABLES: [(Table, &str, &str); 4] = [
    (
        Table::Kernels,
        "CUPTI_ACTIVITY_KIND_KERNEL",
        "demangledName gridX? gridY? gridZ? blockX? blockY? blockZ?",
    ),
    (
        Table::Copies,
        "CUPTI_ACTIVITY_KIND_MEMCPY",
        "bytes? copyKind? srcKind? dstKind?",
    ),
    (Table::Memsets, "CUPTI_ACTIVITY_KIND_MEMSET", "bytes?"),
    (
        Table::Graphs,
        "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
        "graphId? graphExecId?",
    ),
];

/// Adds the work to its processes. Each takes its entry out of `graphs`.
pub fn load(
    database: &Database,
    session: &mut Session,
    devices: &Devices,
    mut graphs: HashMap<ProcessKey, Graphs>,
) -> Result<()> {
    // These give indices into a process's lists of labels and queues.
    let (mut labels, mut queues) = (HashMap::default(), HashMap::default());
    let mut names = HashSet::default();
    for (table, table_name, own_columns) in TABLES {
        let own_count = own_columns.split(' ').count();
        let columns = format!("{COMMON_COLUMNS} {own_columns}");
        database.each(table_name, &columns, |row| {
            let [
                start,
                end,
                global_id,
                launch,
                ordinal,
                context,
                stream,
                node,
            ] = std::array::from_fn(|at| integer(row, at).unwrap_or(0));
            let own: OwnValues = std::array::from_fn(|at| match at < own_count {
                true => integer(row, FIRST_OWN_COLUMN + at).unwrap_or(-1),
                false => -1,
            });
            let key = ProcessKey::of(global_id);
            let process = session.processes.entry(key).or_default();
            let intervals = &mut process.intervals;
            let label = *labels.entry((key, table, own)).or_insert_with(|| {
                let label = describe(table, own, &session.strings, &mut names);
                intervals.work_labels.push(label);
                intervals.work_labels.len() as u32 - 1
            });
            let ids = [ordinal, context, stream];
            let queue = *queues.entry((key, ids)).or_insert_with(|| {
                intervals.queues.push(devices.queue(session.id, key, ids));
                intervals.queues.len() as u32 - 1
            });
            let (graph, node) = match (table, node as u64) {
                (Table::Graphs, _) if own[1] > 0 => (own[1] as u32, 0),
                (Table::Graphs, _) => (own[0].max(1) as u32, 0),
                (_, 0) => (0, 0),
                (_, node) => {
                    let graphs = graphs.entry(key).or_default();
                    (graph_of(node).max(1), graphs.resolve(node))
                }
            };
            // CUPTI leaves a time at 0 when it could not get it.
            let lacks_time = end == 0 || end < start;
            let [start, end] = [start, end].map(|time| session.clock.since_start(time));
            let is_invalid = lacks_time || start == end && end <= 0;
            if !is_invalid {
                process.last_work = process.last_work.max(Some(end));
            }
            process.expect_call(launch as u32);
            process.intervals.list.push(Interval {
                start,
                end,
                tid: NO_THREAD,
                kind: Kind::Work(Work {
                    launch: launch as u32,
                    label,
                    queue,
                    graph,
                    node,
                    is_invalid,
                }),
            });
            Ok(())
        })?;
    }
    for (key, process) in &mut session.processes {
        process.graphs = graphs.remove(key).unwrap_or_default();
    }
    Ok(())
}

/// Gives work the name and the fields that our recorder gives it.
fn describe(
    table: Table,
    [first, rest @ ..]: OwnValues,
    strings: &HashMap<i64, String>,
    names: &mut HashSet<Arc<str>>,
) -> WorkLabel {
    let (name, kind) = match table {
        Table::Kernels => (
            strings.get(&first).map_or("unnamed kernel", |name| name),
            WorkKind::Kernel,
        ),
        Table::Copies => (name_of_copy(rest[0]), WorkKind::Copy),
        Table::Memsets => ("memset", WorkKind::Memset),
        Table::Graphs => (&*format!("graph {}", first.max(0)), WorkKind::Kernel),
    };
    let mut fields = Vec::new();
    if table == Table::Kernels {
        let sizes = rest.map(|size| size.max(0));
        for (key, size) in ["grid", "block"].into_iter().zip(sizes.chunks(3)) {
            let size = format!("{}x{}x{}", size[0], size[1], size[2]);
            write_argument(&mut fields, key, Value::Str(&size));
        }
    } else if table != Table::Graphs {
        write_argument(&mut fields, "bytes", Value::U64(first.max(0) as u64));
    }
    if table == Table::Copies && rest[1..].contains(&PAGEABLE) {
        write_argument(&mut fields, "pageable", Value::Bool(true));
    }
    // A kernel's name may have thousands of bytes, so all its grid sizes share one copy.
    let name = names.get(name).cloned().unwrap_or_else(|| name.into());
    names.insert(Arc::clone(&name));
    WorkLabel { name, kind, fields }
}

/// The name for a value of `copyKind`. CUDA's arrays count as device memory, and the values from 11
/// on are migrations of unified memory.
fn name_of_copy(kind: i64) -> &'static str {
    match kind {
        1 | 3 => "copy host to device",
        2 | 4 => "copy device to host",
        5..=8 => "copy device to device",
        9 => "copy host to host",
        10 => "copy peer to peer",
        11 => "migration host to device",
        12 => "migration device to host",
        13 => "migration device to device",
        _ => "copy",
    }
}
