//! Random CUDA programs as plain lists, with the export of each. Times are in ticks of 10 µs.

use crate::nsys::export::{Export, id};
use fastrand::Rng;

pub const TICK: u64 = 10_000;
/// The third thread never has a range, and the fourth is PyTorch's.
pub const THREADS: [u64; 4] = [1, 2, 3, AUTOGRAD];
pub const AUTOGRAD: u64 = 4;
const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

/// What a thread did from one time to another.
#[derive(Clone, Copy)]
pub struct Span {
    pub thread: u64,
    pub began: u64,
    pub ended: u64,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub thread: u64,
    pub time: u64,
    pub capture_began: u64,
}

pub struct Work {
    pub launch: Span,
    pub stream: u64,
    pub begin: u64,
    pub end: u64,
    pub node: Option<Node>,
}

pub struct Allocation {
    pub call: Span,
    pub bytes: u64,
    pub released: Option<u64>,
}

#[derive(Default)]
pub struct Program {
    /// In the order of their begins.
    pub ranges: Vec<(&'static str, Span)>,
    pub work: Vec<Work>,
    /// Calls that may wait, each with whether it always does.
    pub calls: Vec<(Span, bool)>,
    pub allocations: Vec<Allocation>,
    pub export: Export,
}

struct Generator {
    random: Rng,
    program: Program,
    /// No two things happen at the same time, so this serves as a call's id too.
    now: u64,
    /// For each thread, until when it is in a call.
    busy_until: [u64; 5],
    /// When the open capture began, and its nodes so far.
    capture: Option<(u64, Vec<Node>)>,
    /// The nodes of the executables, each of which has its place plus 10,000 as its id.
    graphs: Vec<Vec<Node>>,
}

impl Program {
    pub fn random(seed: u64) -> Self {
        let mut generator = Generator {
            random: Rng::with_seed(seed),
            program: Self::default(),
            now: 1,
            busy_until: [0; 5],
            capture: None,
            graphs: Vec::new(),
        };
        let second_launches = generator.random.bool();
        for _ in 0..250 {
            generator.now += generator.random.u64(3..6);
            let thread = THREADS[generator.random.usize(..4)];
            if generator.busy_until[thread as usize] < generator.now {
                generator.act(thread, thread != 2 || second_launches);
            }
        }
        let Generator {
            mut program, now, ..
        } = generator;
        for (place, (name, span)) in program.ranges.iter_mut().enumerate() {
            span.ended = span.ended.min(now + 1000 - place as u64);
            program.export.push(
                id(1, span.thread),
                span.began * TICK,
                span.ended * TICK,
                name,
                "",
            );
        }
        let name = program.export.string("pt_autograd_0");
        program.export.add(
            "ThreadNames",
            &format!("globalTid={}; nameId={name}", id(1, AUTOGRAD)),
        );
        program
    }
}

impl Generator {
    fn act(&mut self, thread: u64, may_launch: bool) {
        let now = self.now;
        match (self.random.u8(..16), self.capture.is_some()) {
            (0..4, _) if thread != 3 => {
                let span = Span {
                    thread,
                    began: now,
                    ended: u64::MAX,
                };
                self.program
                    .ranges
                    .push((NAMES[self.random.usize(..NAMES.len())], span));
            }
            (0..8, _) => {
                let mut spans = self.program.ranges.iter_mut().map(|(_, span)| span);
                if let Some(open) =
                    spans.rfind(|span| span.thread == thread && span.ended == u64::MAX)
                {
                    open.ended = now;
                }
            }
            (8..15, true) => self.capture_node(thread),
            (_, true) => self.end_capture(thread),
            (8..11, _) if may_launch => {
                let launch = self.call(thread, "cudaLaunchKernel", 5);
                self.run(launch, None, "");
            }
            (11, _) if may_launch => self.replay(thread),
            (12, _) => {
                self.call(thread, "cudaStreamBeginCapture", 1);
                self.capture = Some((now, Vec::new()));
            }
            (13, _) => {
                let always = self.random.bool();
                let function = if always {
                    "cudaStreamSynchronize"
                } else {
                    "cudaFreeHost"
                };
                let call = self.call(thread, function, 30);
                self.program.calls.push((call, always));
            }
            _ => self.allocate_or_release(thread),
        }
    }

