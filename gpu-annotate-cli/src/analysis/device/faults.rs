//! Failed CUDA calls, and the calls in which a program hung or met a fault of the GPU.

use super::joined::{Call, Joined};
use foldhash::HashMap;
use gpu_annotate_trace::Key;
use std::collections::BTreeMap;

/// How often each function returned each error code in each range. `None` is outside any range.
pub type Errors = BTreeMap<(Option<Key<'static>>, String, u32), u64>;

/// A call that never returned, or the first wait that reported an error.
pub struct Stall {
    pub thread: String,
    pub call: String,
    pub range: Option<Key<'static>>,
    /// How long the thread was in the call.
    pub duration: u64,
    /// The error code, or 0 if the call never returned.
    pub error: u32,
    /// The kernels that were launched since the last wait that succeeded, in order, with their counts.
    /// `None` stands for launches whose kernels are not known.
    pub suspects: Vec<(Option<String>, u64)>,
}

pub fn count_errors(joined: &Joined, errors: &mut Errors) {
    for call in joined
        .calls
        .iter()
        .filter(|call| call.error != 0 && call.began >= joined.since)
    {
        let place = (
            joined.key(call.scope).cloned(),
            joined.name(call.name).into(),
            call.error,
        );
        *errors.entry(place).or_default() += 1;
    }
}

pub fn stalls(joined: &Joined) -> Vec<Stall> {
    // A fault of the GPU is reported by every later call, so only the first one says anything.
    let fault = joined
        .calls
        .iter()
        .find(|call| call.error != 0 && (call.is_synchronizing || is_device_fault(call.error)));
    let hung = joined.calls.iter().filter(|call| call.is_unfinished);
    let stall = |call: &Call| Stall {
        thread: joined.threads[call.thread as usize].thread.title.clone(),
        call: joined.name(call.name).into(),
        range: joined.key(call.scope).cloned(),
        duration: call.ended - call.began,
        error: call.error,
        suspects: suspects(joined, call),
    };
    fault.into_iter().chain(hung).map(stall).collect()
}

/// Whether CUDA's error code reports what a kernel did, and not what was wrong with the call.
fn is_device_fault(code: u32) -> bool {
    matches!(code, 700 | 702 | 710 | 714..=719)
}

fn suspects(joined: &Joined, stalled: &Call) -> Vec<(Option<String>, u64)> {
    let succeeded = joined.waits.iter().map(|wait| &wait.call).filter(|call| {
        call.is_synchronizing
            && call.error == 0
            && !call.is_unfinished
            && call.ended <= stalled.began
    });
    let last_good = succeeded.map(|call| call.began).max().unwrap_or(0);
    let of_work = joined.work.iter().chain(&joined.invalid_work);
    let of_work: HashMap<_, _> = of_work
        .filter_map(|work| Some((work.launch?, joined.kernel_name(work))))
        .collect();

    let mut since: Vec<_> = (0..)
        .zip(&joined.launches)
        .filter(|(_, launch)| {
            (launch.has_work || launch.lacks_work())
                && last_good < launch.began
                && launch.began <= stalled.began
        })
        .collect();
    since.sort_by_key(|(_, launch)| launch.began);
    let (mut suspects, mut places) = (Vec::new(), HashMap::default());
    for (index, launch) in since {
        let name = launch
            .name
            .map(|name| joined.name(name))
            .or(of_work.get(&index).copied());
        let name = name.filter(|name| !name.is_empty());
        let place = *places.entry(name).or_insert_with(|| {
            suspects.push((name.map(String::from), 0));
            suspects.len() - 1
        });
        suspects[place].1 += 1;
    }
    suspects
}
