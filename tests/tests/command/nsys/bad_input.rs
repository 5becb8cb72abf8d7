//! Profiles that cannot be read. Each gets one line with the cause and the fix, and the user's folder stays as it was.

use super::export::Export;
use super::{command, contents, report};
use rusqlite::Connection;
use std::io::Write;
use std::path::Path;

const REPORT: &[u8] = b"NVIDIA Tegra Profiler Report 2099@1@0";

#[track_caller]
fn assert_refused(folder: &Path, file: &str, parts: &[&str]) {
    for verb in ["report X", "diff X X", "merge X -o out.pftrace"] {
        // Closing a file gives up this process's locks on it, so only the names are read.
        let count = || folder.read_dir().unwrap().count();
        let (before, outcome) = (count(), command(folder, &verb.replace('X', file)));
        let said = outcome.stderr;
        assert_eq!(
            (outcome.status, &*outcome.stdout),
            (Some(2), ""),
            "{verb}: {said}"
        );
        assert!(
            said.starts_with(&format!("gpu-annotate: {file}: ")),
            "{said}"
        );
        assert!(
            said.lines().count() == 1 && parts.iter().all(|part| said.contains(part)),
            "{said}"
        );
        assert_eq!(count(), before);
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn other_databases_and_schemas() {
    for (sql, parts) in [
        (
            "drop table StringIds; drop table NVTX_EVENTS",
            ["no export of Nsight Systems", "nsys export"],
        ),
        (
            "alter table NVTX_EVENTS rename start to began",
            ["NVTX_EVENTS has no column start", "newer gpu-annotate-cli"],
        ),
        (
            "create table META_DATA_EXPORT as select 'EXPORT_SCHEMA_VERSION' name, '4.0.1' value",
            ["schema 4.0.1", "newer gpu-annotate-cli"],
        ),
        (
            "drop table NVTX_EVENTS; drop table CUPTI_ACTIVITY_KIND_KERNEL; drop table CUPTI_ACTIVITY_KIND_RUNTIME",
            ["no NVTX range and no work", "-t cuda,nvtx"],
        ),
    ] {
        let folder = Export::small().in_folder();
        Connection::open(folder.path().join("x.sqlite"))
            .unwrap()
            .execute_batch(sql)
            .unwrap();
        assert_refused(folder.path(), "x.sqlite", &parts);
    }
}

#[test]
fn a_cut_anywhere() {
    let folder = Export::small().in_folder();
    let whole = std::fs::read(folder.path().join("x.sqlite")).unwrap();
    for bytes in [gzip(&whole), whole] {
        for length in (1..8)
            .map(|eighths| bytes.len() * eighths / 8)
            .chain([20, bytes.len() - 1])
        {
            std::fs::write(folder.path().join("cut"), &bytes[..length]).unwrap();
            assert_refused(folder.path(), "cut", &["again"]);
        }
    }
}

#[test]
fn a_database_that_is_being_written() {
    for sql in [
        "begin exclusive",
        "pragma journal_mode = wal; delete from StringIds",
    ] {
        let folder = Export::small().in_folder();
        let writer = Connection::open(folder.path().join("x.sqlite")).unwrap();
        writer.execute_batch(sql).unwrap();
        assert_refused(folder.path(), "x.sqlite", &["locked", "wait for"]);
    }
}

#[test]
fn a_report_with_no_nsys() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("x.nsys-rep"), REPORT).unwrap();
    assert_refused(
        folder.path(),
        "x.nsys-rep",
        &["no `nsys` on PATH", "nsys export"],
    );
}

#[test]
fn any_form_and_name_gives_the_same_and_nothing_is_written() {
    let folder = Export::small().in_folder();
    let path = |name: &str| folder.path().join(name);
    let (expected, bytes) = (
        report(folder.path(), "x.sqlite"),
        std::fs::read(path("x.sqlite")).unwrap(),
    );
    std::fs::write(path("packed"), gzip(&bytes)).unwrap();
    for name in ["file:a%20#b.db", "logged"] {
        std::fs::write(path(name), &bytes).unwrap();
    }
    Connection::open(path("logged"))
        .unwrap()
        .execute_batch("pragma journal_mode = wal")
        .unwrap();
    let before = contents(folder.path());
    for name in ["packed", "file:a%20#b.db", "logged"] {
        assert_eq!(report(folder.path(), name), expected, "{name}");
    }
    assert_eq!(contents(folder.path()), before);
}

#[test]
fn a_protobuf_that_is_no_trace() {
    // An `.xplane.pb` is a list of planes, each with an optional id and a name. The last is a
    // TensorFlow graph's node.
    let messages: [&[u8]; 3] = [
        b"\x08\x01\x12\x0d/device:GPU:0",
        b"\x12\x09/host:CPU\x1a\x02\x08\x01",
        b"\x0a\x05input\x12\x05Const\x22\x02\x08\x01",
    ];
    for message in messages {
        let folder = tempfile::tempdir().unwrap();
        let bytes = [&[0x0a, message.len() as u8], message].concat().repeat(3);
        std::fs::write(folder.path().join("x.xplane.pb"), bytes).unwrap();
        assert_refused(folder.path(), "x.xplane.pb", &["not a format that we read"]);
    }
}
