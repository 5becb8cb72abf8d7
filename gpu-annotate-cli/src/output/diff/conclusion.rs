//! The sentences that `diff` opens with: what changed, where, and what that means for the gate.

use super::names::{Names, listed, quoted};
use crate::analysis::diff::{
    BlindSpot, Change, Comparison, Device, ENOUGH_RUNS, Entry, Figure, Overview, Side, Verdict,
};
use crate::io::BAD_INPUT;
use crate::io::terminal::counted;
use gpu_annotate_trace::text::time;
use std::collections::BTreeMap;

/// A step whose time changes by less than this share takes "about the same time".
const SAME_STEP: f64 = 0.03;
/// The mean step is mentioned if its ratio differs from the median step's by this share.
const MEAN_DIFFERS: f64 = 0.05;
/// A row is named as a cause only if its change is at least this share of the largest.
const LEAST_SHARE_OF_CAUSE: f64 = 0.2;

const FEW_RUNS: &str = "Fewer than five runs a side leave small changes in doubt. \
    To settle more, record several runs and compare folders.";
const MORE_RUNS: &str = "To settle the noisy rows, record more runs or longer ones.";

/// The conclusion, one paragraph to a line. Names are in Markdown's code spans.
pub fn conclusion(comparison: &Comparison<'_>, names: &Names<'_>) -> Vec<String> {
    let clauses = [
        step(comparison, names),
        kernels(comparison, names),
        host(comparison, Verdict::Slower),
        host(comparison, Verdict::Faster),
        waits(comparison),
    ];
    let summary = Vec::from_iter(clauses.into_iter().flatten()).join(" ");
    let mut lines = match comparison.status() {
        BAD_INPUT => vec!["The new side cannot be judged.".into()],
        _ => vec![summary, gate(comparison)],
    };
    lines.retain(|line| !line.is_empty());
    lines.extend(comparison.blind_spots.iter().map(blind_spot));
    lines.extend(idle_time(comparison.sides));
    if comparison.runs.iter().any(|runs| *runs < ENOUGH_RUNS) {
        lines.push(FEW_RUNS.into());
    } else if comparison.count(|verdict| verdict == Verdict::Noisy) > 0 {
        lines.push(MORE_RUNS.into());
    }
    lines
}

/// A ratio as a signed percentage, such as `+25%`.
pub fn percent(ratio: f64) -> String {
    format!("{:+.0}%", 100.0 * (ratio - 1.0))
}

/// Such as "takes 14% longer (62.0 ms > 70.7 ms)".
fn takes([old, new]: [f64; 2]) -> String {
    let change = match new / old.max(1.0) {
        ratio if (ratio - 1.0).abs() < SAME_STEP => "takes about the same time".into(),
        ratio if ratio >= 2.0 => format!("takes {ratio:.1} times as long"),
        ratio if ratio <= 0.5 => format!("is {:.1} times as fast", old / new.max(1.0)),
        ratio if ratio > 1.0 => format!("takes {:.0}% longer", 100.0 * (ratio - 1.0)),
        ratio => format!("takes {:.0}% less time", 100.0 * (1.0 - ratio)),
    };
    format!("{change} ({} > {})", time(old as u64), time(new as u64))
}

fn means(change: &Change<'_>) -> [f64; 2] {
    change.rows.map(|row| row.map_or(0.0, Entry::mean))
}

/// The headline: a hang, or else the program's step, the whole run or the range that changed most.
fn step(comparison: &Comparison<'_>, names: &Names<'_>) -> Option<String> {
    let has_moved = |change: &Change<'_>, figure| {
        change
            .moved
            .first()
            .is_some_and(|moved| moved.figure == figure)
    };
    let hung = comparison
        .changes
        .iter()
        .filter(|change| has_moved(change, Figure::Open))
        .map(Change::entry);
    if let Some(innermost) = hung.min_by(|a, b| a.longest_open().total_cmp(&b.longest_open())) {
        let (name, open) = (
            quoted(&innermost.title()),
            time(innermost.longest_open() as u64),
        );
        return Some(format!(
            "The new side hung: {name} had been open for {open} when its process ended."
        ));
    }
    if let [Some(old), Some(new)] = comparison.sides.map(|side| side.overview.as_ref()) {
        let is_judged = |step: &&String| {
            comparison
                .changes
                .iter()
                .any(|change| change.entry().title() == **step)
        };
        if let Some(step) = new
            .step
            .as_ref()
            .filter(|_| old.step == new.step)
            .filter(is_judged)
        {
            return Some(median_and_mean(step, old, new));
        }
    }
    let is_certain =
        |change: &&Change<'_>| matches!(change.verdict, Verdict::Slower | Verdict::Faster);
    let ranges = comparison
        .changes
        .iter()
        .filter(|change| !change.entry().is_on_device);
    let largest = ranges
        .filter(is_certain)
        .find(|change| has_moved(change, Figure::Mean) || has_moved(change, Figure::Latency));
    // Releases differ in where they end a run.
    let [old, new] = comparison.sides.map(Side::is_from_earlier_release);
    match (
        largest,
        comparison.whole_run.as_ref().filter(|_| old == new),
    ) {
        (_, Some(run)) if largest.is_none() || is_certain(&run) => {
            Some(format!("The whole run {}.", takes(means(run))))
        }
        _ => largest.map(|range| {
            format!(
                "A call of {} {}.",
                quoted(&names.short(range.entry())),
                takes(means(range))
            )
        }),
    }
}

