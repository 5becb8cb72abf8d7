//! A gate passes only what it has judged, and pairs rows as their author would.

use super::made_up::{Program, Side, assert_gate, diff, gate};

fn steps(name: &'static str, count: usize) -> Side {
    Side::once(|program| program.calls(name, count, 1000.0))
}

#[test]
fn a_gate_that_can_judge_no_row_says_so() {
    for new in [steps("step", 3), steps("renamed", 40), steps("step", 0)] {
        assert_gate(
            gate(steps("step", 40), &new, ""),
            2,
            &["No row could be judged"],
        );
        diff(&steps("step", 40), &new, "").succeed();
    }
}

#[test]
fn a_new_side_that_was_cut_off_does_not_pass() {
    let crashing = |calls, time, ranks| {
        Side::new(0, 1, ranks, |program| {
            program.calls("step", calls, time);
            program.push("step", None);
            program.crashes = program.rank == ranks - 1;
        })
    };
    let whole = steps("step", 40);
    for new in [
        crashing(3, 1e3, 1),
        crashing(30, 1e3, 1),
        crashing(30, 1e3, 4),
    ] {
        assert_gate(gate(&whole, new, ""), 2, &["The new side was cut off"]);
    }
    assert_gate(gate(&whole, crashing(30, 2e3, 1), ""), 1, &["slower: "]);
    assert_gate(
        gate(crashing(40, 1e3, 1), crashing(30, 1e3, 1), ""),
        0,
        &["same"],
    );

    let file = std::fs::read(whole.as_ref().join("1-0.pftrace")).unwrap();
    let stump = tempfile::NamedTempFile::new().unwrap();
    for length in (0..file.len()).step_by(file.len() / 20) {
        std::fs::write(&stump, &file[..length]).unwrap();
        assert_eq!(gate(&whole, &stump, "").status.code(), Some(2), "{length}");
    }
}

/// Each range is called by some of those before it, or from outside. One of them goes.
#[test]
fn a_row_may_vanish_only_inside_judged_rows() {
    let mut statuses = std::collections::BTreeSet::new();
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let paths: Vec<Vec<usize>> = (0..3)
            .map(|_| (0..4).filter(|_| random.bool()).collect())
            .collect();
        let (gone, ignored) = (random.usize(1..4), random.usize(..4));
        let side = |without: usize| {
            Side::once(|program| {
                program.calls("other", 10, 1000.0);
                for path in paths.iter().cycle().take(30) {
                    let path: Vec<_> = path.iter().filter(|row| **row != without).collect();
                    path.iter()
                        .for_each(|row| program.push(&format!("r{row}"), None));
                    program.spend(1000.0);
                    path.iter().for_each(|_| program.pop());
                }
            })
        };
        let is_in_the_open = |path: &Vec<usize>| {
            path.contains(&gone) && path.iter().all(|row| *row >= gone || *row == ignored)
        };
        let status = if gone != ignored && paths.iter().any(is_in_the_open) {
            2
        } else {
            0
        };
        let outcome = gate(side(9), side(gone), &format!("--ignore r{ignored}"));
        assert_eq!(
            outcome.stdout.contains(&format!("`r{gone}`")),
            status == 2,
            "seed {seed}"
        );
        assert_gate(outcome, status, &["other", "same"]);
        statuses.insert(status);
    }
    assert_eq!(statuses.len(), 2);
}

#[test]
fn a_kernel_outside_judged_rows_may_not_vanish() {
    let with = |kernel: &'static str| {
        Side::once(|program| {
            (0..10).for_each(|_| program.range("step", |program| program.launch("gemm", 9e3)));
            program.range("once", |program| {
                (0..10).for_each(|_| program.launch(kernel, 1e3))
            });
        })
    };
    assert_gate(
        gate(with("sort"), with("sort2"), ""),
        2,
        &["Vanished", "sort (kernel"],
    );
}

