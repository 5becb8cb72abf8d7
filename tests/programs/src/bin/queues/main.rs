//! Programs that hand a made-up device's times to `Queue`.

mod generated;

use gpu_annotate::capture::{self, Capture};
use gpu_annotate::{Queue, Work, mark, range, scope};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

const MS: u64 = 1_000_000;

/// A clock with an offset of years, which gains `drift` for each unit of the host's time.
fn device_now(drift: f64) -> u64 {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    (1 << 60) + (ORIGIN.elapsed().as_nanos() as f64 * (1.0 + drift)) as u64
}

fn sleep_ms(milliseconds: u64) {
    std::thread::sleep(Duration::from_millis(milliseconds));
}

/// Reports that the work took this long, from now. It returns when that time has passed, so that
/// the next piece cannot overlap this one.
fn finish_in(work: Work, nanoseconds: u64) {
    let begin = device_now(0.0);
    work.finish(begin, begin + nanoseconds);
    while device_now(0.0) < begin + nanoseconds {
        std::hint::spin_loop();
    }
}

/// Prints `name=nanoseconds` for each range.
fn print_device_times(summary: &gpu_annotate::Summary) {
    for row in summary.rows() {
        println!("{}={}", row.name(), row.device_time.as_nanos());
    }
}

/// Each duration is a power of ten, so that a sum shows what it holds.
fn nested() {
    #[range]
    fn descend(queue: &Queue, depth: u32) -> Work {
        match depth {
            0 => queue.submit("deep"),
            _ => descend(queue, depth - 1),
        }
    }

    let queue = Queue::new(format_args!("gpu {}", 0));
    let mut pending = vec![(queue.submit("outside"), 1)];
    {
        scope!("outer");
        pending.push((queue.submit("own"), 10));
        pending.push((descend(&queue, 3), 100));
        scope!("inner");
        pending.push((queue.clone().submit(format_args!("layer {}", 7)), 1000));
    }
    #[allow(clippy::drop_non_drop, reason = "it has a `Drop` in an on build")]
    drop(queue);
    let finisher = std::thread::spawn(|| {
        scope!("finisher");
        for (work, nanoseconds) in pending.into_iter().rev() {
            finish_in(work, nanoseconds);
        }
    });
    finisher.join().unwrap();
    print_device_times(&gpu_annotate::summary());
}

fn faulty() {
    let queue = Queue::new("gpu");
    let now = device_now(0.0);
    {
        scope!("step");
        finish_in(queue.submit("good"), 5);
        for (begin, end) in [
            (0, 0),
            (now, now + 30_000 * MS),
            (now, now - 1),
            (0, now),
            (now, u64::MAX),
        ] {
            queue.submit("invalid").finish(begin, end);
        }
        drop(queue.submit("dropped"));
        Box::leak(Box::new(queue.submit("leaked")));
    }
    print_device_times(&gpu_annotate::summary());
}

fn overlapping() {
    let (first, second) = (Queue::new("gpu"), Queue::new("copies"));
    let now = device_now(0.0);
    scope!("step");
    for (queue, name, begin, end) in [
        (&first, "a", 0, 4),
        (&first, "c", 3, 9),
        (&first, "b", 2, 5),
        (&second, "d", 0, 8),
    ] {
        queue.submit(name).finish(now + begin * MS, now + end * MS);
    }
}

/// The inner piece is finished first, as a scope's would be.
fn enclosed() {
    let (queue, now) = (Queue::new("gpu"), device_now(0.0));
    queue.calibrate(now);
    scope!("step");
    let (outer, inner) = (queue.submit("outer"), queue.submit("inner"));
    inner.finish(now + MS, now + 10 * MS);
    outer.finish(now, now + 10 * MS);
}

