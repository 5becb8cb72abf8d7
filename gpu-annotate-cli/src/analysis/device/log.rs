//! Collects the events that the launch join needs, in the order of the file.

use super::joined::{Call, Joined, Kernel, Launch, MemoryChange, Payers, Queue, Transfer, Work};
use super::scopes::{HostThread, OUTSIDE, Scope, ScopeId, ScopeKind};
use crate::analysis::groups::Groups;
use crate::analysis::math::slot;
use crate::analysis::query::Query;
use crate::analysis::walker::Walker;
use crate::model::{
    self, Annotation, Consumer, Device, End, Event, Fields, PerThread, ProcessInfo, Thread,
};
use foldhash::HashMap;
use gpu_annotate_trace::{DeviceWork, Key, RowId, RowKind, WorkKind};
use std::sync::Arc;

/// A graph node's place in its capture.
#[derive(Clone, Copy)]
pub struct CapturedNode {
    pub thread: u32,
    pub time: u64,
    /// The thread's innermost range then.
    pub scope: ScopeId,
    pub capture_began: u64,
}

/// One process's events, before they are joined. A launch has only its own thread's ranges so far.
pub struct DeviceLog<'a> {
    pub(super) joined: Joined,
    pub(super) launches_by_id: HashMap<u64, u32>,
    /// The id, time and thread of each launch that reached the device later than its call.
    pub(super) handovers: Vec<(u64, u64, u32)>,
    pub(super) nodes: HashMap<u64, CapturedNode>,
    /// The copies outside graphs, by their launch's id.
    pub(super) transfers: HashMap<u64, Transfer>,
    /// Keeps each open range's scope, and which fields of `--rate` it began with.
    walker: Walker<'a, (ScopeId, Vec<bool>)>,
    rate_fields: &'a [String],
    keeps_name_hashes: bool,
    groups: Groups,
    thread_indices: PerThread<u32>,
    queue_indices: HashMap<u64, u32>,
    kernel_indices: HashMap<Kernel, u32>,
    name_indices: HashMap<Arc<str>, u32>,
    /// The scopes of ranges that were captured before the recording, by parent and row.
    earlier_scopes: HashMap<(ScopeId, u32), ScopeId>,
}

impl<'a> DeviceLog<'a> {
    /// `since` is the end of the warm-up that `--skip` leaves out, or 0.
    pub fn new(query: &'a Query, process: &ProcessInfo, since: u64) -> Self {
        Self {
            joined: Joined {
                since,
                scopes_with_field: vec![Vec::new(); query.rates.len()],
                ..Joined::default()
            },
            launches_by_id: HashMap::default(),
            handovers: Vec::new(),
            nodes: HashMap::default(),
            transfers: HashMap::default(),
            walker: Walker::new(query, process, ""),
            rate_fields: &query.rates,
            keeps_name_hashes: query.runs,
            groups: Groups::of_work(&query.by, process.short_title()),
            thread_indices: PerThread::default(),
            queue_indices: HashMap::default(),
            kernel_indices: HashMap::default(),
            name_indices: HashMap::default(),
            earlier_scopes: HashMap::default(),
        }
    }

    /// How many range calls the log holds.
    pub fn range_count(&self) -> usize {
        self.joined.scopes.count()
    }

    fn thread_index(&mut self, thread: &Arc<Thread>) -> u32 {
        let threads = &mut self.joined.threads;
        let index = *self.thread_indices.get(thread, || {
            threads.push(HostThread {
                thread: Arc::clone(thread),
                changes: Vec::new(),
                unrecorded: Vec::new(),
                launches_work: false,
            });
            threads.len() as u32 - 1
        });
        // A thread may get its name after its first event.
        let known = &mut threads[index as usize].thread;
        if !Arc::ptr_eq(known, thread) {
            *known = Arc::clone(thread);
        }
        index
    }

    fn name_index(&mut self, name: &str) -> u32 {
        if let Some(index) = self.name_indices.get(name) {
            return *index;
        }
        let (name, index) = (Arc::<str>::from(name), self.joined.names.len() as u32);
        self.joined.names.push(Arc::clone(&name));
        self.name_indices.insert(name, index);
        index
    }

    fn device_index(&mut self, device: &Device) -> u32 {
        let devices = &mut self.joined.devices;
        let known = devices.iter().position(|known| known == device);
        known.unwrap_or_else(|| {
            devices.push(device.clone());
            devices.len() - 1
        }) as u32
    }

