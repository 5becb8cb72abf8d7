//! Exports from real GPUs, beside what Nsight Systems itself makes of them.
//!
//! Where nsys defines a figure otherwise, its copy of the export is changed so that the two must agree
//! to the nanosecond.

use super::real_profiles;
use crate::support::*;
use gpu_annotate_tests::readers::perfetto;
use gpu_annotate_tests::{Outcome, Run, vendor_tool};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// With backtraces a launch has two rows, and nsys counts its kernel for each.
const ONE_ROW_A_LAUNCH: &str = "delete from CUPTI_ACTIVITY_KIND_RUNTIME where rowid in (
    select id from (select rowid as id, row_number() over (
        partition by globalTid, correlationId order by start, end desc) as place
    from CUPTI_ACTIVITY_KIND_RUNTIME) where place > 1)";

/// nsys reads no graph's work, and so sees a gap where one ran.
const GRAPHS_AS_MEMSETS: &str = "create table if not exists CUPTI_ACTIVITY_KIND_MEMSET (
        start, end, deviceId, contextId, streamId, correlationId, globalPid, value, bytes);
    insert into CUPTI_ACTIVITY_KIND_MEMSET
        (start, end, deviceId, contextId, streamId, correlationId, globalPid, value, bytes)
    select start, end, deviceId, contextId, streamId, correlationId, globalPid, 0, 0
    from CUPTI_ACTIVITY_KIND_GRAPH_TRACE";

/// nsys charges a range only the kernels that it launches, and not those that it captures.
const ONLY_KERNELS: &str = "drop table if exists CUPTI_ACTIVITY_KIND_MEMCPY;
    drop table if exists CUPTI_ACTIVITY_KIND_MEMSET;
    drop table if exists CUPTI_ACTIVITY_KIND_GRAPH_TRACE;
    drop table if exists CUDA_GRAPH_NODE_EVENTS";

/// A kernel may begin before the one ahead of it on its stream ends, and nsys counts that time twice.
const NO_OVERLAP: &str = "update CUPTI_ACTIVITY_KIND_KERNEL set end = next from (
        select rowid as id, lead(start) over (partition by globalPid, streamId order by start) as next
        from CUPTI_ACTIVITY_KIND_KERNEL)
    where CUPTI_ACTIVITY_KIND_KERNEL.rowid = id and next < end";

/// nsys charges start/end ranges too.
const ONLY_PUSHES: &str = "delete from NVTX_EVENTS where eventType = 60";

/// Each name of push/pop ranges, with their number.
const PUSHES_BY_NAME: &str =
    "select coalesce((select value from StringIds where id = textId), text),
    count(*) from NVTX_EVENTS where eventType = 59 and end > start group by 1";

/// The names of ranges that lie inside one of the same name. nsys counts that time twice.
const RECURSIVE_NAMES: &str = "select distinct name from (
    select name, start, max(end) over (partition by globalTid, domainId, name order by start, end desc
        rows between unbounded preceding and 1 preceding) as outer_end
    from (select *, coalesce((select value from StringIds where id = textId), text) as name
        from NVTX_EVENTS where eventType = 59)
) where start < outer_end";

/// An export, unpacked, that may be changed.
struct Unpacked(Outcome);

