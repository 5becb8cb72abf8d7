//! Decides which calls on different ranks are the same step.

use crate::analysis::spans::Span;
use crate::model::ProcessInfo;

/// A rank, or a process without one. A process that takes over from another of its rank goes on
/// with that one's steps.
pub struct Rank {
    pub title: String,
    /// How many steps the rank has.
    pub steps: usize,
    number: Option<u64>,
    ended: u64,
}

/// One process's calls of the step range, in order, and where they stand among all steps.
#[derive(Default)]
pub struct ProcessSteps {
    pub spans: Vec<Span>,
    /// The recording began, or was resumed, at an unknown step.
    pub is_partial: bool,
    /// An index into the ranks.
    pub rank: u32,
    /// For each span, the number of its step.
    pub numbers: Vec<u32>,
}

/// Numbers all processes' steps, by their order or, in partial recordings, by their times.
pub fn pair(infos: &[&ProcessInfo], processes: &mut [ProcessSteps]) -> Vec<Rank> {
    let mut ranks = Vec::<Rank>::new();
    let with_steps = infos
        .iter()
        .zip(&mut *processes)
        .filter(|(_, own)| !own.spans.is_empty());
    let mut in_order: Vec<_> = with_steps.collect();
    in_order.sort_by_key(|(info, own)| (info.rank, own.spans[0].began));
    for (info, own) in in_order {
        let goes_on = |rank: &Rank| rank.number == info.rank && rank.ended <= own.spans[0].began;
        let index = ranks.iter().position(goes_on).unwrap_or_else(|| {
            ranks.push(Rank {
                title: info.short_title(),
                steps: 0,
                number: info.rank,
                ended: 0,
            });
            ranks.len() - 1
        });
        let rank = &mut ranks[index];
        own.rank = index as u32;
        own.numbers = (rank.steps as u32..).take(own.spans.len()).collect();
        rank.steps += own.spans.len();
        rank.ended = own
            .spans
            .iter()
            .map(|span| span.ended)
            .fold(rank.ended, u64::max);
    }
    if ranks.len() > 1 && processes.iter().any(|own| own.is_partial) {
        pair_by_time(processes, ranks.len());
    }
    ranks
}

/// Goes through all calls by their midpoints. A call joins the current step if its rank has no call
/// in that yet, and it shares at least half of the shorter one's time with the step's first call.
fn pair_by_time(processes: &mut [ProcessSteps], rank_count: usize) {
    let mut calls = Vec::new();
    for (process, own) in processes.iter().enumerate() {
        calls.extend(
            own.spans
                .iter()
                .enumerate()
                .map(|(index, span)| (*span, process, index)),
        );
    }
    calls.sort_by_key(|(span, ..)| span.began + span.duration() / 2);
    let (mut current, mut latest_of_rank) = (None::<(u32, Span)>, vec![None; rank_count]);
    for (span, process, index) in calls {
        let own = &mut processes[process];
        let latest = &mut latest_of_rank[own.rank as usize];
        let is_same_step = |(number, first): &(u32, Span)| {
            let shared = span
                .ended
                .min(first.ended)
                .checked_sub(span.began.max(first.began));
            *latest != Some(*number) && shared >= Some(span.duration().min(first.duration()) / 2)
        };
        let next = current.map_or(0, |(number, _)| number + 1);
        let step = current.filter(is_same_step).unwrap_or((next, span));
        (current, *latest, own.numbers[index]) = (Some(step), Some(step.0), step.0);
    }
}