    fn innermost(&mut self, thread: &Thread) -> ScopeId {
        self.walker.innermost(thread).map_or(OUTSIDE, |open| open.0)
    }

    fn remember_key(&mut self, row: RowId) {
        let key = slot(&mut self.joined.keys, row.index());
        if *key == Key::default() {
            *key = self.walker.rows.key(row);
        }
    }

    fn push_or_pop(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        let (index, rate_fields) = (self.thread_index(thread), self.rate_fields);
        let has = |fields: Fields<'_>, field: &String| fields.number(field).is_some();
        let mut pushed = None;
        let ended = self.walker.event(thread, time, event, |begun| {
            pushed = Some(begun.row);
            let scope = self.joined.scopes.add(Scope {
                row: begun.row.index() as u32,
                parent: begun.outer.map_or(OUTSIDE, |outer| outer.0),
                thread: index,
                began: time,
                ended: u64::MAX,
                kind: ScopeKind::Call(End::Unfinished),
            });
            if self.keeps_name_hashes && begun.annotation.name.is_some() {
                *slot(&mut self.joined.name_hashes, scope as usize) =
                    begun.annotation.formatted_name_hash();
            }
            (
                scope,
                rate_fields
                    .iter()
                    .map(|field| has(begun.annotation.fields, field))
                    .collect(),
            )
        });
        if let Some(row) = pushed {
            self.remember_key(row);
        }
        if let Some(range) = ended.filter(|range| range.span.kind == RowKind::Nested) {
            let (scope, had_fields) = range.kept;
            let call = self.joined.scopes.call(scope);
            let is_cut = range.span.began < self.joined.since;
            let end = if is_cut && range.end == End::Whole {
                End::Cut
            } else {
                range.end
            };
            self.joined.scopes[call].ended = time;
            self.joined.scopes[call].kind = ScopeKind::Call(end);
            for (place, field) in rate_fields.iter().enumerate() {
                if end == End::Whole && (had_fields[place] || has(range.late_fields, field)) {
                    self.joined.scopes_with_field[place].push(call);
                }
            }
        }
        if let Event::Pop {
            beneath: beneath @ 1..,
            ..
        } = *event
        {
            self.continue_later_ranges(thread, beneath);
        }
        let innermost = self.innermost(thread);
        self.joined.threads[index as usize]
            .changes
            .push((time, innermost));
    }

    /// Gives the thread's `count` innermost ranges new scopes, since a range around them has ended.
    fn continue_later_ranges(&mut self, thread: &Thread, count: usize) {
        let scopes = &mut self.joined.scopes;
        let open = self.walker.open(thread);
        let first = open.len().saturating_sub(count);
        let mut open = open.skip(first.saturating_sub(1));
        let outer = if first > 0 { open.next() } else { None };
        let mut parent = outer.map_or(OUTSIDE, |outer| outer.0);
        for (scope, _) in open {
            let kind = ScopeKind::Continued(scopes.call(*scope));
            *scope = scopes.add(Scope {
                parent,
                kind,
                ..scopes[*scope]
            });
            parent = *scope;
        }
    }

    fn launch(&mut self, thread: &Arc<Thread>, time: u64, launch: &model::Launch<'_>) {
        let (index, scope) = (self.thread_index(thread), self.innermost(thread));
        let name = (!launch.name.is_empty()).then(|| self.name_index(launch.name));
        self.launches_by_id
            .insert(launch.id, self.joined.launches.len() as u32);
        self.joined.launches.push(Launch {
            thread: index,
            began: time,
            returned: launch.returned,
            handover: (launch.returned, index),
            expects: launch.expects,
            name,
            payers: Payers {
                scope,
                also: OUTSIDE,
                certain: scope,
            },
            has_work: false,
            has_failed: false,
            sample: None,
        });
    }

