//! Figures of partial recordings, of several ranks, and of inputs that once took quadratic time or memory.

use super::{MS, Script, US, assert_near, list, text_of};
use crate::nsys::export::{Export, NVTX, id};
use crate::support::{assert_line, row};
use serde_json::json;
use std::ops::Range;

#[test]
fn launches_without_kernels_give_unknown_time_and_starve_nothing() {
    let mut script = Script::new();
    for step in 0..100 {
        script.range("step", |script| {
            match step {
                20..80 => script.call("cudaLaunchKernel", MS),
                _ => script.launch("gemm", MS),
            }
            script.wait();
        });
    }
    let report = script.export.report("--idle");
    assert_near(&report["devices"][0]["unknown_ns"], 60.0);
    assert!(row(&report, "step")["starved_ns"].as_u64() < Some(MS));
    assert_line(&report["notes"].to_string(), &["Launches", "60"]);
    assert_line(&text_of(&script.export, "--idle"), &["CUDA 0", " 0.6%"]);
}

/// Process 1 runs a kernel every 100 ns. Process 2 launches one 50 ns after each of the first ten, and the
/// profile lacks those in `lost`.
fn shared_gpu(lost: Range<u64>) -> Export {
    let mut export = Export::default();
    for (pid, steps) in [(1, 20), (2, 10)] {
        let row = format!("pid={pid}; cudaId=0; gpuId=0");
        export.add("TARGET_INFO_CUDA_DEVICE", &row);
        for step in 0..steps {
            let time = 950 + 50 * pid + 100 * step;
            export.call(id(pid, 1), time, time + 5, step + 1, "cudaLaunchKernel");
            if pid == 1 || !lost.contains(&step) {
                export.kernel(pid, time + 10, time + 30, step + 1, "");
            }
        }
    }
    export
}

#[test]
fn kernels_that_another_process_has_lost_are_no_idle_time_of_a_shared_gpu() {
    for lost in (0..9).flat_map(|first| (first..10).map(move |end| first..end)) {
        let report = shared_gpu(lost.clone()).report("--idle");
        // A loss fills process 1's gaps of 80 ns, and lasts until process 2's next kernel.
        let unknown = 80 * (lost.end - lost.start) + if lost.is_empty() { 0 } else { 30 };
        assert_eq!(report["devices"][0]["unknown_ns"], unknown, "{lost:?}");
    }
}

#[test]
fn a_process_that_was_cut_off_hides_idle_time_only_until_it_ends() {
    let mut export = shared_gpu(0..0);
    export.push(id(2, 1), 1000, 1500, "step", "");
    export.diagnose(2, "Not all NVTX events might have been collected.");
    let device = &export.report("--idle")["devices"][0];
    // Ten gaps of 30 ns lie between process 2's last range and its last kernel.
    assert_eq!(device["unknown_ns"], 10 * 30);
}

#[test]
fn skipped_work_that_is_still_running_is_no_idle_time() {
    let mut export = Export::default();
    for step in 0..10 {
        export.push(id(1, 1), 10 * step + 1, 10 * step + 9, "step", "");
        export.call(
            id(1, 1),
            10 * step + 2,
            10 * step + 3,
            step + 1,
            "cudaLaunchKernel",
        );
        // The first five steps' kernels take turns with those of the others.
        let begin = 1000 + 200 * (step % 5) + 100 * (1 - step / 5);
        export.kernel(
            1,
            begin,
            begin + 100,
            step + 1,
            &format!("streamId={}", step / 5),
        );
    }
    let report = export.report("--idle --skip step=5");
    let device = &report["devices"][0];
    assert_eq!(
        json!([
            device["busy_ns"],
            device["late_ns"],
            device["queued_ns"],
            device["unknown_ns"]
        ]),
        json!([900, 0, 0, 0])
    );
    assert_eq!(row(&report, "step")["device_ns"], 500);
}

