//! Each way in which kernels can be missing gives one line, and the host's timeline goes on.

use crate::release::{NEWEST, RELEASES};
use crate::{device_work, figure, messages, program, recorded};
use gpu_annotate_tests::{Outcome, Run, vendor_tool};
use std::path::Path;

#[track_caller]
pub fn says(outcome: &Outcome, parts: &[&str]) {
    let lines = messages(outcome);
    let has_parts = |line: &str| parts.iter().all(|part| line.contains(part));
    assert!(
        lines.len() == 1 && has_parts(lines[0]),
        "{parts:?} in {}",
        outcome.stderr
    );
}

#[track_caller]
fn host_goes_on(run: Run, parts: &[&str]) -> Outcome {
    let outcome = run.succeed();
    says(&outcome, parts);
    assert_eq!(outcome.trace().timeline.paths(), ["host"]);
    outcome
}

pub fn with_folders(run: Run, folders: &[&Path]) -> Run {
    run.env("LD_LIBRARY_PATH", std::env::join_paths(folders).unwrap())
}

/// The real driver, which finds no GPU, and the real CUPTI.
fn with_real_libraries(run: Run) -> Run {
    with_folders(run, &[&vendor_tool("CUDA_DRIVER_LIB"), &NEWEST.folder()])
        .env("CUDA_VISIBLE_DEVICES", "")
}

#[test]
fn unless_asked_nothing_is_loaded() {
    for setting in ["", "trace,summary"] {
        let run = with_real_libraries(recorded("host_only")).env("GPU_ANNOTATE", setting);
        assert_eq!(run.succeed().stdout, "loaded: \n");
    }
}

#[test]
fn no_cupti() {
    host_goes_on(
        recorded("host_only"),
        &[
            "no CUPTI was found",
            "GPU_ANNOTATE_CUPTI_LIB",
            "no CUDA driver",
        ],
    );
    host_goes_on(
        with_folders(recorded("host_only"), &[&vendor_tool("CUDA_DRIVER_LIB")]),
        &["no CUPTI was found for the driver's CUDA 13.2", "CUDA_HOME"],
    );
    for (setting, cause) in [
        ("/missing.so", "/missing.so"),
        ("libm.so.6", "lacks cuptiSubscribe"),
    ] {
        let run = recorded("host_only").env("GPU_ANNOTATE_CUPTI_LIB", setting);
        host_goes_on(run, &[cause, "set GPU_ANNOTATE_CUPTI_LIB"]);
    }
}

#[test]
fn the_real_cupti_without_a_driver_or_a_gpu() {
    for release in &RELEASES {
        let run = with_folders(recorded("host_only"), &[&release.folder()]);
        host_goes_on(run, &["no CUDA driver was found; install"]);

        let folders = [vendor_tool("CUDA_DRIVER_LIB"), release.folder()];
        let run = with_folders(recorded("host_only"), &[&folders[0], &folders[1]]);
        host_goes_on(run, &["cuptiSubscribe gave CUPTI_ERROR_", "nvidia-smi"]);
    }
}

#[test]
fn the_copy_is_the_one_that_is_loaded_or_else_the_newest_for_the_driver() {
    let all = RELEASES.each_ref().map(|release| release.folder());
    let loaded = |run: Run| run.succeed().stdout;
    let any_driver = || with_folders(recorded("host_only"), &[&all[0], &all[1], &all[2]]);
    assert_eq!(loaded(any_driver()), "loaded: libcupti.so.13\n");
    let preloaded = any_driver().env("LD_PRELOAD", RELEASES[0].library());
    assert_eq!(loaded(preloaded), "loaded: libcupti.so.11.8\n");

    let run = recorded("host_only");
    let (driver, source) = (run.path("libcuda.so.1"), run.path("driver.c"));
    let code = "int cuDriverGetVersion(int *version) { *version = 12040; return 0; }";
    std::fs::write(&source, code).unwrap();
    let compiler = NEWEST.compiler().args(["-shared", "-o"]);
    compiler.args([&driver, &source]).succeed();
    let folders = [driver.parent().unwrap(), &all[0], &all[1], &all[2]];
    let stdout = loaded(with_folders(run, &folders));
    assert_eq!(stdout, "loaded: libcuda.so.1 libcupti.so.12\n");

    let toolkit = recorded("host_only").env("CUDA_HOME", all[1].parent().unwrap());
    assert_eq!(loaded(toolkit), "loaded: libcupti.so.12\n");
}