    fn work(
        &mut self,
        thread: &Thread,
        work: &DeviceWork<'_>,
        device: &Device,
        fields: Fields<'_>,
    ) {
        let kernel = Kernel {
            name: self.name_index(work.name),
            kind: work.kind,
            group: self.groups.of(thread, None, fields).into(),
        };
        let kernels = &mut self.joined.kernels;
        let kernel = *self
            .kernel_indices
            .entry(kernel)
            .or_insert_with_key(|kernel| {
                kernels.push(kernel.clone());
                kernels.len() as u32 - 1
            });
        let mut kept = Work {
            begin: work.begin,
            end: work.end,
            shift: work.shift,
            id: work.id,
            graph: work.graph,
            node: work.node,
            launch: None,
            queue: 0,
            kernel,
            payers: Payers::default(),
            weight: 1,
            has_guessed_place: work.is_estimate,
            is_skipped: false,
        };
        if work.duration().is_none() {
            return self.joined.invalid_work.push(kept);
        }
        kept.queue = self.queue_index(work, device);
        self.joined.work.push(kept);
        if work.kind == WorkKind::Copy && work.graph == 0 {
            let bytes = fields.number("bytes").unwrap_or(0.0) as u64;
            let is_pageable = fields.number("pageable") == Some(1.0);
            self.transfers
                .insert(work.id, Transfer { bytes, is_pageable });
        }
    }

    /// The index of the work's queue, which takes the latest title that it is given.
    fn queue_index(&mut self, work: &DeviceWork<'_>, device: &Device) -> u32 {
        let count = self.joined.queues.len() as u32;
        let index = *self.queue_indices.entry(work.queue).or_insert(count);
        if self
            .joined
            .queues
            .get(index as usize)
            .is_none_or(|queue| queue.title != work.queue_title)
        {
            let queue = Queue {
                title: work.queue_title.into(),
                device: self.device_index(device),
            };
            match self.joined.queues.get_mut(index as usize) {
                Some(known) => *known = queue,
                None => self.joined.queues.push(queue),
            }
        }
        index
    }

    fn cover(&mut self, thread: &Arc<Thread>, time: u64, is_recorded: bool) {
        let index = self.thread_index(thread);
        let intervals = &mut self.joined.threads[index as usize].unrecorded;
        match (
            intervals.last_mut().filter(|(_, until)| *until == u64::MAX),
            is_recorded,
        ) {
            (Some((_, until)), true) => *until = time,
            (None, false) => intervals.push((time, u64::MAX)),
            _ => {}
        }
        self.joined.resumed.extend(is_recorded.then_some(time));
    }

    /// The scope for ranges that a capture had open before the recording began.
    fn earlier_scope(&mut self, thread: &Thread, ranges: &[Annotation<'_>]) -> ScopeId {
        let mut parent = OUTSIDE;
        for range in ranges {
            let row = self.walker.rows.of(thread, range);
            self.remember_key(row);
            let row = row.index() as u32;
            let scope = Scope {
                row,
                parent,
                thread: 0,
                began: u64::MAX,
                ended: u64::MAX,
                kind: ScopeKind::Captured(1),
            };
            let known = self.earlier_scopes.entry((parent, row));
            parent = *known.or_insert_with(|| self.joined.scopes.add(scope));
        }
        parent
    }
}

impl Consumer for DeviceLog<'_> {
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        match *event {
            Event::Push(_) | Event::Pop { .. } => self.push_or_pop(thread, time, event),
            Event::Range(_) => self.joined.has_async_ranges = true,
            Event::Launch(ref launch) => self.launch(thread, time, launch),
            Event::Launched { id } => {
                let thread = self.thread_index(thread);
                self.handovers.push((id, time, thread));
            }
            Event::Work {
                work,
                device,
                fields,
            } => self.work(thread, work, device, fields),
            Event::Call(call) => {
                let call = Call {
                    name: self.name_index(call.name),
                    thread: self.thread_index(thread),
                    scope: self.innermost(thread),
                    began: call.begin,
                    ended: call.end.max(call.begin),
                    is_synchronizing: call.is_synchronizing,
                    is_unfinished: call.is_unfinished,
                    launch_id: call.launch,
                    error: call.error,
                };
                self.joined.calls.push(call);
            }
            Event::Captured {
                node,
                capture_began,
                earlier,
            } => {
                let scope = match earlier {
                    [] => self.innermost(thread),
                    ranges => self.earlier_scope(thread, ranges),
                };
                let thread = self.thread_index(thread);
                self.nodes.insert(
                    node,
                    CapturedNode {
                        thread,
                        time,
                        scope,
                        capture_began,
                    },
                );
            }
            Event::Memory { memory, device } => {
                let device = self.device_index(device);
                self.joined.memory.push(MemoryChange {
                    time,
                    device,
                    change: memory,
                    payers: Payers::default(),
                });
            }
            Event::Pause | Event::Gap => self.cover(thread, time, false),
            Event::Resume => self.cover(thread, time, true),
            _ => {}
        }
    }
}
