//! Programs in which CUPTI is known to lose kernels. They serve the tests and `tools/gpu-check`.

use crate::client;
use crate::cuda::Gpu;
use gpu_annotate::capture::{self, Capture};
use gpu_annotate::{mark, scope};
use std::time::Duration;

const KERNEL_NS: u64 = 1_000_000;

fn sleep_ms(milliseconds: u64) {
    std::thread::sleep(Duration::from_millis(milliseconds));
}

/// The context is older than the first annotation, and the GPU is idle before each kernel.
pub fn late_and_idle() {
    let gpu = Gpu::open();
    let stream = gpu.stream();
    let pauses_ms = [0, 10, 100, 1000];
    for pause in pauses_ms {
        scope!("measured");
        sleep_ms(pause);
        stream.spin(KERNEL_NS);
        gpu.wait();
    }
    println!("launched={}", pauses_ms.len());
    println!("spun_ns={}", pauses_ms.len() as u64 * KERNEL_NS);
    crate::summary::print_device_times();
}

/// Ends a capture while its last kernel, of `last_ms`, still runs. Prints the capture's summary.
pub fn busy_capture(last_ms: u64) {
    capture::standby().unwrap();
    let gpu = Gpu::open();
    let stream = gpu.stream();
    let capture = Capture::start("busy.pftrace").unwrap();
    {
        scope!("measured");
        (0..600).for_each(|_| stream.spin(10_000));
        stream.spin(last_ms * KERNEL_NS);
    }
    eprintln!("{}", capture.finish().unwrap());
    println!("launched=601");
    gpu.wait();
}

/// Starts and ends three captures by SIGUSR1. Each has 20 kernels, the last of which may still run.
pub fn signalled_captures() {
    fn signal_and_wait(is_recording: bool) {
        // SAFETY: takes a plain number.
        unsafe { libc::raise(libc::SIGUSR1) };
        let mut is_evaluated = !is_recording;
        while is_evaluated != is_recording {
            sleep_ms(1);
            is_evaluated = false;
            mark!(
                "probe",
                payload = {
                    is_evaluated = true;
                    0
                }
            );
        }
    }
    // The first annotation installs the signal's handler.
    mark!("start");
    let gpu = Gpu::open();
    let stream = gpu.stream();
    for _ in 0..3 {
        signal_and_wait(true);
        (0..20).for_each(|_| stream.spin(5 * KERNEL_NS));
        signal_and_wait(false);
        gpu.wait();
    }
}

/// Launches for some seconds in standby, and then in a capture, whose summary it prints.
pub fn long_standby() {
    capture::standby().unwrap();
    scope!("main");
    let gpu = Gpu::open();
    let stream = gpu.stream();
    stream.spin(1);
    sleep_ms(3000);
    (0..1000).for_each(|_| stream.spin(1000));
    gpu.wait();

    let capture = Capture::start("after.pftrace").unwrap();
    (0..10).for_each(|_| stream.spin(KERNEL_NS));
    gpu.wait();
    eprintln!("{}", capture.finish().unwrap());
    println!("launched=10");
}

/// Launches 100 kernels, and the other client starts halfway.
pub fn later_client(gpu: &Gpu) {
    let stream = gpu.stream();
    (0..50).for_each(|_| stream.spin(1000));
    gpu.wait();
    gpu_annotate::flush();
    client::start(&[client::KERNEL]);
    (0..50).for_each(|_| stream.spin(1000));
    gpu.wait();
    println!("launched=100");
}

/// CUPTI still has a buffer of the other client's when the first annotation comes.
pub fn earlier_client() {
    let gpu = Gpu::open();
    let stream = gpu.stream();
    client::start(&[client::KERNEL]);
    stream.spin(1000);
    scope!("measured");
    (0..100).for_each(|_| stream.spin(1000));
    gpu.wait();
    println!("launched=100");
}
