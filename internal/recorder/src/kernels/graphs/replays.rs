//! Finds the sampled replays whose times CUPTI has overwritten, and replaces them.
//!
//! An executable's whole replays overwrite the times of its last replay by node, until CUPTI has read
//! them. So a replay's nodes are held back until the next replay shows whether they can be trusted.
//! A discarded replay becomes a whole one, with the duration of the replay before it.

use super::order::is_before;
use crate::sessions::cuda::records::{CudaWork, Task, TaskKind};
use std::collections::VecDeque;

/// How long nodes are held if no further replay of their executable comes.
const HOLD_NS: u64 = 150_000_000;
/// How many settled replays are remembered, for records that come out of order.
const HISTORY: usize = 16;
/// How many switches are remembered. Records can lag thousands of launches behind.
const REMEMBERED_SWITCHES: usize = 256;

enum State {
    /// Its nodes wait for a verdict. The last of them came at this time.
    Held(Vec<CudaWork>, u64),
    /// Its nodes were passed on.
    Kept,
    /// It was timed whole, or stands as a copy of the replay before it.
    Whole,
    /// It was launched in a pause or in standby, and only its effect on others matters.
    LeftOut,
}

struct Replay {
    correlation: u32,
    /// The earliest begin and the latest end among its records that have times.
    span: Option<(u64, u64)>,
    state: State,
}

/// The recent replays of one executable graph.
#[derive(Default)]
pub struct Replays {
    /// In the order of their launches.
    recent: VecDeque<Replay>,
    /// The whole replays that followed one by node, oldest first.
    switches: VecDeque<u32>,
    /// Some replay had nodes. A graph of nothing but host functions never has any.
    has_nodes: bool,
}

impl Replays {
    /// Notes that this launch is timed whole, and the one before it was traced by node.
    pub fn note_switch(&mut self, correlation: u32) {
        if self.switches.len() == REMEMBERED_SWITCHES {
            self.switches.pop_front();
        }
        self.switches.push_back(correlation);
    }

    /// Returns whether there was a switch after the launch `replay`, and no later than `next`.
    fn has_switch_between(&self, replay: u32, next: Option<u32>) -> bool {
        let switches = self.switches.iter().rev();
        let mut later = switches.take_while(|at| is_before(replay, **at));
        later.any(|at| next.is_none_or(|next| !is_before(next, *at)))
    }

    /// Takes a record of this executable, and adds to `out` what can be recorded at once.
    #[inline]
    pub fn add(&mut self, work: CudaWork, is_wanted: bool, now: u64, out: &mut Vec<CudaWork>) {
        let index = self.position(work.correlation).unwrap_or_else(|index| {
            let state = match (is_wanted, work.task.kind) {
                (false, _) => State::LeftOut,
                (true, TaskKind::Graph) => State::Whole,
                (true, _) => State::Held(Vec::new(), now),
            };
            self.has_nodes |= work.task.kind != TaskKind::Graph;
            let (correlation, span) = (work.correlation, None);
            let replay = Replay {
                correlation,
                span,
                state,
            };
            self.recent.insert(index, replay);
            index
        });
        let next = self.recent.get(index + 1).and_then(|next| next.span);
        let replay = &mut self.recent[index];
        match (&mut replay.state, work.task.kind) {
            (State::Held(nodes, heard), _) => {
                nodes.push(work);
                *heard = now;
            }
            // The rest of a replay whose first nodes could not wait any longer.
            (State::Kept, _) if overlaps(work.times, next) => {
                let times = None;
                return out.push(CudaWork { times, ..work });
            }
            (State::Kept, _) | (State::Whole, TaskKind::Graph) => out.push(work),
            (State::Whole, _) => return,
            (State::LeftOut, _) => {}
        }
        if let Some((begin, end)) = work.times {
            let (first, last) = replay.span.unwrap_or((begin, end));
            replay.span = Some((first.min(begin), last.max(end)));
        }
    }

    /// Finds a replay, or else the index at which it belongs. Most records are of the latest one.
    #[inline]
    fn position(&self, correlation: u32) -> Result<usize, usize> {
        let is_later = |replay: &Replay| is_before(correlation, replay.correlation);
        match self.recent.iter().rposition(|replay| !is_later(replay)) {
            Some(index) if self.recent[index].correlation == correlation => Ok(index),
            Some(index) => Err(index + 1),
            None => Err(0),
        }
    }

    /// Adds to `out` the held replays that can be judged by `now`, or all with `u64::MAX`. Returns
    /// whether any is still held.
    pub fn settle(&mut self, now: u64, out: &mut Vec<CudaWork>) -> bool {
        for index in 0..self.recent.len() {
            if let State::Held(_, heard) = self.recent[index].state {
                if index + 1 == self.recent.len() && now.saturating_sub(heard) < HOLD_NS {
                    self.forget_oldest();
                    return true;
                }
                self.judge(index, out);
            }
        }
        self.forget_oldest();
        false
    }

    fn forget_oldest(&mut self) {
        let surplus = self.recent.len().saturating_sub(HISTORY);
        self.recent.drain(..surplus);
    }

    fn judge(&mut self, index: usize, out: &mut Vec<CudaWork>) {
        let state = std::mem::replace(&mut self.recent[index].state, State::Kept);
        let State::Held(mut nodes, _) = state else {
            return;
        };
        let (replay, next) = (&self.recent[index], self.recent.get(index + 1));
        let (previous, next_span) = (self.span_before(index), next.and_then(|next| next.span));
        let is_last =
            self.has_switch_between(replay.correlation, next.map(|next| next.correlation));
        let is_discarded = is_last || overlaps(replay.span, next_span);
        let Some((first_node, _)) = replay.span.filter(|_| is_discarded) else {
            return out.append(&mut nodes);
        };
        // The first node's begin is the one time that is not overwritten.
        let span = copy_span(first_node, previous, next_span);
        self.recent[index].state = State::Whole;
        self.recent[index].span = span;
        let first = nodes
            .iter()
            .min_by_key(|node| node.times.unwrap_or((u64::MAX, 0)));
        out.extend(first.map(|node| as_whole(node, span)));
    }

