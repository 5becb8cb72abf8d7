//! Exports from real GPUs, beside what Nsight Systems itself makes of them.
//!
//! They are those of tests/h100/nsys, and any `.sqlite.gz` files below the folder that
//! `GPU_ANNOTATE_PROFILES` names. Where nsys defines a figure otherwise,
//! its copy of the export is changed so that the two must agree to the nanosecond.

use crate::support::*;
use gpu_annotate_tests::readers::perfetto;
use gpu_annotate_tests::{Outcome, Run, vendor_tool};
use serde_json::Value;
use std::collections::BTreeMap;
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

/// nsys's device time of a range is that of kernels alone.
const ONLY_KERNELS: &str = "drop table if exists CUPTI_ACTIVITY_KIND_MEMCPY;
    drop table if exists CUPTI_ACTIVITY_KIND_MEMSET;
    drop table if exists CUPTI_ACTIVITY_KIND_GRAPH_TRACE";

/// The names of ranges that lie inside one of the same name. nsys counts that time twice.
const RECURSIVE_NAMES: &str = "select distinct name from (
    select name, start, max(end) over (partition by globalTid, domainId, name order by start, end desc
        rows between unbounded preceding and 1 preceding) as outer_end
    from (select *, coalesce((select value from StringIds where id = textId), text) as name
        from NVTX_EVENTS where eventType = 59)
) where start < outer_end";

fn profiles() -> Vec<PathBuf> {
    let folder = std::env::var_os("GPU_ANNOTATE_PROFILES");
    let folder = PathBuf::from(folder.expect("GPU_ANNOTATE_PROFILES names no folder of exports"));
    let names = names_in(&folder)
        .into_iter()
        .filter(|name| name.ends_with(".sqlite.gz"));
    let profiles: Vec<_> = names.map(|name| folder.join(name)).collect();
    assert!(!profiles.is_empty(), "{folder:?} has no .sqlite.gz file");
    profiles
}

fn profile(part_of_name: &str) -> PathBuf {
    let mut all = profiles().into_iter();
    all.find(|path| path.to_str().unwrap().contains(part_of_name))
        .unwrap()
}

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
    for profile in profiles() {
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
            assert!(ours.keys().eq(theirs.keys()));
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

        let theirs = export.nsys("stats -r nvtx_kern_sum");
        let only_kernels = Unpacked::new(&profile);
        only_kernels.sql(ONLY_KERNELS);
        let ours = json(only_kernels.path(), "--by name");
        agree(
            sums(rows(&ours), full_name, "device_ns"),
            sums(&theirs, text("NVTX Range"), "Total Time (ns)"),
        );
    }
    assert!(compared > 0);
}

#[test]
fn idle_time_is_the_sum_of_the_gaps_that_nsys_lists() {
    for profile in profiles() {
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

        let report = json(&profile, "--idle");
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

/// nsys has none of these figures. They were worked out from the tables alone.
#[test]
fn causes_of_idle_time_and_copies_have_the_right_values() {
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
        assert_eq!(
            number(row(&json(profile(file), "--idle"), title), key),
            expected,
            "{title}"
        );
    }
    for (file, expected) in [
        ("saxpy", &[[373_273_080, 724_049_884, 4_879, 0]][..]),
        ("nvfuser", &[[396_259, 507_875_048, 6_083, 0]]),
        ("graph", &[[7_808, 173_144, 5_863, 0]]),
        (
            "mfu-before",
            &[
                [273_817_787, 19_940_128, 6_062_641, 28_256],
                [267_275_916, 27_606_977, 3_751_618, 27_040],
            ],
        ),
    ] {
        let report = json(profile(file), "--idle");
        let times = |device| {
            ["busy_ns", "late_ns", "queued_ns", "unknown_ns"].map(|key| number(device, key))
        };
        let found: Vec<_> = report["devices"]
            .as_array()
            .unwrap()
            .iter()
            .map(times)
            .collect();
        assert_eq!(found, expected, "{file}");
    }
}

#[test]
fn a_converted_profile_keeps_its_figures_and_opens_in_perfetto() {
    for profile in profiles() {
        let merged = command("merge -o x.pftrace").args([&profile]).succeed();
        let trace = merged.folder().join("x.pftrace");
        let [mut before, after] = [&profile, &trace].map(|file| json(file, "--idle"));
        // A trace has no calls that wait for the device.
        for row in before["rows"].as_array_mut().unwrap() {
            row["wait_ns"] = 0.into();
        }
        for list in ["rows", "kernels", "devices"] {
            assert_eq!(before[list], after[list], "{list} of {profile:?}");
        }

        let all = || {
            rows(&before)
                .iter()
                .chain(before["kernels"].as_array().unwrap())
        };
        let calls: u64 = all().map(|row| number(row, "calls")).sum();
        let slices = "select '' || count(*) from slice where name != 'launch' and dur >= 0";
        let found = perfetto::query(&std::fs::read(trace).unwrap(), [slices]);
        assert_eq!(found, [[calls.to_string()]], "{profile:?}");
    }
}

#[test]
fn two_profiles_are_compared() {
    let outcome = command("diff")
        .args([profile("mfu-before"), profile("mfu-after")])
        .succeed();
    assert_line(&outcome.stdout, &["aten::copy_, op_id = {}"]);
}
