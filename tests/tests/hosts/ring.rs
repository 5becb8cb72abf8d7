//! Tests snapshots of the ring, and the size limit of a trace file.

use crate::captures::{assert_error, quietly};
use crate::comparison::cannot_tell_under;
use crate::host::{self, Mode, RECORDED, RING, results, timeline};
use gpu_annotate_tests::{Outcome, Run, Timeline};

const MIB: u64 = 1 << 20;

fn small_ring(script: &str) -> Run {
    host::prepare(RING, script).env("GPU_ANNOTATE_LIMIT", "1M")
}

fn size_of(outcome: &Outcome, file: &str) -> u64 {
    outcome.folder().join(file).metadata().unwrap().len()
}

/// Returns the range of payloads of the `numbered` marks, and asserts that it has no gap.
#[track_caller]
fn numbers(timeline: &Timeline) -> std::ops::Range<u64> {
    let marks = timeline
        .spans
        .iter()
        .filter(|span| span.title == "numbered");
    let numbers: Vec<u64> = marks
        .map(|mark| mark.values["payload"].parse().unwrap())
        .collect();
    let range = numbers[0]..numbers[numbers.len() - 1] + 1;
    assert!(range.clone().eq(numbers), "a gap in {range:?}");
    range
}

#[test]
fn the_ring_writes_nothing_unasked() {
    let outcome = quietly(RING, "flood:1000 flush");
    assert_eq!((outcome.traces(), outcome.stderr), (vec![], String::new()));
}

#[test]
fn a_limit_without_its_unit_gets_one_line_with_the_fix() {
    let run = host::prepare(RING, "mark").env("GPU_ANNOTATE_LIMIT", "64");
    run.succeed().complains(&["64 bytes", "64M"]);
}

#[test]
fn a_snapshot_has_the_latest_events_within_the_limit() {
    let outcome = small_ring("numbered:500000 snapshot:a.pftrace").succeed();
    let kept = numbers(&timeline(&outcome, "a.pftrace"));
    assert!(
        kept.end == 500_000 && (1..490_000).contains(&kept.start),
        "{kept:?}"
    );
    let size = size_of(&outcome, "a.pftrace");
    assert!((MIB / 4..2 * MIB).contains(&size), "{size}");
}

#[test]
fn snapshots_keep_no_memory() {
    let load = |rounds| format!("repeat:{rounds} {{ numbered:3000 snapshot:a.pftrace }}");
    let script = [load(100), load(500), String::new()].join(" print-peak-memory ");
    let outcome = small_ring(&script).succeed();
    let lines = outcome.stdout.lines();
    let peaks: Vec<u64> = lines.map(|kib| kib.parse().unwrap()).collect();
    println!("{peaks:?}");
    assert!(peaks[1] < peaks[0] + 2048, "{peaks:?}");
}

#[test]
fn the_ring_stays_within_its_limit_however_many_threads_come_and_go() {
    let load = |rounds| format!("repeat:{rounds} {{ together:10 {{ numbered:500 start }} }}");
    let script = format!(
        "{} print-peak-memory {} print-peak-memory",
        load(30),
        load(300)
    );
    let outcome = small_ring(&script).succeed();
    let lines = outcome.stdout.lines();
    let peaks: Vec<u64> = lines.map(|line| line.parse().unwrap()).collect();
    assert!(peaks[1] < peaks[0] + 4096, "{peaks:?}");
}

#[test]
fn recording_goes_on_through_snapshots() {
    let script = "mark snapshot:a.pftrace scope { snapshot:b.pftrace mark } snapshot:c.pftrace";
    let outcome = quietly(RING, script);
    assert_eq!(timeline(&outcome, "a.pftrace").paths(), ["!mark"]);
    assert_eq!(timeline(&outcome, "b.pftrace").count("scope"), 1);
    let last = timeline(&outcome, "c.pftrace");
    assert_eq!(last.paths(), ["!mark", "scope", "scope > !mark"]);
    assert!(!last.get("scope").values.contains_key("unfinished"));
}

#[test]
fn snapshots_beside_a_busy_thread_have_no_gap() {
    let snapshots: Vec<_> = (0..5).map(|n| format!("snapshot:{n}.pftrace")).collect();
    let busy = "beside { mark reach:1 numbered:99999999999 }";
    let script = format!("{busy} await:1 sleep:50 {}", snapshots.join(" "));
    let timelines = host::timelines(&small_ring(&script).succeed());
    assert_eq!(timelines.len(), 5);
    for timeline in timelines {
        if timeline.count("numbered") > 0 {
            numbers(&timeline);
        }
    }
}

/// A script that registers names, and then floods the ring until those records are long gone.
const OLD_NAMES: &str = "name-thread:old name-stream:7 stream:7 { scope } names:a \
    flood:500000 stream:7 { guard:streamed } names:a mark";

#[track_caller]
fn assert_has_old_names(outcome: &Outcome) {
    let [snapshot] = &host::timelines(outcome)[..] else {
        panic!("{:?}\n{}", outcome.traces(), outcome.stderr)
    };
    assert!(snapshot.count("flood") < 500_000);
    assert_eq!(snapshot.thread_names[&snapshot.get("mark").thread], "old");
    let track = snapshot.get("streamed").track.clone().unwrap();
    assert!(track.contains("stream 7"), "{track}");
    assert_eq!(snapshot.count("name a:name a"), 1);
}

