//! Which names share a row.

use super::export::{Export, id};
use super::lines;

/// Ranges with these names, one after the other.
fn in_sequence(names: impl IntoIterator<Item = String>) -> Export {
    let mut export = Export::default();
    for (start, name) in (10..).step_by(10).zip(names) {
        export.push(id(1, 1), start, start + 5, &name, "");
    }
    export
}

#[test]
fn numbers_share_a_row_but_not_in_kernels_names() {
    let mut export = in_sequence(["layer 1", "layer 22", "layer 1", "fp16"].map(String::from));
    export.kernel(1, 40, 140, 1, "");
    let found = export.report("");
    assert_eq!(
        lines(&found["rows"], "name calls"),
        ["fp16 1", "layer {} 3"]
    );
    assert_eq!(lines(&found["kernels"], "name"), ["gemm 128"]);
    let split = lines(&export.report("--by name")["rows"], "calls group");
    assert_eq!(split, ["1", "1 layer 22", "2 layer 1"]);
}

#[test]
fn sixteen_names_that_differ_only_in_digits_share_a_row() {
    let steps = |count: u64| (0..count).map(|n| format!("fp16_step_{n}_t{}", 900 - 30 * n));
    assert_eq!(
        lines(&in_sequence(steps(15)).report("")["rows"], "name").len(),
        15
    );
    for count in [16, 30] {
        let export = in_sequence(steps(count).chain(["conv1d", "conv2d"].map(String::from)));
        assert_eq!(
            lines(&export.report("")["rows"], "name calls"),
            [
                "conv1d 1",
                "conv2d 1",
                &format!("fp16_step_{{}}_t{{}} {count}")
            ]
        );
        let groups = lines(&export.report("--by name")["rows"], "group");
        assert!(
            steps(count).all(|name| groups.contains(&name)),
            "{groups:?}"
        );
    }
}

#[test]
fn names_with_no_number_beside_their_digits_keep_their_full_names() {
    let export = in_sequence((0..20).map(|n| format!("req{n}")));
    assert_eq!(
        lines(&export.report("")["rows"], "name calls"),
        ["req{} 20"]
    );
    assert!(lines(&export.report("--by name")["rows"], "group").contains(&"req17".into()));
}

#[test]
fn a_few_names_that_nest_have_a_row_each() {
    for (others, expected) in [
        (0, &["phase 1 50", "phase 2 10"][..]),
        (14, &["phase {} 64"]),
    ] {
        let mut export = Export::default();
        export.push(id(1, 1), 10, 60, "phase 1", "");
        export.push(id(1, 1), 20, 30, "phase 2", "");
        for start in 100..100 + others {
            export.push(id(1, 1), start, start + 1, &format!("phase {start}"), "");
        }
        assert_eq!(lines(&export.report("")["rows"], "name total_ns"), expected);
    }
}

#[test]
fn a_mark_brings_late_fields_to_its_range() {
    let mut export = Export::default();
    let first = r#"jsonText='{"status": 0, "user": 1}'"#;
    export.push(id(1, 1), 10, 90, "outer", first);
    export.push(id(1, 1), 20, 30, "inner", first);
    export.push(id(1, 1), 70, 85, "other domain", "domainId=1");
    export.push(
        id(1, 1),
        15,
        95,
        "task",
        &format!("eventType=60; rangeId=7; {first}"),
    );
    for (thread, time, fields) in [
        (1, 30, r#"{"status": 200}"#),
        (1, 80, r#"{"status": 500}"#),
        (2, 94, r#"[{"status": 404}, {"gpu-annotate: range": 7}]"#),
        (3, 50, r#"{"status": 1}"#),
    ] {
        let mark = format!("eventType=34; jsonText='{fields}'");
        export.push(
            id(1, thread),
            time,
            time,
            "gpu-annotate: late fields",
            &mark,
        );
    }
    assert_eq!(
        lines(&export.report("--by status,user")["rows"], "name group"),
        [
            "inner status=200, user=1",
            "other domain",
            "outer status=500, user=1",
            "task status=404, user=1"
        ]
    );
}
