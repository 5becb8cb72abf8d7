//! Tests that no public function deadlocks on re-entry, lets a user's panic escape, or behaves
//! differently on and off.

use crate::comparison::{cannot_tell, cannot_tell_under, loses_nothing};
use crate::host::{self, Mode, RECORDED};

/// Scripts that together call every public function.
const CALLS: [&str; 13] = [
    "mark fields:a counter:1 long:5000",
    "scope function start future push pop hand-over",
    "stream:1 { scope } name-stream:1 destroy-stream:1",
    "names:a name-thread:a",
    "objects:a",
    "track:a release:a track:b clear",
    "pause resume",
    "flush",
    "summary",
    "status",
    "capture:inner.pftrace { scope } snapshot:snapshot.pftrace standby",
    "measure { scope }",
    "guard:a flow:1 tracked submit:1",
];

fn every_call() -> String {
    CALLS.join(" ")
}

#[test]
fn an_allocator_may_track_memory_and_ask_for_the_total() {
    loses_nothing("in-allocator { track:a release:a } allocate:100 track:b witness");
}

#[test]
fn an_allocator_may_make_any_call() {
    let every_call = every_call();
    for call in CALLS {
        // Creating a file at each allocation is slow, so this host does less.
        let every_call = match call.starts_with("capture") {
            true => "scope flush",
            false => &every_call,
        };
        cannot_tell(&format!(
            "in-allocator {{ {call} }} allocate:100 {every_call} thread {{ scope }} fork {{ mark }}"
        ));
    }
}

#[test]
fn a_sink_may_make_any_call() {
    let every_call = every_call();
    for call in CALLS {
        cannot_tell(&format!("in-sink {{ {call} }} {every_call}"));
    }
}

#[test]
fn a_display_may_make_any_call() {
    for call in CALLS {
        loses_nothing(&format!("in-display {{ {call} }} witness"));
    }
    loses_nothing("in-display { in-display { mark } } witness");
}

#[test]
fn a_panic_in_a_display_or_a_sink_does_not_escape() {
    let every_call = every_call();
    loses_nothing(&format!("in-display {{ unwind }} {every_call} witness"));
    let outcome = cannot_tell(&format!("in-sink {{ unwind }} {every_call} witness"));
    outcome.complains(&["the sink panicked"]);
    assert_eq!(host::count(&outcome, "witness"), 1);
}

#[test]
fn a_display_or_a_sink_may_wait_for_a_thread_that_makes_any_call() {
    let every_call = every_call();
    let script = format!("in-display {{ thread {{ {every_call} }} }} witness");
    assert_eq!(host::count(&host::run(RECORDED, &script), "witness"), 1);

    // The other thread only makes queries, since an annotation would call the sink again,
    // endlessly.
    let script = format!("in-sink {{ thread {{ summary status }} }} {every_call} witness");
    assert_eq!(host::count(&host::run(RECORDED, &script), "witness"), 1);
}

#[test]
fn a_display_or_a_sink_may_exit() {
    for script in [
        "witness in-display { exit:3 }",
        "in-sink { exit:3 } track:a",
    ] {
        let outcome = host::run(RECORDED, script);
        assert_eq!(outcome.status.code(), Some(3), "{script}");
        assert_eq!(host::count(&outcome, "witness"), host::witnesses(&outcome));
    }
}

#[test]
fn every_call_works_in_destructors_and_exit_handlers() {
    let body = format!("{{ {} witness }}", every_call());
    for hook in ["at-exit", "at-thread-exit", "at-key-exit"] {
        loses_nothing(&format!("thread {{ {hook} {body} }}"));
        loses_nothing(&format!("thread {{ {hook} {body} scope }}"));
    }
}

#[test]
fn distinct_streams_are_distinct_off_idle_and_recorded() {
    for mode in [Mode::Off, Mode::Idle, RECORDED] {
        assert_eq!(cannot_tell_under(mode, "print-streams").stdout, "4\n");
    }
}

#[test]
fn tracked_allocations_may_share_a_name() {
    let outcome = loses_nothing("tracked { tracked { witness } } tracked");
    assert_eq!(host::count(&outcome, "memory:tracked (64 B)"), 3);
}

#[test]
fn an_events_scope_ends_on_an_early_way_out() {
    let outcome = loses_nothing("scope { catch { guard:a { unwind } } witness } mark");
    let expected = ["scope", "scope > a", "scope > !witness", "!mark"];
    assert_eq!(outcome.trace().timeline.paths(), expected);
}

#[test]
fn a_late_destructor_may_end_a_range_that_its_thread_started() {
    loses_nothing("thread { track:1 at-key-exit { clear witness } }");
    loses_nothing("thread { track:1 at-key-exit { start clear track:2 witness } }");
}