    /// A call of up to this many ticks.
    fn call(&mut self, thread: u64, function: &str, longest: u64) -> Span {
        let (began, ended) = (self.now, self.now + self.random.u64(1..=longest));
        self.program
            .export
            .call(id(1, thread), began * TICK, ended * TICK, began, function);
        self.busy_until[thread as usize] = ended;
        Span {
            thread,
            began,
            ended,
        }
    }

    /// Work may overlap other work on its stream, as with programmatic dependent launch.
    fn run(&mut self, launch: Span, node: Option<Node>, more: &str) {
        let (stream, begin) = (self.random.u64(..2), launch.ended + self.random.u64(..10));
        let end = begin + self.random.u64(1..20);
        let more = format!("streamId={stream}; {more}");
        self.program
            .export
            .kernel(1, begin * TICK, end * TICK, launch.began, &more);
        self.program.work.push(Work {
            launch,
            stream,
            begin,
            end,
            node,
        });
    }

    fn node_event(&mut self, thread: u64, time: u64, node: u64, original: u64) {
        let row = format!(
            "start={time}; globalTid={}; graphNodeId={node}",
            id(1, thread)
        );
        let row = format!("{row}; originalGraphNodeId=nullif({original}, 0)");
        self.program.export.add("CUDA_GRAPH_NODE_EVENTS", &row);
    }

    fn capture_node(&mut self, thread: u64) {
        self.call(thread, "cudaLaunchKernel", 1);
        let (capture_began, nodes) = self.capture.as_mut().unwrap();
        let node = *capture_began << 32 | nodes.len() as u64;
        nodes.push(Node {
            thread,
            time: self.now,
            capture_began: *capture_began,
        });
        self.node_event(thread, self.now * TICK + 1, node, 0);
    }

    /// Ends the capture, and makes one or two executables of it.
    fn end_capture(&mut self, thread: u64) {
        let (began, nodes) = self.capture.take().unwrap();
        self.call(thread, "cudaStreamEndCapture", 1);
        for _ in 0..self.random.u8(1..3) {
            self.now += 2;
            self.call(thread, "cudaGraphInstantiate", 1);
            let graph = 10_000 + self.graphs.len() as u64;
            for index in 0..nodes.len() as u64 {
                self.node_event(thread, self.now * TICK + 1, graph << 32 | index, 0);
                self.node_event(
                    thread,
                    self.now * TICK + 2,
                    graph << 32 | index,
                    began << 32 | index,
                );
            }
            self.graphs.push(nodes.clone());
        }
    }

    fn replay(&mut self, thread: u64) {
        let graph = self.random.usize(..=self.graphs.len());
        let Some(nodes) = self
            .graphs
            .get(graph)
            .filter(|nodes| !nodes.is_empty())
            .cloned()
        else {
            return;
        };
        let launch = self.call(thread, "cudaGraphLaunch", 5);
        for (index, node) in (0..).zip(nodes) {
            self.run(
                launch,
                Some(node),
                &format!("graphNodeId={}", (10_000 + graph as u64) << 32 | index),
            );
        }
    }

    fn allocate_or_release(&mut self, thread: u64) {
        let live = self
            .program
            .allocations
            .iter()
            .position(|it| it.released.is_none());
        let released = live.filter(|_| self.random.bool());
        let call = self.call(
            thread,
            ["cudaMalloc", "cudaFree"][usize::from(released.is_some())],
            2,
        );
        let place = released.unwrap_or(self.program.allocations.len());
        match released {
            Some(place) => self.program.allocations[place].released = Some(self.now),
            None => self.program.allocations.push(Allocation {
                call,
                bytes: self.random.u64(1..1000),
                released: None,
            }),
        }
        let row = format!(
            "start={}; globalPid={}; deviceId=0; address={}; bytes={}; memKind=2; memoryOperationType={}; correlationId={}",
            self.now * TICK,
            id(1, 0),
            place + 1,
            self.program.allocations[place].bytes,
            u8::from(released.is_some()),
            self.now
        );
        self.program
            .export
            .add("CUDA_GPU_MEMORY_USAGE_EVENTS", &row);
    }
}
