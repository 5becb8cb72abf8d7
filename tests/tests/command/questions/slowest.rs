use super::SEEDS;
use super::command::{json, list, report, row, text};
use super::process::{EPOCH, Kind, MS, Process, Range, total};
use crate::support::assert_line;
use fastrand::Rng;
use serde_json::{Value, json};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const WORKER: u32 = 2;

/// Batches of requests, in a worker's loop. A request's own work is on a thread of its own.
fn random_server(random: &mut Rng) -> Process {
    let (mut server, mut time, mut flow) = (Process::default(), 1000, 0);
    for _ in 0..random.u32(3..8) {
        let (began, flows) = (time + 200, flow..flow + random.u64(1..4));
        let marked = server.add_trees(random, WORKER, began, 3);
        time = server.add_trees(random, WORKER, marked + 20, 3);
        server.add(Kind::Push, "batch", WORKER, began, time);
        if random.bool() {
            server.add(Kind::Push, "gather", WORKER, marked, marked + 20);
        }
        flow = flows.end;
        for flow in flows {
            let (arrived, joined, thread) = (
                began - random.u64(1..150),
                marked + 1 + 2 * (flow % 8),
                10 + flow as u32,
            );
            server
                .add(
                    Kind::Start,
                    "request",
                    1,
                    arrived,
                    time + random.u64(..20) - 1,
                )
                .flow = Some(flow);
            server.add(Kind::Start, "queued", 1, arrived, began).flow = Some(flow);
            server
                .add(Kind::Mark, "joined", WORKER, joined, joined)
                .flow = Some(flow);
            let parsed = server.add_trees(random, thread, arrived, 2);
            server
                .add(Kind::Push, "parse", thread, arrived, parsed)
                .flow = Some(flow);
        }
    }
    server.add(Kind::Push, "loop", WORKER, 2, time + 100);
    server
}

fn random_calls(random: &mut Rng) -> Process {
    let mut process = Process::default();
    for thread in [1, 2, 3] {
        let began = process.add_trees(random, thread, 0, 4);
        let ended = process.add_trees(random, thread, began, 4);
        process.add(Kind::Push, "a", thread, began, ended);
    }
    process
}

/// The calls and the total of each stage.
fn model(process: &Process, call: &Range) -> BTreeMap<&'static str, (usize, u64)> {
    let ranges = || {
        process
            .ranges
            .iter()
            .filter(|range| range.name != "loop" && !std::ptr::eq(*range, call))
    };
    let sharing: Vec<_> = ranges()
        .filter(|range| call.flow.is_some() && range.flow == call.flow)
        .collect();
    let is_around_mark = |range: &&Range| {
        sharing
            .iter()
            .any(|mark| mark.kind == Kind::Mark && range.holds(mark))
    };
    let tops: Vec<_> = ranges()
        .filter(is_around_mark)
        .chain(sharing.clone())
        .chain([call])
        .collect();
    let mut stages = BTreeMap::<_, Vec<_>>::new();
    for range in ranges().filter(|range| range.kind != Kind::Mark) {
        if tops
            .iter()
            .any(|top| top.holds(range) || std::ptr::eq(*top, range))
        {
            stages.entry(range.name).or_default().push(range);
        }
    }
    stages
        .into_iter()
        .map(|(name, all)| (name, (all.len(), total(all.into_iter()))))
        .collect()
}

fn check(process: Process, name: &str, seed: u64) {
    let named = || process.ranges.iter().filter(|range| range.name == name);
    let is_outermost = |call: &&Range| named().filter(|outer| outer.holds(call)).count() <= 1;
    let mut calls: Vec<_> = named().filter(is_outermost).collect();
    calls.sort_by_key(|call| Reverse(call.ended - call.began));
    let all_stages: Vec<_> = calls.iter().map(|call| model(&process, call)).collect();
    let median = |stage| {
        let mut totals: Vec<_> = all_stages
            .iter()
            .filter_map(|stages| Some(stages.get(stage)?.1))
            .collect();
        totals.sort_unstable();
        totals[(totals.len() - 1) / 2]
    };

    let report = json(
        std::slice::from_ref(&process),
        &format!("--slowest 3 --of {name}"),
    );
    assert_eq!(list(&report["slowest"]).len(), 3, "seed {seed}");
    for (found, as_long) in list(&report["slowest"]).iter().zip(&calls) {
        assert_eq!(
            found["duration_ns"],
            as_long.ended - as_long.began,
            "seed {seed}"
        );
        let is_it = |call: &&Range| {
            found["began_ns"] == EPOCH + call.began
                && found["duration_ns"] == call.ended - call.began
                && found["fields"]["flow"].as_u64() == call.flow
                && found["thread"]
                    .as_str()
                    .unwrap()
                    .ends_with(&format!(" {}", call.thread))
        };
        let stages = &all_stages[calls.iter().position(is_it).unwrap()];
        let expected = stages
            .iter()
            .map(|(name, (calls, total))| json!([name, calls, total, median(name)]));
        let figures = |stage: &Value| {
            json!(["name", "calls", "total_ns", "median_ns"].map(|key| &stage[key]))
        };
        let mut found: Vec<_> = list(&found["stages"]).iter().map(figures).collect();
        found.sort_by_key(Value::to_string);
        assert_eq!(found, Vec::from_iter(expected), "seed {seed}");
    }
}