#[test]
fn rows_of_one_name_keep_their_twins_when_lines_shift() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut times = vec![200.0, 600.0, 2000.0, 6000.0];
        random.shuffle(&mut times);
        let scopes = |file: &str, first_line: usize, times: &[f64]| {
            let step = |program: &mut Program| {
                for (line, time) in (first_line..).zip(times) {
                    program.call(&format!("{{}} @ {file}:{line}"), *time);
                }
            };
            Side::once(|program| (0..10).for_each(|_| program.range("step", step)))
        };
        let old = scopes("src/a.rs", 8, &times);
        let (file, line) = (
            ["src/a.rs", "src/b.rs"][random.usize(..2)],
            random.usize(6..12),
        );
        let mut edited = times.clone();
        match seed % 3 {
            0 => edited.insert(random.usize(..5), 60.0),
            1 => drop(edited.remove(random.usize(..4))),
            _ => {}
        }
        assert_gate(
            gate(&old, scopes(file, line, &edited), ""),
            0,
            &["No row is slower"],
        );

        let slower = random.usize(..4);
        times[slower] *= 1.5;
        let title = format!(".rs:{})", line + slower);
        assert_gate(
            gate(&old, scopes(file, line, &times), ""),
            1,
            &[&title, "slower: mean +50%"],
        );
    }
}

#[test]
fn functions_of_one_name_pair_by_their_paths() {
    let blocks = |functions: &[(&str, f64)]| {
        Side::once(|program| {
            for (module, time) in functions {
                program.calls(&format!("B::f @ app::{module}::B::f"), 10, *time);
            }
        })
    };
    let old = blocks(&[("enc", 1e3), ("dec", 5e3)]);
    assert_gate(
        gate(&old, blocks(&[("dec", 5e3), ("enc", 1e3)]), ""),
        0,
        &["enc", "same"],
    );
    assert_gate(
        gate(&old, blocks(&[("dec", 1e3), ("enc", 5e3)]), ""),
        1,
        &["enc", "slower"],
    );
    assert_gate(
        gate(&old, blocks(&[("dec", 5e3), ("moved", 2e3)]), ""),
        1,
        &["moved", "slower"],
    );
}

/// Steps that each launch a kernel. `work` replaces that launch in the steps from the 20th on.
fn launching(ranks: u64, work: fn(&mut Program)) -> Side {
    Side::new(0, 1, ranks, |program| {
        for step in 0..40 {
            program.range("step", |program| {
                if step < 20 {
                    program.launch("gemm", 500.0)
                } else {
                    work(program)
                }
                program.spend(1e3);
            });
        }
    })
}

#[test]
fn lost_kernels_and_events_do_not_pass() {
    let whole = launching(1, |program| program.launch("gemm", 500.0));
    let without_work = launching(1, Program::submit);
    assert_gate(
        gate(&whole, &without_work, ""),
        2,
        &["lacks the device work of 20 launches"],
    );
    assert_gate(
        gate(&without_work, &whole, "--ignore step"),
        0,
        &["gemm", "same"],
    );
    assert_gate(
        gate(&whole, steps("step", 40), ""),
        2,
        &["has no device work"],
    );
    let lossy = launching(1, |program| {
        program.launch("gemm", 500.0);
        program.lose(3);
    });
    assert_gate(gate(&whole, lossy, ""), 2, &["lost events", "full buffers"]);
}

#[test]
fn a_rank_may_not_be_missing_from_any_run() {
    let job = || Side::new(0, 3, 4, |program| program.calls("step", 10, 1e3));
    let old = job();
    for (files, lacks) in [
        (&["2-1"][..], "1 rank "),
        (&["1-3", "2-3", "3-3"], "1 rank "),
        (
            &[
                "1-1", "2-1", "3-1", "1-2", "2-2", "3-2", "1-3", "2-3", "3-3",
            ],
            "3 ranks",
        ),
    ] {
        let new = job();
        for file in files {
            std::fs::remove_file(new.as_ref().join(format!("{file}.pftrace"))).unwrap();
        }
        assert_gate(gate(&old, &new, ""), 2, &["The new side lacks", lacks]);
        assert_gate(gate(&new, &old, ""), 0, &["step", "same"]);
    }
}

#[test]
fn a_hot_range_after_many_names_does_not_pass_unseen() {
    let side = |hot| {
        Side::once(|program| {
            program.calls("other", 10, 1e3);
            (0..30_000).for_each(|index| program.call(&format!(" = name {index}"), 100.0));
            program.calls(" = hot", 20, hot);
        })
    };
    let outcome = gate(side(1e3), side(2e3), "");
    match outcome.status.code() {
        Some(1) => assert_gate(outcome, 1, &["hot", "slower"]),
        _ => assert_gate(outcome, 2, &["Too many names share", "(other names)"]),
    }
}
