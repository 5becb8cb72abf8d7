//! Reports that the real Nsight Systems records here, with no GPU.

use crate::support::*;
use gpu_annotate_tests::readers::nsys::{under_nsys, under_nsys_capturing};
use gpu_annotate_tests::{Build, Outcome, Run, vendor_tool};
use serde_json::Value;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

const MILLISECOND: u64 = 1_000_000;

fn with_nsys_on_path(run: Run) -> Run {
    let nsys = vendor_tool("NSYS");
    let others = std::env::var("PATH").unwrap();
    run.env(
        "PATH",
        format!("{}:{others}", nsys.parent().unwrap().display()),
    )
}

/// The interpreter itself. A version manager's shim starts dozens of processes, each slow under nsys.
fn python() -> PathBuf {
    let run = Run::program("python3").args(["-c", "import sys; print(sys.executable)"]);
    run.succeed().stdout.trim().into()
}

/// Leaves `report.nsys-rep` in the outcome's folder.
fn record_python(script: &str) -> Outcome {
    let run = under_nsys("", &python()).args(["-c", script]);
    run.args([Build::On.file("plugin")])
        .env("PYTHONPATH", vendor_tool("NVTX_PYTHON"))
        .succeed()
}

fn report_of(recorded: &Outcome, options: &str) -> Value {
    let run = command(&format!("report --format json {options}")).args([recorded.folder()]);
    let outcome = with_nsys_on_path(run).succeed();
    assert_eq!(names_in(recorded.folder()), ["report.nsys-rep"]);
    assert_eq!(names_in(outcome.folder()), [""; 0]);
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[test]
fn python_and_its_rust_extension_make_one_tree() {
    let recorded = record_python(
        "
import ctypes, sys, time, nvtx
rust = ctypes.CDLL(sys.argv[1])
for step in range(3):
    with nvtx.annotate(f'step {step}', domain='python'):
        with nvtx.annotate('load', domain='python', payload=step):
            time.sleep(0.02)
        time.sleep(0.01)
        rust.plugin_solve(15)
",
    );
    let report = report_of(&recorded, "--tree");
    let tree = report["tree"].as_array().unwrap();
    let edges = tree.iter().map(|node| {
        let parent = node["parent"]
            .as_u64()
            .map_or("", |index| tree[index as usize]["name"].as_str().unwrap());
        format!(
            "{parent} > {} {}",
            node["name"].as_str().unwrap(),
            node["calls"]
        )
    });
    assert_eq!(
        gpu_annotate_tests::sorted(edges),
        [
            " > step {} 3",
            "solve > layer {} 6",
            "step {} > load 3",
            "step {} > solve 3"
        ]
    );
    let [step, load, solve, layer] = [
        "python: step {}",
        "python: load",
        "rust: solve",
        "rust: layer {}",
    ]
    .map(|title| row(&report, title));
    let total = |row| number(row, "total_ns");
    assert_eq!(
        number(step, "self_ns"),
        total(step) - total(load) - total(solve)
    );
    assert_eq!(number(solve, "self_ns"), total(solve) - total(layer));
    for (row, slept) in [(step, 30), (load, 60), (layer, 90)] {
        assert!(number(row, "self_ns") >= slept * MILLISECOND, "{row}");
    }

    // The status is a late field.
    let split = report_of(&recorded, "--by payload,tokens,status");
    let groups = rows(&split)
        .iter()
        .map(|row| row["group"].as_str().unwrap());
    assert_eq!(
        gpu_annotate_tests::sorted(groups),
        [
            "",
            "payload=0",
            "payload=1",
            "payload=2",
            "status=200",
            "tokens=8"
        ]
    );
}

#[test]
fn open_ranges_end_with_the_last_event_and_domains_may_cross() {
    let began = std::time::Instant::now();
    let recorded = record_python(
        "
import time, nvtx
nvtx.push_range('pushed')
nvtx.start_range('started')
nvtx.push_range('first', domain='a')
nvtx.push_range('second', domain='b')
nvtx.pop_range(domain='a')
time.sleep(0.05)
nvtx.pop_range(domain='b')
",
    );
    let possible = 50 * MILLISECOND..began.elapsed().as_nanos() as u64;
    let report = report_of(&recorded, "");
    let total = |title| number(row(&report, title), "total_ns");
    for title in ["pushed", "started", "b: second"] {
        assert!(possible.contains(&total(title)), "{report:#}");
    }
    assert!(total("a: first") + possible.start <= total("pushed"));
    assert_eq!(report["caveats"]["unfinished"], 2);
    let process = &report["processes"][0];
    assert!(possible.contains(&(number(process, "ended_ns") - number(process, "began_ns"))));

    let whole = std::fs::read(recorded.folder().join("report.nsys-rep")).unwrap();
    let cut = with_file(command("report x"), "x", &whole[..whole.len() / 2]);
    let outcome = with_nsys_on_path(cut).finish();
    assert_eq!(outcome.status.code(), Some(2));
    outcome.complains(&["x: nsys cannot export it", "install a newer one"]);
    assert_eq!(names_in(outcome.folder()), ["x"]);
}

#[test]
fn captures_read_as_from_full_exports_and_are_one_process() {
    let script = "
import time, nvtx
for _ in range(3):
    with nvtx.annotate('capture'):
        with nvtx.annotate('step', payload=1):
            time.sleep(0.01)
    time.sleep(0.1)
";
    let run = under_nsys_capturing("capture", "repeat", &python());
    let run = run.args(["-c", script]).env("RANK", "2");
    let recorded = run.env("PYTHONPATH", vendor_tool("NVTX_PYTHON")).succeed();
    let read = || {
        let run = command("report --format json --by payload").args([recorded.folder()]);
        serde_json::from_str::<Value>(&with_nsys_on_path(run).succeed().stdout).unwrap()
    };
    let of_reports = read();
    let [process] = &of_reports["processes"].as_array().unwrap()[..] else {
        panic!("{of_reports:#}")
    };
    assert_eq!(
        (&process["rank"], &process["ending"]),
        (&2.into(), &"unknown".into())
    );
    assert!(number(process, "ended_ns") - number(process, "began_ns") > 230 * MILLISECOND);

    for name in names_in(recorded.folder()) {
        let report = recorded.folder().join(name);
        Run::program(vendor_tool("NSYS"))
            .args("export -t sqlite --include-json true -o".split(' '))
            .args([report.with_extension("sqlite"), report])
            .succeed();
    }
    assert_eq!(read(), of_reports);
}

/// nsys makes a table that has no rows only on request. So this shows that it exports each table that
/// the command asks for, also those that only a machine with a GPU fills.
#[test]
fn every_table_that_is_read_is_exported() {
    let recorded = record_python("import nvtx; nvtx.mark('x')");
    let wrapper = format!(
        "#!/bin/sh\nshift; {} export --lazy=false \"$@\" || exit
        for word; do case $word in --tables=*) echo \"${{word#*=}}\" | tr , '\\n' >asked;;
            *.sqlite) sqlite3 \"$word\" .tables >exported;; esac; done",
        vendor_tool("NSYS").display()
    );
    let run = with_file(command("report").args([recorded.folder()]), "nsys", wrapper);
    std::fs::set_permissions(run.path("nsys"), PermissionsExt::from_mode(0o755)).unwrap();
    let outcome = run
        .env("PATH", format!(".:{}", std::env::var("PATH").unwrap()))
        .succeed();
    let read = |name| std::fs::read_to_string(outcome.folder().join(name)).unwrap();
    let (asked, exported) = (read("asked"), read("exported"));
    let is_missing = |table: &&str| exported.split_whitespace().all(|name| name != *table);
    // The table of versions had this name until 2023.
    assert_eq!(
        Vec::from_iter(asked.lines().filter(is_missing)),
        ["EXPORT_META_DATA"]
    );
}

#[test]
fn a_hang_lasts_until_the_end_of_the_duration() {
    let script = "import time, nvtx; nvtx.push_range('request'); time.sleep(100)";
    let run = under_nsys("--duration=5", &python()).args(["-c", script]);
    let recorded = run.env("PYTHONPATH", vendor_tool("NVTX_PYTHON")).finish();
    let report = report_of(&recorded, "");
    let open = &report["processes"][0]["open"][0]["ranges"][0];
    assert_eq!(open["name"], "request", "{report:#}");
    assert!(
        (500..5100).contains(&(number(open, "open_for_ns") / MILLISECOND)),
        "{open}"
    );
}
