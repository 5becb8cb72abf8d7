//! The code for Metal, run on a Vulkan device.

#[path = "../../examples/train/gpu.rs"]
mod gpu;

use super::Timer;
use crate::pool::Pool;
use gpu::{Gpu, labelled};
use gpu_annotate::{capture, scope};
use std::time::{Duration, Instant};

#[test]
fn queries_that_are_resolved_late_give_each_frame_its_own_time() {
    capture::standby().unwrap();
    let gpu = Gpu::open(crate::features).unwrap();
    let timer = Timer::for_backend(&gpu.device, &gpu.queue, Some(wgpu::Backend::Metal));
    let device_time = || {
        gpu_annotate::summary()
            .get("", "frame")
            .unwrap()
            .device_time
    };
    let path = std::env::temp_dir().join(format!("late-resolve-{}.pftrace", std::process::id()));
    let capture = capture::Capture::start(&path).unwrap();
    let mut before = Duration::ZERO;
    // A short frame that got the long one's time would exceed its own stopwatch.
    for groups in [300, 1, 300, 1] {
        let began = Instant::now();
        {
            scope!("frame");
            let mut encoder = timer.create_command_encoder(&Default::default());
            gpu.dispatch(&mut encoder.begin_compute_pass(&labelled("pass")), groups);
            timer.submit([encoder.finish()]);
        }
        gpu.wait();
        let stopwatch = began.elapsed();
        assert_eq!(device_time(), before, "resolved in its own submission");

        timer.submit(Vec::<wgpu::CommandBuffer>::new());
        gpu.wait();
        let frame = device_time() - before;
        assert!(
            !frame.is_zero() && frame <= stopwatch,
            "{frame:?} {stopwatch:?}"
        );
        before += frame;
    }
    capture.finish().unwrap();
    std::fs::remove_file(path).unwrap();
}

#[test]
fn a_query_that_still_holds_its_earlier_value_reads_as_zero() {
    let gpu = Gpu::open(crate::features).unwrap();
    let mut page = Pool::default().acquire(&gpu.device, 0).unwrap();
    let mut read_back = |ticks: &[u64]| {
        page.used = ticks.len() as u32;
        let bytes = Vec::from_iter(ticks.iter().flat_map(|ticks| ticks.to_le_bytes()));
        gpu.queue.write_buffer(&page.readable, 0, &bytes);
        gpu.queue.submit([]);
        page.readable
            .map_async(wgpu::MapMode::Read, ..page.used_bytes(), Result::unwrap);
        gpu.wait();
        let mut read = Vec::new();
        page.read(|ticks| read.push(ticks));
        read
    };
    assert_eq!(read_back(&[10, 20, 30, 40]), [10, 20, 30, 40]);
    assert_eq!(read_back(&[50, 20]), [50, 0]);
    assert_eq!(read_back(&[50, 20, 30, 60]), [0, 0, 0, 60]);
}
