use super::SEEDS;
use super::command::{json, list, row, text};
use super::process::{Kind, MS, Process, Work};
use crate::support::assert_line;
use fastrand::Rng;
use std::collections::BTreeMap;

fn random_process(random: &mut Rng) -> Process {
    let mut process = Process::default();
    let length = [1, 2].map(|thread| process.add_trees(random, thread, 0, 4) + 50);
    for _ in 0..random.u32(1..30) {
        let submitted = (random.u32(1..3), random.u64(1..length[0]));
        let launched = (random.u32(1..4), submitted.1 + random.u64(..40));
        let begin = launched.1 + random.u64(..40);
        process.work.push(Work {
            queue: random.u64(..2),
            begin,
            end: begin + random.u64(1..30),
            submitted: (random.u8(..8) > 0).then_some(submitted),
            launched: None,
        });
        let work = process.work.last_mut().unwrap();
        work.launched = work.submitted.filter(|_| random.bool()).map(|_| launched);
    }
    process
}

/// For a thread without any range: the one other thread that it works for at this time.
fn owner(process: &Process, thread: u32, time: u64) -> Option<u32> {
    let is_helper = process.ranges.iter().all(|range| range.thread != thread);
    let in_ranges = |other: &u32| {
        process
            .ranges
            .iter()
            .any(|range| range.is_open(*other, time))
    };
    let launches = |other: &u32| {
        process
            .work
            .iter()
            .any(|work| work.submitted.is_some_and(|(by, _)| by == *other))
    };
    let mut candidates: Vec<_> = (1..4)
        .filter(|other| is_helper && in_ranges(other))
        .collect();
    if candidates.len() > 1 {
        candidates.retain(launches);
    }
    (candidates.len() == 1).then(|| candidates[0])
}

/// Goes through a queue's time, a nanosecond at a time.
fn model(process: &Process, queue: u64, starved: &mut BTreeMap<&str, u64>) -> [u64; 4] {
    let work = || process.work.iter().filter(|work| work.queue == queue);
    let [mut busy, mut late, mut queued, mut unknown] = [0; 4];
    for time in
        work().map(|work| work.begin).min().unwrap()..work().map(|work| work.end).max().unwrap()
    {
        if work().any(|work| (work.begin..work.end).contains(&time)) {
            busy += 1;
            continue;
        }
        let next = work()
            .map(|work| work.begin)
            .filter(|begin| *begin > time)
            .min();
        let ending = work().filter(|work| Some(work.begin) == next);
        let launches = ending.filter_map(|work| work.launched.or(work.submitted));
        match launches.min_by_key(|(thread, launched)| (*launched, *thread)) {
            None => unknown += 1,
            Some((_, launched)) if launched <= time => queued += 1,
            Some((thread, _)) => {
                late += 1;
                let thread = owner(process, thread, time).unwrap_or(thread);
                let open = process
                    .ranges
                    .iter()
                    .filter(|range| range.is_open(thread, time));
                let innermost = open.max_by_key(|range| range.began);
                *starved
                    .entry(innermost.map_or("", |range| range.name))
                    .or_default() += 1;
            }
        }
    }
    [busy, late, queued, unknown]
}

#[test]
fn each_idle_nanosecond_has_its_cause() {
    for seed in 0..SEEDS {
        let process = [random_process(&mut Rng::with_seed(seed))];
        let (report, mut starved) = (json(&process, "--idle"), BTreeMap::new());
        let has_work = |queue: &u64| process[0].work.iter().any(|work| work.queue == *queue);
        for queue in (0..2).filter(has_work) {
            let mut devices = list(&report["devices"]).iter();
            let device = devices
                .find(|device| device["name"] == format!("gpu {queue}"))
                .unwrap();
            let found = ["busy_ns", "late_ns", "queued_ns", "unknown_ns"]
                .map(|key| device[key].as_u64().unwrap());
            assert_eq!(
                found,
                model(&process[0], queue, &mut starved),
                "seed {seed}"
            );
        }
        for row in list(&report["rows"])
            .iter()
            .chain([&report["outside_ranges"]])
        {
            let expected = starved
                .remove(row["name"].as_str().unwrap_or(""))
                .unwrap_or(0);
            assert_eq!(row["starved_ns"], expected, "seed {seed}: {row}");
        }
        assert!(starved.is_empty(), "seed {seed}");
    }
}