/// The change of the median step, and of the mean step too if only some steps have changed.
fn median_and_mean(step: &str, old: &Overview, new: &Overview) -> String {
    let medians = [old.step_ns, new.step_ns];
    let means = [old.mean_step_ns, new.mean_step_ns];
    let [of_medians, of_means] = [medians, means].map(|[old, new]| new / old.max(1.0));
    let median = format!("The median {} {}", quoted(step), takes(medians));
    if (of_means / of_medians - 1.0).abs() < MEAN_DIFFERS {
        format!("{median}.")
    } else {
        format!("{median}, and the mean one {}.", takes(means))
    }
}

/// The time that a change in a figure for each call adds up to over the new side's calls.
fn cost(change: &Change<'_>, total: fn(&Entry) -> f64) -> f64 {
    match change.rows {
        [Some(old), Some(new)] => total(new) - total(old) * new.calls / old.calls.max(1.0),
        _ => change.growth(total),
    }
}

/// The names of the rows with the largest costs, largest first.
fn causes(mut rows: Vec<(f64, String)>) -> Option<String> {
    rows.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let least = rows.first()?.0.abs() * LEAST_SHARE_OF_CAUSE;
    let large = rows.into_iter().filter(|(cost, _)| cost.abs() >= least);
    Some(listed(&Vec::from_iter(large.map(|(_, name)| name))))
}

/// What became of the device work, if there is any.
fn kernels(comparison: &Comparison<'_>, names: &Names<'_>) -> Option<String> {
    let kernels = || {
        comparison
            .changes
            .iter()
            .filter(|change| change.entry().is_on_device)
    };
    let total = |row: &Entry| row.total_ns;
    let all: f64 = kernels().map(|change| change.entry().total_ns).sum();
    // Work that has come or gone is worth a word only if it is a real part of all work.
    let matters = |change: &&Change<'_>| {
        change.verdict.is_judged() || change.size() > all * comparison.threshold / 2.0
    };
    let mut clauses = Vec::new();
    for (verdict, words) in [
        (Verdict::Slower, "is slower in"),
        (Verdict::New, "now also runs"),
        (Verdict::Faster, "is faster in"),
        (Verdict::Vanished, "no longer runs"),
    ] {
        let rows = kernels()
            .filter(|change| change.verdict == verdict)
            .filter(matters);
        let rows = rows.map(|change| (cost(change, total), names.short(change.entry())));
        clauses.extend(causes(rows.collect()).map(|list| format!("{words} {list}")));
    }
    let has_more_work = |change: &&Change<'_>| {
        change.verdict == Verdict::Slower
            && change
                .moved
                .iter()
                .any(|moved| moved.figure == Figure::Device)
    };
    if clauses.is_empty() {
        let rows = comparison.changes.iter().filter(has_more_work);
        let rows = rows.map(|change| (cost(change, |row| row.device_ns), change.entry().title()));
        clauses.extend(causes(rows.collect()).map(|list| format!("spends longer on {list}")));
    }
    let drift: f64 = kernels().map(|change| cost(change, total)).sum();
    kernels().next()?;
    Some(match &clauses[..] {
        [] if drift.abs() <= all * comparison.threshold => "The kernels are the same.".into(),
        [] => "No kernel is shown to have changed.".into(),
        _ => format!("The device {}.", clauses.join(", and ")),
    })
}

/// The ranges whose own host time has changed most in one direction.
fn host(comparison: &Comparison<'_>, verdict: Verdict) -> Option<String> {
    let is_on_host = |change: &&Change<'_>| {
        let mut figures = change.moved.iter().map(|moved| moved.figure);
        change.verdict == verdict
            && !change.entry().is_on_device
            && figures.any(|figure| matches!(figure, Figure::Mean | Figure::P99))
    };
    let rows = comparison.changes.iter().filter(is_on_host);
    let rows = rows.map(|change| (cost(change, |row| row.self_ns), change.entry().title()));
    Some(format!(
        "The host is {} in {}.",
        verdict.word(),
        causes(rows.collect())?
    ))
}

