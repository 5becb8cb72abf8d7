//! Pause and resume for NVIDIA's tools, which take these commands through CUDA contexts.

use gpu_annotate_core::message::MessageOnce;
use gpu_annotate_core::settings;
use gpu_annotate_core::sync::slot::Slot;
use gpu_annotate_sys::{Failure, cuda, os};

/// Environment variables that nsys and ncu set even when they do not collect NVTX.
const TOOL_VARIABLES: [&str; 3] = [
    "CUDA_INJECTION64_PATH",
    "NV_NSIGHT_INJECTION_PORT_BASE",
    "NV_COMPUTE_PROFILER_PERFWORKS_DIR",
];

/// The name of the first `pause` or `resume` call that ran under a tool but found no CUDA context.
static MISSED: Slot<&str> = Slot::empty();

/// Stops or starts profiling in every active context. This also runs when the program is idle,
/// since the tools obey these calls even when they do not collect NVTX.
pub fn set_paused(collects_nvtx: bool, paused: bool) -> Result<(), Failure> {
    let mut outcome = None;
    if let Some(driver) = cuda::Driver::started() {
        driver.each_active_context(|| {
            let result = driver.set_paused(paused);
            outcome = Some(outcome.unwrap_or(Ok(())).and(result));
        });
    }
    // Without a tool, errors are ignored: the program must behave as it would with annotations off.
    let is_set = |variable| settings::path(variable).is_some();
    if !collects_nvtx && !TOOL_VARIABLES.into_iter().any(is_set) {
        return Ok(());
    }
    let call = if paused { &"pause" } else { &"resume" };
    if outcome.is_none() && MISSED.replace(None, call) {
        os::at_exit(report_missed_call);
    }
    report_missed_call();
    outcome.unwrap_or(Ok(()))
}

/// Reports a missed call once. It says nothing until the driver is loaded, since a program that
/// never uses CUDA has missed nothing.
extern "C" fn report_missed_call() {
    static REPORTED: MessageOnce = MessageOnce::new();
    let Some(call) = MISSED.get() else { return };
    if cuda::Driver::is_loaded() {
        REPORTED.say(format_args!(
            "{call}() did not reach NVIDIA's profiler, since there was no CUDA context; create one first (reported once)"
        ));
    }
}
