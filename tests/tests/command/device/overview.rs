//! The step and the findings, on programs that have one known fault each.

use super::{MS, Script, US, assert_near, list, text_of};
use crate::support::{assert_line, command};
use fastrand::Rng;
use serde_json::{Value, json};

fn repeat(count: usize, mut step: impl FnMut(&mut Script, usize)) -> Script {
    let mut script = Script::new();
    script.range("main", |script| {
        (0..count).for_each(|index| step(script, index))
    });
    script
}

fn overview_of(script: &Script, options: &str) -> Value {
    script.export.report(options)["overview"].take()
}

fn first_finding(overview: &Value) -> Value {
    let first = &overview["findings"][0];
    json!([first["kind"], first["name"], first["wait"]["name"]])
}

/// Each of the three faults is planted at a random size, among random harmless ranges.
#[test]
fn a_planted_fault_is_the_first_finding_and_its_saving_is_what_its_fix_gains() {
    for seed in 0..30 {
        let mut random = Rng::with_seed(seed);
        let (size, layers, warm_up) = (random.u64(2..9) * MS, random.u64(1..5), random.usize(..3));
        let program = |size: u64| {
            repeat(9, |script, index| {
                script.range("step", |script| {
                    script.now += if index < warm_up { 200 * MS } else { 0 };
                    script.compute("prepare", if seed % 3 == 0 { size } else { 0 });
                    script.range("tiny", |script| {
                        for _ in 0..if seed % 3 == 1 { 100 } else { 0 } {
                            script.now += size / 100;
                            script.launch("add", US);
                        }
                    });
                    for _ in 0..layers {
                        script.range("layer", |script| script.launch("gemm", MS));
                    }
                    script.range("big", |script| {
                        script.launch("big", if seed % 3 == 2 { 3 * size } else { US })
                    });
                    script.range("log", Script::wait);
                });
            })
        };
        let (faulty, fixed) = (
            overview_of(&program(size), ""),
            overview_of(&program(0), ""),
        );
        let expected = [
            json!(["starved", "prepare", "log"]),
            json!(["launch_bound", "tiny", null]),
            json!(["device_bound", "big", null]),
        ];
        assert_eq!(
            first_finding(&faulty),
            expected[seed as usize % 3],
            "seed {seed}: {faulty}"
        );
        assert_eq!(
            json!([faulty["step"], faulty["steps"], faulty["warm_up_steps"]]),
            json!(["step", 9 - warm_up, warm_up])
        );
        let number = |value: &Value| value.as_f64().unwrap();
        let (gain, saves) = (
            number(&faulty["step_ns"]) - number(&fixed["step_ns"]),
            number(&faulty["findings"][0]["saves_ns"]),
        );
        assert!(
            0.99 * gain <= saves && saves <= 1.3 * gain,
            "seed {seed}: {gain}, {faulty}"
        );
    }
}

#[test]
fn a_host_that_runs_ahead_has_the_devices_step() {
    let script = repeat(8, |script, _| {
        script.range("step", |script| script.launch("gemm", 10 * MS))
    });
    let overview = overview_of(&script, "");
    assert_near(&overview["step_ns"], 10.0);
    assert_near(&overview["busy_ns"], 10.0);
    assert_eq!(
        first_finding(&overview),
        json!(["device_bound", "step", null])
    );
}

#[test]
fn work_between_the_calls_belongs_to_the_step() {
    let script = repeat(8, |script, _| {
        script.range("forward", |script| script.launch("gemm", 3 * MS));
        script.range("update", |script| script.launch("adam", 2 * MS));
        script.wait();
        script.compute("load", 4 * MS);
    });
    let overview = overview_of(&script, "");
    assert_eq!(
        json!([overview["step"], overview["launches"]]),
        json!(["forward", 2])
    );
    assert_near(&overview["step_ns"], 9.0);
    assert_eq!(first_finding(&overview), json!(["starved", "load", "main"]));
    assert_eq!(overview_of(&script, "--over update")["step"], "update");
}

#[test]
fn only_a_range_counts_between_steps() {
    for in_range in [true, false] {
        let script = repeat(8, |script, _| {
            script.range("request", |script| {
                script.launch("gemm", 3 * MS);
                script.wait();
            });
            match in_range {
                true => script.compute("parse", 4 * MS),
                false => script.now += 4 * MS,
            }
        });
        let overview = overview_of(&script, "");
        assert_near(&overview["step_ns"], 3.0);
        assert_eq!(
            overview["findings"][0]["name"],
            if in_range { "parse" } else { "request" }
        );
    }
}

#[test]
fn an_occasional_stall_counts_with_its_mean() {
    let script = repeat(20, |script, index| {
        script.range("step", |script| {
            script.launch("gemm", 2 * MS);
            script.wait();
            if index % 10 == 5 {
                script.compute("checkpoint", 50 * MS);
            }
        });
    });
    let overview = overview_of(&script, "");
    assert_eq!(overview["findings"][0]["name"], "checkpoint");
    assert_near(&overview["findings"][0]["saves_ns"], 5.0);
}

#[test]
fn many_short_ranges_are_one_finding_in_their_parent() {
    let script = repeat(6, |script, _| {
        script.range("step", |script| {
            script.range("augment", |script| {
                for name in 'a'..='z' {
                    script.compute(&name.to_string(), 200 * US);
                }
            });
            script.launch("gemm", 10 * MS);
            script.wait();
        });
    });
    let overview = overview_of(&script, "");
    assert_eq!(list(&overview["findings"]).len(), 1);
    assert_eq!(overview["findings"][0]["name"], "augment");
    assert_near(&overview["findings"][0]["saves_ns"], 5.2);
}

#[test]
fn without_a_repeated_range_the_whole_run_is_described() {
    let script = repeat(2, |script, _| {
        script.compute("compile", 80 * MS);
        script.launch("gemm", 10 * MS);
    });
    let overview = overview_of(&script, "");
    assert_eq!(overview["step"], Value::Null);
    assert_near(&overview["step_ns"], 90.0);
    assert_eq!(
        first_finding(&overview),
        json!(["starved", "compile", null])
    );
}

#[test]
fn the_rank_that_the_others_wait_for_leads() {
    let mut script = Script::new();
    for process in 1..=4 {
        (script.process, script.now, script.busy_until) = (process, MS, 0);
        let own = if process == 3 { 18 * MS } else { 4 * MS };
        for _ in 0..10 {
            script.range("step", |script| {
                script.launch("gemm", own);
                script.launch("ncclDevKernel_AllReduce", 20 * MS - own);
                script.wait();
            });
        }
    }
    let text = text_of(&script.export, "");
    assert!(
        text.starts_with("CUDA 2 [process 3] holds up the others: its collectives take 2.00 ms"),
        "{text}"
    );
    assert_line(
        &text_of(&script.export, "--idle"),
        &["CUDA 0", "200 ms", "160 ms"],
    );
}

#[test]
fn diff_gives_the_mean_step_where_the_median_hides_a_stall() {
    let with_stalls = |stall: u64| {
        let script = repeat(12, |script, index| {
            script.range("step", |script| {
                script.compute("save", if index % 4 == 3 { stall } else { US });
                script.launch("gemm", 10 * MS);
                script.wait();
            })
        });
        script.export.in_folder()
    };
    let [old, new] = [US, 8 * MS].map(with_stalls);
    let diff = |new| command("diff").args([old.path(), new]).succeed().stdout;
    assert_line(
        &diff(new.path()),
        &["about the same time", "the mean one takes 20% longer"],
    );
    assert!(!diff(old.path()).contains("the mean one"));
}
