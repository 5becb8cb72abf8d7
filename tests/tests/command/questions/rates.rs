use super::SEEDS;
use super::command::{json, list, text};
use super::process::{Kind, MS, Process, Range, Work, total};
use crate::support::assert_line;
use fastrand::Rng;

fn value(range: &Range, field: &str) -> Option<u64> {
    let mut fields = range.fields.iter().chain(&range.late_fields);
    fields
        .rfind(|(key, _)| *key == field)
        .map(|(_, value)| *value)
}

/// Some ranges have `bytes`, and some `tokens`, which may come late. Work does not overlap.
fn random_process(random: &mut Rng) -> Process {
    let mut process = Process::default();
    for thread in [1, 2] {
        let end = process.add_trees(random, thread, 2, 4);
        process.add(Kind::Push, "a", thread, 2, end).fields = vec![("bytes", 1), ("tokens", 1)];
        for _ in 0..10 {
            let begin = 10_000 + 100 * process.work.len() as u64;
            process.work.push(Work {
                begin,
                end: begin + random.u64(1..100),
                submitted: Some((thread, random.u64(..end) | 1)),
                ..Work::default()
            });
        }
    }
    for range in &mut process.ranges {
        let mut some = |key| random.bool().then(|| (key, random.u64(1..100)));
        range
            .fields
            .extend([some("bytes"), some("tokens")].into_iter().flatten());
        range.late_fields.extend(some("tokens"));
    }
    process
}

#[test]
fn a_rate_is_over_the_time_of_the_calls_that_have_the_field() {
    for seed in 0..SEEDS {
        let process = [random_process(&mut Rng::with_seed(seed))];
        let report = json(&process, "--rate bytes,tokens");
        for (row, field) in list(&report["rows"])
            .iter()
            .flat_map(|row| [(row, "bytes"), (row, "tokens")])
        {
            let has_field =
                |range: &&Range| row["name"] == range.name && value(range, field).is_some();
            let calls = || process[0].ranges.iter().filter(has_field);
            let rate = &row["rates"][field];
            if calls().count() == 0 {
                assert!(rate.is_null(), "seed {seed}");
                continue;
            }
            let sum: u64 = calls().filter_map(|range| value(range, field)).sum();
            assert_eq!(rate["sum"], sum as f64, "seed {seed}");
            assert_eq!(rate["time_ns"], total(calls()), "seed {seed}");
            assert!(field != "bytes" || row["rate"] == *rate, "seed {seed}");
            let is_inside = |(thread, time)| calls().any(|range| range.is_open(thread, time));
            let work = process[0]
                .work
                .iter()
                .filter(|work| work.submitted.is_some_and(is_inside));
            let expected: u64 = work.map(|work| work.end - work.begin).sum();
            let may_be_unknown = field == "tokens" && row["calls"] != calls().count();
            match rate["per_device_second"].as_f64() {
                Some(rate) => assert_eq!(
                    (sum as f64 * 1e9 / rate).round() as u64,
                    expected,
                    "seed {seed}"
                ),
                None => assert!(expected == 0 || may_be_unknown, "seed {seed}"),
            }
        }
    }
}

#[test]
fn a_launch_has_the_devices_rate() {
    let mut process = Process::default();
    process.add(Kind::Push, "gemm", 1, 1000, 26_000).fields =
        vec![("flops", 1_000_000_000), ("bytes", 250_000_000)];
    process.work.push(Work {
        begin: MS,
        end: 101 * MS,
        submitted: Some((1, 2000)),
        ..Work::default()
    });
    let process = [process];
    assert_eq!(
        json(&process, "--rate flops")["rows"][0]["rate"]["per_device_second"],
        1e10
    );
    let table = text(&process, "--rate flops,bytes");
    assert_line(
        &table,
        &[
            "gemm", "1.00 G", "25.0 µs", "40.0 T/s", "100 ms", "10.0 G/s",
        ],
    );
    assert_line(&table, &["gemm", "250 MB", "100 ms", "2.50 GB/s"]);
    let csv = text(&process, "--rate flops,bytes --format csv");
    assert_line(&csv, &["sum,per_second,per_device_second,bytes_sum,"]);
    assert_line(&csv, &["gemm", ",10000000000,250000000,", ",2500000000"]);
}
