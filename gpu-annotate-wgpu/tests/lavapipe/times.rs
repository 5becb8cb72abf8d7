//! Device time compared with other clocks, and the ranges that it is charged to.
//!
//! A busy machine delays the host, so a test that needs a prompt host tries several times.

use crate::gpu::{Gpu, MAX_GROUPS, labelled};
use crate::{device_time, device_work, in_process, launch, lost_nothing};
use crate::{new_encoder, open, open_with, pass};
use gpu_annotate::{capture, scope};
use gpu_annotate_tests::{Outcome, Span};
use gpu_annotate_wgpu::{CommandBuffer, CommandEncoder, Timer};
use std::time::{Duration, Instant};
use wgpu_profiler::GpuProfiler;

const TRIES: usize = 20;
const MS: u64 = 1_000_000;

/// Returns the host time and the device time of a range around `run`.
fn measure(gpu: &Gpu, run: impl FnOnce()) -> (Duration, Duration) {
    let measured = capture::measure(|| {
        {
            scope!("measured");
            run();
        }
        gpu.wait();
    });
    let summary = measured.unwrap().1;
    let row = summary.get("", "measured").unwrap();
    (row.total, row.device_time)
}

/// Encodes one pass with this many workgroups, in as few dispatches as possible.
fn long_pass(gpu: &Gpu, timer: &Timer, groups: u32) -> CommandBuffer {
    let mut encoder = new_encoder(timer);
    let mut pass = encoder.begin_compute_pass(&labelled("pass"));
    for first in (0..groups).step_by(MAX_GROUPS as usize) {
        gpu.dispatch(&mut pass, MAX_GROUPS.min(groups - first));
    }
    drop(pass);
    encoder.finish()
}

/// Submits the commands and waits. Returns the time in `submit`, and the time of both together.
fn stopwatch(gpu: &Gpu, timer: &Timer, commands: CommandBuffer) -> (Duration, Duration) {
    let began = Instant::now();
    timer.submit([commands]);
    let in_submit = began.elapsed();
    gpu.wait();
    (in_submit, began.elapsed())
}

/// Finds how many workgroups make a pass long enough to dwarf the host's latency on this device.
fn groups_for_long_pass(gpu: &Gpu, timer: &Timer) -> u32 {
    const LONG: Duration = Duration::from_millis(200);
    // The first run also compiles the shader, and a busy host can delay any run, so two must agree.
    let is_long =
        |groups| (0..2).all(|_| stopwatch(gpu, timer, long_pass(gpu, timer, groups)).1 >= LONG);
    let mut sizes = (6..31).map(|exponent| 1 << exponent);
    sizes.find(|groups| is_long(*groups)).unwrap()
}

#[test]
fn a_pass_agrees_with_a_stopwatch_and_the_host_does_not_wait_for_it() {
    let program = || {
        let (gpu, timer) = open();
        let groups = groups_for_long_pass(&gpu, &timer);
        assert!((0..TRIES).any(|_| {
            let mut times = Default::default();
            let (_, on_device) = measure(&gpu, || {
                times = stopwatch(&gpu, &timer, long_pass(&gpu, &timer, groups));
            });
            let (in_submit, stopwatch) = times;
            let ratio = on_device.div_duration_f64(stopwatch);
            println!("{ratio:.4} of the stopwatch's {stopwatch:?}; the host took {in_submit:?}");
            assert!(ratio <= 1.002);
            ratio >= 0.97 && in_submit < on_device / 10
        }));
    };
    in_process("standby", program, lost_nothing);
}

/// Both time the very same pass: wgpu-profiler's scope lies around ours.
#[test]
fn a_pass_agrees_with_wgpu_profiler() {
    let program = || {
        let (gpu, timer) = open();
        let mut profiler = GpuProfiler::new(&gpu.device, Default::default()).unwrap();
        let mut agrees = |groups| {
            let (_, ours) = measure(&gpu, || {
                let mut encoder = new_encoder(&timer);
                let query = profiler.begin_query("pass", &mut *encoder);
                pass(&gpu, &mut encoder, "pass", groups);
                profiler.end_query(&mut *encoder, query);
                profiler.resolve_queries(&mut encoder);
                timer.submit([encoder.finish()]);
                profiler.end_frame().unwrap();
            });
            let frame = profiler.process_finished_frame(gpu.queue.get_timestamp_period());
            let theirs = frame.unwrap()[0].time.clone().unwrap();
            let ratio = ours.as_secs_f64() / (theirs.end - theirs.start);
            println!("{groups} groups: {ours:?}, which is {ratio:.4} of wgpu-profiler's");
            // wgpu-profiler's time includes the pass's set-up, which does not depend on the work.
            let set_up = 200e-6 / (theirs.end - theirs.start);
            (0.99 - set_up..=1.002).contains(&ratio)
        };
        for groups in [30, 100, 300] {
            assert!((0..TRIES).any(|_| agrees(groups)));
        }
    };
    in_process("standby", program, lost_nothing);
}

