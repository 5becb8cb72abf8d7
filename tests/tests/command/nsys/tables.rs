//! What the columns mean, and the rows that are not whole.

use super::export::{Export, NVTX, id};
use super::{assert_note, command, lines};

#[test]
fn payloads_categories_and_fields_split_rows() {
    let mut export = Export::default();
    let thread = id(1, 1);
    export.add(
        NVTX,
        &format!("eventType=33; start=99; globalTid={thread}; category=3; text='io'"),
    );
    export.add(
        NVTX,
        &format!("eventType=39; start=99; globalTid={thread}; text='loader'"),
    );
    let columns = [
        "uint64Value=7; category=3",
        "int32Value=-2; category=4",
        "floatValue=1.5",
        r#"jsonText='{"schema": {"tokens": 5}}'"#,
        r#"jsonText='[{"tokens": 6}, {"model": "a b"}]'"#,
    ];
    for (start, more) in (0..).step_by(10).zip(columns) {
        export.push(thread, start, start + 5, "x", more);
    }
    let groups = |by| lines(&export.report(&format!("--by {by}"))["rows"], "group");
    assert_eq!(
        groups("payload"),
        ["", "payload=-2", "payload=1.5", "payload=7"]
    );
    assert_eq!(groups("category"), ["", "category=4", "category=io"]);
    assert_eq!(
        groups("tokens,model"),
        ["", "tokens=5", "tokens=6, model=a b"]
    );
    assert_eq!(groups("thread"), ["loader 1"]);
    assert_eq!(
        export.report("--rate tokens")["rows"][0]["rate"]["sum"],
        11.0
    );
}

#[test]
fn what_is_missing_is_counted() {
    let mut export = Export::small();
    export.push(id(1, 1), 60, 0, "open", "end=null");
    export.push(id(1, 1), 70, 80, "started", "eventType=60");
    export.call(id(1, 1), 72, 74, 2, "cudaLaunchKernel");
    export.kernel(1, 150, 160, 2, "");
    export.kernel(1, 190, 200, 99, "");
    export.add(
        NVTX,
        &format!("eventType=36; start=5; globalTid={}", id(1, 1)),
    );
    let found = export.report("");
    assert_eq!(
        lines(&found["rows"], "name kind total_ns device_ns"),
        [
            "open range 140 10",
            "started overlapping 10 0",
            "step range 40 100"
        ]
    );
    assert_eq!(found["caveats"]["unfinished"], 1);
    assert_eq!(found["caveats"]["unattributed_ns"], 10);
    assert_note(&found, "1 range that began before");
    assert_note(&found, "the launch of 1 piece");

    let (mut only_work, mut only_ranges) = (Export::default(), Export::default());
    only_work.kernel(1, 10, 20, 1, "");
    assert_note(&only_work.report(""), "no NVTX ranges");
    only_ranges.push(id(1, 1), 10, 20, "x", "");
    assert_note(&only_ranges.report(""), "no work of a GPU");
}

#[test]
fn false_ends_are_not_repeated() {
    const UPTIME: u64 = 900_000_000_000;
    let mut export = Export::small();
    export.add(
        "ANALYSIS_DETAILS",
        &format!("duration=1000; startTime={UPTIME}"),
    );
    export.push(id(1, 1), UPTIME + 60, UPTIME + 70, "pushed", "");
    export.push(id(1, 1), 100, UPTIME + 1000, "started", "eventType=60");
    let found = export.report("");
    assert_eq!(
        lines(&found["rows"], "name total_ns"),
        ["pushed 80", "started 40", "step 40"]
    );
    assert_eq!(found["caveats"]["unfinished"], 2);
}

#[test]
fn a_call_inside_a_waiting_one_waits_no_longer() {
    let mut export = Export::small();
    export.call(id(1, 1), 32, 44, 2, "cudaStreamSynchronize_v3020");
    export.call(id(1, 1), 34, 42, 3, "cuStreamSynchronize");
    export.call(id(1, 1), 45, 48, 4, "cudaMemcpyAsync_v3020");
    assert_eq!(export.report("--idle")["rows"][0]["wait_ns"], 12);
}

#[test]
fn any_bytes_and_numbers_are_read() {
    let values = [
        "null",
        "-1",
        "0",
        "9223372036854775807",
        "-9223372036854775808",
        "1.5",
        "cast(x'1bff' as text)",
    ];
    let columns = [
        "start",
        "end",
        "globalTid",
        "globalPid",
        "text",
        "textId",
        "domainId",
        "jsonText",
        "correlationId",
        "streamId",
        "bytes",
    ];
    let random = &mut fastrand::Rng::with_seed(1);
    for round in 0..30 {
        let mut export = Export::small();
        for _ in 0..3 {
            let mut odd = || {
                format!(
                    "{}={}",
                    random.choice(columns).unwrap(),
                    random.choice(values).unwrap()
                )
            };
            export.push(id(1, 1), 15, 35, "x", &odd());
            export.push(id(1, 1), 15, 35, "x", &format!("eventType=60; {}", odd()));
            export.work("MEMCPY", 1, [60, 70], 1, &odd());
        }
        let folder = export.in_folder();
        for words in [
            "report --tree x.sqlite",
            "report --idle x.sqlite",
            "merge x.sqlite -o out",
        ] {
            let outcome = command(folder.path(), words);
            assert_eq!(
                outcome.status,
                Some(0),
                "round {round}, {words}: {}",
                outcome.stderr
            );
            assert!(!outcome.stdout.contains('\x1b'));
        }
    }
}

#[test]
fn a_range_may_have_the_name_of_what_found_no_room() {
    let mut export = Export::small();
    export.push(id(1, 1), 12, 14, "(other paths)", "");
    export.push(id(1, 1), 15, 17, "(other names)", "");
    let found = export.report("--tree");
    assert_eq!(lines(&found["tree"], "name").len(), 3);
    assert_eq!(found["notes"], Export::small().report("--tree")["notes"]);
}
