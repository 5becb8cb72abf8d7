//! The slowest calls and their stages, as text and for JSON.

use super::screen::Screen;
use super::titles::Titles;
use crate::analysis::slowest::{SAMPLE, SlowCall, Slowest, Usual};
use crate::analysis::stages::Stage;
use crate::model::{End, FieldList};
use gpu_annotate_trace::text::{Escaped, Table, Time, counted, time, time_or_dash};
use gpu_annotate_trace::{Key, RowKind};
use serde::Serialize;
use std::cmp::Reverse;

/// Without `--all`, a call shows at most this many of its longest stages.
const MOST_STAGES: usize = 16;
const MOST_AHEAD: usize = 3;
/// A stage that a smaller fraction of the calls have is marked with that fraction.
const MOST_CALLS: f64 = 0.9;

#[derive(Serialize)]
pub struct SavedCall {
    pub name: String,
    pub process: String,
    pub thread: String,
    pub began_ns: u64,
    pub duration_ns: u64,
    pub median_ns: u64,
    /// The recording has only a part of the call.
    cut: bool,
    pub fields: FieldList,
    pub stages: Vec<SavedStage>,
    pub ahead: Vec<SavedStage>,
}

#[derive(Serialize)]
pub struct SavedStage {
    name: String,
    pub title: String,
    /// How many of the call's other stages this one is nested in.
    depth: usize,
    /// The time from the call's begin to that of the stage's first range.
    pub offset_ns: i64,
    pub calls: u64,
    pub total_ns: u64,
    pub median_ns: u64,
    share_of_calls: f64,
    /// The formatted name of the stage's longest range. `fields` are that range's too.
    longest: String,
    pub fields: FieldList,
}

pub fn saved(slowest: &Slowest, titles: &Titles<'_>) -> Vec<SavedCall> {
    let stages = |slow: &SlowCall, list: &[(Key<'static>, Stage)]| {
        let stage = |(place, (key, stage)): (usize, &(Key<'static>, Stage))| {
            let Usual { median, share } = slowest.usual.get(key).copied().unwrap_or_default();
            let earlier = list[..place].iter().map(|(_, earlier)| earlier.first);
            let around =
                earlier.filter(|span| span.kind == RowKind::Nested && span.encloses(&stage.first));
            SavedStage {
                name: key.name.to_string(),
                title: titles.of(key),
                depth: around.count(),
                offset_ns: stage.first.began.wrapping_sub(slow.call.span.began) as i64,
                calls: stage.calls,
                total_ns: stage.total,
                median_ns: median,
                share_of_calls: share,
                longest: stage.longest.get().full_name().into(),
                fields: stage.longest.get().fields.to_list(),
            }
        };
        list.iter().enumerate().map(stage).collect()
    };
    let call = |slow: &SlowCall| SavedCall {
        name: slow.annotation.get().full_name().into(),
        process: slow.process.clone(),
        thread: slow.thread.title.clone(),
        began_ns: slow.call.span.began,
        duration_ns: slow.call.span.duration(),
        median_ns: slowest.median,
        cut: slow.end != End::Whole,
        fields: slow.annotation.get().fields.to_list(),
        stages: stages(slow, &slow.found.stages),
        ahead: stages(slow, &slow.found.ahead),
    };
    slowest.calls.iter().map(call).collect()
}

/// Adds the slowest calls with their stages. `start` is the time at which the run began.
pub fn write(screen: &mut Screen, slowest: &Slowest, name: &str, titles: &Titles<'_>, start: u64) {
    let (shown, all) = (slowest.calls.len(), counted(slowest.count, "call", "calls"));
    let (name, median) = (Escaped(name, 200), Time(slowest.median));
    screen.allow_any_height();
    screen.text(format!(
        "The {shown} slowest of {all} of {name}, whose median is {median}."
    ));
    let calls = saved(slowest, titles);
    for call in &calls {
        let (at_least, duration) = (
            if call.cut { "At least " } else { "" },
            Time(call.duration_ns),
        );
        let began = call.began_ns.saturating_sub(start) as f64 / 1e9;
        let place = format!("began at {began:.3} s in {}, {}", call.process, call.thread);
        let title = call.fields.after(&call.name);
        let title = format!(
            "{at_least}{duration}  {}  ({})",
            Escaped(&title, 400),
            Escaped(&place, 200)
        );
        screen.titled_table(&title, stage_table(call, screen.shows_all()));
    }
    if calls.iter().all(|call| call.stages.is_empty()) {
        screen.text("No stages: annotate the calls' parts, and across tasks and threads give them the call's `flow`.");
    }
    if slowest.count > SAMPLE as u64 {
        screen.text(format!("Medians are of a random {SAMPLE} of the calls."));
    }
}

fn stage_table(call: &SavedCall, shows_all: bool) -> Table {
    let most = if shows_all { usize::MAX } else { MOST_STAGES };
    let mut table = Table::new(&["Start", "Calls", "Total", "Median", "Excess"], "Stage");
    for stage in longest(&call.stages, most) {
        let is_usual = stage.share_of_calls >= 0.5;
        let excess = stage
            .total_ns
            .saturating_sub(if is_usual { stage.median_ns } else { 0 });
        let mut title = format!(
            "{:1$}{2}",
            "",
            2 * stage.depth.min(MOST_STAGES),
            describe(stage)
        );
        if stage.share_of_calls < MOST_CALLS {
            title += &format!("  (in {:.1}% of calls)", 100.0 * stage.share_of_calls);
        }
        let times = [
            time(stage.total_ns),
            time_or_dash(stage.median_ns),
            time_or_dash(excess),
        ];
        table.add(
            [offset(stage), stage.calls.to_string()]
                .into_iter()
                .chain(times),
            &title,
        );
    }
    table.add_rest(call.stages.len(), most);
    // Work ahead that took a tenth of the call or less explains little, and is left out.
    let ahead =
        longest(&call.ahead, MOST_AHEAD).filter(|stage| stage.total_ns > call.duration_ns / 10);
    for stage in ahead {
        let cells = [offset(stage), stage.calls.to_string(), time(stage.total_ns)];
        table.add(cells, &format!("queued behind others' {}", describe(stage)));
    }
    table
}

/// The `most` longest stages, in their original order.
fn longest(stages: &[SavedStage], most: usize) -> impl Iterator<Item = &SavedStage> {
    let mut places = Vec::from_iter(0..stages.len());
    places.sort_by_key(|place| Reverse(stages[*place].total_ns));
    places.truncate(most);
    places.sort_unstable();
    places.into_iter().map(|place| &stages[place])
}

fn offset(stage: &SavedStage) -> String {
    let sign = if stage.offset_ns < 0 { "-" } else { "" };
    format!("{sign}{}", Time(stage.offset_ns.unsigned_abs()))
}

fn describe(stage: &SavedStage) -> String {
    let has_details = stage.longest != stage.name || !stage.fields.after("").is_empty();
    let title = match stage.calls {
        1 => stage.title.replacen(&stage.name, &stage.longest, 1),
        _ if !has_details => stage.title.clone(),
        _ => format!(
            "{}, longest: {}",
            stage.title,
            if stage.longest == stage.name {
                ""
            } else {
                &stage.longest
            }
        ),
    };
    stage.fields.after(title.trim_end())
}
