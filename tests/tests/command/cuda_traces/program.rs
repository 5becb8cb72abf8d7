//! A random CUDA program, fed to the recorder's writer the way the recorder does it.

use fastrand::Rng;
use gpu_annotate_trace::{
    ApiCall, Definition, DeviceIdentity, DeviceMemory, Expects, LabelId, LaunchDefinition,
    PartHeader, ProcessHeader, QueueDefinition, Recording, Report, Shared, Thread, ThreadWriter,
    Value, Wanted, WorkDefinition, WorkKind, WorkTimes, run_marker,
};

const RANGES: [&str; 5] = ["main", "step", "layer", "attention", "mlp"];
const DEVICE: DeviceIdentity<'static> = DeviceIdentity {
    name: "CUDA 0",
    scope: 77,
};
/// The recorder sets this bit in the ids that come from CUPTI.
const FROM_CUPTI: u64 = 1 << 63;

/// What a program has recorded, and what it really did.
pub struct Recorded {
    pub trace: Vec<u8>,
    pub summary: Report,
    /// The begin time of each kernel that was traced, and the ranges that caused it.
    pub kernels: Vec<(u64, Vec<&'static str>)>,
    /// The name, the begin and the end of each API call that was written.
    pub calls: Vec<(&'static str, u64, u64)>,
}

struct Host {
    writer: ThreadWriter,
    labels: [LabelId; RANGES.len()],
    open: Vec<&'static str>,
}

pub struct Program {
    random: Rng,
    shared: Shared,
    hosts: [Host; 2],
    /// The writer of the thread on which CUPTI reports work.
    reporter: ThreadWriter,
    /// The index of the host thread that acts now.
    host: usize,
    now: u64,
    last_id: u64,
    /// When each stream runs out of work.
    busy_until: [u64; 2],
    /// The id and the captured ranges of each node of each graph.
    graphs: Vec<Vec<(u64, Vec<&'static str>)>>,
    /// The address and the size of each live allocation.
    allocations: Vec<(u64, u64)>,
    /// How many characters pad the kernels' names.
    padding: usize,
    /// Whether kernels on one stream may overlap, as the branches of a graph do.
    pub overlaps: bool,
    /// When the latest work on each stream began.
    last_begin: [u64; 2],
    recorded: Recorded,
    recording: Recording,
}

impl Program {
    /// Programs with one `seed` do the same. Each `file` is another part of the same process.
    pub fn new(seed: u64, file: u64, padding: usize) -> Self {
        let now = 1_800_000_000_000_000_000;
        let header = ProcessHeader {
            pid: 7,
            title: "app",
            seed: file,
            began: now,
            ..ProcessHeader::default()
        };
        let (packets, tree) = (true, true);
        let recording = Recording::new(&header, Wanted { packets, tree });
        let mut trace = run_marker(seed);
        let part = PartHeader {
            process: 1,
            copy: 1,
            clock_offset: 0,
            ranks: None,
            is_capture: false,
        };
        recording.header_of(Some(&part), &mut trace);
        let writer = |tid: u32| {
            let serial = (tid - 7).into();
            ThreadWriter::new(&recording, Thread { tid, serial })
        };
        let hosts = [7, 8].map(writer).map(|mut writer| {
            let labels = RANGES.map(|name| {
                writer.define(&Definition {
                    name,
                    ..Definition::default()
                })
            });
            writer.push(now, labels[0], None);
            let open = vec![RANGES[0]];
            Host {
                writer,
                labels,
                open,
            }
        });
        Self {
            random: Rng::with_seed(seed),
            shared: Shared::new(&recording),
            hosts,
            reporter: writer(9),
            host: 0,
            now,
            last_id: FROM_CUPTI,
            busy_until: [0; 2],
            graphs: Vec::new(),
            allocations: Vec::new(),
            padding,
            overlaps: false,
            last_begin: [0; 2],
            recorded: Recorded {
                trace,
                summary: Report::default(),
                kernels: Vec::new(),
                calls: Vec::new(),
            },
            recording,
        }
    }

    /// Does one random thing.
    pub fn act(&mut self) {
        match self.random.u8(..24) {
            0..4 => self.push(),
            4..8 => self.pop(1),
            8..14 => self.launch_kernel(),
            14 => self.synchronize(),
            15 => self.download(),
            16 => self.allocate_or_release(),
            17 => self.capture(),
            18..21 => self.replay(),
            21 => self.host = 1 - self.host,
            22 => {
                let (begin, end) = (self.tick(), self.tick());
                self.call(
                    "cuLaunchKernel",
                    ApiCall {
                        begin,
                        end,
                        error: 1,
                        ..ApiCall::default()
                    },
                );
            }
            _ => self.flush(),
        }
    }

    pub fn push(&mut self) {
        let (time, index) = (self.tick(), self.random.usize(1..RANGES.len()));
        let host = &mut self.hosts[self.host];
        if host.open.len() < 8 {
            host.writer.push(time, host.labels[index], None);
            host.open.push(RANGES[index]);
        }
    }

    /// Pops a range, unless only `kept` are open.
    pub fn pop(&mut self, kept: usize) {
        let time = self.tick();
        let host = &mut self.hosts[self.host];
        if host.open.len() > kept {
            host.writer.pop(time);
            host.open.pop();
        }
    }

    pub fn launch_kernel(&mut self) {
        let (id, stream) = (self.launch(Expects::OneOrMore), self.random.usize(..2));
        let (times, path) = (self.run(id, stream), self.hosts[self.host].open.clone());
        self.report_kernel(stream, times, path);
    }

    /// Launches three kernels, each in a range of its own, and reports the second after the third.
    pub fn report_out_of_order(&mut self) {
        let [first, second, third] = [(); 3].map(|()| {
            self.pop(1);
            self.push();
            let id = self.launch(Expects::OneOrMore);
            (self.run(id, 0), self.hosts[self.host].open.clone())
        });
        for (times, path) in [first, third, second] {
            self.report_kernel(0, times, path);
            self.flush();
        }
    }

    /// Flushes all threads in a random order, so that work may be handed over before its launch.
    pub fn flush(&mut self) {
        let [first, second] = &mut self.hosts;
        let mut writers = [&mut first.writer, &mut second.writer, &mut self.reporter];
        self.random.shuffle(&mut writers);
        for writer in writers {
            writer.flush_to_shared(&mut self.shared);
            self.recorded.trace.append(writer.packets());
        }
        self.shared.end_round();
        self.recorded.trace.append(self.shared.packets());
    }

    pub fn finish(mut self) -> Recorded {
        self.now = self.busy_until.into_iter().fold(self.now, u64::max);
        for host in 0..2 {
            self.host = host;
            while !self.hosts[host].open.is_empty() {
                self.pop(0);
            }
        }
        let trace = &mut self.recorded.trace;
        for writer in self
            .hosts
            .map(|host| host.writer)
            .into_iter()
            .chain([self.reporter])
        {
            trace.extend(writer.finish(&mut self.shared));
        }
        self.shared.close_ranges(self.now, trace);
        self.recording.closing(self.now, trace);
        self.recorded.summary = self.shared.figures().report();
        self.recorded
    }

    fn tick(&mut self) -> u64 {
        self.now += self.random.u64(1..6_000);
        self.now
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn launch(&mut self, expects: Expects) -> u64 {
        let (id, begin, end) = (self.next_id(), self.tick(), self.tick());
        self.launch_at(id, begin, end, expects);
        id
    }

    fn launch_at(&mut self, id: u64, begin: u64, end: u64, expects: Expects) {
        let (writer, key) = (&mut self.hosts[self.host].writer, expects as u64);
        let definition = LaunchDefinition {
            call: "launch",
            kernel: "",
            expects,
        };
        let label =
            (writer.launch_label(key)).unwrap_or_else(|| writer.define_launch(key, &definition));
        writer.launch(begin, end, id, label);
    }

    fn call(&mut self, name: &'static str, call: ApiCall<'_>) {
        self.hosts[self.host].writer.call(&ApiCall { name, ..call });
        self.recorded.calls.push((name, call.begin, call.end));
        self.now = call.end;
    }

    /// Lets the device run something, sometimes right after the work before it.
    fn run(&mut self, id: u64, stream: usize) -> WorkTimes {
        let mut ready = self.busy_until[stream] + self.random.u64(..2) * 900;
        if self.overlaps && self.random.u8(..3) == 0 {
            ready = self.random.u64(self.last_begin[stream]..=ready) + 1;
        }
        let begin = self.now.max(ready);
        // The writer has a fast path for times below 2 ms.
        let longest = if self.random.u8(..60) == 0 {
            3_000_000
        } else {
            60_000
        };
        let end = begin + self.random.u64(1_000..longest);
        self.last_begin[stream] = begin;
        self.busy_until[stream] = self.busy_until[stream].max(end);
        WorkTimes {
            id,
            begin,
            end,
            ..WorkTimes::default()
        }
    }

    fn report(
        &mut self,
        key: u64,
        work: &WorkDefinition<'_>,
        stream: usize,
        times: WorkTimes,
        fields: &[(&str, Value<'_>)],
    ) {
        let (writer, id) = (&mut self.reporter, stream as u64);
        let label = (writer.work_label(key)).unwrap_or_else(|| writer.define_work(key, work));
        let definition = QueueDefinition {
            title: ["compute", "copies"][stream],
            device: Some(DEVICE),
        };
        let queue = (writer.queue(id)).unwrap_or_else(|| writer.define_queue(id, &definition));
        writer.work(label, queue, &times, fields);
    }

    fn report_kernel(&mut self, stream: usize, times: WorkTimes, path: Vec<&'static str>) {
        let key = self.random.u64(..12);
        let (name, grid) = (key % 4, format!("{}x1x1", key / 4 + 1));
        let definition = WorkDefinition {
            name: &format!(
                "void nn::kernel{name}<float>(T{})",
                "x".repeat(self.padding)
            ),
            kind: WorkKind::Kernel,
            fields: &[
                ("grid", Value::Str(&grid)),
                ("block", Value::Str("128x1x1")),
            ],
        };
        self.report(key, &definition, stream, times, &[]);
        self.recorded.kernels.push((times.begin, path));
    }

    /// Waits for the device. The call is sometimes written first while it is still running.
    fn synchronize(&mut self) {
        let begin = self.tick();
        let call = ApiCall {
            name: "cuCtxSynchronize",
            begin,
            end: self.busy_until.into_iter().fold(self.tick(), u64::max),
            is_synchronizing: true,
            ..ApiCall::default()
        };
        if self.random.bool() {
            let (end, is_unfinished) = (begin, true);
            self.hosts[self.host].writer.call(&ApiCall {
                end,
                is_unfinished,
                ..call
            });
            self.flush();
        }
        self.call(call.name, call);
    }

    /// Copies to pageable memory, which blocks until the copy is done.
    fn download(&mut self) {
        let (launch, begin) = (self.next_id(), self.tick());
        let times = self.run(launch, 0);
        let end = times.end + 500;
        self.launch_at(launch, begin, end, Expects::Any);
        self.call(
            "cuMemcpyDtoHAsync",
            ApiCall {
                begin,
                end,
                launch,
                ..ApiCall::default()
            },
        );
        let copy = WorkDefinition {
            name: "copy device to host",
            kind: WorkKind::Copy,
            fields: &[],
        };
        let fields = [("bytes", Value::U64(4096)), ("pageable", Value::Bool(true))];
        self.report(100, &copy, 0, times, &fields);
    }

    fn allocate_or_release(&mut self) {
        let call = self.launch(Expects::Any);
        let is_release = !self.allocations.is_empty() && self.random.u8(..3) == 0;
        let (address, bytes) = match is_release {
            true => self.allocations.swap_remove(0),
            false => (call << 8, self.random.u64(1..1 << 30)),
        };
        self.allocations
            .extend((!is_release).then_some((address, bytes)));
        let memory = DeviceMemory {
            call,
            address,
            bytes,
            is_release,
        };
        self.reporter.memory(self.now, &memory, DEVICE);
    }

    fn capture(&mut self) {
        let (began, outside) = (self.tick(), self.hosts[self.host].open.len());
        let mut nodes = Vec::new();
        for _ in 0..self.random.usize(1..6) {
            self.push();
            let (time, node) = (self.tick(), self.next_id() - FROM_CUPTI);
            let host = &mut self.hosts[self.host];
            host.writer.captured(time, node, began);
            nodes.push((node, host.open[outside..].to_vec()));
            for _ in 0..self.random.usize(..3) {
                self.pop(outside);
            }
        }
        self.graphs.push(nodes);
    }

    /// Replays one of the latest graphs, by node or as a whole.
    fn replay(&mut self) {
        let Some(index) = self.graphs.len().checked_sub(self.random.usize(1..3)) else {
            return;
        };
        let (id, graph) = (self.launch(Expects::OneOrMore), index as u64 + 1);
        if self.random.bool() {
            let times = WorkTimes {
                graph,
                ..self.run(id, 0)
            };
            let whole = WorkDefinition {
                name: "graph",
                ..WorkDefinition::default()
            };
            return self.report(101, &whole, 0, times, &[]);
        }
        for (node, captured) in self.graphs[index].clone() {
            let times = WorkTimes {
                graph,
                node,
                ..self.run(id, 0)
            };
            let path = [self.hosts[self.host].open.clone(), captured].concat();
            self.report_kernel(0, times, path);
        }
    }
}