    /// Returns the times of the latest recorded replay before the one at `index`.
    fn span_before(&self, index: usize) -> Option<(u64, u64)> {
        let is_trusted = |replay: &&Replay| matches!(replay.state, State::Kept | State::Whole);
        let earlier = self.recent.range(..index).rev().filter(is_trusted);
        earlier.filter_map(|replay| replay.span).next()
    }

    /// Checks for a launch that got no record although `later`, a later replay, did. If it is missing,
    /// returns a copy of the replay before it.
    pub fn fill_gap(&mut self, correlation: u32, time: u64, later: &CudaWork) -> Option<CudaWork> {
        let index = self
            .position(correlation)
            .err()
            .filter(|_| self.has_nodes)?;
        let span = copy_span(time, self.span_before(index), self.recent.get(index)?.span);
        let replay = Replay {
            correlation,
            span,
            state: State::Whole,
        };
        self.recent.insert(index, replay);
        let copy = as_whole(later, span);
        Some(CudaWork {
            correlation,
            ..copy
        })
    }
}

fn overlaps(span: Option<(u64, u64)>, next: Option<(u64, u64)>) -> bool {
    let times = span.zip(next);
    times.is_some_and(|((_, end), (next_begin, _))| end > next_begin)
}

/// Places a copy of the previous replay, or else of the next, as close to `begin` as those two allow.
fn copy_span(
    begin: u64,
    previous: Option<(u64, u64)>,
    next: Option<(u64, u64)>,
) -> Option<(u64, u64)> {
    let duration = previous.or(next).map(|(begin, end)| end - begin)?;
    let earliest = previous.map_or(0, |(_, end)| end);
    let latest_end = next.map_or(u64::MAX, |(begin, _)| begin).max(earliest);
    let begin = begin.min(latest_end.saturating_sub(duration)).max(earliest);
    Some((begin, latest_end.min(begin + duration)))
}

fn as_whole(work: &CudaWork, times: Option<(u64, u64)>) -> CudaWork {
    CudaWork {
        task: Task::GRAPH,
        node: 0,
        times,
        ..*work
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A launch's id, the node or 0 for a whole replay, the begin and the end.
    type Row = (u32, u64, u64, u64);

    fn work((correlation, node, begin, end): Row) -> CudaWork {
        let tasks = [Task::GRAPH, Task::new(TaskKind::Memset, 0, 1, 0)];
        CudaWork {
            task: tasks[usize::from(node != 0)],
            correlation,
            device: 0,
            context: 1,
            stream: 7,
            times: Some((begin, end)),
            graph: 2,
            node,
        }
    }

    /// Passes the rows through in buffers of every size, and checks what comes out.
    #[track_caller]
    fn check(switches: &[u32], rows: &[Row], expected: &[Row]) {
        for size in 1..=rows.len() {
            let (mut replays, mut out) = (Replays::default(), Vec::new());
            switches.iter().for_each(|at| replays.note_switch(*at));
            for buffer in rows.chunks(size) {
                for row in buffer {
                    replays.add(work(*row), true, 0, &mut out);
                }
                replays.settle(0, &mut out);
            }
            assert!(!replays.settle(HOLD_NS, &mut out));
            out.sort_by_key(|work| work.times);
            assert_eq!(out, Vec::from_iter(expected.iter().copied().map(work)));
        }
    }

    const FIRST: [Row; 2] = [(1, 1, 100, 110), (1, 2, 110, 130)];
    const WHOLE: Row = (3, 0, 300, 331);

    #[test]
    fn the_last_replay_before_a_switch_is_a_copy_of_the_one_before() {
        let expected = [FIRST[0], FIRST[1], (2, 0, 200, 230), WHOLE];
        for last in [
            [(2, 1, 200, 310), (2, 2, 310, 331)],
            [(2, 1, 200, 211), (2, 2, 211, 232)],
        ] {
            check(&[3], &[&FIRST[..], &last, &[WHOLE]].concat(), &expected);
            check(&[3], &[&FIRST[..], &last].concat(), &expected[..3]);
        }
    }

    #[test]
    fn nodes_that_end_after_the_next_replay_began_are_discarded_without_a_known_switch() {
        let rows = [
            FIRST[0],
            FIRST[1],
            (2, 1, 290, 310),
            (2, 2, 310, 331),
            WHOLE,
        ];
        check(&[], &rows, &[FIRST[0], FIRST[1], (2, 0, 270, 300), WHOLE]);
    }

    #[test]
    fn a_discarded_first_replay_is_a_copy_of_the_next() {
        check(&[], &FIRST, &FIRST);
        let rows = [(1, 1, 100, 310), (1, 2, 310, 331), WHOLE];
        check(&[3], &rows, &[(1, 0, 100, 131), WHOLE]);
    }

    #[test]
    fn a_launch_without_records_becomes_a_copy() {
        let (mut replays, mut out) = (Replays::default(), Vec::new());
        for row in [FIRST[0], FIRST[1], WHOLE] {
            replays.add(work(row), true, 0, &mut out);
        }
        replays.settle(0, &mut out);
        assert_eq!(replays.fill_gap(1, 90, &work(WHOLE)), None);
        let copy = replays.fill_gap(2, 120, &work(WHOLE));
        assert_eq!(copy, Some(work((2, 0, 130, 160))));
    }
}