#[test]
fn a_snapshot_from_code_has_old_names() {
    assert_has_old_names(&small_ring(&format!("{OLD_NAMES} snapshot:a.pftrace")).succeed());
}

#[test]
fn a_snapshot_by_the_signal_has_old_names() {
    let run = small_ring(&format!("{OLD_NAMES} raise:USR1 until-traces:1"));
    assert_has_old_names(&run.env("GPU_ANNOTATE_SIGNAL", "USR1").succeed());
}

#[test]
fn a_snapshot_at_a_panic_has_old_names() {
    for panic in ["panic", "thread { panic } _exit"] {
        assert_has_old_names(&small_ring(&format!("{OLD_NAMES} {panic}")).finish());
    }
}

#[test]
fn a_server_that_catches_many_panics_does_not_fill_the_disk() {
    let outcome = small_ring("flood:100000 repeat:200 { catch { scope { panic } } }").succeed();
    let snapshots = host::timelines(&outcome).len();
    assert!((1..=20).contains(&snapshots), "{snapshots}");
}

#[test]
fn a_quiet_threads_last_events_are_not_crowded_out() {
    let script = "beside { name-thread:quiet guard:waiting { named:last reach:1 await:2 } } await:1 \
        thread { named:ended } flood:1000000 snapshot:a.pftrace";
    let snapshot = timeline(&small_ring(script).succeed(), "a.pftrace");
    assert_eq!(snapshot.thread_names[&snapshot.get("last").thread], "quiet");
    assert_eq!(
        ["waiting", "ended"].map(|title| snapshot.count(title)),
        [1; 2]
    );
}

#[test]
fn a_range_that_began_before_the_rings_oldest_event_closes_no_other() {
    let script = "guard:outer { start { guard:inner { flood:500000 } } mark } named:after snapshot:a.pftrace";
    let snapshot = timeline(&small_ring(script).succeed(), "a.pftrace");
    let mut paths = snapshot.paths();
    assert_eq!(paths.pop().unwrap(), "!after");
    assert!(["!mark", "outer > !mark"].contains(&&*paths.pop().unwrap()));
    assert!(snapshot.is_balanced());
}

#[test]
fn a_snapshot_that_fails_costs_nothing_else() {
    let script = "create:data.db mark snapshot:data.db snapshot:/dev/full snapshot:a.pftrace";
    let outcome = cannot_tell_under(RING, script);
    let errors = results(&outcome);
    assert_error(&errors[0], "data.db");
    assert_error(&errors[1], "/dev/full");
    assert_eq!(timeline(&outcome, "a.pftrace").paths(), ["!mark"]);

    let without_ring = results(&quietly(RECORDED, "snapshot:a.pftrace"));
    assert_error(&without_ring[0], "GPU_ANNOTATE=ring");
}

#[test]
fn a_forked_child_has_a_ring_of_its_own() {
    let script = "mark fork { scope snapshot:child.pftrace } snapshot:parent.pftrace";
    let outcome = quietly(RING, script);
    assert_eq!(timeline(&outcome, "child.pftrace").paths(), ["scope"]);
    assert_eq!(timeline(&outcome, "parent.pftrace").paths(), ["!mark"]);
}

#[test]
fn a_capture_and_a_ring_work_together() {
    let outcome = quietly(RING, "mark capture:a.pftrace { scope snapshot:b.pftrace }");
    assert_eq!(timeline(&outcome, "a.pftrace").paths(), ["scope"]);
    assert_eq!(timeline(&outcome, "b.pftrace").paths(), ["!mark", "scope"]);
}

#[test]
fn the_limit_ends_a_file_cleanly_with_one_message() {
    for (limit, bytes) in [("1M", MIB), ("0.25 MiB", MIB / 4)] {
        let script = "scope { start { numbered:200000 } } thread { mark } note-summary";
        let run = host::to_file(RECORDED, host::prepare(RECORDED, script));
        let outcome = run.env("GPU_ANNOTATE_LIMIT", limit).succeed();
        outcome.complains(&["GPU_ANNOTATE_LIMIT"]);
        let size = size_of(&outcome, "out.pftrace");
        assert!((bytes / 2..=bytes).contains(&size), "{limit}: {size}");
        let trace = outcome.trace().timeline;
        assert_eq!(numbers(&trace).start, 0);
        assert!(trace.is_balanced(), "{limit}");
        assert_eq!(
            results(&outcome),
            ["mark=1 numbered=200000 scope=1 start=1"]
        );
    }
}

#[test]
fn the_ring_and_standby_leave_a_daemons_descriptors_alone() {
    let script = "start-capture:a.pftrace mark close-from:0 create:a create:b create:c create:d \
        flood:20000 snapshot:b.pftrace list-descriptors finish-capture list-descriptors";
    for mode in [RING, Mode::Set("standby")] {
        let outcome = cannot_tell_under(mode, script);
        assert_eq!(timeline(&outcome, "a.pftrace").count("flood"), 20_000);
    }
}
