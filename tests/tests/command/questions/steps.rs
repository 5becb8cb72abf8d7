use super::SEEDS;
use super::command::{json, list, row, text};
use super::process::{Kind, MS, NAMES, Process, Range, total};
use crate::support::assert_line;
use fastrand::Rng;

/// Ranks have steps of their own lengths and numbers, a helper thread, and ranges between steps.
fn random_rank(random: &mut Rng, rank: u64) -> Process {
    let (mut process, mut time) = (
        Process {
            rank: Some(rank),
            ..Process::default()
        },
        2,
    );
    for _ in 0..random.u32(3..6) {
        let began = process.add_trees(random, 1, time, 1);
        time = process
            .add_trees(random, 1, began, 3)
            .max(process.add_trees(random, 2, began, 2));
        process.add(Kind::Push, "step", 1, began, time);
    }
    process.add(Kind::Push, "main", 1, 1, time + 1);
    process
}

/// The row's time in each step.
fn model(rank: &Process, name: &str) -> Vec<u64> {
    let named = |name| rank.ranges.iter().filter(move |range| range.name == name);
    let in_step = |step: &Range| {
        total(named(name).filter(|range| (step.began..step.ended).contains(&range.began)))
    };
    named("step").map(in_step).collect()
}

#[test]
fn imbalance_is_the_largest_less_the_mean_of_each_step() {
    for seed in 0..SEEDS {
        let mut random = Rng::with_seed(seed);
        let ranks = Vec::from_iter((0..1 + seed % 4).map(|rank| random_rank(&mut random, rank)));
        let report = json(&ranks, "--over step");
        let steps = list(&report["steps"]);
        assert_eq!(
            Some(steps.len()),
            ranks.iter().map(|rank| model(rank, "step").len()).max()
        );
        for name in NAMES.into_iter().chain(["step", "main"]) {
            let times = Vec::from_iter(ranks.iter().map(|rank| model(rank, name)));
            let mut imbalance = 0;
            for (index, step) in steps.iter().enumerate() {
                let own = Vec::from_iter(times.iter().filter_map(|rank| rank.get(index).copied()));
                let (max, mean) = (
                    *own.iter().max().unwrap(),
                    own.iter().sum::<u64>() / own.len() as u64,
                );
                let found = list(&step["rows"]).iter().find(|row| row["name"] == name);
                let found = ["max_ns", "mean_ns"]
                    .map(|key| found.map_or(0, |row| row[key].as_u64().unwrap()));
                assert_eq!(found, [max, mean], "seed {seed}, {name} in step {index}");
                imbalance += max - mean;
            }
            let found = list(&report["rows"]).iter().find(|row| row["name"] == name);
            assert_eq!(
                found.map_or(0, |row| row["imbalance_ns"].as_u64().unwrap()),
                imbalance,
                "seed {seed}"
            );
        }
    }
}

/// In each step of 50 ms, a rank solves for so many and waits for the rest.
fn solver(rank: u64, steps: std::ops::Range<u64>, solving: impl Fn(u64) -> u64) -> Process {
    let mut process = Process {
        rank: Some(rank),
        ..Process::default()
    };
    for step in steps {
        let (began, solved) = (50 * MS * step + 1, (50 * step + solving(step)) * MS + 2);
        process.add(Kind::Push, "step", 1, began, began + 50 * MS - 1);
        process.add(Kind::Push, "solve", 1, began + 1, solved);
        process.add(Kind::Push, "Allreduce", 1, solved, began + 49 * MS);
    }
    process
}

#[test]
fn a_straggler_that_changes_rank_shows_only_step_by_step() {
    let ranks =
        [0, 1, 2, 3].map(|rank| solver(rank, 0..20, |step| if step % 4 == rank { 42 } else { 10 }));
    assert_line(
        &text(&ranks, ""),
        &["360 ms", "360 ms", "360 ms", "1.00", "solve"],
    );
    let answer = text(&ranks, "--over step");
    assert_line(&answer, &["20 steps of step on 4 ranks"]);
    assert_line(&answer, &["480 ms", "840 ms", "360 ms", "25.0%", "solve"]);
    let csv = text(&ranks, "--over step --format csv");
    assert_eq!(csv.lines().count(), 1 + 20 * 3);
    assert_line(&csv, &["19,", ",4,solve,18000000,42000000,rank 3"]);
}

#[test]
fn a_rank_that_waits_is_not_called_slow() {
    let ranks = [0, 1].map(|rank| solver(rank, 0..4, |_| 9 + 30 * rank));
    let table = text(&ranks, "");
    assert_line(&table, &["Max/min", "Max on"]);
    assert_line(&table, &["4.00", "rank 0", "Allreduce"]);
    assert!(!table.to_lowercase().contains("slow"), "{table}");
    assert_line(
        &text(&ranks, "--over step"),
        &["60.0 ms", "rank 1", "100.0%", "solve"],
    );
}

#[test]
fn drift_over_ten_thousand_steps_fits_a_screen() {
    let ranks = [solver(0, 0..10_000, |step| 10 + step / 1000 * 3)];
    let answer = text(&ranks, "--over step");
    assert_line(
        &answer,
        &["10.0 ms", "37.0 ms", "+270%", "9000", "▃", "█  solve"],
    );
    assert!(
        answer.lines().count() <= 24 && answer.lines().all(|line| line.chars().count() <= 100),
        "{answer}"
    );
}

#[test]
fn a_restarted_rank_goes_on_with_its_steps() {
    let ranks = [
        solver(0, 3..6, |_| 10),
        solver(1, 0..6, |_| 20),
        solver(0, 0..3, |_| 10),
    ];
    let report = json(&ranks, "--over step");
    assert_eq!(list(&report["steps"]).len(), 6);
    assert_eq!(row(&report["rows"], "solve")["imbalance_ns"], 30 * MS);
}

#[test]
fn rows_that_differ_in_a_number_stand_in_its_order() {
    let mut process = Process::default();
    for (place, payload) in [0, 38, 1, 11].into_iter().enumerate() {
        let began = 1 + 100 * place as u64;
        process
            .add(Kind::Push, "step", 1, began, began + 90 - place as u64)
            .fields = vec![("payload", payload)];
    }
    let report = json(&[process], "--by payload");
    let groups = Vec::from_iter(list(&report["rows"]).iter().map(|row| &row["group"]));
    assert_eq!(
        groups,
        ["payload=0", "payload=1", "payload=11", "payload=38"]
    );
}

#[test]
fn steps_pair_by_time_where_rings_have_wrapped_by_different_amounts() {
    for seed in 0..SEEDS {
        let mut random = Rng::with_seed(seed);
        let firsts = [random.u64(..10), random.u64(1..10)];
        // The ranks differ by 2 ms in each step, and the steps differ by much more.
        let ranks = [0, 1].map(|rank| Process {
            dropped_until: (firsts[rank as usize] > 0).then_some(50 * MS * firsts[rank as usize]),
            ..solver(rank, firsts[rank as usize]..20, |step| {
                1 + step * 13 % 40 + 2 * rank
            })
        });
        let report = json(&ranks, "--over step");
        let shared = 20 - firsts[0].max(firsts[1]);
        assert_eq!(
            row(&report["rows"], "solve")["imbalance_ns"],
            shared * MS,
            "seed {seed}"
        );
    }
}
