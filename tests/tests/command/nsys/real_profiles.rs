//! Exports from real GPUs, against right values that were worked out from their tables alone.
//!
//! Ours are in tests/h100/nsys. If `GPU_ANNOTATE_PROFILES` is set, other people's in that folder are
//! checked too.

use super::{h100, lines};
use crate::support::*;
use serde_json::Value;
use std::path::{Path, PathBuf};

fn exports_in(folder: &Path) -> Vec<PathBuf> {
    let names = names_in(folder).into_iter();
    let names = names.filter(|name| name.ends_with(".sqlite.gz"));
    let exports: Vec<_> = names.map(|name| folder.join(name)).collect();
    assert!(!exports.is_empty(), "{folder:?} has no .sqlite.gz file");
    exports
}

fn other_peoples() -> Vec<PathBuf> {
    let folder = std::env::var_os("GPU_ANNOTATE_PROFILES");
    folder.map_or(Vec::new(), |folder| exports_in(folder.as_ref()))
}

pub fn all() -> Vec<PathBuf> {
    [exports_in(h100("any").parent().unwrap()), other_peoples()].concat()
}

/// The report of one of other people's profiles, or `None` if those are not at hand.
fn report_of_other(part_of_name: &str) -> Option<Value> {
    let all = Some(other_peoples()).filter(|all| !all.is_empty())?;
    let is_meant = |path: &&PathBuf| {
        path.file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .contains(part_of_name)
    };
    Some(json(all.iter().find(is_meant).unwrap(), "--idle"))
}

#[test]
fn ranges_have_the_right_device_time_and_starved_time() {
    let starve = json(h100("starve"), "--idle");
    assert_eq!(
        number(row(&starve, "tokenize"), "starved_ns") / 100_000,
        380
    );
    for (file, title, key, expected) in [
        ("saxpy", "saxpy", "device_ns", 88_573_480),
        ("saxpy", "saxpy", "starved_ns", 89_722),
        ("saxpy", "MPI: MPI_Send", "starved_ns", 88_857_607),
        ("nvfuser", "KernelExecutor::runFusion", "device_ns", 139_361),
        (
            "nvfuser",
            "executor_utils::Nvrtc::CompileProgram",
            "starved_ns",
            351_645_101,
        ),
        ("mfu-before", "ncclGroupEnd", "device_ns", 25_179_513),
    ] {
        if let Some(report) = report_of_other(file) {
            assert_eq!(number(row(&report, title), key), expected, "{title}");
        }
    }
}

#[test]
fn idle_time_has_the_right_causes() {
    let keys = "busy_ns late_ns queued_ns unknown_ns";
    assert_eq!(
        lines(&json(h100("starve"), "--idle")["devices"], keys),
        ["100114396 47883055 117154 0"]
    );
    for (file, expected) in [
        ("saxpy", &["373273080 724049884 4879 0"][..]),
        ("nvfuser", &["396259 507875048 6083 0"]),
        ("graph", &["7808 173144 5863 0"]),
        (
            "mfu-before",
            &[
                "267275916 27606977 3751618 27040",
                "273817787 19940128 6062641 28256",
            ],
        ),
    ] {
        if let Some(report) = report_of_other(file) {
            assert_eq!(lines(&report["devices"], keys), expected, "{file}");
        }
    }
}

#[test]
fn a_fault_is_an_error_in_a_profile_that_has_lost_its_kernels() {
    let found = json(h100("fault"), "");
    assert_eq!(
        lines(&found["errors"], "name call code"),
        ["last cuStreamSynchronize 700"]
    );
    assert_eq!(found["processes"][0]["ending"], "cut_off");
    assert!(!found["notes"].to_string().contains("no work of a GPU"));
}

#[test]
fn a_converted_profile_keeps_its_figures() {
    for profile in all() {
        let merged = command("merge -o x.pftrace").args([&profile]).succeed();
        let trace = merged.folder().join("x.pftrace");
        let [before, after] = [&profile, &trace].map(|file| json(file, "--idle"));
        for list in [
            "rows", "kernels", "queues", "devices", "waits", "errors", "memory",
        ] {
            let [before, after] = [&before, &after]
                .map(|report| report[list].as_array().cloned().unwrap_or_default());
            assert_eq!(before.len(), after.len(), "{list} of {profile:?}");
            for (before, after) in before.iter().zip(&after) {
                // Which calls are kept as samples depends on the order of the threads' events.
                let [before, after] = [before, after].map(|entry| {
                    let mut entry = entry.as_object().unwrap().clone();
                    entry.remove("samples");
                    entry
                });
                assert_eq!(before, after, "{list} of {profile:?}");
            }
        }
    }
}
