//! Merged files in Perfetto's own trace processor.

use crate::support::*;
use gpu_annotate_tests::readers::perfetto;
use prost::encoding::encode_varint;

const SECOND: u64 = 1_000_000_000;
const BOOTED_FOR: u64 = 5000 * SECOND;

fn merged(files: &[&[u8]]) -> Vec<u8> {
    let mut run = command("merge -o out");
    for (index, bytes) in files.iter().enumerate() {
        run = with_file(run, &index.to_string(), bytes).args([index.to_string()]);
    }
    std::fs::read(run.succeed().folder().join("out")).unwrap()
}

#[test]
fn files_that_end_in_mid_packet_open_together() {
    let (new, _folder) = record("ranked");
    let new = std::fs::read(new).unwrap();
    let old = bytes_of("format-1/ranks/rank-0.pftrace");
    let files = [
        &old[..old.len() - 3],
        &new[..new.len() - 1],
        &old[..9],
        &bytes_of("format-1/ranks/rank-1.pftrace"),
    ];
    let sql = "select count(*) || ' ' || sum(dur < 0) from slice where name = 'step'";
    assert_eq!(perfetto::query(&merged(&files), [sql]), [["9 1"]]);
}

#[test]
fn ranges_that_change_threads_use_their_tracks_again() {
    const RANGES: u64 = 150_000;
    let (path, _folder) = record(&format!("flood-handed {RANGES}"));
    let (trace, report) = (std::fs::read(&path).unwrap(), json(&path, ""));
    let figures = ["calls", "total_ns", "min_ns", "max_ns"]
        .map(|key| number(row(&report, "request"), key).to_string());
    let sql = "select count(*) || ' ' || sum(dur) || ' ' || min(dur) || ' ' || max(dur) from slice";
    assert_eq!(perfetto::query(&trace, [sql]), [[figures.join(" ")]]);
    assert_eq!(figures[0], RANGES.to_string());
    // Each track's description has its title.
    let titles = trace.windows(7).filter(|bytes| bytes == b"request");
    assert!((titles.count() as u64) < RANGES * 2 / 3);
}

fn varint(field: u64, value: u64) -> Vec<u8> {
    let mut out = Vec::new();
    encode_varint(field << 3, &mut out);
    encode_varint(value, &mut out);
    out
}

fn message(field: u64, parts: &[Vec<u8>]) -> Vec<u8> {
    let (mut out, body) = (Vec::new(), parts.concat());
    encode_varint(field << 3 | 2, &mut out);
    encode_varint(body.len() as u64, &mut out);
    [out, body].concat()
}

/// A trace on the boot clock, laid out as Perfetto's SDK does it for rocprofv3. Its slices begin a
/// second before `wall`, if it tells the wall clock. Its first sequences count steps on a clock with
/// the id that ours use.
fn boot_clock_trace(wall: Option<u64>) -> Vec<u8> {
    let clock = |id, time, is_incremental| {
        message(
            1,
            &[varint(1, id), varint(2, time), varint(3, is_incremental)],
        )
    };
    let packet = |sequence, parts: &[Vec<u8>]| message(1, &[varint(10, sequence), parts.concat()]);
    let begin = |name: &str, track| {
        message(
            11,
            &[varint(9, 1), varint(11, track), message(23, &[name.into()])],
        )
    };
    let boot = clock(6, BOOTED_FOR, 0);
    let other = wall.map_or(clock(3, BOOTED_FOR, 0), |wall| clock(1, wall - SECOND, 0));
    let service = message(6, &[boot.clone(), other, varint(2, 6)]);
    let mut trace = packet(1, &[service]);
    for sequence in 2..6 {
        let track = message(60, &[varint(1, sequence), message(2, &["queue".into()])]);
        let snapshot = message(6, &[boot.clone(), clock(64, BOOTED_FOR, 1)]);
        trace.extend(packet(
            sequence,
            &[varint(13, 1), message(59, &[varint(58, 64)]), snapshot],
        ));
        trace.extend(packet(sequence, &[track]));
        trace.extend(packet(sequence, &[varint(8, 0), begin("kernel", sequence)]));
    }
    trace.extend(packet(9, &[varint(8, BOOTED_FOR), begin("kernel", 2)]));
    trace
}

