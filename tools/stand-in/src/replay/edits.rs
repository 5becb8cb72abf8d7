//! The ways in which options change the steps of a log.

use super::host::Annotation;
use super::step::{Action, Step};
use crate::record::Id;
use crate::text::intern;
use std::collections::BTreeMap;
use std::ops::Range;

/// Shortens to `longest` every interval in which nothing happens on the host and no device work runs.
pub fn shorten_gaps(steps: &mut [Step], longest: u64) {
    let work = steps.iter().flat_map(Step::work).map(|work| work.times());
    let instants = steps.iter().map(|step| (step.time, step.time));
    let mut busy = Vec::from_iter(instants.chain(work).filter(|(start, _)| *start != 0));
    busy.sort();

    // Each cut is an interval that is removed, with the length of all the cuts before it.
    let (mut cuts, mut removed) = (Vec::<(Range<u64>, u64)>::new(), 0);
    let mut busy_until = busy[0].1;
    for (start, end) in busy {
        let cut = busy_until.saturating_add(longest)..start;
        if !cut.is_empty() {
            cuts.push((cut.clone(), removed));
            removed += cut.end - cut.start;
        }
        busy_until = busy_until.max(end);
    }
    for step in steps {
        step.retime(|time| {
            match cuts[..cuts.partition_point(|(cut, _)| cut.start < time)].last() {
                Some((cut, removed)) => time - removed - (time.min(cut.end) - cut.start),
                None => time,
            }
        });
    }
}

/// Returns the indices from the first to the last call of the main thread's most frequent outermost
/// range, which is the program's loop. Among equally frequent ranges the last wins.
fn main_loop(steps: &[Step]) -> Option<Range<usize>> {
    let (mut open, mut loops) = (Vec::new(), BTreeMap::new());
    for (index, step) in steps.iter().enumerate().filter(|(_, s)| s.thread == 0) {
        match step.action {
            Action::Annotate(Annotation::Push, name, _) => open.push((name, index)),
            Action::Annotate(Annotation::Pop, ..) => {
                if let (Some((name, begin)), true) = (open.pop(), open.is_empty()) {
                    let (calls, _, end) = loops.entry(name).or_insert((0, begin, 0));
                    (*calls, *end) = (*calls + 1, index + 1);
                }
            }
            _ => {}
        }
    }
    loops.into_values().max().map(|(_, begin, end)| begin..end)
}

/// Starts a capture just before the program's loop, or at the beginning if there is none.
pub fn start_capture(steps: &mut Vec<Step>, file: &str) {
    let index = main_loop(steps).map_or(0, |body| body.start);
    let action = Action::Annotate(Annotation::StartCapture, intern(file), 0);
    steps.insert(index, Step::new(steps[index].time, 0, action));
}

/// Plays the program's loop `times` times in a row, with new correlation ids each time.
pub fn repeat(steps: &mut Vec<Step>, times: u32) -> Result<(), String> {
    let body = main_loop(steps).ok_or("it has no range to repeat")?;
    let finishes = steps[body.clone()].iter().flat_map(Step::work);
    let finishes = finishes.map(|work| work.finishes_at);
    let end = finishes.fold(steps[body.end - 1].time, u64::max);
    let period = (end - steps[body.start].time).min(steps[steps.len() - 1].time - steps[0].time);
    let correlations = steps.iter().filter_map(|step| match &step.action {
        Action::Enter(call) => Some(call.correlation),
        _ => None,
    });
    let id_stride = correlations.max().unwrap_or(0) + 1;
    if id_stride.checked_mul(times).is_none() {
        return Err("so many repeats would overflow the correlation ids".into());
    }

    let tail = steps.split_off(body.end);
    for round in 1..times {
        for index in body.clone() {
            let step = moved(steps[index].clone(), round, period, id_stride);
            steps.push(step);
        }
    }
    let tail = tail.into_iter();
    steps.extend(tail.map(|step| moved(step, times - 1, period, id_stride)));
    Ok(())
}

fn moved(mut step: Step, round: u32, period: u64, id_stride: u32) -> Step {
    step.retime(|time| time + u64::from(round) * period);
    if let Action::Enter(call) = &mut step.action {
        call.correlation += round * id_stride;
    }
    for record in step.records_mut() {
        if let correlation @ 1.. = record.id(Id::Correlation) {
            record.set_id(Id::Correlation, correlation + round * id_stride);
        }
    }
    step
}
