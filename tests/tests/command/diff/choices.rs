//! `--by`, `--only`, `--ignore` and `--skip`.

use super::made_up::{Program, Side, assert_gate, diff, gate};
use crate::support::{command, json, number, row, rows};

#[test]
fn another_mix_of_sizes_passes_by_size() {
    let mix = |sizes: &[u64], time: f64| {
        Side::once(|program| {
            for size in sizes.repeat(10) {
                program.push("batch", Some(size));
                program.spend(time * size as f64);
                program.pop();
            }
        })
    };
    let old = mix(&[1, 1, 1, 2, 32], 200.0);
    let new = mix(&[1, 32, 32, 64], 200.0);
    assert_gate(gate(&old, &new, ""), 1, &["batch", "slower"]);
    assert_gate(
        gate(&old, &new, "--by size"),
        0,
        &["batch [size=2]", "vanished"],
    );
    assert_gate(
        gate(&old, mix(&[32], 300.0), "--by size"),
        1,
        &["batch [size=32]", "slower"],
    );
    assert_gate(
        gate(&old, mix(&[3], 200.0), "--by size"),
        2,
        &["No row could be judged"],
    );
    assert_gate(
        gate(&old, &new, "--by sise"),
        2,
        &["no annotation has `sise`", "size"],
    );
    for by in ["--by thread", "--by rank"] {
        assert_gate(gate(&old, &new, by), 1, &["batch [", "slower"]);
    }
}

#[test]
fn patterns_choose_the_rows() {
    let frames = |draw: f64| {
        let frame = |program: &mut Program| {
            program.call("Scene::draw @ game::render::Scene::draw", draw);
            program.call("wait, for next frame", 16e3 - draw);
        };
        Side::once(|program| (0..10).for_each(|_| program.range("frame", frame)))
    };
    let (old, new) = (frames(10e3), frames(5e3));
    assert_gate(gate(&old, &new, ""), 1, &["wait", "slower"]);
    for options in [
        &["--ignore", "wait, for next frame"][..],
        &["--ignore", "WAIT*"],
        &["--only", "draw"],
        &["--only", "game::render"],
        &["--only", "Scene::*,frame"],
        &["--only", "*", "--ignore", "frame", "--ignore", "*next*"],
    ] {
        let outcome = diff(&old, &new, "--fail-above 10%").args(options).succeed();
        assert!(
            !outcome.stdout.contains("wait") && outcome.stderr.is_empty(),
            "{options:?}"
        );
        assert_gate(outcome, 0, &["draw", "faster"]);
    }
    assert_gate(
        gate(&old, &new, "--only draw,drow"),
        2,
        &["`--only drow` matches no row"],
    );
    assert_gate(
        gate(&old, &old, "--ignore drow"),
        0,
        &["`--ignore drow` matches no row"],
    );
    assert_gate(
        gate(&old, &old, "--ignore *"),
        2,
        &["No row could be judged"],
    );
}

/// A training run from step `first` on. The steps differ, and the device lags behind them.
fn training(seed: u64, first: u64) -> Side {
    Side::new(0, 1, 2, |program| {
        program.push("main", None);
        if first == 0 {
            program.call("load", 7e3);
        }
        for step in first..12 {
            let mut random = fastrand::Rng::with_seed(seed * 1000 + step * 10 + program.rank);
            program.range("step", |program| {
                for _ in 0..random.u8(1..4) {
                    program.call("step::part", random.u16(..900).into());
                    program.launch("gemm", random.u16(1..3000).into());
                }
            });
        }
        program.pop();
    })
}

#[test]
fn skipping_gives_the_figures_of_a_run_without_those_calls() {
    for seed in 0..12 {
        let skipped = json(training(seed, 0).as_ref(), &format!("--skip step={seed}"));
        let expected = json(training(seed, seed).as_ref(), "");
        assert_eq!(rows(&skipped).len(), rows(&expected).len());
        for wanted in rows(&expected) {
            let found = row(&skipped, wanted["title"].as_str().unwrap());
            for key in ["calls", "total_ns", "self_ns", "device_ns"] {
                assert_eq!(found[key], wanted[key], "seed {seed}: {key} of {wanted}");
            }
        }
        assert_eq!(skipped["kernels"], expected["kernels"], "seed {seed}");
        assert_eq!(skipped["caveats"]["never_finished_work"], 0);
    }
}

#[test]
fn a_cold_call_is_skipped_on_both_sides_and_in_a_saved_report() {
    let with = |cold: f64, warm: f64| {
        Side::once(|program| {
            program.call("step", cold);
            program.calls("step", 9, warm);
        })
    };
    let old = with(255e3, 5e3);
    assert_eq!(
        number(row(&json(old.as_ref(), ""), "step"), "mean_ns"),
        30_000_000
    );
    let report = json(old.as_ref(), "--skip st*=1");
    assert_eq!(number(row(&report, "step"), "mean_ns"), 5_000_000);

    let new = with(100e3, 6e3);
    assert_gate(
        gate(&old, &new, "--skip step=1"),
        1,
        &["5.00 ms > 6.00 ms", "slower"],
    );
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, report.to_string()).unwrap();
    assert_gate(gate(&saved, &new, ""), 1, &["5.00 ms > 6.00 ms", "slower"]);
    assert_gate(
        gate(&saved, &new, "--skip step=2"),
        2,
        &["a different `--skip`"],
    );
    assert_gate(gate(&saved, &new, "--by name"), 2, &["a different `--by`"]);

    for (skip, cause) in [
        ("stop=1", "0 calls of `stop`"),
        ("step=11", "10 calls of `step`"),
        ("step", "such as step=3"),
    ] {
        assert_gate(gate(&old, &new, &format!("--skip {skip}")), 2, &[cause]);
        let report = command("report --skip").args([skip]).args([old.as_ref()]);
        assert_gate(report.finish(), 2, &[cause]);
    }
}
