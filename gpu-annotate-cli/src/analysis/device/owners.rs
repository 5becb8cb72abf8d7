//! Lists the threads that helper threads launched their work for, for `merge` to show as phases.

use super::collector::Collector;
use crate::analysis::query::Query;
use crate::model::Source;
use foldhash::HashMap;

/// For the id of each launch that is charged by inference, the id of the thread whose ranges pay.
pub fn of_inferred_launches(process: &dyn Source) -> HashMap<u64, u64> {
    let query = Query::default();
    let mut collector = Collector::new(&query, process);
    process.replay(&mut collector);
    let joined = collector.finish(&query, process);
    let owners = joined.work.iter().filter_map(|work| {
        let payers = joined.launches[work.launch? as usize].payers;
        let thread = payers
            .is_inferred()
            .then(|| joined.scopes[payers.phase()].thread)?;
        Some((work.id, joined.threads[thread as usize].thread.id))
    });
    owners.collect()
}