/// Work of 10 ms, and then more after a pause in `compile`.
fn compiling(rank: Option<u64>, pause: u64) -> Process {
    let mut process = Process {
        rank,
        ..Process::default()
    };
    process.add(Kind::Push, "compile", 1, 11 * MS, (11 + pause) * MS);
    process.work.extend([1, 11 + pause].map(|begin| Work {
        begin: begin * MS,
        end: (begin + 10) * MS,
        submitted: Some((1, begin * MS)),
        ..Work::default()
    }));
    process
}

#[test]
fn the_first_line_names_what_starved_the_device() {
    let process = [compiling(None, 80)];
    let answer = text(&process, "--idle");
    assert!(
        answer.starts_with("compile starved gpu 0 for 80.0 ms of its 80.0 ms"),
        "{answer}"
    );
    assert_line(
        &text(&process, "--idle --format csv"),
        &["compile", ",80000000,0"],
    );
    assert_line(
        &text(&process, ""),
        &["gpu 0 is busy for 20.0 ms of 100 ms (20%)"],
    );
    assert_line(
        &text(&process, ""),
        &["1. `compile` runs while the GPU is empty"],
    );

    let mut no_work = compiling(None, 80);
    no_work.work.clear();
    assert!(text(&[no_work], "--idle").starts_with("No device work"));
}

#[test]
fn a_pause_is_not_taken_for_idle_time() {
    let mut process = [compiling(None, 80)];
    process[0].pause = Some((20 * MS, 70 * MS));
    let device = &json(&process, "--idle")["devices"][0];
    assert_eq!([&device["late_ns"], &device["unknown_ns"]], [0, 80 * MS]);
    assert_line(&text(&process, "--idle"), &["gpu 0", "80.0 ms", "0.0%"]);
    assert_line(&text(&process, ""), &["busy for 20.0 ms of 20.0 ms (100%)"]);
}

#[test]
fn a_thread_that_ends_in_a_pause_hides_no_later_idle_time() {
    let work = |(thread, begin): (u32, u64)| Work {
        begin: begin * MS,
        end: (begin + 10) * MS,
        submitted: Some((thread, begin * MS)),
        ..Work::default()
    };
    let process = [Process {
        work: [(1, 1), (2, 50), (2, 80), (2, 110)].map(work).into(),
        pause: Some((20 * MS, u64::MAX)),
        ..Process::default()
    }];
    let device = &json(&process, "--idle")["devices"][0];
    assert_eq!(
        [&device["late_ns"], &device["unknown_ns"]],
        [40 * MS, 39 * MS]
    );
}

#[test]
fn each_rank_has_its_own_queues_and_kernels() {
    let ranks = [0, 1, 2, 10].map(|rank| compiling(Some(rank), 5 + rank));
    let report = json(&ranks, "--by rank --idle");
    for (place, rank) in [0, 1, 2, 10].into_iter().enumerate() {
        let queue = &report["queues"][place];
        assert_eq!(queue["group"], format!("rank {rank}"));
        assert_eq!(queue["span_ns"], (25 + rank) * MS);
        assert_eq!(
            row(&report["kernels"], &format!("kernel [rank {rank}]"))["calls"],
            2
        );
        assert_eq!(
            report["devices"][place]["name"],
            format!("gpu 0 [rank {rank}]")
        );
        assert_eq!(report["devices"][place]["late_ns"], (5 + rank) * MS);
    }
    assert_line(
        &text(&ranks, "--by rank"),
        &["gpu 0 [rank 10]", "20.0 ms", "35.0 ms"],
    );
}
