//! Tests on a real Vulkan device, which runs asynchronously to the host.

#[path = "../../examples/train/gpu.rs"]
mod gpu;
mod mishaps;
mod scopes;
mod times;

use gpu::{Gpu, labelled};
use gpu_annotate_tests::{Outcome, Run, Span};
use gpu_annotate_wgpu::{CommandEncoder, Timer};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// Runs `program` in a process of its own under this setting, and then `check` in the test's.
fn in_process(setting: &str, program: impl FnOnce(), check: impl FnOnce(&Outcome)) {
    const IS_CHILD: &str = "LAVAPIPE_TEST_IS_CHILD";
    /// Tests run one at a time, since they would compete for the device.
    static TURN: Mutex<()> = Mutex::new(());
    if std::env::var_os(IS_CHILD).is_some() {
        return program();
    }
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let test = std::thread::current();
    let run = Run::program(std::env::current_exe().unwrap())
        .args(["--exact", test.name().unwrap(), "--nocapture"])
        .env(IS_CHILD, "1")
        .env("GPU_ANNOTATE", setting)
        .env("GPU_ANNOTATE_OUTPUT", "out.pftrace")
        .within(300);
    let outcome = run.succeed();
    println!("{}{}", outcome.stdout, outcome.stderr);
    assert!(outcome.stdout.contains("1 passed"));
    check(&outcome);
}

fn open_with(features: fn(&wgpu::Adapter) -> wgpu::Features) -> (Gpu, Timer) {
    let gpu = Gpu::open(features).unwrap();
    let timer = Timer::new(&gpu.device, &gpu.queue);
    (gpu, timer)
}

fn open() -> (Gpu, Timer) {
    open_with(gpu_annotate_wgpu::features)
}

fn new_encoder(timer: &Timer) -> CommandEncoder {
    timer.create_command_encoder(&Default::default())
}

fn pass(gpu: &Gpu, encoder: &mut CommandEncoder, name: &str, groups: u32) {
    gpu.dispatch(&mut encoder.begin_compute_pass(&labelled(name)), groups);
}

/// Submits one pass, and does not wait for it.
fn launch(gpu: &Gpu, timer: &Timer, name: &str, groups: u32) {
    let mut encoder = new_encoder(timer);
    pass(gpu, &mut encoder, name, groups);
    timer.submit([encoder.finish()]);
}

fn device_time(range: &str) -> Duration {
    gpu_annotate::summary().get("", range).unwrap().device_time
}

/// Returns the spans on the device's track, in order.
fn device_work(outcome: &Outcome) -> Vec<Span> {
    let spans = outcome.trace().timeline.spans.into_iter();
    spans.filter(|span| span.track.is_some()).collect()
}

#[track_caller]
fn lost_nothing(outcome: &Outcome) {
    for caveat in ["never finished", "impossible", "no device time"] {
        assert!(!outcome.stderr.contains(caveat), "{}", outcome.stderr);
    }
}

#[test]
fn the_example_has_all_its_passes_and_scopes() {
    let tests = std::env::current_exe().unwrap();
    let outcome = Run::program(tests.ancestors().nth(2).unwrap().join("examples/train"))
        .env("GPU_ANNOTATE", "trace,summary")
        .env("GPU_ANNOTATE_OUTPUT", "out.pftrace")
        .succeed();
    assert_eq!(device_work(&outcome).len(), 15);
    lost_nothing(&outcome);
    assert!(!outcome.stderr.contains("no range"), "{}", outcome.stderr);
}
