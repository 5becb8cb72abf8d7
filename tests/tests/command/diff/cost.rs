//! The gate judges what the user pays: waits, graphs, members, processes, hangs and whole runs.

use super::made_up::{Program, Side, assert_gate, diff, gate, slower_rows};

fn titles(names: &[&str]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

fn twenty_steps(runs: u64, step: impl Fn(&mut Program)) -> Side {
    Side::new(0, runs, 1, |program| {
        (0..20).for_each(|_| program.range("step", &step))
    })
}

/// `forward` launches a kernel, and one of the two ranges then waits for it inside a range of its own.
fn decoding(runs: u64, host: f64, kernel: f64, waiter: &'static str) -> Side {
    twenty_steps(runs, |program| {
        for (name, time) in [("forward", host), ("sample", 200.0)] {
            program.range(name, |program| {
                if name == "forward" {
                    program.launch("gemm", kernel);
                }
                program.spend(time);
                if name == waiter {
                    program.range("item", Program::synchronize);
                }
            });
        }
    })
}

#[test]
fn a_wait_that_grows_or_moves_is_not_the_waiting_rows_cost() {
    for runs in [1, 5] {
        let old = decoding(runs, 4e3, 5e3, "sample");
        for new in [
            decoding(runs, 100.0, 5e3, "sample"),
            decoding(runs, 4e3, 5e3, "forward"),
        ] {
            assert_eq!(slower_rows(&old, new), (0, Vec::new()));
        }
        let slower = titles(&["(whole run)", "forward", "gemm", "step"]);
        assert_eq!(
            slower_rows(&old, decoding(runs, 4e3, 10e3, "sample")),
            (1, slower)
        );
    }
}

#[test]
fn a_step_is_slower_when_its_work_takes_longer_to_finish() {
    // The kernels and the host's own time stay the same, but they no longer overlap.
    let side = |overlaps: bool| {
        twenty_steps(1, |program| {
            program.launch("gemm", 4e3);
            if !overlaps {
                program.synchronize();
            }
            program.call("load", 4e3);
            program.synchronize();
        })
    };
    assert_gate(
        gate(side(true), side(false), ""),
        1,
        &["step", "slower: latency +100%"],
    );
}

#[test]
fn a_full_launch_queue_blames_only_the_slower_kernel() {
    let side = |matmul: f64| {
        Side::once(|program| {
            for _ in 0..1500 {
                for (name, time) in [("matmul", matmul), ("add", 100.0)] {
                    program.range(name, |program| {
                        program.wait_for_room();
                        program.launch(&format!("{name} kernel"), time);
                    });
                }
            }
            program.synchronize();
        })
    };
    let slower = titles(&["(whole run)", "matmul", "matmul kernel"]);
    assert_eq!(slower_rows(side(1e3), side(1.5e3)), (1, slower));
}

#[test]
fn a_captured_range_is_judged_for_each_replay() {
    let layers = ["attention", "mlp", "attention", "mlp"];
    let eager = twenty_steps(1, |program| {
        layers
            .iter()
            .for_each(|name| program.range(name, |program| program.launch("kernel", 300.0)));
        program.synchronize();
    });
    // Several replays may share the range around their launches.
    let graph = |attention: f64, replays_in_step| {
        Side::once(|program| {
            program.capture(&layers);
            program.call("warm-up", 1.0);
            for _ in 0..20 {
                program.range("step", |program| {
                    (0..replays_in_step)
                        .for_each(|_| program.replay("kernel", &[attention, 300.0].repeat(2)));
                    program.synchronize();
                });
            }
        })
    };
    let same = graph(300.0, 1);
    assert_gate(
        gate(&eager, &same, ""),
        0,
        &["attention", "300 µs", "same, now in a graph"],
    );
    for old in [&eager, &same] {
        assert_gate(
            gate(old, graph(450.0, 1), ""),
            1,
            &["attention", "300 µs > 450 µs", "slower: device +50%"],
        );
    }
    let options = "--skip warm-up=1 --only attention,mlp";
    assert_gate(
        gate(&same, graph(300.0, 3), options),
        0,
        &["attention", "same"],
    );
    assert_gate(
        gate(&same, graph(450.0, 3), options),
        1,
        &["attention", "slower: device +50%"],
    );
}

#[test]
fn a_member_of_a_folded_row_can_be_slower() {
    for runs in [1, 5] {
        let layers = |host: f64, device: f64| {
            twenty_steps(runs, |program| {
                for (name, host, device) in [("Conv_1", 9e3, 9e3), ("Conv_2", host, device)] {
                    program.range(&format!("Conv_{{}} = {name}"), |program| {
                        program.launch("conv", device);
                        program.spend(host);
                    });
                }
            })
        };
        let old = layers(400.0, 200.0);
        assert_gate(
            gate(&old, layers(800.0, 200.0), ""),
            1,
            &["Conv_2 in Conv_{}", "slower: mean +99%"],
        );
        assert_gate(
            gate(&old, layers(400.0, 400.0), ""),
            1,
            &["Conv_2 in Conv_{}", "slower: device +100%"],
        );

        let serving = |decode: f64| {
            Side::new(0, runs, 1, |program| {
                for request in 0..10 {
                    program.call(&format!("{{}} tokens = {} tokens", 500 + request), 100e3);
                    program.calls("{} tokens = 1 tokens", 10, decode);
                }
            })
        };
        assert_gate(
            gate(serving(1e3), serving(1.25e3), ""),
            1,
            &["1 tokens in", "slower: mean +25%"],
        );
    }
}

#[test]
fn one_of_several_processes_without_ranks_can_be_slower() {
    for runs in [1, 5] {
        let workers = |seed, slow: u64| {
            Side::without_ranks(seed, runs, 8, |program| {
                let time = if program.rank == slow { 1.5e3 } else { 1e3 } * program.jitter(0.02);
                program.calls("step", 20, time);
            })
        };
        assert_gate(
            gate(workers(1, 9), workers(2, 3), ""),
            1,
            &["step", "slower: mean", "in 1 process"],
        );
        // Nothing but its time identifies a process.
        assert_gate(gate(workers(1, 5), workers(2, 3), ""), 0, &["step", "same"]);
    }
}

#[test]
fn a_hang_fails_though_the_process_exits_in_order() {
    let whole = |runs| Side::new(0, runs, 1, |program| program.calls("step", 40, 10e3));
    let hung = |runs, hangs: u32, range: Option<&'static str>| {
        let left = std::cell::Cell::new(hangs);
        Side::new(0, runs, 1, |program| {
            program.calls("step", 20, 10e3);
            if left.replace(left.get().saturating_sub(1)) == 0 {
                return program.calls("step", 20, 10e3);
            }
            range.into_iter().for_each(|name| program.push(name, None));
            program.spend(15e6);
        })
    };
    for (runs, hangs) in [(1, 1), (5, 5), (5, 1)] {
        assert_gate(
            gate(whole(runs), hung(runs, hangs, Some("step")), ""),
            1,
            &["step", "slower: open for 15.0 s"],
        );
    }
    for (runs, range) in [(1, None), (5, None), (1, Some("barrier"))] {
        assert_gate(
            gate(whole(runs), hung(runs, 5, range), ""),
            1,
            &["(whole run)", "slower"],
        );
    }
}

