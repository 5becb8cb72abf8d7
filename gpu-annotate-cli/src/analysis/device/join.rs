//! Joins a process's device work, waits and allocations to their launches and ranges.

use super::graphs::{CapturedRanges, Grafts};
use super::helpers::Owners;
use super::joined::{Joined, Payers, Transfer, Wait};
use super::log::{CapturedNode, DeviceLog};
use super::scopes::{OUTSIDE, ScopeKind};
use foldhash::HashMap;
use gpu_annotate_trace::{ApiCall, Backlog, LaunchedWork, OwnCopy, wait_end};

/// Resolves all links in a complete log.
pub fn join(log: DeviceLog<'_>) -> Joined {
    let DeviceLog {
        mut joined,
        launches_by_id,
        handovers,
        nodes,
        transfers,
        ..
    } = log;
    let launch_with = |id: u64| launches_by_id.get(&id).copied().filter(|_| id != 0);

    for id in 1..joined.scopes.count() as u32 {
        if let ScopeKind::Continued(call) = joined.scopes[id].kind {
            joined.scopes[id].ended = joined.scopes[call].ended;
        }
    }
    for (id, time, thread) in handovers {
        if let Some(launch) = launch_with(id) {
            joined.launches[launch as usize].handover = (time, thread);
        }
    }
    for call in joined.calls.iter().filter(|call| call.error != 0) {
        if let Some(launch) = launch_with(call.launch_id) {
            joined.launches[launch as usize].has_failed = true;
        }
    }
    find_launches(&mut joined, launch_with);
    let nodes = infer_ranges(&mut joined, &nodes);

    // Captured scopes are numbered as they are met, which must not depend on the order in the file.
    if !nodes.is_empty() {
        joined.work.sort_by_key(|work| (work.begin, work.end));
    }
    let mut grafts = Grafts::default();
    for work in &mut joined.work {
        let launch = work
            .launch
            .map(|launch| joined.launches[launch as usize].payers);
        work.payers = launch.unwrap_or_default();
        if let Some(node) = nodes.get(&work.node) {
            work.payers = grafts.payers(&mut joined.scopes, work.payers, *node);
        } else if work.node != 0 && !work.is_skipped {
            joined.nodes_without_origin += 1;
        }
    }
    joined
        .work
        .sort_by_key(|work| (work.queue, work.begin.wrapping_sub(work.shift as u64)));
    grafts.scale_samples(&mut joined);

    for memory in &mut joined.memory {
        let launch = launch_with(memory.change.call);
        memory.payers = launch.map_or_else(Payers::default, |launch| {
            joined.launches[launch as usize].payers
        });
    }
    joined.memory.sort_by_key(|memory| memory.time);
    joined.calls.sort_by_key(|call| call.began);
    joined.resumed.sort_unstable();
    joined.waits = find_waits(&joined, &transfers);
    joined
}

/// Gives each piece of work its launch, and marks the work of the warm-up.
fn find_launches(joined: &mut Joined, launch_with: impl Fn(u64) -> Option<u32>) {
    for (all, is_valid) in [(&mut joined.work, true), (&mut joined.invalid_work, false)] {
        for work in all {
            work.launch = launch_with(work.id);
            work.is_skipped = is_valid && !work.has_guessed_place && work.end <= joined.since;
            if let Some(launch) = work.launch {
                let launch = &mut joined.launches[launch as usize];
                launch.has_work = true;
                joined.threads[launch.thread as usize].launches_work = true;
                work.is_skipped |= launch.began < joined.since;
            }
            work.weight = u32::from(!work.is_skipped);
        }
    }
}

/// Adds the inferred ranges to what helper threads did, and returns each graph node's ranges.
fn infer_ranges(
    joined: &mut Joined,
    nodes: &HashMap<u64, CapturedNode>,
) -> HashMap<u64, CapturedRanges> {
    let (owners, scopes) = (Owners::new(&joined.threads), &joined.scopes);
    for launch in &mut joined.launches {
        let inferred = owners.scope_around(scopes, launch.thread, launch.began, launch.returned);
        match launch.payers.scope {
            OUTSIDE => launch.payers.scope = inferred,
            _ => launch.payers.also = inferred,
        }
    }
    for call in joined.calls.iter_mut().filter(|call| call.scope == OUTSIDE) {
        call.scope = owners.scope_around(scopes, call.thread, call.began, call.ended);
    }
    let ranges = |node: &CapturedNode| CapturedRanges {
        own: node.scope,
        inferred: owners.scope_around(scopes, node.thread, node.time, node.time),
        capture_began: node.capture_began,
    };
    nodes.iter().map(|(id, node)| (*id, ranges(node))).collect()
}

/// Applies the definition of a wait to each call.
fn find_waits(joined: &Joined, transfers: &HashMap<u64, Transfer>) -> Vec<Wait> {
    if joined.calls.is_empty() {
        return Vec::new();
    }
    // The device and the end of each launch's work, and the work that the calls launched themselves.
    let mut ends = vec![None; joined.launches.len()];
    let mut own_work: HashMap<_, _> = joined
        .calls
        .iter()
        .map(|call| (call.launch_id, None))
        .collect();
    for work in &joined.work {
        if let Some(launch) = work.launch {
            let (_, end) = ends[launch as usize].get_or_insert((joined.device_of(work), 0));
            *end = work.end.max(*end);
            own_work.entry(work.id).and_modify(|own| *own = Some(work));
        }
    }
    let mut launched = vec![Vec::new(); joined.devices.len()];
    for (launch, end) in joined.launches.iter().zip(ends) {
        if let Some((device, end)) = end {
            launched[device as usize].push(LaunchedWork {
                launched: launch.began,
                end,
            });
        }
    }
    let backlogs: Vec<_> = launched.into_iter().map(Backlog::new).collect();

    let waits = joined.calls.iter().filter_map(|call| {
        let own = own_work[&call.launch_id];
        let copy = own.and(transfers.get(&call.launch_id).copied());
        let own_copy = own.zip(copy).map(|(work, copy)| OwnCopy {
            begin: work.begin,
            end: work.end,
            is_pageable: copy.is_pageable,
        });
        let devices = match own {
            Some(work) => std::slice::from_ref(&backlogs[joined.device_of(work) as usize]),
            None => &backlogs[..],
        };
        let api_call = ApiCall {
            begin: call.began,
            end: call.ended,
            is_synchronizing: call.is_synchronizing,
            ..ApiCall::default()
        };
        Some(Wait {
            call: *call,
            until: wait_end(&api_call, devices, own_copy)?,
            copy,
        })
    });
    waits.collect()
}
