//! Turns a log's lines into steps, and moves each record from its late buffer to the call that made it.

use super::arguments::{Known, parameters};
use super::graphs;
use super::host::Annotation;
use super::log::Line;
use super::step::{Action, Step};
use crate::cupti::callbacks::{self, ApiCall, GraphData};
use crate::cupti::lookups::register_name;
use crate::handles::{self, Handle, Object};
use crate::record::{COPY, Id, KERNEL, MEMSET, Record};
use crate::text::intern;
use std::collections::BTreeMap;

/// Logs do not say which stream a thread captures, so each thread gets one with an id from here on.
const FIRST_CAPTURE_STREAM: u32 = 1 << 30;
/// The stream id in the record of something that concerns no stream.
const NO_STREAM: u32 = u32::MAX;

/// Returns the steps in order of time, and registers the log's functions and handles with CUPTI.
pub fn steps(lines: &[Line]) -> Result<Vec<Step>, String> {
    let mut builder = Builder::default();
    let records = records(lines)?;
    for line in lines {
        builder.add(line)?;
    }
    if builder.steps.is_empty() {
        return Err("it has no call and no range".into());
    }
    builder.attach(records);
    builder.fill_in_arguments();
    builder.steps.sort_by_key(|step| step.time);
    Ok(builder.steps)
}

/// Whether some thread is inside a call where the steps end, as when the program was killed.
pub fn ends_inside_a_call(steps: &[Step]) -> bool {
    let depth_change = |step: &Step| match step.action {
        Action::Enter(_) => 1,
        Action::Exit(_) => -1,
        _ => 0,
    };
    steps.iter().map(depth_change).sum::<i64>() > 0
}

fn records(lines: &[Line]) -> Result<Vec<Record>, String> {
    let mut records = Vec::new();
    for line in lines.iter().filter(|line| !line.raw.is_empty()) {
        let bytes = line.raw_bytes();
        let bytes = bytes.ok_or_else(|| format!("the record at {} is not hexadecimal", line.t))?;
        if let Some(mut record) = Record::from_bytes(bytes) {
            if record.kind() == KERNEL {
                record.set_kernel_name(intern(&line.name));
            }
            records.push(record);
        }
    }
    Ok(records)
}

#[derive(Default)]
struct Thread {
    index: usize,
    /// The correlation id and the name of each call in progress, outermost first.
    calls: Vec<(u32, String)>,
    /// The graph that the thread is capturing.
    capture: Option<Handle>,
}

#[derive(Default)]
struct Builder {
    steps: Vec<Step>,
    threads: BTreeMap<u64, Thread>,
    /// The step that enters the innermost call of each correlation id.
    entries: BTreeMap<u32, usize>,
    known: BTreeMap<u32, Known>,
    /// The real handles of streams, by id.
    streams: BTreeMap<u32, Handle>,
    /// The step and the time at which each synchronising call returned.
    wait_exits: Vec<(usize, u64)>,
}

impl Builder {
    fn add(&mut self, line: &Line) -> Result<(), String> {
        if line.range.is_none() && line.domain == 0 {
            return Ok(());
        }
        let index = self.threads.len();
        let thread = self.threads.entry(line.thread).or_insert(Thread {
            index,
            ..Thread::default()
        });
        let thread = thread.index;
        // Threads read the clock before they take their turn to write.
        let time = line.t.max(self.steps.last().map_or(0, |step| step.time));
        let action = match (&line.range, &line.call) {
            (Some(range), _) => annotation(range, line)?,
            (_, Some(name)) if line.exit == 0 => self.enter(name, line),
            (_, Some(name)) => self.exit(name, line, time),
            _ => self.resource(line),
        };
        self.steps.push(Step::new(time, thread, action));
        Ok(())
    }

    fn enter(&mut self, name: &str, line: &Line) -> Action {
        register_name(line.domain, line.id as u32, name);
        self.entries.insert(line.correlation, self.steps.len());
        let thread = self.threads.get_mut(&line.thread).unwrap();
        thread.calls.push((line.correlation, name.into()));
        if name.contains("StreamBeginCapture") {
            thread.capture = Some(0);
        }
        let symbol = line.symbol.as_deref().map(intern);
        let known = self.known.entry(line.correlation).or_default();
        known.address |= line.address;
        known.function = symbol.map_or(known.function, |symbol| symbol.as_ptr() as Handle);
        if let Some(graph) = thread.capture {
            known.stream = Object::Stream.handle(FIRST_CAPTURE_STREAM + thread.index as u32);
            known.graph = graph;
        }
        Action::Enter(ApiCall {
            domain: line.domain,
            id: line.id as u32,
            name: intern(name),
            symbol,
            context: 0,
            correlation: line.correlation,
            parameters: Default::default(),
        })
    }

    fn exit(&mut self, name: &str, line: &Line, time: u64) -> Action {
        let thread = self.threads.get_mut(&line.thread).unwrap();
        // The client may have subscribed inside this call.
        if thread.calls.last().is_none_or(|call| call.1 != name) {
            return Action::Nothing;
        }
        let known = self.known.entry(thread.calls.pop().unwrap().0).or_default();
        known.address |= line.address;
        known.bytes |= line.bytes;
        if name.contains("StreamEndCapture") {
            thread.capture = None;
        }
        if name.contains("Synchronize") {
            self.wait_exits.push((self.steps.len(), time));
        }
        Action::Exit(line.result)
    }

