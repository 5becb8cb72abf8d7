//! NVIDIA's real driver, Nsight Compute and Compute Sanitizer, and AMD's real HIP, with no GPU.

use crate::nvtx::DATA;
use crate::steps;
use gpu_annotate_tests::cargo::example;
use gpu_annotate_tests::{Build, Run, Tool, vendor_tool};

fn with_real_driver(run: Run) -> Run {
    run.env("LD_LIBRARY_PATH", vendor_tool("CUDA_DRIVER_LIB"))
        .env("CUDA_VISIBLE_DEVICES", "")
}

fn launched_by(tool: &str, options: &str, words: &str) -> Run {
    let run = Run::program(vendor_tool(tool))
        .args(options.split_whitespace())
        .args([Build::On.file("steps")])
        .args(words.split_whitespace());
    with_real_driver(run)
}

#[test]
fn the_driver_is_left_unstarted_and_a_failed_start_upsets_nothing() {
    let uses = "sync{ } thread{ sync{ } pause } resume allocation:a";
    let program = || with_real_driver(steps(&format!("load:libcuda.so.1 {uses} init-cuda {uses}")));
    let idle = program().succeed();
    assert!(idle.stdout.starts_with("cuInit ") && idle.stdout.lines().count() == 1);
    assert_eq!(idle.stderr, "");

    let profiled = program()
        .under_all()
        .env("GPU_ANNOTATE_SYNC", "1")
        .succeed();
    assert_eq!(profiled.stdout, idle.stdout);
    profiled.complains(&["CUDA context"]);
    let timeline = profiled.timeline(Tool::Nvtx);
    assert_eq!(
        ["sync", "device sync"].map(|title| timeline.count(title)),
        [4, 0]
    );
}

#[test]
fn the_cuda_example_says_that_there_is_no_gpu() {
    let run = with_real_driver(Run::program(example("cuda_pipeline")));
    let nvrtc = vendor_tool("NVRTC_LIB").join("libnvrtc.so.13");
    std::os::unix::fs::symlink(nvrtc, run.path("libnvrtc.so")).unwrap();
    let folders = std::env::join_paths([vendor_tool("CUDA_DRIVER_LIB"), run.path("")]).unwrap();
    run.env("LD_LIBRARY_PATH", folders)
        .finish()
        .complains(&["no usable GPU"]);
}

#[test]
fn ncu_attaches_and_takes_every_kind_of_annotation() {
    let words = format!("scope{{ {DATA} start:a thread{{ end }} pause resume }} status");
    let stdout = launched_by("NCU", "--nvtx", &words).succeed().stdout;
    assert!(
        stdout.contains("nvtx: attached; the tool is libcuda-injection.so"),
        "{stdout}"
    );
    assert!(!stdout.contains("ERROR"), "{stdout}");
}

#[test]
fn the_sanitizer_attaches_and_reports_nothing_that_the_plain_program_lacks() {
    let words = format!("scope{{ {DATA} track-host:h }} load:libcuda.so.1 {DATA} sync{{ }} active");
    let report = |setting| {
        let run = launched_by("COMPUTE_SANITIZER", "--require-cuda-init no", &words);
        let outcome = run.env("GPU_ANNOTATE", setting).succeed();
        outcome.stdout + &outcome.stderr
    };
    let (plain, annotated) = (report("off"), report("auto"));
    assert!(annotated.contains("active true"), "{annotated}");
    assert_eq!(annotated.replace("active true", "active false"), plain);
}

#[test]
fn hip_shows_which_threads_have_called_it() {
    use gpu_annotate_sys::hip::may_be_used_by_this_thread;
    use std::os::unix::ffi::OsStringExt;

    let path = vendor_tool("HIP_LIB")
        .join("libamdhip64.so")
        .into_os_string();
    let path = std::ffi::CString::new(path.into_vec()).unwrap();
    // SAFETY: this is AMD's library, and the function has that type.
    let set_device = unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null());
        let address = libc::dlsym(library, c"hipSetDevice".as_ptr());
        std::mem::transmute::<*mut libc::c_void, extern "C" fn(i32) -> i32>(address)
    };
    for _ in 0..2 {
        let before_and_after = std::thread::spawn(move || {
            let before = may_be_used_by_this_thread();
            set_device(0);
            (before, may_be_used_by_this_thread())
        });
        assert_eq!(before_and_after.join().unwrap(), (false, true));
    }
}