/// Each range has a device with one oddity.
fn odd_clocks() {
    let calibrated = || {
        let queue = Queue::new("gpu");
        queue.calibrate(device_now(0.0));
        queue
    };
    {
        scope!("future");
        let end = device_now(0.0) + 30_000 * MS;
        calibrated().submit("work").finish(end - MS, end);
    }
    {
        scope!("restart");
        let queue = calibrated();
        finish_in(queue.submit("work"), MS);
        for begin in [5, 5 + 20 * MS] {
            queue.submit("work").finish(begin, begin + 10 * MS);
        }
    }
    {
        scope!("coarse");
        let (queue, origin) = (calibrated(), device_now(0.0));
        let read_timer = |piece: u64| origin + piece * 20_000 / 100_000 * 100_000;
        for piece in 0..1000 {
            let work = queue.submit("short");
            work.finish(read_timer(piece), read_timer(piece + 1));
        }
    }
    {
        scope!("late pair");
        let queue = calibrated();
        sleep_ms(60);
        let reading = device_now(0.0);
        sleep_ms(12);
        queue.calibrate(reading);
        finish_in(queue.submit("work"), 5 * MS);
    }
    print_device_times(&gpu_annotate::summary());
}

/// The second piece is encoded at once, and the device gets it after the range "stall".
fn launched_late() {
    let queue = Queue::new("gpu");
    queue.calibrate(device_now(0.0));
    finish_in(queue.submit("first"), 1);
    let work = queue.submit("second");
    {
        scope!("stall");
        sleep_ms(50);
    }
    work.launched();
    finish_in(work, 1);
}

/// Prints whether a queue is recorded in standby, in a capture, in a pause, and afterwards.
fn is_recorded() {
    capture::standby().unwrap();
    let queue = Queue::new("gpu");
    let in_standby = queue.is_recorded();
    let measured = capture::measure(|| {
        let in_capture = queue.is_recorded();
        gpu_annotate::pause().unwrap();
        let in_pause = queue.is_recorded();
        gpu_annotate::resume().unwrap();
        (in_capture, in_pause)
    });
    let (in_capture, in_pause) = measured.unwrap().0;
    println!(
        "{in_standby} {in_capture} {in_pause} {}",
        queue.is_recorded()
    );
}

/// The device runs each piece of work inside a host range, 20 ms after its submission, and reports
/// it at the end.
fn drifting(drift: f64, calibrates: bool) {
    let queue = Queue::new("gpu");
    let calibrate = || {
        if calibrates {
            scope!("calibrate");
            queue.calibrate(device_now(drift));
        }
    };
    let mut pending = Vec::new();
    for _ in 0..8 {
        calibrate();
        mark!("submitted");
        let work = queue.submit("work");
        sleep_ms(20);
        scope!("truth");
        let begin = device_now(drift);
        sleep_ms(20);
        pending.push((work, begin, device_now(drift)));
    }
    calibrate();
    for (work, begin, end) in pending {
        work.finish(begin, end);
    }
    mark!("finished");
}

fn paused() {
    let queue = Queue::new("gpu");
    {
        scope!("around");
        let before = queue.submit("before");
        gpu_annotate::pause().unwrap();
        let during = queue.submit("during");
        finish_in(before, 1);
        gpu_annotate::resume().unwrap();
        finish_in(during, 10);
        finish_in(queue.submit("after"), 100);
    }
    print_device_times(&gpu_annotate::summary());
}

/// The queue is made and calibrated in standby.
fn captured() {
    capture::standby().unwrap();
    let queue = Queue::new("gpu");
    queue.calibrate(device_now(0.0));
    let before = queue.submit("before");

    let capture = Capture::start("first.pftrace").unwrap();
    let straddling = {
        scope!("first");
        finish_in(before, 1);
        finish_in(queue.submit("inside"), 10);
        queue.submit("straddling")
    };
    print_device_times(&capture.finish().unwrap());

    let capture = Capture::start("second.pftrace").unwrap();
    {
        scope!("second");
        finish_in(straddling, 100);
        finish_in(queue.submit("inside"), 1000);
    }
    print_device_times(&capture.finish().unwrap());

    let measured = capture::measure(|| {
        scope!("measured");
        finish_in(queue.submit("inside"), 10_000);
    });
    print_device_times(&measured.unwrap().1);
}

fn ring() {
    let queue = Queue::new("gpu");
    for step in 0..100_000 {
        scope!("step");
        finish_in(queue.submit(format_args!("work {step}")), 5);
    }
    capture::snapshot("ring.pftrace").unwrap();
}