#[test]
fn a_boot_clock_trace_lines_up_in_either_order() {
    let (new, _folder) = record("everything");
    for path in [new, fixture("format-1/everything.pftrace")] {
        let ours = std::fs::read(&path).unwrap();
        let listing = |since: &str| {
            format!(
                "select name || ' ' || (ts - {since}) || ' ' || dur from slice where name != 'kernel' order by 1"
            )
        };
        let first = "(select min(ts) from slice where name != 'kernel')";
        let [start, expected] =
            perfetto::query(&ours, [&format!("select '' || {first}"), &listing(first)]);
        assert!(expected.len() > 30);

        let theirs = boot_clock_trace(Some(start[0].parse().unwrap()));
        let file = merged(&[&ours, &theirs]);
        assert_eq!(file, merged(&[&theirs, &ours]));
        let kernels = "select '' || ts from slice where name = 'kernel'";
        let [kernels, found] = perfetto::query(
            &file,
            [kernels, &listing(&(BOOTED_FOR + SECOND).to_string())],
        );
        assert_eq!(kernels, vec![BOOTED_FOR.to_string(); 5]);
        assert_eq!(found, expected);

        let report = |bytes: &[u8]| with_file(command("report x"), "x", bytes).finish();
        for joined in [file, [&ours[..], &theirs].concat()] {
            assert_eq!(report(&joined).stdout, report(&ours).stdout);
        }
        report(&theirs).complains(&["x: another tool's Perfetto trace"]);
    }
}

#[test]
fn a_trace_without_the_wall_clock_shows_beside_ours() {
    let (new, _folder) = record("everything");
    let slices = "select name || ' ' || dur from slice where name != 'kernel' order by 1";
    let kernels = "select '' || count(*) from slice where name = 'kernel'";
    let tens_of_seconds = "select '' || ((max(ts) - min(ts)) / 10000000000) from slice";
    // Format 1 does not say when its process began.
    for (path, is_near) in [(new, true), (fixture("format-1/everything.pftrace"), false)] {
        let (ours, theirs) = (std::fs::read(path).unwrap(), boot_clock_trace(None));
        let [expected] = perfetto::query(&ours, [slices]);
        assert!(expected.len() > 30);
        let file = merged(&[&ours, &theirs]);
        assert_eq!(file, merged(&[&theirs, &ours]));
        let [found, kernels, span] = perfetto::query(&file, [slices, kernels, tens_of_seconds]);
        assert_eq!((found, kernels), (expected, vec!["5".into()]));
        assert_eq!(span == ["0"], is_near);
    }
}

#[test]
fn a_merged_profile_shows_inferred_and_captured_phases_on_the_device() {
    let phases = |name: &str, sql: &str| {
        let path = gpu_annotate_tests::repository("tests/h100/nsys").join(name);
        let [rows] = perfetto::query(&merged(&[&std::fs::read(path).unwrap()]), [sql]);
        rows
    };
    let on_device = "from slice s join process_track t on t.id = s.track_id";
    // A helper thread launches the 30 ms of `forward`.
    let forward = format!("select '' || (sum(dur) / 1000000) {on_device} where s.name = 'forward'");
    assert_eq!(phases("threads.sqlite.gz", &forward), ["30"]);
    let captured = format!(
        "select s.name || ' ' || (sum(s.dur) / 1000000) {on_device}
        join slice layer on layer.id = s.parent_id and layer.name glob 'layer [0-9]*'
        join slice step on step.id = layer.parent_id and step.name = 'decode step' group by s.name"
    );
    assert_eq!(
        phases("graph-node.sqlite.gz", &captured),
        ["attention 20", "mlp 16"]
    );
}
