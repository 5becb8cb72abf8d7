//! The checks of `tools/gpu-check` for kernels, rehearsed on the stand-in.

use crate::support::{on_stand_in, program};
use gpu_annotate_tests::{Outcome, Run, repository};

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