#[test]
fn a_cut_range_is_left_out_of_rates() {
    let mut export = Export::default();
    export.push(id(1, 1), 1, 100 * MS, "epoch", "uint64Value=10000");
    for step in 0..100 {
        export.push(
            id(1, 1),
            step * MS + 2,
            (step + 1) * MS - 1,
            "step",
            "uint64Value=100",
        );
    }
    let report = export.report("--skip step=50 --rate payload");
    assert!(row(&report, "epoch")["rate"].is_null());
    assert_eq!(row(&report, "step")["rate"]["sum"], 5000.0);
}

#[test]
fn a_slow_gpu_is_an_imbalance_even_if_the_hosts_look_alike() {
    let mut script = Script::new();
    for process in 1..=4 {
        (script.process, script.busy_until) = (process, 0);
        for step in 0..10 {
            script.now = (1 + 40 * step) * MS;
            let began = script.now;
            script.range("step", |script| {
                script.range("forward", |script| {
                    script.launch("gemm", if process == 3 { 30 * MS } else { 10 * MS })
                });
                script.now = began + 35 * MS;
            });
        }
    }
    assert_eq!(
        row(&script.export.report("--over step"), "forward")["imbalance_ns"],
        150 * MS
    );
    assert_line(
        &text_of(&script.export, "--over step"),
        &["forward (device)", "150 ms", "process 3", "100.0%"],
    );
}

#[test]
fn by_splits_kernels_by_their_fields() {
    let mut export = Export::small();
    export.call(id(1, 1), 32, 34, 2, "cudaLaunchKernel");
    export.kernel(1, 150, 160, 2, "gridX=8; gridY=1; gridZ=1");
    let report = export.report("--by grid");
    let groups: Vec<_> = list(&report["kernels"])
        .iter()
        .map(|kernel| &kernel["group"])
        .collect();
    assert_eq!(groups, ["grid=0x0x0", "grid=8x1x1"]);
}

#[test]
fn one_formatted_name_can_be_asked_for() {
    let mut script = Script::new();
    for _ in 0..3 {
        script.compute("Conv_1", MS);
        script.compute("Conv_2", US);
    }
    let report = script
        .export
        .report("--slowest 9 --of Conv_2 --over Conv_2 --skip Conv_1=1");
    let names: Vec<_> = list(&report["slowest"])
        .iter()
        .map(|call| &call["name"])
        .collect();
    assert_eq!(names, ["Conv_2"; 3]);
    assert_eq!(list(&report["steps"]).len(), 3);
}

/// The command may have this much memory for data, which is far less than a square of the input takes.
#[cfg(target_os = "linux")]
fn report_in_little_memory(export: &Export, options: &str) -> serde_json::Value {
    let folder = export.in_folder();
    let run =
        crate::support::command(&format!("report --format json {options}")).args([folder.path()]);
    let outcome = run
        .limit(libc::RLIMIT_DATA as i32, 200 << 20)
        .within(300)
        .succeed();
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn many_threads_and_deep_ranges_take_linear_memory() {
    const COUNT: u64 = 8000;
    let name = |number: u64| {
        String::from_iter(
            number
                .to_string()
                .bytes()
                .map(|digit| char::from(digit + 49)),
        )
    };
    let (mut threads, mut nested) = (Export::default(), Export::default());
    for number in 1..=COUNT {
        threads.push(id(1, number), number, number + 5, &name(number), "");
        let row = format!(
            "eventType=59; globalTid={}; start={}; end={}",
            id(1, 1),
            10 * number,
            30 * COUNT - number
        );
        nested.add(NVTX, &format!("{row}; text='{}'", name(number)));
        nested.call(
            id(1, 1),
            10 * number + 1,
            10 * number + 2,
            number,
            "cudaLaunchKernel",
        );
        nested.kernel(1, 10 * number + 3, 10 * number + 4, number, "");
    }
    assert_eq!(
        list(&report_in_little_memory(&threads, "--slowest 1 --of b")["slowest"]).len(),
        1
    );
    assert_eq!(
        row(&report_in_little_memory(&nested, "--idle"), "b")["device_ns"],
        COUNT
    );
}
