//! Missing features and failures: the work still runs, nothing panics, and no resource leaks.

use crate::gpu::{Gpu, labelled};
use crate::{device_work, in_process, launch, lost_nothing, new_encoder, open, open_with, pass};
use gpu_annotate::capture;
use gpu_annotate_tests::Outcome;
use gpu_annotate_wgpu::Timer;

/// Returns how many query sets and buffers the device has.
fn resources(gpu: &Gpu) -> (isize, isize) {
    let counters = gpu.device.get_internal_counters().hal;
    (counters.query_sets.read(), counters.buffers.read())
}

fn frame(gpu: &Gpu, timer: &Timer, passes: usize) {
    let mut encoder = new_encoder(timer);
    let mut scope = encoder.scope("frame");
    for _ in 0..passes {
        scope.begin_compute_pass(&labelled("pass"));
    }
    drop(scope);
    timer.submit([encoder.finish()]);
    gpu.wait();
}

#[track_caller]
fn says_once(outcome: &Outcome, part: &str) {
    assert_eq!(outcome.stderr.matches(part).count(), 1, "{part}");
}

#[test]
fn there_are_no_queries_until_the_recorder_records() {
    let program = || {
        let (gpu, timer) = open();
        frame(&gpu, &timer, 3);
        assert_eq!(resources(&gpu).0, 0);
        let _ = capture::measure(|| frame(&gpu, &timer, 3)).unwrap();
        assert_eq!(resources(&gpu).0, 1);
    };
    in_process("standby", program, lost_nothing);
}

#[test]
fn idle_it_makes_no_query_and_says_nothing() {
    let program = || {
        for (gpu, timer) in [open(), open_with(|_| wgpu::Features::empty())] {
            frame(&gpu, &timer, 3);
            assert_eq!(resources(&gpu).0, 0);
        }
    };
    in_process("", program, lost_nothing);
}

#[test]
fn a_device_without_timestamps_is_named_once() {
    let program = || {
        let (gpu, timer) = open_with(|_| wgpu::Features::empty());
        (0..3).for_each(|_| frame(&gpu, &timer, 3));
    };
    in_process("summary", program, |outcome| {
        says_once(outcome, "lacks the feature TIMESTAMP_QUERY;");
    });
}

#[test]
fn a_pass_keeps_timestamps_of_its_own() {
    let program = || {
        let (gpu, timer) = open();
        let own = gpu.device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 1,
        });
        let mut encoder = new_encoder(&timer);
        encoder
            .scope("around")
            .begin_compute_pass(&wgpu::ComputePassDescriptor {
                label: None,
                timestamp_writes: Some(wgpu::ComputePassTimestampWrites {
                    query_set: &own,
                    beginning_of_pass_write_index: Some(0),
                    end_of_pass_write_index: None,
                }),
            });
        timer.submit([encoder.finish()]);
    };
    in_process("trace", program, |outcome| {
        says_once(outcome, "timestamp_writes of its own");
        assert_eq!(device_work(outcome).len(), 1);
    });
}

#[test]
fn dropped_encoders_are_counted_and_their_queries_used_again() {
    let program = || {
        let (gpu, timer) = open();
        let drop_two = || {
            pass(&gpu, &mut new_encoder(&timer), "unfinished", 1);
            let mut encoder = new_encoder(&timer);
            pass(&gpu, &mut encoder, "unsubmitted", 1);
            drop(encoder.finish());
        };
        drop_two();
        let before = resources(&gpu);
        (1..200).for_each(|_| drop_two());
        assert_eq!(resources(&gpu), before);
        launch(&gpu, &timer, "submitted", 1);
    };
    in_process("trace,summary", program, |outcome| {
        says_once(outcome, "never finished: 400.");
        assert_eq!(device_work(outcome).len(), 1);
    });
}

#[test]
fn thousands_of_passes_in_a_frame_are_all_timed_with_no_growth() {
    let program = || {
        let (gpu, timer) = open();
        frame(&gpu, &timer, 2500);
        let before = resources(&gpu);
        frame(&gpu, &timer, 2500);
        assert_eq!(resources(&gpu), before);
    };
    in_process("trace,summary", program, |outcome| {
        assert_eq!(device_work(outcome).len(), 2 * 2501);
        lost_nothing(outcome);
    });
}

#[test]
fn passes_beyond_the_pool_are_counted() {
    let program = || {
        let (gpu, timer) = open();
        let with_pass = |_| {
            let mut encoder = new_encoder(&timer);
            encoder.begin_compute_pass(&labelled("held"));
            encoder
        };
        drop(Vec::from_iter((0..3100).map(with_pass)));
        frame(&gpu, &timer, 100);
        assert_eq!(resources(&gpu).0, 24);
    };
    in_process("trace,summary", program, |outcome| {
        says_once(outcome, "all queries are in use");
        says_once(outcome, "never finished: 3100.");
        assert_eq!(device_work(outcome).len(), 101);
    });
}

#[test]
fn a_submit_that_fails_reports_no_old_times() {
    let program = || {
        let (gpu, timer) = open();
        launch(&gpu, &timer, "valid", 1);
        gpu.wait();
        let errors = gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let mut encoder = new_encoder(&timer);
        let no_pipeline = labelled("invalid");
        encoder
            .begin_compute_pass(&no_pipeline)
            .dispatch_workgroups(1, 1, 1);
        timer.submit([encoder.finish()]);
        assert!(pollster::block_on(errors.pop()).is_some());
        launch(&gpu, &timer, "valid", 1);
    };
    in_process("trace,summary", program, |outcome| {
        says_once(outcome, "never finished: 1.");
        assert_eq!(device_work(outcome).len(), 2);
    });
}

#[test]
fn a_lost_device_causes_no_panic_and_no_growth() {
    let program = || {
        let (gpu, timer) = open();
        launch(&gpu, &timer, "running", 50);
        let mut half_done = new_encoder(&timer);
        pass(&gpu, &mut half_done, "half done", 1);
        gpu.device.destroy();
        timer.submit([half_done.finish()]);
        gpu.wait();

        let before = resources(&gpu);
        let late = Timer::new(&gpu.device, &gpu.queue);
        for timer in [&timer, &late] {
            (0..100).for_each(|_| launch(&gpu, timer, "too late", 1));
        }
        assert!(resources(&gpu) <= before);
    };
    in_process("trace,summary", program, |outcome| {
        says_once(outcome, "never finished: 20");
        assert!(
            device_work(outcome)
                .iter()
                .all(|work| work.title == "running")
        );
    });
}
