//! What counts as slower.

use super::made_up::{Program, Side, assert_gate, gate};
use crate::support::{json, row};

/// The factor on a call's time, from the call's index and the number of calls.
type Shape = fn(usize, usize) -> f64;

const SHAPES: [(&str, Shape); 6] = [
    ("all", |_, _| 1.25),
    (
        "one in twenty",
        |call, _| if call % 20 == 7 { 13.0 } else { 1.0 },
    ),
    (
        "every second",
        |call, _| if call % 2 == 0 { 5.0 } else { 1.0 },
    ),
    (
        "the large ones",
        |call, _| if call % 3 == 2 { 2.0 } else { 1.0 },
    ),
    (
        "two modes",
        |call, _| if call % 4 == 0 { 40.0 } else { 1.3 },
    ),
    ("a drift", |call, all| 1.0 + 0.6 * call as f64 / all as f64),
];

/// Steps of one size or of three. Calls scatter, and whole runs do too.
fn steps(seed: u64, runs: u64, calls: usize, has_sizes: bool, shape: Shape) -> Side {
    Side::new(seed, runs, 1, |program| {
        let speed = program.jitter(0.03);
        for call in 0..calls {
            let size = if has_sizes {
                [1.0, 2.0, 4.0][call % 3]
            } else {
                1.0
            };
            let time = 500.0 * size * speed * program.jitter(0.1) * shape(call, calls);
            program.call("step", time);
        }
    })
}

#[test]
fn changes_of_any_shape_fail_and_the_same_code_passes() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (calls, has_sizes) = (random.usize(100..400), random.bool());
        let [old_runs, new_runs] =
            [[1, 1], [2, 2], [5, 1], [1, 3], [5, 5], [9, 9]][seed as usize % 6];
        let old = steps(100 + seed, old_runs, calls, has_sizes, |_, _| 1.0);
        // A longer run is not a slower one.
        for calls in [calls, 3 * calls] {
            let same = steps(200 + seed, new_runs, calls, has_sizes, |_, _| 1.0);
            assert_gate(gate(&old, same, ""), 0, &["No row is slower"]);
        }
        for (name, shape) in SHAPES {
            println!("seed {seed}, {name}");
            let new = steps(300 + seed, new_runs, calls, has_sizes, shape);
            assert_gate(gate(&old, &new, ""), 1, &["step", "slower: "]);
            assert_gate(gate(&new, &old, ""), 0, &["step", "faster: "]);
        }
    }
}

#[test]
fn a_few_calls_of_many_sizes_are_judged_in_their_order() {
    let growing = |factor: f64| {
        Side::once(|program| {
            (1..=30).for_each(|size| program.call("decode", factor * 100.0 * f64::from(size)))
        })
    };
    assert_gate(
        gate(growing(1.0), growing(1.2), ""),
        1,
        &["slower: mean +20%"],
    );
    assert_gate(gate(growing(1.0), growing(1.08), ""), 0, &["same"]);
}

#[test]
fn a_tail_fails_though_the_mean_hardly_moves() {
    for runs in [1, 5] {
        let old = steps(1, runs, 2000, false, |_, _| 1.0);
        let new = steps(
            2,
            runs,
            2000,
            false,
            |call, _| if call % 50 == 0 { 2.0 } else { 1.0 },
        );
        assert_gate(gate(old, new, ""), 1, &["step", "slower: p99 +"]);
    }
}

#[test]
fn one_hiccup_and_one_slow_run_are_scatter() {
    for (runs, calls) in [(1, 10), (1, 100), (2, 40), (5, 40)] {
        for hiccup in [5e3, 5e5] {
            let old = Side::new(0, runs, 1, |program| program.calls("step", calls, 1000.0));
            let left = std::cell::Cell::new(hiccup);
            let new = Side::new(0, runs, 1, |program| {
                program.calls("step", calls - 1, 1000.0);
                program.call("step", 1000.0 + left.take());
            });
            assert_gate(gate(old, new, ""), 0, &["No row is slower"]);
        }
    }
    let with_a_slow_run = |time: f64| {
        let extra = std::cell::Cell::new(400.0);
        Side::new(0, 5, 1, |program| {
            program.calls("step", 40, time + extra.take())
        })
    };
    let steady = Side::new(0, 5, 1, |program| program.calls("step", 40, 1000.0));
    assert_gate(
        gate(steady, with_a_slow_run(1000.0), ""),
        0,
        &["No row is slower"],
    );
}

