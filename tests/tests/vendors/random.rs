//! Seeded random programs that pause, resume and fork, under each tool alone and under all.

use crate::pauses::under_rocprofv3;
use gpu_annotate_tests::{Outcome, Run, Tool};
use std::collections::BTreeMap;

const SEEDS: u64 = 10;

fn program(seed: u64) -> Run {
    Run::scenario(&format!("random {seed} rough"))
}

/// Returns the paths that each process should have, and the id of the first process.
fn model<'a>(outcome: &'a Outcome, view: &str) -> (BTreeMap<u32, Vec<&'a str>>, u32) {
    let mut paths = BTreeMap::<u32, Vec<_>>::new();
    for line in outcome.stdout.lines() {
        let (process, rest) = line.split_once(' ').unwrap();
        let own = paths.entry(process.parse().unwrap()).or_default();
        own.extend(rest.strip_prefix(view).map(str::trim_start));
    }
    // A child takes only a few steps.
    let longest = paths.iter().max_by_key(|(_, paths)| paths.len());
    let first = *longest.unwrap().0;
    (paths, first)
}

fn check(outcome: &Outcome, tool: Tool) {
    let (source, view) = match tool {
        Tool::Nvtx => ("nvtx", "all"),
        Tool::Roctx => ("roctx", "unpaused"),
        Tool::Recorder => {
            let (paths, first) = model(outcome, "unpaused");
            return assert_eq!(outcome.timeline(tool).paths_with_overlaps(), paths[&first]);
        }
    };
    let log = outcome.log(source);
    for (process, paths) in model(outcome, view).0 {
        let timeline = log.of_process(process).timeline();
        assert!(timeline.is_balanced());
        assert_eq!(timeline.paths_with_overlaps(), paths);
    }
}

#[test]
fn each_tool_alone_sees_what_the_model_says() {
    for seed in 0..SEEDS {
        for tool in Tool::ALL {
            println!("seed {seed} under {tool:?}");
            let outcome = program(seed).under(tool).succeed();
            assert_eq!(outcome.complaints(), [""; 0]);
            check(&outcome, tool);
        }
    }
}

#[test]
fn and_so_they_do_together() {
    let mut children = 0;
    for seed in 0..SEEDS {
        let outcome = program(seed).under_all().succeed();
        assert_eq!(outcome.complaints(), [""; 0]);
        for tool in Tool::ALL {
            println!("seed {seed} under {tool:?}");
            check(&outcome, tool);
        }
        children += model(&outcome, "all").0.len() - 1;
    }
    assert!(children > 20);
}

#[test]
fn as_do_the_tools_with_more_rules() {
    for seed in 0..SEEDS {
        println!("seed {seed}");
        check(&under_rocprofv3(program(seed), 6).succeed(), Tool::Roctx);
        let plain_nsys = program(seed)
            .under(Tool::Nvtx)
            .env("STAND_IN_MODE", "no-children");
        let outcome = plain_nsys.succeed();
        let (paths, first) = model(&outcome, "all");
        let timeline = outcome.log("nvtx").of_process(first).timeline();
        assert_eq!(timeline.paths_with_overlaps(), paths[&first]);
    }
}
