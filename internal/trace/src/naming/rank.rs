//! Finds this process's rank in a parallel job, from its launcher's environment variables.

/// Each launcher's variable for the rank, and those for the number of ranks. Launchers that run
/// inside others come first.
const LAUNCHERS: [(&str, &[&str]); 10] = [
    ("RANK", &["WORLD_SIZE"]),
    ("OMPI_COMM_WORLD_RANK", &["OMPI_COMM_WORLD_SIZE"]),
    ("MV2_COMM_WORLD_RANK", &["MV2_COMM_WORLD_SIZE"]),
    ("PMI_RANK", &["PMI_SIZE"]),
    ("PALS_RANKID", &["PMI_SIZE"]),
    ("ALPS_APP_PE", &[]),
    ("JSM_NAMESPACE_RANK", &["JSM_NAMESPACE_SIZE"]),
    ("FLUX_TASK_RANK", &["FLUX_JOB_SIZE"]),
    ("PMIX_RANK", &["PMIX_SIZE", "SLURM_STEP_NUM_TASKS"]),
    (SLURM_RANK, &["SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"]),
];
const SLURM_RANK: &str = "SLURM_PROCID";

/// This process's rank, unless it has none or is known to be the job's only process.
pub fn rank() -> Option<u64> {
    rank_and_size(own_variable).map(|(rank, _)| rank)
}

/// How many ranks the job has, if this process is a rank and its launcher says so.
pub fn job_size() -> Option<u64> {
    rank_and_size(own_variable)?.1
}

fn own_variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// The rank and the job's size of a process whose environment `variable` reads.
pub fn rank_and_size(variable: impl Fn(&str) -> Option<String>) -> Option<(u64, Option<u64>)> {
    let value = |name: &str| unquoted(&variable(name)?);
    let number = |name: &str| value(name)?.parse().ok();
    for (rank_variable, size_variables) in LAUNCHERS {
        let Some(rank) = number(rank_variable) else {
            continue;
        };
        let size = size_variables.iter().copied().find_map(number);
        let is_script =
            rank_variable == SLURM_RANK && is_batch_script(|name| value(name).is_some());
        let is_alone = size == Some(1) || is_script;
        return (rank > 0 || !is_alone).then_some((rank, size));
    }
    None
}

/// Whether the process is a Slurm batch script. Slurm calls the script task 0, though only `srun`
/// starts the job's tasks.
fn is_batch_script(is_set: impl Fn(&str) -> bool) -> bool {
    let step_variables = ["SLURM_STEP_ID", "SLURM_STEPID", "SLURM_STEP_NUM_TASKS"];
    (is_set("SLURM_JOB_ID") || is_set("SLURM_JOBID")) && !step_variables.into_iter().any(is_set)
}

/// Removes the spaces and quotes that a `.env` file leaves around a value. Returns `None` if
/// nothing is left.
fn unquoted(value: &str) -> Option<String> {
    let value = value.trim_matches(|c: char| c.is_whitespace() || "\"'".contains(c));
    (!value.is_empty()).then(|| value.into())
}
