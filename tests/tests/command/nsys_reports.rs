//! Reports that the real Nsight Systems records here, with no GPU.

use crate::support::*;
use gpu_annotate_tests::readers::nsys::under_nsys;
use gpu_annotate_tests::{Build, Outcome, Run, vendor_tool};
use serde_json::Value;
use std::path::Path;

const MILLISECOND: u64 = 1_000_000;

fn with_nsys_on_path(run: Run) -> Run {
    let nsys = vendor_tool("NSYS");
    let others = std::env::var("PATH").unwrap();
    run.env(
        "PATH",
        format!("{}:{others}", nsys.parent().unwrap().display()),
    )
}

/// Leaves `report.nsys-rep` in the outcome's folder.
fn record_python(script: &str) -> Outcome {
    let run = under_nsys("", Path::new("python3")).args(["-c", script]);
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
