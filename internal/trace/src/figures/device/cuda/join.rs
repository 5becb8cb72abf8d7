//! The one join of CUDA's work and memory operations to their launches. It feeds both the figures
//! and the phases on the device's tracks.
//!
//! A launch and its work come from different threads, so the work may arrive first. It then waits,
//! together with all later work, until the launch has come or a few rounds have passed.

use super::calls::{Call, Calls};
use super::log::{Launch, LaunchLog};
use super::memory::{Memory, Operation};
use super::origin::{CapturedNode, Origin, Phase};
use super::replays::Replays;
use super::streams::{Stream, StreamId, Streams};
use crate::event::{DeviceIdentity, DeviceMemory, WorkTimes};
use crate::figures::kernels::KernelId;
use crate::figures::sums::Figures;
use crate::figures::waits::OwnCopy;
use std::collections::VecDeque;
use std::sync::Arc;

/// For how many rounds of flushes an arrival waits for its launch.
const MOST_ROUNDS: u64 = 3;
/// Maximum number of arrivals that wait for their launches.
const MOST_WAITING: usize = 1 << 17;

/// Receives each piece of valid work together with the phases that caused it.
pub trait PhaseSink {
    /// `launch` is the innermost phase around the work's launch. `captured` has the phases of its
    /// graph node, outermost first.
    fn work(
        &mut self,
        work: &WorkTimes,
        stream: &Stream,
        launch: Option<&Arc<Phase>>,
        captured: &[Arc<Phase>],
    );
}

/// A sink that ignores the phases.
impl PhaseSink for () {
    fn work(&mut self, _: &WorkTimes, _: &Stream, _: Option<&Arc<Phase>>, _: &[Arc<Phase>]) {}
}

#[derive(Clone, Copy)]
enum Arrival {
    Work(StreamId, WorkTimes, KernelId),
    Memory(Operation),
}

#[derive(Clone, Default)]
pub struct CudaJoin {
    log: LaunchLog,
    /// The origin of work whose launch is unknown.
    nowhere: Origin,
    /// What waits for a launch, in the order of arrival, each with the round in which it came.
    waiting: VecDeque<(Arrival, u64)>,
    round: u64,
    streams: Streams,
    replays: Replays,
    calls: Calls,
    memory: Memory,
}

impl CudaJoin {
    /// Returns the stream with this queue id, and gives it this title and the device with this scope.
    pub fn define_stream(&mut self, id: u64, title: &Arc<str>, scope: u64) -> StreamId {
        self.streams.define(id, title, scope)
    }

    /// Adds one thread's launches and the origins that they refer to.
    pub fn add_launches(
        &mut self,
        launches: &[Launch],
        origins: impl Iterator<Item = Origin>,
        figures: &mut Figures,
    ) {
        if self.log.is_full() {
            self.calls
                .judge_before(self.log.middle_of_newer(), &mut self.log, figures);
            figures.caveats.forgotten += self.log.age() as u64;
        }
        self.log.add(launches, origins);
    }

    pub fn add_node(&mut self, id: u64, node: CapturedNode) {
        self.replays.add_node(id, node);
    }

    /// Adds an API call, whose launch has been added before.
    pub fn add_call(&mut self, call: Call, figures: &mut Figures) {
        self.calls.add(call, &mut self.log, figures);
    }

    /// Notes that the launch with this id made a copy of this many bytes.
    pub fn add_copy(&mut self, launch: u64, copy: OwnCopy, bytes: u64) {
        self.calls.add_copy(launch, copy, bytes);
    }

    /// Adds work of one stream. Within a flush, the work of all streams comes sorted by its begin.
    #[inline(always)]
    pub fn add_work<'a>(
        &mut self,
        stream: StreamId,
        mut work: impl Iterator<Item = (&'a WorkTimes, KernelId)>,
        figures: &mut Figures,
        phases: &mut impl PhaseSink,
    ) {
        let mut early = None;
        if self.waiting.is_empty() {
            early = self.join_work(stream, &mut work, false, figures, phases);
        }
        for (times, kernel) in early.into_iter().chain(work) {
            self.waiting
                .push_back((Arrival::Work(stream, *times, kernel), self.round));
        }
    }

