//! The tables of what GPUs ran, and of the calls that launched it or waited for it.

use super::database::{Database, integer};
use super::session::{Session, process_of, thread_of};
use super::timeline::{Item, Kind, Stream, WorkLabel};
use crate::io::terminal::counted;
use crate::model::Device;
use anyhow::Result;
use foldhash::{HashMap, HashSet};
use gpu_annotate_trace::{Value, WorkKind, write_argument};
use std::sync::Arc;

const COMMON_COLUMNS: &str = "start end globalPid correlationId deviceId contextId? streamId";
const FIRST_OWN_COLUMN: usize = 7;

/// The values of a table's own columns, which say what the work was.
type Traits = [i64; 7];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Table {
    Kernels,
    Copies,
    Memsets,
    /// Unless nsys was asked for a graph's nodes, it has one row for each launch of a graph.
    Graphs,
}

const TABLES: [(Table, &str, &str); 4] = [
    (
        Table::Kernels,
        "KERNEL",
        "demangledName gridX? gridY? gridZ? blockX? blockY? blockZ?",
    ),
    (Table::Copies, "MEMCPY", "bytes? copyKind?"),
    (Table::Memsets, "MEMSET", "bytes?"),
    (Table::Graphs, "GRAPH_TRACE", "graphId?"),
];

/// By the process and the `correlationId`: where among its items the call is that launched work.
type Launches = HashMap<(i64, u32), Option<usize>>;

pub fn load(database: &Database, session: &mut Session) -> Result<()> {
    let mut launches = load_work(database, session)?;
    load_calls(database, session, &mut launches)?;

    let (mut pieces, mut without_launch) = (0, 0);
    for (process, timeline) in session.processes.all() {
        for item in &mut timeline.items {
            if let Kind::Work { launch, .. } = &mut item.kind {
                pieces += 1;
                if !matches!(launches.get(&(process, *launch)), Some(Some(_))) {
                    *launch = 0;
                    without_launch += 1;
                }
            }
        }
    }
    if pieces == 0 {
        session
            .notes
            .push("The profile has no work of a GPU.".into());
    } else if without_launch > 0 {
        let pieces = counted(without_launch, "piece", "pieces");
        let note = format!("The profile lacks the launch of {pieces} of device work.");
        session.notes.push(note);
    }
    Ok(())
}

fn load_work(database: &Database, session: &mut Session) -> Result<Launches> {
    let mut launches = Launches::default();
    // Places in a process's lists.
    let (mut labels, mut streams) = (HashMap::default(), HashMap::default());
    let (mut names, gpus) = (HashSet::default(), machines_gpus(database)?);
    for (table, name, own_columns) in TABLES {
        let own_count = own_columns.split(' ').count();
        let columns = format!("{COMMON_COLUMNS} {own_columns}");
        database.each(&format!("CUPTI_ACTIVITY_KIND_{name}"), &columns, |row| {
            let number = |column| integer(row, column).unwrap_or(0);
            let [start, end, global_id, launch, device, context, stream] =
                std::array::from_fn(number);
            let own = |index| {
                if index < own_count {
                    number(FIRST_OWN_COLUMN + index)
                } else {
                    0
                }
            };
            let (traits, process) = (std::array::from_fn(own), process_of(global_id));
            let timeline = session.processes.of(global_id);

            let label = *labels.entry((process, table, traits)).or_insert_with(|| {
                timeline
                    .works
                    .push(describe(table, traits, &session.strings, &mut names));
                timeline.works.len() as u32 - 1
            });
            let stream = *streams
                .entry((process, device, context, stream))
                .or_insert_with(|| {
                    let gpu = gpus.get(&(thread_of(process), device));
                    let name = format!("CUDA {}", gpu.unwrap_or(&device));
                    timeline.streams.push(Stream {
                        title: format!("{name} stream {stream}"),
                        device: Device { name, scope: 0 },
                    });
                    timeline.streams.len() as u32 - 1
                });
            let launch = launch as u32;
            if launch != 0 {
                launches.insert((process, launch), None);
            }
            let [start, end] = [start, end.max(start)].map(|time| session.clock.since_start(time));
            let kind = Kind::Work {
                launch,
                label,
                stream,
            };
            timeline.items.push(Item {
                start,
                end,
                tid: 0,
                kind,
            });
            Ok(())
        })?;
    }
    Ok(launches)
}