#[test]
fn a_range_that_is_always_open_at_the_exit_is_no_hang() {
    let server = |requests| {
        Side::once(|program| {
            program.push("serve", None);
            program.calls("request", requests, 10e3);
        })
    };
    assert_eq!(slower_rows(server(20), server(200)), (0, Vec::new()));
}

#[test]
fn the_whole_run_is_judged_for_the_same_work() {
    for runs in [1, 5] {
        let kernels = |count, extra: f64, stall: f64| {
            Side::new(0, runs, 1, |program| {
                for _ in 0..count {
                    program.launch("gemm", 100.0);
                    if extra > 0.0 {
                        program.launch("transpose", extra);
                    }
                    program.spend(stall);
                }
            })
        };
        let old = kernels(110, 0.0, 0.0);
        for new in [
            kernels(110, 50.0, 0.0),
            kernels(110, 0.0, 45e3),
            kernels(220, 0.0, 45e3),
        ] {
            assert_eq!(slower_rows(&old, new), (1, titles(&["(whole run)"])));
        }
        for count in [30, 110, 1000] {
            assert_eq!(slower_rows(&old, kernels(count, 0.0, 0.0)), (0, Vec::new()));
        }
        for options in [
            ["--ignore", "transpose"],
            ["--only", "gemm"],
            ["--ignore", "(whole run)"],
        ] {
            let new = kernels(110, 80.0, 0.0);
            diff(&old, &new, "--fail-above 10%").args(options).succeed();
        }
    }
}
