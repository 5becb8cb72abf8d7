//! Which rank of a job each process is.

use super::database::{Database, integer};
use super::ids::ProcessKey;
use super::session::Session;
use anyhow::Result;
use foldhash::HashMap;
use gpu_annotate_trace::naming::rank_and_size;

/// A rank, and the number of ranks in its job if that is known.
pub type Rank = (u64, Option<u64>);

pub fn load(database: &Database, session: &Session) -> Result<HashMap<ProcessKey, Rank>> {
    let mut ranks = HashMap::default();
    let is_one_rank = is_one_rank(database, session)?;
    if let Some(rank) = rank_of_nsys(database)?.filter(|_| is_one_rank) {
        ranks.extend(session.processes.keys().map(|key| (*key, rank)));
    }
    // With `-t mpi`, nsys names a thread of each process after its rank.
    for (thread, name) in &session.thread_names {
        if let Some(Ok(rank)) = name.strip_prefix("MPI Rank ").map(str::parse) {
            let key = ProcessKey::of(*thread);
            let size = ranks.get(&key).and_then(|(_, size)| *size);
            ranks.insert(key, (rank, size));
        }
    }
    database.each("MPI_RANKS", "globalTid? rank?", |row| {
        if let [Some(thread), Some(rank @ 0..)] = [0, 1].map(|at| integer(row, at)) {
            let rank = (rank as u64, None);
            ranks.entry(ProcessKey::of(thread)).or_insert(rank);
        }
        Ok(())
    })?;
    Ok(ranks)
}

/// The rank in nsys's own environment, as when a launcher starts one nsys for each rank.
fn rank_of_nsys(database: &Database) -> Result<Option<Rank>> {
    let assignments = database.capture_settings("PROCESS_0:ENVIRONMENT_VARIABLE")?;
    let pairs = assignments.iter().filter_map(|text| text.split_once('='));
    let variables: HashMap<_, _> = pairs.collect();
    Ok(rank_and_size(|name| Some((*variables.get(name)?).into())))
}

/// Whether the session's processes are one rank and its children.
///
/// They are not if nsys started a second launcher, such as `torchrun` on each node of a Slurm job.
/// Then several processes use GPUs, and the one that nsys started has no events.
fn is_one_rank(database: &Database, session: &Session) -> Result<bool> {
    let mut started_has_events = false;
    let condition = "text like 'Process was launched by the profiler%'";
    database.each_where("DIAGNOSTIC_EVENT", "globalPid?", condition, |row| {
        let started = ProcessKey::of(integer(row, 0).unwrap_or(0));
        started_has_events |= session.processes.contains_key(&started);
        Ok(())
    })?;
    let processes = session.processes.values();
    Ok(started_has_events || processes.filter(|it| it.last_work.is_some()).count() <= 1)
}