/// Submits work that never finishes, and prints the most memory that the process has held.
fn outstanding(count: u64) {
    let queue = Queue::new("gpu");
    for _ in 0..count {
        scope!("step");
        drop(queue.submit("dropped"));
        let _leaked = std::mem::ManuallyDrop::new(queue.submit("leaked"));
    }
    gpu_annotate::flush();
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM:"));
    println!("{}", line.unwrap().split_whitespace().nth(1).unwrap());
}

/// For the benchmark: pieces that follow each other, inside two ranges.
fn rounds(count: u64) {
    let (queue, origin) = (Queue::new("gpu"), device_now(0.0));
    queue.calibrate(origin);
    scope!("step");
    scope!("layer");
    for round in 0..count {
        let begin = origin + 1000 * round;
        queue.submit("gemm").finish(begin, begin + 700);
    }
}

/// For the benchmark: frames of four pieces with names of their own, each finished a frame later.
fn frames(count: u64) {
    let (queue, origin) = (Queue::new("NVIDIA GeForce RTX 4090"), device_now(0.0));
    queue.calibrate(origin);
    let (mut in_flight, mut time) = (Vec::<Work>::new(), origin);
    for _ in 0..count / 4 {
        scope!("frame");
        for work in in_flight.drain(..) {
            time += 1000;
            work.finish(time, time + 700);
        }
        in_flight.extend(["shadows", "geometry", "lighting"].map(|name| queue.submit(name)));
        scope!("post");
        in_flight.push(queue.submit("tone mapping"));
    }
}

/// What a program can notice: `errno`, formatting that panics, and work that crosses a fork.
fn harmless() {
    struct Panics;
    impl std::fmt::Display for Panics {
        fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            std::panic::resume_unwind(Box::new(()))
        }
    }

    // SAFETY: -1 is no descriptor.
    unsafe { libc::close(-1) };
    let queue = Queue::new(format_args!("{Panics}"));
    queue.calibrate(device_now(0.0));
    finish_in(queue.submit(format_args!("{Panics}")), 1);
    drop(queue.submit("a\0b\n"));
    println!("{:?}", std::io::Error::last_os_error().raw_os_error());

    let work = queue.submit("inherited");
    println!("{queue:?} {work:?}");
    // SAFETY: the child only annotates and exits, and the parent passes a valid pointer.
    unsafe {
        let child = libc::fork();
        finish_in(work, 5);
        if child == 0 {
            finish_in(queue.submit("child's"), 5);
            std::process::exit(0);
        }
        let mut status = 1;
        libc::waitpid(child, &mut status, 0);
        println!("{status}");
    }
}

/// Makes two captures of a device that is never idle.
fn saturated(has_ranges: bool) {
    capture::standby().unwrap();
    let (queue, mut busy_until) = (Queue::new("gpu"), device_now(0.0));
    let mut run = |count| {
        for _ in 0..count {
            let _step = has_ranges.then(|| gpu_annotate::Event::new("step").scope());
            let work = queue.submit("gemm");
            sleep_ms(1);
            let now = device_now(0.0);
            queue.calibrate(now);
            work.finish(std::mem::replace(&mut busy_until, now), now);
        }
    };
    for name in ["first.pftrace", "second.pftrace"] {
        let capture = Capture::start(name).unwrap();
        run(5);
        capture.finish().unwrap();
        run(200);
    }
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["nested"] => nested(),
        ["faulty"] => faulty(),
        ["overlapping"] => overlapping(),
        ["calibrated", drift] => drifting(drift.parse().unwrap(), true),
        ["estimated", drift] => drifting(drift.parse().unwrap(), false),
        ["enclosed"] => enclosed(),
        ["odd_clocks"] => odd_clocks(),
        ["launched_late"] => launched_late(),
        ["is_recorded"] => is_recorded(),
        ["generated", seed] => generated::run(seed.parse().unwrap()),
        ["paused"] => paused(),
        ["captured"] => captured(),
        ["saturated", ranges] => saturated(ranges == "with-ranges"),
        ["ring"] => ring(),
        ["outstanding", count] => outstanding(count.parse().unwrap()),
        ["rounds", count] => rounds(count.parse().unwrap()),
        ["frames", count] => frames(count.parse().unwrap()),
        ["harmless"] => harmless(),
        _ => panic!("no such scenario: {arguments:?}"),
    }
}
