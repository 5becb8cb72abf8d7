//! Uses loom to check every interleaving of a call site's first calls, of `Lock` and of `Ring`. It
//! compiles the library's own source files against loom's primitives.

#![allow(dead_code, reason = "the library uses the rest of these files")]

// The included files import from `crate` or from `gpu_annotate_core`. Both must resolve to here.
extern crate self as gpu_annotate_core;

#[path = "../../internal/core/src/hint.rs"]
mod hint;
#[path = "../../internal/core/src/lock.rs"]
mod lock;
#[path = "../../internal/core/src/sync/ring.rs"]
mod ring;
#[path = "../../internal/engine/src/callsite/site_state.rs"]
mod site_state;
#[path = "../../internal/core/src/sync/slot.rs"]
mod slot;
mod stand_ins;

use stand_ins::{fork, primitives, thread, wait};

mod sync {
    pub(crate) use crate::{primitives, slot, wait};
}

use lock::Lock;
use loom::sync::Arc;
use loom::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use loom::thread::{spawn, yield_now};
use ring::Ring;
use site_state::SiteState;
use slot::Slot;

#[derive(Debug, PartialEq)]
enum SiteMode {
    Undecided,
    Sending,
    Skipping,
}

static UNDECIDED: SiteMode = SiteMode::Undecided;
static SENDING: SiteMode = SiteMode::Sending;
static SKIPPING: SiteMode = SiteMode::Skipping;

/// The possible outcomes of `Site::decide` at a call site's first call.
#[derive(Clone, Copy)]
enum Decision {
    Shown,
    Hidden,
    CannotTell,
}

fn decide(site: &SiteState<SiteMode>, decision: Decision) -> &'static SiteMode {
    if !site.settle(!matches!(decision, Decision::Hidden)) {
        return &UNDECIDED;
    }
    match decision {
        Decision::Shown => site.adopt(|| &SENDING),
        Decision::Hidden => site.adopt(|| &SKIPPING),
        Decision::CannotTell => &SKIPPING,
    }
}

/// Runs one range at a site whose first call reaches `decision`. Returns the mode that its push
/// used, and whether its pop was called.
fn range(site: &SiteState<SiteMode>, decision: Decision) -> (&'static SiteMode, bool) {
    let mut pushed = &UNDECIDED;
    site.open(|mode| {
        pushed = match mode {
            SiteMode::Undecided => decide(site, decision),
            decided => decided,
        };
    });
    let mut is_popped = false;
    // SAFETY: the closure above has settled the site, or found it settled. Loom checks the rest.
    unsafe { site.close(|_| is_popped = true) };
    (pushed, is_popped)
}

#[test]
fn a_pop_is_called_exactly_if_its_push_was_sent_or_counted() {
    use Decision::{CannotTell, Hidden, Shown};
    for decisions in [
        [Shown, Shown],
        [Shown, CannotTell],
        [Hidden, CannotTell],
        [Hidden, Hidden],
    ] {
        loom::model(move || {
            let site = Arc::new(SiteState::new(&UNDECIDED));
            let shared = site.clone();
            let other = spawn(move || range(&shared, decisions[1]));
            let outcomes = [range(&site, decisions[0]), other.join().unwrap()];
            for (pushed, is_popped) in outcomes {
                assert_eq!(*pushed != UNDECIDED, is_popped);
            }
            assert_eq!(outcomes[0].1, outcomes[1].1);
        });
    }
}

#[test]
fn a_pause_that_races_a_sites_first_call_leaves_no_stale_mode() {
    loom::model(|| {
        let shared = Arc::new((SiteState::new(&UNDECIDED), AtomicBool::new(false)));
        let (site, is_paused) = &*shared;
        let pausing = shared.clone();
        let other = spawn(move || {
            pausing.1.store(true, Relaxed);
            pausing.0.forget(&UNDECIDED);
        });
        let choose = || {
            if is_paused.load(Relaxed) {
                &SKIPPING
            } else {
                &SENDING
            }
        };
        site.adopt(choose);
        other.join().unwrap();
        assert_ne!(*site.mode(), SENDING);
    });
}

#[test]
fn threads_that_race_to_fill_a_slot_get_one_value_and_see_all_of_it() {
    loom::model(|| {
        let slot = Arc::new(Slot::empty());
        let fill = move |number| {
            let value = slot.get_or_set(|| {
                let made = &*Box::leak(Box::new(AtomicU32::new(0)));
                made.store(number, Relaxed);
                made
            });
            value.load(Relaxed)
        };
        let other = spawn({
            let fill = fill.clone();
            move || fill(1)
        });
        let mine = fill(2);
        assert!(mine != 0 && mine == other.join().unwrap());
    });
}

#[test]
fn after_a_fork_a_lock_keeps_its_value_and_still_excludes() {
    loom::model(|| {
        fork::GENERATION.set(1);
        let lock = Arc::new(Lock::new(0));
        lock.with(|count| *count += 1);
        fork::GENERATION.set(2);
        let shared = lock.clone();
        let other = spawn(move || shared.with(|count| *count += 1));
        lock.with(|count| *count += 1);
        other.join().unwrap();
        assert_eq!(lock.with(|count| *count), 3);
    });
}

#[test]
fn a_lock_that_was_held_at_a_fork_is_replaced_once() {
    loom::model(|| {
        fork::GENERATION.set(1);
        let lock = Arc::new(Lock::new(100));
        lock.with(|_| {
            fork::GENERATION.set(2);
            let shared = lock.clone();
            let other = spawn(move || shared.with(|count| *count += 1));
            lock.with(|count| *count += 1);
            other.join().unwrap();
            assert_eq!(lock.with(|count| *count), 2);
        });
    });
}

#[test]
fn a_ring_gives_whole_records_in_order_as_it_wraps() {
    // The first case fills the buffer exactly before it wraps, and the second leaves gaps.
    let cases: [&[&[u8]]; 2] = [&[&[1, 2], &[3, 4], &[5, 6]], &[&[1, 2, 3], &[4, 5], &[6]]];
    for records in cases {
        loom::model(move || {
            let ring = Arc::new(Ring::new(4).unwrap());
            let shared = ring.clone();
            let writer = spawn(move || {
                for record in records {
                    let mut room = loop {
                        shared.wrap_for(record.len());
                        match shared.reserve(record.len()) {
                            Some(room) => break room,
                            None => yield_now(),
                        }
                    };
                    for word in *record {
                        room.put((*word).into());
                    }
                    shared.publish(room);
                }
            });
            let mut seen = Vec::new();
            while seen.len() < 6 {
                // SAFETY: there is one writer and one reader.
                unsafe {
                    ring.read(
                        || (),
                        |bytes, ()| seen.extend(bytes.chunks(8).map(|w| w[0])),
                    )
                };
                let ends_record = |record: &&[u8]| record.last() == seen.last();
                assert!(seen.is_empty() || records.iter().any(ends_record));
                yield_now();
            }
            writer.join().unwrap();
            assert_eq!(seen, [1, 2, 3, 4, 5, 6]);
        });
    }
}
