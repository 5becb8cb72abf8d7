//! A profile's processes as a trace of ours, made by the recorder's own writer.

use crate::io::stored::no_room;
use crate::model::{Annotation, End, Event, KeptAnnotation, Launch, PerThread, Source, Thread};
use foldhash::{HashMap, HashSet};
use gpu_annotate_trace as trace;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::Arc;
use trace::{Definition, Details, DeviceWork, LabelId, Recording, Shared, ThreadWriter};

/// All threads' packets are written after so many events, so that work stays near its launch.
const BATCH: u64 = 4096;
/// What the recorder adds to ids for each rank, so that Perfetto keeps the ranks apart.
const IDS_A_RANK: u64 = 10_000_000;

/// The bit that says of a queue that its title names its device.
const CUDA_STREAM: u64 = 1 << 63;

/// Gives a temporary file, to be read from its start.
pub fn write(processes: &[Box<dyn Source>]) -> io::Result<File> {
    let mut file = tempfile::tempfile().map_err(no_room)?;
    for process in processes {
        write_process(&**process, &mut file).map_err(no_room)?;
    }
    file.rewind()?;
    Ok(file)
}

fn write_process(process: &dyn Source, file: &mut File) -> io::Result<()> {
    let facts = process.info();
    let description = trace::Process {
        pid: facts.pid as u32,
        title: &facts.title,
        rank: facts.rank,
        id_offset: (facts.rank.unwrap_or(0) % 200 * IDS_A_RANK) as u32,
        seed: facts.uuid,
        began: facts.began_ns,
    };
    let wanted = trace::Wanted {
        packets: true,
        tree: false,
    };
    let recording = Recording::new(&description, wanted);
    let Overlapping { mut edges, crossed } = overlapping(process);
    let mut converter = Converter {
        shared: Shared::new(&recording),
        recording,
        threads: HashMap::default(),
        packets: trace::run_marker(facts.uuid),
    };
    converter.recording.header(&mut converter.packets);
    let (mut count, mut written) = (0, Ok(()));
    process.replay(&mut |thread: &Arc<Thread>, time, event: &Event<'_>| {
        while edges.last().is_some_and(|edge| edge.time <= time) {
            converter.edge(&edges.pop().expect("there is a last one"));
        }
        count += 1;
        if !crossed.contains(&count) {
            converter.event(thread, time, event);
        }
        if count % BATCH == 0 {
            converter.flush();
            if written.is_ok() {
                written = file.write_all(&converter.packets);
            }
            converter.packets.clear();
        }
    });
    written.and_then(|()| file.write_all(&converter.finish(facts.ended_ns)))
}

/// What does not nest on a thread's track: start/end ranges, and pushes that end while a later one
/// is open. The writer needs their begins, and launches' returns, each at its time, so they are found beforehand.
#[derive(Default)]
struct Overlapping {
    /// The latest is first.
    edges: Vec<Edge>,
    /// Which of all events, counted from 1, are those pushes and their pops.
    crossed: HashSet<u64>,
}

struct Edge {
    time: u64,
    id: u64,
    thread: Arc<Thread>,
    kind: EdgeKind,
}

enum EdgeKind {
    Begin(KeptAnnotation),
    End,
    /// Of the call that launched work.
    Return,
}

fn overlapping(process: &dyn Source) -> Overlapping {
    let (mut found, mut stacks, mut id) = (Overlapping::default(), PerThread::default(), 0);
    process.replay(&mut |thread: &Arc<Thread>, time, event: &Event<'_>| {
        id += 1;
        let open = stacks.get(thread, Vec::new);
        let edge = |time, id, kind| Edge {
            time,
            id,
            thread: Arc::clone(thread),
            kind,
        };
        let (began, annotation, end) = match *event {
            Event::Push(annotation) => return open.push((id, time, annotation.keep())),
            Event::Pop { beneath: 0, .. } => return drop(open.pop()),
            Event::Pop { beneath, end, .. } => {
                let (push, began, annotation) = open.remove(open.len() - 1 - beneath);
                found.crossed.extend([push, id]);
                (began, annotation, end)
            }
            Event::Range(range) => (range.began, range.annotation.keep(), range.end),
            Event::Launch(Launch { id, returned, .. }) => {
                return found.edges.push(edge(returned, id, EdgeKind::Return));
            }
            _ => return,
        };
        found
            .edges
            .push(edge(began, id, EdgeKind::Begin(annotation)));
        found
            .edges
            .extend((end == End::Whole).then(|| edge(time, id, EdgeKind::End)));
    });
    found.edges.sort_by_key(|edge| edge.time);
    found.edges.reverse();
    found
}

