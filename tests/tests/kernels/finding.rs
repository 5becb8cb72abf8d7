//! How the library finds CUPTI, tried with NVIDIA's real libraries and tools.

use crate::release::{NEWEST, RELEASES};
use crate::support::{host_goes_on, program, recorded, says};
use gpu_annotate_tests::{Run, vendor_tool};
use std::path::Path;

fn with_folders(run: Run, folders: &[&Path]) -> Run {
    run.env("LD_LIBRARY_PATH", std::env::join_paths(folders).unwrap())
}

/// Gives `run` the real driver, which finds no GPU, and the real CUPTI.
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

#[test]
fn an_older_cupti_is_tried_for_a_gpu_that_the_newest_does_not_know() {
    let run = recorded("host_only");
    let (library, source) = (run.path("libcupti.so.13"), run.path("refuses.c"));
    let code = "#include <cupti_result.h>
        CUptiResult cuptiSubscribe(void) { return CUPTI_ERROR_INVALID_DEVICE; }";
    std::fs::write(&source, code).unwrap();
    // Its other functions come from a real one.
    let (real, older) = (&RELEASES[0], RELEASES[1].folder());
    let linking = format!("-Wl,--no-as-needed,-rpath,{}", real.folder().display());
    let compiler = NEWEST.compiler().args(["-shared", &linking, "-o"]);
    compiler
        .args([&library, &source, &real.library()])
        .succeed();
    let outcome = with_folders(run, &[library.parent().unwrap(), &older]).succeed();
    assert!(
        outcome.stdout.contains("libcupti.so.12"),
        "{}",
        outcome.stdout
    );
}