impl Unpacked {
    fn new(profile: &Path) -> Self {
        println!("{}", profile.display());
        Self(
            Run::program("sh")
                .args(["-c", r#"gzip -dc "$0" >x.sqlite"#])
                .args([profile])
                .succeed(),
        )
    }

    fn path(&self) -> PathBuf {
        self.0.folder().join("x.sqlite")
    }

    fn sql(&self, sql: &str) -> Vec<String> {
        let outcome = Run::program("sqlite3")
            .args([self.path()])
            .args([sql])
            .succeed();
        outcome.stdout.lines().map(String::from).collect()
    }

    fn has(&self, table: &str) -> bool {
        !self
            .sql(&format!(
                "select 1 from sqlite_master where name = '{table}'"
            ))
            .is_empty()
    }

    /// The rows of one of nsys's reports.
    fn nsys(&self, words: &str) -> Vec<Value> {
        let run = Run::program(vendor_tool("NSYS"))
            .args(words.split(' '))
            .args(["-q", "-f", "json"]);
        let text = run.args([self.path()]).succeed().stdout;
        match text.trim() {
            "" => Vec::new(),
            text => serde_json::from_str(text).unwrap(),
        }
    }
}

/// The sums of one column by the texts in another, but for those that are 0 or have no text.
fn sums<'a>(
    rows: impl IntoIterator<Item = &'a Value>,
    name: impl Fn(&Value) -> String,
    column: &str,
) -> BTreeMap<String, u64> {
    let mut sums = BTreeMap::new();
    for row in rows {
        *sums.entry(name(row)).or_default() += number(row, column);
    }
    sums.retain(|name, sum| !name.is_empty() && *sum > 0);
    sums
}

fn text(column: &str) -> impl Fn(&Value) -> String {
    move |row| row[column].as_str().unwrap_or_default().into()
}

/// As nsys writes it, for a row of `--by name`.
fn full_name(row: &Value) -> String {
    let [domain, name, group] = ["domain", "name", "group"].map(|column| text(column)(row));
    format!("{domain}:{}", if group.is_empty() { name } else { group })
}

#[test]
fn ranges_and_kernels_agree_with_nsys_stats() {
    let mut compared = 0;
    for profile in real_profiles::all() {
        let export = Unpacked::new(&profile);
        export.sql(ONE_ROW_A_LAUNCH);
        let theirs = export.nsys("stats -r cuda_gpu_kern_sum");
        let unchanged = json(&profile, "--by name");
        let kernels = unchanged["kernels"].as_array().unwrap().iter();
        let kernels = kernels
            .filter(|row| row["kind"] == "kernel" && !text("name")(row).starts_with("graph "));
        assert_eq!(
            sums(kernels, text("name"), "total_ns"),
            sums(&theirs, text("Name"), "Total Time (ns)")
        );
        if !export.has("NVTX_EVENTS") {
            assert!(rows(&unchanged).is_empty());
            continue;
        }

        let recursive = export.sql(RECURSIVE_NAMES);
        let mut agree = |ours: BTreeMap<String, u64>, theirs: BTreeMap<String, u64>| {
            assert_eq!(Vec::from_iter(ours.keys()), Vec::from_iter(theirs.keys()));
            for (name, time) in ours {
                match recursive
                    .iter()
                    .any(|inner| name.ends_with(&format!(":{inner}")))
                {
                    true => assert!(time <= theirs[&name], "{name}"),
                    false => assert_eq!(time, theirs[&name], "{name}"),
                }
                compared += 1;
            }
        };
        let (ranges, theirs) = (
            rows(&unchanged).iter().filter(|row| row["kind"] != "mark"),
            export.nsys("stats -r nvtx_sum"),
        );
        assert_eq!(
            sums(ranges.clone(), full_name, "calls"),
            sums(&theirs, text("Range"), "Instances")
        );
        agree(
            sums(ranges, full_name, "total_ns"),
            sums(&theirs, text("Range"), "Total Time (ns)"),
        );

        let only_kernels = Unpacked::new(&profile);
        only_kernels.sql(ONLY_KERNELS);
        export.sql(ONLY_PUSHES);
        if export.has("CUPTI_ACTIVITY_KIND_KERNEL") {
            export.sql(NO_OVERLAP);
            only_kernels.sql(NO_OVERLAP);
        }
        let theirs = export.nsys("stats -r nvtx_kern_sum");
        let ours = json(only_kernels.path(), "--by name");
        let mut launched = sums(rows(&ours), full_name, "device_ns");
        for (name, inferred) in sums(rows(&ours), full_name, "inferred_device_ns") {
            *launched.get_mut(&name).unwrap() -= inferred;
        }
        launched.retain(|_, time| *time > 0);
        agree(
            launched,
            sums(&theirs, text("NVTX Range"), "Total Time (ns)"),
        );
    }
    assert!(compared > 0);
}

#[test]
fn idle_time_is_the_sum_of_the_gaps_that_nsys_lists() {
    for profile in real_profiles::all() {
        let export = Unpacked::new(&profile);
        if export.has("CUPTI_ACTIVITY_KIND_GRAPH_TRACE") {
            export.sql(GRAPHS_AS_MEMSETS);
        }
        // nsys leaves its own work out of the gaps, but the device was idle all the same.
        export.sql("drop table if exists PROFILER_OVERHEAD");
        let gaps = export.nsys("analyze -r gpu_gaps:gap=0:rows=-1");
        let theirs = sums(
            &gaps,
            |gap| format!("CUDA {}", gap["Device ID"]),
            "Duration (ns)",
        );

        // nsys lists devices by their numbers.
        let unnamed = Unpacked::new(&profile);
        unnamed.sql("drop table if exists TARGET_INFO_NVTX_CUDA_DEVICE");
        let report = json(unnamed.path(), "--idle");
        let idle = |device: &Value| {
            let parts = ["late_ns", "queued_ns", "unknown_ns"].map(|key| number(device, key));
            (text("name")(device), parts.iter().sum())
        };
        let ours: BTreeMap<_, u64> = report["devices"]
            .as_array()
            .unwrap()
            .iter()
            .map(idle)
            .collect();
        assert_eq!(ours, theirs);
    }
}

#[test]
fn a_converted_profile_has_a_slice_in_perfetto_for_each_range() {
    for profile in real_profiles::all() {
        let merged = command("merge -o x.pftrace").args([&profile]).succeed();
        let trace = std::fs::read(merged.folder().join("x.pftrace")).unwrap();
        let export = Unpacked::new(&profile);
        if !export.has("NVTX_EVENTS") {
            continue;
        }
        let mut expected = export.sql(PUSHES_BY_NAME);
        let slices = "select name || '|' || count(*) from slice
            join thread_track on track_id = thread_track.id where dur > 0 group by name";
        let [found] = perfetto::query(&trace, [&*slices.replace("name", "slice.name")]);
        let found = BTreeSet::from_iter(found);
        expected.retain(|line| !found.contains(line));
        assert_eq!(expected, [""; 0], "{profile:?}");
    }
}