struct Converter {
    recording: Recording,
    shared: Shared,
    threads: HashMap<u64, Writer>,
    packets: Vec<u8>,
}

struct Writer {
    packets: ThreadWriter,
    labels: HashMap<u32, LabelId>,
}

impl Converter {
    fn writer(&mut self, thread: &Thread) -> &mut Writer {
        let serial = self.threads.len() as u64 + 1;
        self.threads.entry(thread.id).or_insert_with(|| {
            let tid = thread.tid as u32;
            let mut packets = ThreadWriter::new(&self.recording, trace::Thread { tid, serial });
            if let Some((name, _tid)) = thread.title.rsplit_once(' ') {
                packets.name_thread(name);
            }
            let labels = HashMap::default();
            Writer { packets, labels }
        })
    }

    fn edge(
        &mut self,
        Edge {
            time,
            id,
            thread,
            kind,
        }: &Edge,
    ) {
        let writer = self.writer(thread);
        match kind {
            EdgeKind::Begin(kept) => writer.write(&kept.get(), |to, label, details| {
                to.start(*time, *id, label, details)
            }),
            EdgeKind::End => writer.packets.end(*time, *id),
            EdgeKind::Return => writer.packets.launched(*time, *id),
        }
    }

    fn event(&mut self, thread: &Thread, time: u64, event: &Event<'_>) {
        let writer = self.writer(thread);
        match *event {
            Event::Push(of) => {
                writer.write(&of, |to, label, details| to.push(time, label, details))
            }
            Event::Pop {
                end: End::Whole, ..
            } => writer.packets.pop(time),
            Event::Mark(of) => {
                writer.write(&of, |to, label, details| to.mark(time, label, details))
            }
            Event::Launch(Launch { id, expects, .. }) => {
                writer.packets.submit(time, id, "launch", expects)
            }
            Event::Work { work, fields, .. } => {
                let (fields, queue) = (&Vec::from_iter(fields.iter()), work.queue | CUDA_STREAM);
                writer.packets.device_work(&DeviceWork {
                    fields,
                    queue,
                    ..*work
                });
            }
            _ => {}
        }
    }

    fn flush(&mut self) {
        for Writer { packets, .. } in self.threads.values_mut() {
            packets.flush_to_shared(&mut self.shared);
            self.packets.append(packets.packets());
        }
    }

    /// Ends what is open as unfinished, and gives the last packets.
    fn finish(mut self, time: u64) -> Vec<u8> {
        for Writer { mut packets, .. } in self.threads.into_values() {
            packets.close_pushes(time);
            self.packets.extend(packets.finish(&mut self.shared));
        }
        self.shared.close_ranges(time, &mut self.packets);
        self.recording.closing(time, &mut self.packets);
        self.packets
    }
}

impl Writer {
    fn write(
        &mut self,
        of: &Annotation<'_>,
        event: impl FnOnce(&mut ThreadWriter, LabelId, Option<&Details<'_>>),
    ) {
        let label = *self.labels.entry(of.label.id).or_insert_with(|| {
            self.packets.define(&Definition {
                domain: &of.label.domain,
                name: &of.label.name,
                is_unnamed: of.label.is_unnamed,
                ..Definition::default()
            })
        });
        let name = of.name.map(String::from_utf8_lossy);
        let details = Details {
            name: name.as_deref(),
            fields: &Vec::from_iter(of.fields.iter()),
            ..Details::default()
        };
        event(&mut self.packets, label, Some(&details));
    }
}
