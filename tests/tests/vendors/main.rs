//! The rules of the vendors' tools, under stand-ins that enforce them and under the real ones.

mod cuda;
mod graph_captures;
mod handshake;
#[cfg(feature = "vendor")]
mod headers;
mod hip;
#[cfg(feature = "vendor")]
mod memcheck;
#[cfg(feature = "vendor")]
mod nsys;
mod nvtx;
mod pauses;
mod pytorch;
mod random;
mod ranks;
#[cfg(feature = "vendor")]
mod real;
#[cfg(feature = "vendor")]
mod real_amd;
mod roctx;
mod sync;

use gpu_annotate_tests::{Build, Outcome, Run, Tool};

/// Returns a run of the program `steps` with this script.
fn steps(words: &str) -> Run {
    Run::program(Build::On.file("steps")).args(words.split_whitespace())
}

/// Puts the stand-in on the loader's path, under each of these names.
fn installed(run: Run, stand_in: &str, names: &[&str]) -> Run {
    for name in names {
        run.install(stand_in, name);
    }
    let folder = run.path("");
    run.env("LD_LIBRARY_PATH", folder)
}

/// Returns the calls that the device's stand-in received, each with its context.
fn device_calls(outcome: &Outcome) -> Vec<String> {
    let calls = outcome.log("device").calls.into_iter();
    calls
        .map(|call| format!("{} {}", call.name, call.id))
        .collect()
}

#[test]
fn errno_outlasts_each_tool_alone_and_all_together() {
    for tool in Tool::ALL {
        let outcome = steps("errno").under(tool).succeed();
        assert_eq!(outcome.timeline(tool).count("payload"), 3, "{tool:?}");
    }
    steps("errno").under_all().succeed();
    let old_library = Build::On.file("roctx_old");
    steps("errno")
        .env("GPU_ANNOTATE_ROCTX_LIB", old_library)
        .succeed();
    let idle = steps("load:libcuda.so.1 start-device errno");
    let outcome = installed(idle, "device", &["libcuda.so.1"]).succeed();
    assert_eq!(device_calls(&outcome).len(), 6);
}