#[test]
fn stages_follow_nesting() {
    for seed in 0..SEEDS {
        check(random_calls(&mut Rng::with_seed(seed)), "a", seed);
    }
}

#[test]
fn stages_follow_flows_into_shared_batches() {
    for seed in 0..SEEDS {
        check(random_server(&mut Rng::with_seed(seed)), "request", seed);
    }
}

/// A batch takes a millisecond for each token of its longest request. Request 21 is padded to the
/// length of request 20, and request 22 arrives just after their batch has begun.
fn padding_server() -> [Process; 1] {
    let (mut server, mut free_at) = (Process::default(), 0);
    let usual = |id| vec![(id, 20 * id, 8)];
    let odd = [vec![(20, 400, 200), (21, 400, 8)], vec![(22, 420, 8)]];
    for batch in (1..20).map(usual).chain(odd).chain((40..60).map(usual)) {
        let padded = batch.iter().map(|(.., tokens)| *tokens).max().unwrap();
        let began = (batch[0].1 * MS).max(free_at) + MS;
        free_at = began + padded * MS;
        server
            .add(Kind::Push, "batch", WORKER, began, free_at)
            .fields = vec![("padded_to", padded)];
        for (id, arrived, tokens) in batch {
            let request = server.add(Kind::Start, "request", 1, arrived * MS, free_at + 100 - id);
            (request.flow, request.fields) = (
                Some(id),
                vec![("id", id), ("tokens", tokens), ("status", 0)],
            );
            request.late_fields = vec![("status", 200)];
            server
                .add(Kind::Start, "queued", 1, arrived * MS, began)
                .flow = Some(id);
            server
                .add(Kind::Mark, "joined", WORKER, began + id, began + id)
                .flow = Some(id);
        }
    }
    [server]
}

#[test]
fn padding_and_queueing_are_plain_from_the_output() {
    let answer = text(&padding_server(), "--slowest 3 --of request");
    let calls: Vec<_> = answer.split("\n\n").collect();
    assert_line(calls[0], &["3 slowest of 42 calls", "median is 9.00 ms"]);
    assert_line(
        calls[2],
        &["201 ms", "id=21 tokens=8 status=200", "began at 0.400 s"],
    );
    assert_line(
        calls[2],
        &["200 ms", "8.00 ms", "192 ms", "batch", "padded_to=200"],
    );
    assert!(!calls[2].contains("behind"), "{answer}");
    assert_line(calls[3], &["190 ms", "id=22 tokens=8"]);
    assert_line(calls[3], &["182 ms", "1.00 ms", "181 ms", "queued"]);
    assert_line(calls[3], &["181 ms", "behind", "batch", "padded_to=200"]);

    let padded = &json(&padding_server(), "--slowest 2 --of request")["slowest"][1];
    assert_eq!(
        padded["fields"],
        json!({"id": 21, "tokens": 8, "status": 200, "flow": 21})
    );
    assert_eq!(
        row(&padded["stages"], "batch")["fields"],
        json!({"padded_to": 200})
    );
    let csv = text(&padding_server(), "--slowest 3 --of request --format csv");
    assert_line(
        &csv,
        &["1,stage,batch,", ",1,200000000,8000000,", "padded_to"],
    );
    assert_line(&csv, &["2,ahead,batch,", ",181000000,"]);
}

#[test]
fn a_range_that_may_be_another_calls_is_no_stage() {
    let stages = |calls: &[(u64, u64)], flow| {
        let mut process = Process::default();
        for (began, ended) in calls {
            process.add(Kind::Start, "request", 1, *began, *ended).flow = flow;
        }
        process.add(Kind::Push, "during", 1, 30, 40).flow = flow;
        process.add(Kind::Push, "later", 1, 210, 220).flow = flow;
        let report = json(&[process], "--slowest 1 --of request");
        json!(Vec::from_iter(
            list(&report["slowest"][0]["stages"])
                .iter()
                .map(|stage| &stage["name"])
        ))
    };
    assert_eq!(stages(&[(10, 100)], Some(7)), json!(["during", "later"]));
    assert_eq!(stages(&[(10, 100), (200, 230)], Some(7)), json!(["during"]));
    assert_eq!(stages(&[(10, 100), (200, 230)], None), json!(["during"]));
    assert_eq!(stages(&[(10, 100), (20, 50)], None), json!([]));
}

#[test]
fn among_many_calls_the_slowest_are_exact_and_the_median_is_near() {
    let mut process = Process::default();
    for call in 0..5000 {
        process.add(
            Kind::Push,
            "a",
            1,
            10_000 * call + 1,
            10_000 * call + 2 + call * 7 % 5000,
        );
    }
    let slowest = &json(&[process], "--slowest 2 --of a")["slowest"];
    assert_eq!(
        [&slowest[0]["duration_ns"], &slowest[1]["duration_ns"]],
        [5000, 4999]
    );
    assert!((2250..2750).contains(&slowest[0]["median_ns"].as_u64().unwrap()));
}

#[test]
fn an_unknown_name_gets_the_nearest() {
    for (options, cause) in [
        ("--slowest 1 --of reqest", "the nearest are `request`, "),
        ("--over Batch", "the nearest are `batch`, "),
        ("--over joined", "`joined` is a mark"),
        ("--slowest 0 --of request", "invalid value '0'"),
        ("--slowest 1", "--of <NAME>"),
    ] {
        let output = report(&padding_server(), options);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
        assert_line(&String::from_utf8_lossy(&output.stderr), &[cause]);
    }
}