    fn resource(&mut self, line: &Line) -> Action {
        let (id, graph_of) = (line.id as u32, |node: u64| Object::Graph.handle(node >> 32));
        let data = GraphData {
            graph: match line.graph {
                0 => graph_of(line.node),
                graph => Object::Graph.handle(graph),
            },
            original_graph: graph_of(line.original),
            node: Object::Node.handle(line.node),
            original_node: Object::Node.handle(line.original),
            node_type: line.node_type.max(0),
            dependency: 0,
            executable: Object::Executable.handle(line.exec),
        };
        let thread = self.threads.get_mut(&line.thread).unwrap();
        let correlation = thread.calls.last().map_or(0, |call| call.0);
        let known = self.known.entry(correlation).or_default();
        match id {
            callbacks::STREAM_CREATED => {
                handles::register_stream(line.handle, line.stream);
                self.streams.insert(line.stream, line.handle);
                known.stream = line.handle;
            }
            callbacks::GRAPH_CREATED if thread.capture == Some(0) => {
                thread.capture = Some(data.graph);
            }
            callbacks::NODE_UPDATED => {
                known.graph = data.graph;
                known.executable = Object::Executable.handle(line.original >> 32);
            }
            _ if line.exec != 0 => known.executable = data.executable,
            // The first graph that a call mentions is the one that it copies or destroys.
            callbacks::NODE_CLONED if known.graph == 0 => known.graph = data.original_graph,
            callbacks::GRAPH_DESTROYED if known.graph == 0 => known.graph = data.graph,
            _ => {}
        }
        Action::Resource(id, line.handle, data)
    }

    fn attach(&mut self, records: Vec<Record>) {
        let (first, last) = (self.steps[0].time, self.steps.last().unwrap().time);
        let never_ends = ends_inside_a_call(&self.steps);
        let mut graph_launches = BTreeMap::<u32, Vec<Record>>::new();
        for mut record in records {
            let correlation = record.id(Id::Correlation);
            let Some(&entry) = self.entries.get(&correlation) else {
                let mut step = Step::new(record.times().0.clamp(first, last), 0, Action::Nothing);
                step.records.push(record);
                self.steps.push(step);
                continue;
            };
            // Work whose times were lost is taken to end with the next wait.
            if record.finishes_at == 0 {
                let next = self.wait_exits.partition_point(|(step, _)| *step < entry);
                let fallback = if never_ends { u64::MAX } else { last };
                record.finishes_at = self.wait_exits.get(next).map_or(fallback, |exit| exit.1);
            }
            self.learn_from(&record);
            match record.id(Id::Graph) {
                0 => self.steps[entry].records.push(record),
                _ => graph_launches.entry(correlation).or_default().push(record),
            }
        }
        for (correlation, replay) in graphs::complete(graph_launches) {
            self.steps[self.entries[&correlation]].graph = Some(replay);
        }
    }

    fn learn_from(&mut self, record: &Record) {
        let known = self.known.entry(record.id(Id::Correlation)).or_default();
        let stream = record.id(Id::Stream);
        if known.stream == 0 && stream != NO_STREAM {
            let logged = self.streams.get(&stream).copied();
            known.stream = logged.unwrap_or(Object::Stream.handle(stream));
        }
        match (record.id(Id::Graph), record.kind()) {
            (0, KERNEL) => known.dimensions = record.dimensions(),
            (0, COPY | MEMSET) => known.bytes = record.transferred_bytes(),
            (0, _) => {}
            (executable, _) => known.executable = Object::Executable.handle(executable),
        }
        if record.is_work() {
            handles::register_context(record.id(Id::Context), record.id(Id::Device));
        }
    }

    /// A call is given the context of its thread's latest work.
    fn fill_in_arguments(&mut self) {
        let context_of = |step: &Step| Some(step.work().next()?.id(Id::Context));
        let first_context = self.steps.iter().find_map(context_of).unwrap_or(1);
        let mut contexts = vec![first_context; self.threads.len()];
        for step in &mut self.steps {
            contexts[step.thread] = context_of(step).unwrap_or(contexts[step.thread]);
            if let Action::Enter(call) = &mut step.action {
                let name = call.name.to_string_lossy();
                call.parameters = parameters(&name, &self.known[&call.correlation]);
                call.context = contexts[step.thread];
            }
        }
    }
}

fn annotation(range: &str, line: &Line) -> Result<Action, String> {
    let annotation = match range {
        "push" => Annotation::Push,
        "pop" => Annotation::Pop,
        "start" => Annotation::Start,
        "end" => Annotation::End,
        "name stream" => Annotation::NameStream,
        _ => return Err(format!("the range at {} is of an unknown kind", line.t)),
    };
    Ok(Action::Annotate(annotation, intern(&line.name), line.id))
}