/// The range whose waits for the device have changed most, if that is a real part of the GPU's time.
fn waits(comparison: &Comparison<'_>) -> Option<String> {
    let mut by_range = BTreeMap::<&str, [f64; 2]>::new();
    for (index, side) in comparison.sides.iter().enumerate() {
        for wait in &side.waits {
            by_range.entry(&wait.name).or_default()[index] += wait.total_ns;
        }
    }
    let rows = comparison
        .changes
        .iter()
        .filter(|change| change.verdict.is_judged())
        .filter_map(|change| {
            let ([old, new], [before, after]) =
                (change.rows, *by_range.get(&*change.entry().title())?);
            let (old, new) = (old?, new?);
            let knows_waits = old.knows_waits() && new.knows_waits();
            let per_call = [before / old.calls.max(1.0), after / new.calls.max(1.0)];
            let has_changed = per_call[0].max(per_call[1]) > 1.5 * per_call[0].min(per_call[1]);
            (knows_waits && has_changed).then(|| {
                (
                    (per_call[1] - per_call[0]).abs() * new.calls,
                    new.title(),
                    per_call,
                )
            })
        });
    let (size, title, [old, new]) = rows.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let on_device: f64 = comparison.sides[1]
        .device_rows()
        .map(|row| row.total_ns)
        .sum();
    let how = if new > old { "longer" } else { "less" };
    (size > on_device * comparison.threshold).then(|| {
        format!(
            "{} waits {how} for the device ({} > {}).",
            quoted(&title),
            time(old as u64),
            time(new as u64)
        )
    })
}

/// The gate's result, with the number of rows that it left open.
fn gate(comparison: &Comparison<'_>) -> String {
    let run_is_slower = comparison
        .whole_run
        .as_ref()
        .is_some_and(|run| run.verdict == Verdict::Slower);
    let subject = match (
        comparison.count(|verdict| verdict == Verdict::Slower),
        run_is_slower,
    ) {
        (0, false) => "No row is".into(),
        (0, true) => "The whole run is".into(),
        (count, _) => counted(count, "row is", "rows are"),
    };
    let percent = (comparison.threshold * 1e8).round() / 1e6;
    let mut sentence = format!("{subject} slower by more than {percent}%");
    let noisy = comparison.count(|verdict| verdict == Verdict::Noisy);
    let open = comparison.count(|verdict| matches!(verdict, Verdict::TooFew | Verdict::TooSmall));
    for (count, what) in [
        (noisy, "changed by no more than scatter explains"),
        (open, "could not be judged"),
    ] {
        sentence.extend((count > 0).then(|| format!("; {count} {what}")));
    }
    sentence + "."
}

fn blind_spot(spot: &BlindSpot) -> String {
    match spot {
        BlindSpot::NothingJudged => {
            "No row could be judged: one needs 5 calls of 1 µs or more on each side, and 1 ms in all.".into()
        }
        BlindSpot::CutOff => "The new side was cut off, where the old was whole. Record it to its end.".into(),
        BlindSpot::MissingRanks(count) => {
            format!("The new side lacks {} in some run. Record every rank.", counted(*count, "rank", "ranks"))
        }
        BlindSpot::LostEvents(causes) => format!("The new side's recording lost events: {}. Record it again.", listed(causes)),
        BlindSpot::LostWork(count) => format!(
            "The new side's recording lacks the device work of {}. Wait for the device before the exit, and record it again.",
            counted(*count, "launch", "launches")
        ),
        BlindSpot::NoDeviceWork => "The new side has no device work, where the old had some. Record its kernels too.".into(),
        BlindSpot::Overflow(titles) => format!(
            "Too many names share {}, which may hide a slower one. Use fewer distinct names, or --ignore that row.",
            listed(titles)
        ),
        BlindSpot::Vanished(titles) => {
            format!("Vanished, and in no judged row: {}. If that is meant, say so with --ignore.", listed(titles))
        }
    }
}

/// How all devices together spent their time on each side.
fn idle_time(sides: [&Side; 2]) -> Option<String> {
    let sum = |part: fn(&Device) -> f64| {
        let [old, new] = sides.map(|side| time(side.devices.iter().map(part).sum::<f64>() as u64));
        format!("{old} > {new}")
    };
    sides.iter().all(|side| !side.devices.is_empty()).then(|| {
        format!(
            "The devices were busy for {}, and idle for {}, of which late {}.",
            sum(|device| device.busy_ns),
            sum(|device| device.late_ns + device.queued_ns),
            sum(|device| device.late_ns),
        )
    })
}