fn clear_a_texture(gpu: &Gpu, encoder: &mut CommandEncoder) {
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: 1024,
            height: 1024,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &texture.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })],
        ..Default::default()
    });
}

/// Calibrates the clocks. On a busy machine, the few attempts in `Timer::new` may not be enough.
fn calibrate_clocks(gpu: &Gpu, timer: &Timer) {
    for _ in 0..10 * TRIES {
        launch(gpu, timer, "empty", 0);
        gpu.wait();
    }
}

fn nested_scopes((gpu, timer): (Gpu, Timer)) {
    calibrate_clocks(&gpu, &timer);
    let mut encoder = new_encoder(&timer);
    {
        scope!("frame");
        let mut outer = encoder.scope("outer");
        pass(&gpu, &mut outer, "first", 20);
        clear_a_texture(&gpu, &mut outer);
        let mut inner = outer.scope(format_args!("level {}", 2));
        pass(&gpu, &mut inner, "second", 20);
    }
    timer.submit([encoder.finish()]);
    gpu.wait();
    println!("\nframe={}", device_time("frame").as_nanos());
}

fn is_nested_and_counts_once(outcome: &Outcome) {
    let timeline = outcome.trace().timeline;
    for (inner, outer) in [
        ("first", "outer"),
        ("render pass", "outer"),
        ("level 2", "outer"),
        ("second", "level 2"),
    ] {
        let parent = timeline.ancestors(timeline.get(inner)).next();
        assert_eq!(parent.unwrap().title, outer);
    }
    let line = format!("frame={}\n", timeline.get("outer").duration());
    assert!(outcome.stdout.contains(&line), "{line}");
    lost_nothing(outcome);
}

#[test]
fn scopes_nest_and_count_once() {
    let program = || nested_scopes(open());
    in_process("trace,summary", program, is_nested_and_counts_once);
}

#[test]
fn scopes_need_only_the_timestamps_of_passes() {
    let program = || nested_scopes(open_with(|_| wgpu::Features::TIMESTAMP_QUERY));
    in_process("trace,summary", program, is_nested_and_counts_once);
}

#[test]
fn work_is_charged_where_it_was_encoded_and_stands_where_it_was_submitted() {
    let program = || {
        let (gpu, timer) = open();
        calibrate_clocks(&gpu, &timer);
        let encode = |name, groups| {
            let mut encoder = new_encoder(&timer);
            pass(&gpu, &mut encoder, name, groups);
            encoder.finish()
        };
        let buffers = std::thread::scope(|threads| {
            let small = threads.spawn(|| {
                scope!("left");
                encode("small", 5)
            });
            let large = threads.spawn(|| {
                scope!("right");
                encode("large", 50)
            });
            let plain = gpu.device.create_command_encoder(&Default::default());
            [
                small.join().unwrap(),
                plain.finish().into(),
                large.join().unwrap(),
            ]
        });
        std::thread::sleep(Duration::from_millis(100));
        {
            scope!("round trip");
            timer.submit(buffers);
            gpu.wait();
        }
        for range in ["left", "right", "round trip"] {
            println!("\n{range}={}", device_time(range).as_nanos());
        }
    };
    in_process("trace,summary", program, |outcome| {
        let timeline = outcome.trace().timeline;
        let round_trip = timeline.get("round trip");
        for (range, pass) in [("left", "small"), ("right", "large")] {
            let pass: &Span = timeline.get(pass);
            assert!(
                outcome
                    .stdout
                    .contains(&format!("{range}={}\n", pass.duration()))
            );
            assert!(round_trip.begin <= pass.begin + 2 * MS, "{pass:?}");
            assert!(
                pass.end.unwrap() <= round_trip.end.unwrap() + 20 * MS,
                "{pass:?}"
            );
        }
        assert!(outcome.stdout.contains("round trip=0\n"));
    });
}

#[test]
fn the_clocks_are_lined_up_at_the_start() {
    let program = || {
        let gpu = Gpu::open(gpu_annotate_wgpu::features).unwrap();
        assert!((0..10 * TRIES).any(|_| {
            let measured = capture::measure(|| {
                launch(&gpu, &Timer::new(&gpu.device, &gpu.queue), "pass", 1);
                // As in a game, the times are read long after they were written.
                std::thread::sleep(Duration::from_millis(30));
                gpu.wait();
            });
            let summary = measured.unwrap().1.to_string();
            summary.contains("pass") && !summary.contains("estimate")
        }));
    };
    in_process("standby", program, lost_nothing);
}

#[test]
fn a_program_that_never_polls_loses_no_frame() {
    let program = || {
        let (gpu, timer) = open();
        (0..10).for_each(|_| launch(&gpu, &timer, "frame", 10));
    };
    in_process("trace,summary", program, |outcome| {
        assert_eq!(device_work(outcome).len(), 10);
        lost_nothing(outcome);
    });
}