#[test]
fn cupti_is_left_to_the_tool_that_launched_the_program() {
    for (tool, arguments, name) in [
        (
            "NSYS",
            "profile --sample=none --cpuctxsw=none",
            "CUDA_INJECTION64_PATH",
        ),
        ("NCU", "--target-processes=all", "Nsight Compute"),
        (
            "COMPUTE_SANITIZER",
            "--require-cuda-init=no",
            "compute-sanitizer",
        ),
    ] {
        let run = Run::program(vendor_tool(tool))
            .args(arguments.split(' '))
            .args([program().as_os_str(), "host_only".as_ref()])
            .env("GPU_ANNOTATE", "trace,kernels")
            .env("GPU_ANNOTATE_OUTPUT", "out.pftrace");
        let mut outcome = with_real_libraries(run).finish();
        // nsys prints both of the program's streams as one.
        outcome.stderr += &outcome.stdout;
        says(&outcome, &[name, "CUPTI is left to it"]);
        assert!(!outcome.stdout.contains("libcupti"), "{}", outcome.stdout);
        assert_eq!(outcome.trace().timeline.paths(), ["host"]);
    }
}

/// The stand-in aborts at any call that would displace the other client.
#[test]
fn another_subscriber() {
    let run = recorded("host_only").env("STAND_IN_FAIL", "cuptiSubscribe=39");
    let outcome = host_goes_on(
        NEWEST.on_stand_in(run),
        &["another subscriber", "run without"],
    );
    assert!(!outcome.stdout.contains("unsubscribed"));
}

#[test]
fn a_start_that_fails_halfway_gives_cupti_back() {
    for function in ["cuptiActivityRegisterCallbacks", "cuptiActivityEnable"] {
        let run = recorded("hundred").env("STAND_IN_FAIL", format!("{function}=35"));
        let outcome = NEWEST.on_stand_in(run).succeed();
        says(&outcome, &[function, "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"]);
        assert_eq!(outcome.stdout, "unsubscribed\n");
        assert_eq!(outcome.trace().timeline.spans.len(), 101);
    }
}

#[test]
fn a_driver_that_is_shutting_down() {
    let run = recorded("host_only")
        .env("STAND_IN_FAIL", "cuptiSubscribe=15")
        .env("STAND_IN_SHUTTING_DOWN", "1");
    host_goes_on(
        NEWEST.on_stand_in(run),
        &["the CUDA driver is shutting down"],
    );

    let run = recorded("hundred").env("STAND_IN_FAIL", "cuptiActivityFlushAll=15");
    let outcome = NEWEST.on_stand_in(run).succeed();
    says(&outcome, &["CUPTI_ERROR_NOT_INITIALIZED", "shutting down"]);
    assert_eq!(outcome.trace().timeline.count("launch"), 100);
}

#[test]
fn dropped_records_are_counted() {
    let run = recorded("hundred").env("STAND_IN_MODE", "drops");
    let outcome = NEWEST.on_stand_in(run).succeed();
    says(&outcome, &["CUPTI had no room"]);
    assert_eq!(device_work(&outcome.trace()).len(), 90);
    let note = "Lost: 10 events (CUPTI dropped device work)";
    assert!(outcome.stderr.contains(note), "{}", outcome.stderr);
}

#[test]
fn no_device_data_is_missing_without_a_word() {
    for (mode, cause) in [
        ("damaged", "could not be read to its end"),
        ("silent", "100 launches got no record"),
        ("fatal", "gave up with CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"),
        ("stuck", "did not hand over its records in time"),
    ] {
        let run = recorded("hundred").env("STAND_IN_MODE", mode);
        let outcome = NEWEST.on_stand_in(run).succeed();
        says(&outcome, &[cause]);
        assert_eq!(outcome.trace().timeline.count("launch"), 100);
    }
}

/// The stand-in aborts if the child calls CUPTI.
#[test]
fn a_forked_child() {
    let outcome = NEWEST.on_stand_in(recorded("fork")).succeed();
    says(
        &outcome,
        &["forked child", "fork before the first annotation"],
    );
    assert_eq!(figure(&outcome, "parent"), 50_000_000);
    assert_eq!(outcome.traces().len(), 2);
}