#[test]
fn many_unsteady_rows_and_ranks_seldom_raise_an_alarm() {
    let unsteady = |seed| {
        Side::new(seed, 5, 2, |program| {
            for row in 0..10 {
                let speed = program.jitter(0.3);
                for _ in 0..10 {
                    let time = 300.0 * speed * (0.5 - program.random.f64().ln());
                    program.call(&format!("row {row}"), time);
                }
            }
        })
    };
    let sides: Vec<_> = (0..41).map(unsteady).collect();
    let alarms = sides
        .windows(2)
        .filter(|pair| !gate(&pair[0], &pair[1], "").status.success());
    assert!(alarms.count() <= 2);
}

#[test]
fn a_range_that_runs_once_is_judged_over_runs() {
    let once = |runs, time: f64| {
        Side::new(time as u64, runs, 1, |program| {
            let time = time * program.jitter(0.02);
            program.call("main", time);
        })
    };
    assert_gate(gate(once(5, 9e3), once(5, 12e3), ""), 1, &["slower: mean"]);
    assert_gate(
        gate(once(4, 9e3), once(4, 9e3), ""),
        2,
        &["main", "too few"],
    );
}

#[test]
fn a_slower_rank_is_named_however_many_there_are() {
    for (runs, ranks, factor) in [(1, 4, 3.0), (5, 4, 3.0), (1, 16, 1.3), (5, 16, 1.3)] {
        let job = |seed, is_slow: &dyn Fn(u64) -> bool| {
            Side::new(seed, runs, ranks, |program| {
                // Ranks may differ, as long as they did before.
                let time = 500.0 * (1 + program.rank % 3) as f64 * program.jitter(0.02);
                let time = if is_slow(program.rank) {
                    time * factor
                } else {
                    time
                };
                program.calls("step", 20, time);
            })
        };
        let old = job(1, &|_| false);
        assert_gate(gate(&old, job(2, &|_| false), ""), 0, &["same"]);
        assert_gate(
            gate(&old, job(2, &|rank| rank == 2), ""),
            1,
            &["step", "slower: mean", "on rank 2"],
        );
        let all_slow = gate(&old, job(2, &|_| true), "");
        assert!(!all_slow.stdout.contains("on rank"), "{}", all_slow.stdout);
        assert_gate(all_slow, 1, &["step", "slower: mean"]);
    }
}

#[test]
fn the_device_is_judged_by_kernel_and_by_range() {
    for runs in [1, 5] {
        let with = |kernels: &[(&str, f64)]| {
            let step = |program: &mut Program| {
                for (name, time) in kernels {
                    let time = time * program.jitter(0.02);
                    program.launch(name, time);
                }
                program.spend(200.0);
            };
            Side::new(0, runs, 1, |program| {
                (0..9).for_each(|_| program.range("step", step))
            })
        };
        let old = with(&[("gemm", 5e3), ("gemm", 5e3)]);
        let one_of_two = with(&[("gemm", 5e3), ("gemm", 50e3)]);
        assert_gate(
            gate(&old, &one_of_two, ""),
            1,
            &["gemm (kernel)", "slower: mean +4"],
        );
        let more_often = with(&[("gemm", 5e3); 3]);
        let replaced = with(&[("gemm2", 7e3); 2]);
        for new in [one_of_two, more_often, replaced] {
            assert_gate(gate(&old, new, ""), 1, &["step", "slower: device +"]);
        }
        assert_gate(
            gate(&old, with(&[("gemm2", 5e3); 2]), ""),
            0,
            &["gemm (kernel)", "vanished"],
        );
    }
}

#[test]
fn rows_too_small_to_measure_never_fail() {
    for (calls, time) in [(40, 2.0), (10_000, 0.2)] {
        let side = |factor: f64| {
            Side::once(|program| {
                program.calls("step", 10, 1000.0);
                program.calls("tiny", calls, time * factor);
            })
        };
        assert_gate(gate(side(1.0), side(4.0), ""), 0, &["tiny", "too small"]);
    }
}

#[test]
fn a_report_has_the_runs_in_order_of_time_and_then_the_ranks() {
    let run = std::cell::Cell::new(0.0);
    let side = Side::new(0, 3, 2, |program| {
        program.calls("step", 5, 100.0 * (run.replace(run.get() + 1.0) + 1.0))
    });
    std::fs::copy(
        side.as_ref().join("1-0.pftrace"),
        side.as_ref().join("copy.pftrace"),
    )
    .unwrap();
    let report = json(side.as_ref(), "");
    let step = row(&report, "step");
    let samples = step["samples"].as_array().unwrap().iter();
    let found: Vec<_> = samples
        .map(|run| format!("{} {}", run["rank"], run["mean_ns"]))
        .collect();
    assert_eq!(
        found.join(", "),
        "null 150000, null 350000, null 550000, 0 100000, 0 300000, 0 500000, 1 200000, 1 400000, 1 600000"
    );
    assert_eq!(step["samples"][4]["run"], 1);
}
