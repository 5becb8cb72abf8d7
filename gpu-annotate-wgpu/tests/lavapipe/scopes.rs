//! A scope does not break an encoder that would be valid without it.

use crate::gpu::{Gpu, labelled};
use crate::{device_work, in_process, lost_nothing, new_encoder, open, pass};
use gpu_annotate_wgpu::{CommandEncoder, Timer};

/// Encodes, submits and waits. wgpu panics if the encoder is invalid.
fn run(encode: impl FnOnce(&Gpu, &mut CommandEncoder)) {
    let (gpu, timer): (Gpu, Timer) = open();
    let mut encoder = new_encoder(&timer);
    encode(&gpu, &mut encoder);
    assert!(timer.submit([encoder.finish()]).is_some());
    gpu.wait();
}

fn raw_commands_in_a_scope() {
    run(|_, encoder| {
        let mut scope = encoder.scope("raw");
        // SAFETY: the raw encoder is only looked at.
        let is_vulkan =
            unsafe { scope.as_hal_mut::<wgpu::hal::api::Vulkan, _, _>(|raw| raw.is_some()) };
        assert!(is_vulkan);
    });
}

#[test]
fn idle_a_scope_may_surround_raw_commands() {
    in_process("", raw_commands_in_a_scope, lost_nothing);
}

#[test]
fn in_standby_a_scope_may_surround_raw_commands() {
    in_process("standby", raw_commands_in_a_scope, lost_nothing);
}

fn passes_that_outlive_their_scopes() {
    run(|gpu, encoder| {
        let mut scope = encoder.scope("outlived");
        let mut long_lived = scope
            .begin_compute_pass(&labelled("first"))
            .forget_lifetime();
        drop(scope);
        gpu.dispatch(&mut long_lived, 20);
        let mut scope = encoder.scope("begun in a pass");
        drop(long_lived);
        scope.insert_debug_marker("through the plain encoder");
        pass(gpu, &mut scope, "second", 20);
        drop(scope);

        let mut scope = encoder.scope("leaked");
        let last = scope
            .begin_compute_pass(&labelled("third"))
            .forget_lifetime();
        std::mem::forget(scope);
        drop(last);
    });
}

#[test]
fn idle_a_pass_may_outlive_its_scope() {
    in_process("", passes_that_outlive_their_scopes, lost_nothing);
}

#[test]
fn recorded_a_pass_may_outlive_its_scope_and_counts_toward_it() {
    in_process(
        "trace,summary",
        passes_that_outlive_their_scopes,
        |outcome| {
            lost_nothing(outcome);
            assert_eq!(device_work(outcome).len(), 6);
            let timeline = outcome.trace().timeline;
            for (scope, pass) in [
                ("outlived", "first"),
                ("begun in a pass", "second"),
                ("leaked", "third"),
            ] {
                let [scope, pass] = [scope, pass].map(|title| timeline.get(title));
                assert!(scope.duration() >= pass.duration(), "{scope:?} {pass:?}");
            }
        },
    );
}