/// Each process counts the GPUs that it may see from 0. Where processes disagree on that, this gives
/// the machine's number by the process's id and its own number.
fn machines_gpus(database: &Database) -> Result<HashMap<(u32, i64), i64>> {
    let mut gpus = HashMap::default();
    database.each("TARGET_INFO_CUDA_DEVICE", "pid? cudaId? gpuId?", |row| {
        if let [Some(pid), Some(own), Some(gpu)] = std::array::from_fn(|at| integer(row, at)) {
            gpus.insert((pid as u32, own), gpu);
        }
        Ok(())
    })?;
    let pairs: HashSet<_> = gpus.iter().map(|((_, own), gpu)| (*own, *gpu)).collect();
    let clash = |a: &(i64, i64)| pairs.iter().any(|b| (a.0 == b.0) != (a.1 == b.1));
    if !pairs.iter().any(clash) {
        gpus.clear();
    }
    Ok(gpus)
}

/// The names and the fields are those that the recorder gives.
fn describe(
    table: Table,
    [first, rest @ ..]: Traits,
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
        Table::Graphs => (&*format!("graph {first}"), WorkKind::Kernel),
    };
    let mut fields = Vec::new();
    if table == Table::Kernels {
        for (key, size) in ["grid", "block"].into_iter().zip(rest.chunks(3)) {
            let size = format!("{}x{}x{}", size[0], size[1], size[2]);
            write_argument(&mut fields, key, Value::Str(&size));
        }
    } else if table != Table::Graphs {
        write_argument(&mut fields, "bytes", Value::U64(first as u64));
    }
    // A kernel's name may have thousands of bytes, and as many sizes.
    let name = names.get(name).cloned().unwrap_or_else(|| name.into());
    names.insert(Arc::clone(&name));
    WorkLabel { name, kind, fields }
}

/// CUDA's arrays lie on the device. From 11 on, they are migrations of unified memory.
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

/// Keeps those of the runtime's and the driver's calls that launched work or waited.
fn load_calls(database: &Database, session: &mut Session, launches: &mut Launches) -> Result<()> {
    let waiting = session.strings.iter().filter(|(_, name)| waits(name));
    let waiting: HashSet<i64> = waiting.map(|(id, _)| *id).collect();
    let columns = "start end globalTid correlationId nameId?";
    database.each("CUPTI_ACTIVITY_KIND_RUNTIME", columns, |row| {
        let number = |column| integer(row, column).unwrap_or(0);
        let [start, end, thread, id, name] = std::array::from_fn(number);
        let place = launches.get_mut(&(process_of(thread), id as u32));
        let (launch, waits) = (
            if place.is_some() { id as u32 } else { 0 },
            waiting.contains(&name),
        );
        let Some(timeline) = session
            .processes
            .known(thread)
            .filter(|_| launch != 0 || waits)
        else {
            return Ok(());
        };
        let [start, end] = [start, end.max(start)].map(|time| session.clock.since_start(time));
        let (tid, kind) = (thread_of(thread), Kind::Call { launch, waits });
        let (call, items) = (
            Item {
                start,
                end,
                tid,
                kind,
            },
            &mut timeline.items,
        );
        match place
            .map(|place| *place.get_or_insert(items.len()))
            .and_then(|index| items.get_mut(index))
        {
            // With backtraces a call has two rows, of which the outer one counts.
            Some(other) if start <= other.start && end >= other.end => *other = call,
            Some(_) => {}
            None => items.push(call),
        }
        Ok(())
    })
}

/// Whether a function of CUDA's returns only when the device has done something.
fn waits(function: &str) -> bool {
    let is_copy = function.starts_with("cudaMemcpy") || function.starts_with("cuMemcpy");
    function.starts_with("cu") && function.contains("Synchronize")
        || is_copy && !function.contains("Async")
}