    /// Adds an allocation or a release of device memory.
    pub fn add_memory(&mut self, time: u64, memory: &DeviceMemory, device: DeviceIdentity<'_>) {
        let operation = self.memory.operation(time, memory, device);
        self.waiting
            .push_back((Arrival::Memory(operation), self.round));
    }

    /// Says that every thread has flushed since the last call.
    pub fn end_round(&mut self) {
        self.round += 1;
    }

    /// Joins what has been waiting, as far as its launches have come. With `is_final`, nothing is
    /// left waiting.
    pub fn catch_up(&mut self, is_final: bool, figures: &mut Figures, phases: &mut impl PhaseSink) {
        while let Some(&(arrival, round)) = self.waiting.front() {
            let is_overdue =
                is_final || self.round >= round + MOST_ROUNDS || self.waiting.len() > MOST_WAITING;
            let is_joined = match arrival {
                Arrival::Work(stream, times, kernel) => {
                    let mut work = [(&times, kernel)].into_iter();
                    self.join_work(stream, &mut work, is_overdue, figures, phases)
                        .is_none()
                }
                Arrival::Memory(operation) => self.join_memory(operation, is_overdue),
            };
            if !is_joined {
                return;
            }
            self.waiting.pop_front();
        }
    }

    /// Adds all that is not in `figures` yet. Launches whose work has not come count as never finished.
    pub fn add_to(mut self, figures: &mut Figures) {
        self.catch_up(true, figures, &mut ());
        self.calls.judge_before(u64::MAX, &mut self.log, figures);
        self.streams.add_to(figures);
        self.replays.add_to(figures);
        self.memory.add_to(figures);
        figures.caveats.never_finished += self.log.iter().filter(|it| it.is_awaited).count() as u64;
    }

    /// Returns false, and does nothing, if the operation should wait for its launch.
    fn join_memory(&mut self, operation: Operation, is_overdue: bool) -> bool {
        let payers = match operation.allocating_call().map(|id| self.log.find(id)) {
            Some(Some((_, origin))) => &origin.payers,
            Some(None) if !is_overdue => return false,
            _ => &self.nowhere.payers,
        };
        self.memory.add(operation, Arc::clone(payers));
        true
    }

    /// Joins work of one stream. Stops at the first piece that should wait for its launch, and
    /// returns that piece.
    #[inline(never)]
    fn join_work<'a>(
        &mut self,
        stream: StreamId,
        work: &mut impl Iterator<Item = (&'a WorkTimes, KernelId)>,
        is_overdue: bool,
        figures: &mut Figures,
        phases: &mut impl PhaseSink,
    ) -> Option<(&'a WorkTimes, KernelId)> {
        let stream = self.streams.get(stream);
        for (times, kernel) in work {
            let duration = times.duration();
            let origin = match self.log.find(times.id) {
                Some((launch, origin)) => {
                    (launch.is_awaited, launch.device) = (false, stream.device);
                    launch.work_end = launch.work_end.max(duration.map_or(0, |_| times.end));
                    origin
                }
                None if is_overdue || times.id == 0 => &self.nowhere,
                None => return Some((times, kernel)),
            };
            let Some(duration) = duration else {
                figures.caveats.invalid += 1;
                continue;
            };
            let (mut payers, mut captured) = (&origin.payers, &[][..]);
            if times.graph == 0 {
                figures.kernels[kernel].durations.record(duration);
            } else {
                (payers, captured) =
                    self.replays
                        .add(times, (stream.index, kernel), payers, figures);
            }
            stream.add(times.begin, times.end, payers, figures);
            phases.work(times, stream, origin.phase.as_ref(), captured);
        }
        None
    }
}
