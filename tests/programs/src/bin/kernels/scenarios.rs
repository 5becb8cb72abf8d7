//! Workloads for the simulated GPU. Its durations are exact and all differ, so a range's device time
//! shows which work was charged to it.

use crate::cuda::{Gpu, Stream};
use crate::summary::print_device_times;
use gpu_annotate::capture::{self, Capture};
use gpu_annotate::{range, scope};
use std::pin::pin;
use std::task::{Context, Poll, Waker};

/// Makes no CUDA call, and prints which of NVIDIA's libraries are loaded.
pub fn host_only() {
    scope!("host");
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let mut files: Vec<_> = maps
        .lines()
        .filter_map(|line| line.rsplit('/').next())
        .filter(|file| file.starts_with("libcu"))
        .collect();
    files.sort();
    files.dedup();
    println!("loaded: {}", files.join(" "));
}

pub fn kinds(gpu: &Gpu) {
    let (stream, other, memory) = (gpu.stream(), gpu.stream(), gpu.allocate(30_000));
    {
        scope!("outer");
        stream.spin(1_000_000);
        scope!("transfers");
        other.upload(memory, [0; 100].as_ptr(), 100);
        other.copy_to_peer(memory + 2000, memory, 2000);
        other.clear(memory, 30_000);
    }
    let graph = {
        scope!("graph_capture");
        let graph = stream.capture(|| {
            stream.spin(400);
            stream.spin(50);
        });
        graph.instantiate()
    };
    {
        scope!("graph_launch");
        stream.run(&graph);
        stream.run(&graph);
    }
    {
        scope!("cublas");
        stream.multiplier()();
    }
    gpu.wait();
    print_device_times();
}

/// Fills many buffers, on several threads.
pub fn threads(gpu: &Gpu) {
    #[range]
    fn short(stream: &Stream) {
        stream.spin(1);
    }
    #[range]
    fn long(stream: &Stream) {
        stream.spin(1000);
    }
    std::thread::scope(|threads| {
        for launch in [short, long, short, long] {
            threads.spawn(move || {
                let stream = gpu.stream();
                for _ in 0..3000 {
                    launch(&stream);
                }
            });
        }
        threads.spawn(|| gpu.stream().spin(777));
    });
    gpu.wait();
    print_device_times();
}

/// Two futures take turns on one thread.
pub fn polls(gpu: &Gpu) {
    async fn launch_in_each_poll(stream: &Stream<'_>, nanoseconds: u64) {
        std::future::poll_fn(|_| {
            stream.spin(nanoseconds);
            Poll::Pending
        })
        .await
    }
    #[range(per_poll)]
    async fn first(stream: &Stream<'_>) {
        launch_in_each_poll(stream, 1).await;
    }
    #[range(per_poll)]
    async fn second(stream: &Stream<'_>) {
        launch_in_each_poll(stream, 100).await;
    }

    let stream = gpu.stream();
    let context = &mut Context::from_waker(Waker::noop());
    let (mut first, mut second) = (pin!(first(&stream)), pin!(second(&stream)));
    for _ in 0..3 {
        assert!(first.as_mut().poll(context).is_pending());
        stream.spin(10_000);
        assert!(second.as_mut().poll(context).is_pending());
    }
    gpu.wait();
    print_device_times();
}

/// A pause leaves out the work that is launched in it, whenever that work runs or its record arrives.
pub fn paused(gpu: &Gpu) {
    let stream = gpu.stream();
    {
        scope!("around");
        stream.spin(20_000_000);
        stream.spin(1);
        gpu_annotate::pause().unwrap();
        stream.spin(10);
        gpu_annotate::resume().unwrap();
        stream.spin(100);
    }
    gpu.wait();
    gpu_annotate::pause().unwrap();
    print_device_times();
}

pub fn capture() {
    capture::standby().unwrap();
    scope!("main");
    let gpu = Gpu::open();
    let stream = gpu.stream();
    for (path, nanoseconds) in [("first.pftrace", 10), ("second.pftrace", 200)] {
        stream.spin(3000);
        let capture = Capture::start(path).unwrap();
        {
            scope!("captured");
            stream.spin(nanoseconds);
        }
        gpu.wait();
        let summary = capture.finish().unwrap();
        let row = summary.get("", "captured").unwrap();
        println!("{}", row.device_time.as_nanos());
    }
    stream.spin(3000);
}

pub fn snapshot(gpu: &Gpu) {
    hundred(gpu);
    capture::snapshot("ring.pftrace").unwrap();
}

/// The child annotates and exits while its parent's records are still with CUPTI.
pub fn fork(gpu: &Gpu) {
    let stream = gpu.stream();
    {
        scope!("parent");
        stream.spin(50_000_000);
    }
    // SAFETY: the child makes no CUDA call, and the parent passes a valid pointer.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            gpu_annotate::mark!("child");
            gpu_annotate::flush();
            std::process::exit(0);
        }
        let mut status = 1;
        libc::waitpid(child, &mut status, 0);
        assert_eq!(status, 0);
    }
    gpu.wait();
    print_device_times();
}

/// One kernel ends soon after `main`, and one would run for an hour.
pub fn exit_while_running(gpu: &Gpu) {
    gpu.stream().spin(100_000_000);
    gpu.stream().spin(3_600_000_000_000);
}

pub fn hundred(gpu: &Gpu) {
    let stream = gpu.stream();
    for _ in 0..100 {
        scope!("launch");
        stream.spin(1000);
    }
    gpu.wait();
}
