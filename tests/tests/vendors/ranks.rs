//! The ranks that launchers give.

use crate::steps;

/// Returns the name of the trace that a program writes with these environment variables.
fn trace_name(variables: &str, output: &str) -> String {
    let mut run = steps("mark:a")
        .env("GPU_ANNOTATE", "trace")
        .env("GPU_ANNOTATE_OUTPUT", output);
    for variable in variables.split(' ') {
        let (name, value) = variable.split_once('=').unwrap();
        run = run.env(name, value);
    }
    let traces = run.succeed().traces();
    assert_eq!(traces.len(), 1);
    traces[0].file_stem().unwrap().to_str().unwrap().into()
}

#[test]
fn each_rank_has_its_number() {
    for variables in [
        "PALS_RANKID=3",
        "ALPS_APP_PE=3",
        "FLUX_TASK_RANK=3 FLUX_JOB_SIZE=4",
        "MV2_COMM_WORLD_RANK=3 MV2_COMM_WORLD_SIZE=4",
        "JSM_NAMESPACE_RANK=3",
        "SLURM_PROCID=3 SLURM_NTASKS=4 SLURM_STEP_NUM_TASKS=4",
        // A launcher inside a batch job, whose own task is 0.
        "PALS_RANKID=3 SLURM_PROCID=0 SLURM_JOB_ID=9",
        "FLUX_TASK_RANK=3 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2",
        "MV2_COMM_WORLD_RANK=3 FLUX_TASK_RANK=0",
        "RANK=x PALS_RANKID=3",
    ] {
        assert_eq!(trace_name(variables, "r%r.pftrace"), "r3", "{variables}");
        assert_eq!(trace_name(variables, "t.pftrace"), "t-rank3", "{variables}");
    }
}

#[test]
fn the_first_of_several_is_rank_0() {
    for variables in [
        "PALS_RANKID=0",
        "FLUX_TASK_RANK=0 FLUX_JOB_SIZE=2",
        "SLURM_PROCID=0 SLURM_JOB_ID=9 SLURM_NTASKS=2 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2",
        "SLURM_PROCID=0 SLURM_NTASKS=2",
    ] {
        assert_eq!(trace_name(variables, "t.pftrace"), "t-rank0", "{variables}");
    }
}

#[test]
fn a_lone_task_keeps_its_name() {
    for variables in [
        "SLURM_PROCID=0 SLURM_JOB_ID=9",
        "SLURM_PROCID=0 SLURM_JOB_ID=9 SLURM_NTASKS=1",
        // The batch script itself, and `srun -n 1`, in a job of four tasks.
        "SLURM_PROCID=0 SLURM_JOB_ID=9 SLURM_NTASKS=4",
        "SLURM_PROCID=0 SLURM_JOB_ID=9 SLURM_NTASKS=4 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1",
        "FLUX_TASK_RANK=0 FLUX_JOB_SIZE=1",
        "MV2_COMM_WORLD_RANK=0 MV2_COMM_WORLD_SIZE=1",
        "PMIX_RANK=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1",
    ] {
        assert_eq!(trace_name(variables, "t.pftrace"), "t", "{variables}");
    }
}
