//! Rehearses the checks of `tools/gpu-check` on the stand-in and on the H100's profiles.

use crate::support::{on_stand_in, program};
use gpu_annotate_tests::{Outcome, Run, cargo, repository};
use std::path::PathBuf;

const ONE_CHECK: &str = "
import sys
from pathlib import Path
from gpu_check.checks import kernels
from gpu_check.harness import Machine
from gpu_check.runner import judge
print(*judge(getattr(kernels, sys.argv[1]), Machine(Path(sys.argv[2]), Path.cwd())))
";

fn rehearse(check: &str, mode: &str) -> Outcome {
    let run = Run::program("python3")
        .args(["-B", "-c", ONE_CHECK, check])
        .args([program().parent().unwrap()])
        .env("PYTHONPATH", repository("tools"))
        .env("STAND_IN_MODE", mode);
    on_stand_in(run).succeed()
}

/// The host must launch within a head start, which a busy machine may take a few tries to do.
#[test]
fn counts_and_times_pass_on_a_true_device() {
    for check in [
        "check_plain_launches_agree_with_events",
        "check_two_streams_agree_with_events",
        "check_cublas_agrees_with_events",
        "check_a_graph_agrees_with_events",
        "check_kernels_have_times_after_a_late_start_and_an_idle_gpu",
        "check_a_capture_on_a_busy_gpu_counts_what_it_lacks",
        "check_another_client_of_cupti_is_named",
        "check_a_capture_after_a_long_standby_is_whole",
    ] {
        let passes = |_| {
            let verdict = rehearse(check, "").stdout;
            println!("{check}: {verdict}");
            verdict.starts_with("pass ")
        };
        assert!((0..5).any(passes));
    }
}

#[test]
fn missing_kernels_fail() {
    let verdict = rehearse("check_plain_launches_agree_with_events", "untimed").stdout;
    assert!(verdict.starts_with("fail 20 of 22 recorded"), "{verdict}");
}

/// A script whose arguments are the command's folder, a table of cases, and pairs of title and file.
const JUDGE_FILES: &str = "
import sys
from pathlib import Path
from gpu_check import right_values
from gpu_check.harness import Machine
from gpu_check.recording import Report
from gpu_check.runner import judge
machine = Machine(Path(sys.argv[1]), Path.cwd())
for title, file in zip(sys.argv[3::2], sys.argv[4::2]):
    case = getattr(right_values, sys.argv[2])[title]
    print(*judge(lambda _: case.judge(Report(machine, Path(file))), machine))
";

/// Returns the verdicts of the cases with these titles, in the given table of `right_values`.
fn judge(table: &str, cases: &[(&str, PathBuf)]) -> Vec<String> {
    let mut run = Run::program("python3")
        .args(["-B", "-c", JUDGE_FILES])
        .args([cargo::command().parent().unwrap()])
        .args([table])
        .env("PYTHONPATH", repository("tools"));
    for (title, file) in cases {
        run = run.args([title]).args([file]);
    }
    let stdout = run.succeed().stdout;
    println!("{stdout}");
    let verdicts = stdout.lines().filter_map(|line| line.split(' ').next());
    let verdicts = verdicts.filter(|word| ["pass", "fail"].contains(word));
    verdicts.map(String::from).collect()
}

#[test]
fn the_right_values_are_those_of_the_h100s_profiles_and_of_no_other_program() {
    let cases = [
        ("graph by node", "graph-node"),
        ("clones, updates and branches", "graph_kin-node"),
        ("helper threads", "threads"),
        ("futures", "tasks"),
        ("a starved GPU", "starve"),
        ("waits", "waits"),
        ("memory", "memory"),
        ("names", "streams"),
        ("a fault", "fault"),
    ];
    let file = |name| repository(&format!("tests/h100/nsys/{name}.sqlite.gz"));
    let right = cases.map(|(title, name)| (title, file(name)));
    assert_eq!(judge("FOR_NSYS", &right), ["pass"; 9]);
    let wrong = cases.map(|(title, _)| (title, file("graph")));
    assert_eq!(judge("FOR_NSYS", &wrong), ["fail"; 9]);
}
