//! The gate's false alarms on unchanged code, in the shapes that provoke them. The benchmark measures the
//! rates. These tests only have enough trials to catch a rate that is several times too high.

use super::made_up::{Program, Side, assert_gate, gate};

const TRIALS: u64 = 40;

/// The number of trials in which the gate stops two sides of this program.
fn alarms(runs: u64, ranks: u64, code: fn(&mut Program)) -> usize {
    let sides: Vec<_> = (0..=TRIALS)
        .map(|seed| Side::new(seed, runs, ranks, code))
        .collect();
    let outcomes = sides.windows(2).map(|pair| gate(&pair[0], &pair[1], ""));
    let alarms = outcomes.filter(|outcome| !outcome.status.success());
    alarms
        .inspect(|outcome| println!("{}", outcome.stdout))
        .count()
}

/// Ten calls whose speed varies by up to `most` between runs, and by 10% between calls.
fn unsteady(program: &mut Program, name: &str, most: f64) {
    let speed = program.jitter(most);
    for _ in 0..10 {
        let time = 1e3 * speed * program.jitter(0.1);
        program.call(name, time);
    }
}

#[test]
fn rows_that_are_missing_from_some_runs() {
    let sparse = |program: &mut Program| {
        for row in 0..20 {
            if program.random.u8(..10) > 0 {
                unsteady(program, &format!("row {row}"), 0.25);
            }
        }
    };
    assert!(alarms(5, 1, sparse) <= 1);
}

#[test]
fn few_runs_of_several_ranks() {
    assert!(alarms(1, 8, |program| unsteady(program, "step", 0.1)) <= 2);
    assert!(alarms(3, 4, |program| unsteady(program, "step", 0.3)) <= 2);
}

#[test]
fn requests_with_varying_numbers_of_kernels() {
    let requests = |program: &mut Program| {
        for _ in 0..20 {
            program.range("request", |program| {
                (0..program.random.u8(1..=40)).for_each(|_| program.launch("decode", 100.0));
                program.synchronize();
            });
        }
    };
    assert!(alarms(1, 1, requests) <= 2);
}

#[test]
fn a_doubtful_change_is_noisy_until_there_are_more_runs() {
    let side = |runs, time| Side::new(0, runs, 1, |program| program.calls("step", 40, time));
    let outcome = gate(side(1, 1e3), side(1, 1.12e3), "");
    assert!(outcome.stdout.contains("record"), "{}", outcome.stdout);
    assert_gate(outcome, 0, &["step", "noisy: mean +12%"]);
    assert_gate(
        gate(side(5, 1e3), side(5, 1.12e3), ""),
        1,
        &["step", "slower: mean +12%"],
    );
}
