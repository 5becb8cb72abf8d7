//! A comparison as JSON, which always has every row.

use super::conclusion::conclusion;
use super::names::Names;
use crate::analysis::diff::{Change, Comparison, Entry, Moved, Subset, Verdict};
use crate::output::json::VERSION;
use serde_json::{Value, json};

/// The document of `diff --format json`.
pub fn as_json(comparison: &Comparison<'_>) -> Value {
    let [old, new] = comparison.sides;
    json!({
        "version": VERSION,
        "threshold": comparison.threshold,
        "status": comparison.status(),
        "conclusion": conclusion(comparison, &Names::new(comparison)),
        "runs": { "old": comparison.runs[0], "new": comparison.runs[1] },
        "rows": comparison.changes.iter().map(row).collect::<Vec<_>>(),
        "whole_run": comparison.whole_run.as_ref().map(row),
        "devices": { "old": old.devices, "new": new.devices },
    })
}

fn row(change: &Change<'_>) -> Value {
    let (entry, [old, new]) = (change.entry(), change.rows.map(|row| row.map(figures)));
    let certain = change
        .moved
        .iter()
        .filter(|_| change.verdict != Verdict::Noisy);
    json!({
        "domain": entry.domain, "name": entry.name, "origin": entry.origin,
        "group": entry.group, "kind": entry.kind(), "title": entry.title(),
        "verdict": change.verdict.word(), "moved": certain.map(moved).collect::<Vec<_>>(),
        "old": old, "new": new,
    })
}

fn figures(row: &Entry) -> Value {
    json!({
        "calls": row.calls as u64,
        "total_ns": row.total_ns as u64,
        "self_ns": row.self_ns as u64,
        "device_ns": row.device_ns as u64,
        "inferred_device_ns": row.inferred_device_ns as u64,
        "mean_ns": row.mean() as u64,
        "p99_ns": row.p99_ns.map(|time| time as u64),
        "starved_ns": row.starved_ns.map(|time| time as u64),
    })
}

fn moved(moved: &Moved<'_>) -> Value {
    let mut value = json!({ "figure": moved.figure, "rank": null, "ratio": moved.ratio });
    match moved.subset {
        Subset::All => {}
        Subset::Rank(rank) => value["rank"] = rank.into(),
        Subset::Process(index) => value["process"] = index.into(),
        Subset::Member(name) => value["member"] = name.into(),
    }
    value
}
