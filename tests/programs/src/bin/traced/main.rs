//! Programs whose traces the tests of the command read. The first argument chooses one.

use gpu_annotate::capture::{self, Capture};
use gpu_annotate::{Device, Event, Stream, Summary, counter, mark, memory, range, scope, start};
use std::time::Duration;

fn main() {
    let mut arguments = std::env::args().skip(1);
    let name = arguments.next().unwrap_or_default();
    let number = arguments.next().map_or(0, |text| text.parse().unwrap());
    match name.as_str() {
        "everything" => everything(),
        "captures" => captures(),
        "ring" => ring(),
        "ranked" => ranked(),
        "hang" => hang(),
        "crash" => crash(),
        "exit" => exit(number),
        "vanish" => vanish(),
        "fork" => fork(),
        "allocate" => allocate(number),
        "names" => names(),
        "flood" => flood(number),
        "flood-steps" => flood_steps(number),
        "flood-late" => flood_late(number),
        "flood-fields" => flood_fields(number),
        "flood-started" => flood_started(number),
        "flood-plain" => flood_plain(number),
        "flood-samples" => flood_samples(number),
        "flood-batched" => flood_batched(number),
        "flood-handed" => flood_handed(number),
        _ => panic!("no program {name:?}"),
    }
}

fn sleep(milliseconds: u64) {
    std::thread::sleep(Duration::from_millis(milliseconds));
}

/// Prints one line for each row.
fn print_rows(summary: &Summary) {
    for row in summary.rows() {
        let times = [row.total, row.self_time, row.median, row.p99, row.max];
        let times = times.map(|time| time.as_nanos().to_string()).join("\t");
        println!("{}\t{}\t{}\t{times}", row.domain(), row.name(), row.calls);
    }
}

#[range(domain = "model", fields(tokens, dtype = "f16"))]
fn forward(tokens: u64) {
    for layer in 0..3 {
        scope!("layer {layer}", domain = "model", payload = layer);
        sleep(if layer == 1 { 8 } else { 1 });
    }
}

#[range]
fn descend(depth: u32) {
    if depth == 0 {
        sleep(2);
    } else {
        descend(depth - 1);
    }
}

fn on_a_stream() {
    let stream = Stream::cuda(0x1000_usize).named("copies");
    stream.in_scope(|| {
        scope!("upload", fields(bytes = 4096));
        scope!("stage");
        mark!("queued");
    });
}

/// Makes every kind of annotation, on two threads.
fn everything() {
    {
        scope!("work", color = "green", category = "phase");
        memory::track("weights", Device::Host, 0x1000_u64, 1 << 20).unwrap();
        for step in 1..=4 {
            forward(100 * step);
            counter!("loss", 1.0 / step as f64);
            counter!("depth", step, domain = "server", unit = "requests");
        }
        descend(3);
        on_a_stream();
        Event::new(format_args!("run-time {}", 7)).push();
        gpu_annotate::pop();

        let requests = [0, 1].map(|id| start!("request {id}", domain = "server", fields(id)));
        let worker = std::thread::Builder::new().name("worker".into());
        let serve = move || {
            forward(1000);
            drop(requests);
        };
        worker.spawn(serve).unwrap().join().unwrap();
        memory::release("weights");
        mark!("done");
    }
    print_rows(&gpu_annotate::summary());
}

/// Makes two captures, inside one range and around a pause, and prints the second one's rows.
fn captures() {
    capture::standby().unwrap();
    scope!("outside");
    let summaries = ["first.pftrace", "second.pftrace"].map(|path| {
        forward(1);
        let capture = Capture::start(path).unwrap();
        scope!("left open");
        forward(2);
        gpu_annotate::pause().unwrap();
        forward(3);
        gpu_annotate::resume().unwrap();
        capture.finish().unwrap()
    });
    print_rows(&summaries[1]);
}

/// Records far more than a small ring holds, and then takes a snapshot from inside a range.
fn ring() {
    scope!("outside");
    flood(200_000);
    forward(1);
    scope!("stuck");
    capture::snapshot("ring.pftrace").unwrap();
}

/// Runs one rank of a job in which rank 1 is the slow one.
fn ranked() {
    let rank = ["RANK", "OMPI_COMM_WORLD_RANK"].map(std::env::var);
    let is_slow = rank.iter().flatten().any(|rank| rank == "1");
    for _ in 0..3 {
        scope!("step");
        sleep(if is_slow { 40 } else { 1 });
    }
}

/// Leaves two threads inside ranges forever. It prints a line once the file has those ranges.
fn hang() {
    scope!("train");
    let _request = start!("request");
    forward(10);
    let (arrived, arrival) = std::sync::mpsc::channel();
    let wait = move || {
        scope!("read batch {}", 7);
        arrived.send(()).unwrap();
        sleep(200_000);
    };
    let loader = std::thread::Builder::new().name("loader".into());
    loader.spawn(wait).unwrap();
    arrival.recv().unwrap();
    scope!("all-reduce");
    gpu_annotate::flush();
    println!("hanging {}", std::process::id());
    sleep(200_000);
}

fn crash() {
    forward(10);
    scope!("doomed");
    gpu_annotate::flush();
    // SAFETY: takes plain numbers.
    unsafe {
        libc::signal(libc::SIGSEGV, libc::SIG_DFL);
        libc::raise(libc::SIGSEGV);
    }
}

fn exit(status: u64) {
    forward(10);
    scope!("leaving");
    println!("the program's own output");
    std::process::exit(status as i32);
}

fn vanish() {
    mark!("unwritten");
    // SAFETY: takes a plain number.
    unsafe { libc::_exit(0) }
}

fn fork() {
    mark!("parent");
    for _ in 0..2 {
        // SAFETY: the child only annotates and exits.
        if unsafe { libc::fork() } == 0 {
            forward(10);
            std::process::exit(0);
        }
        // SAFETY: a null status is allowed.
        unsafe { libc::wait(std::ptr::null_mut()) };
    }
}

/// Threads track allocations on several devices, and release some: their own, or each other's.
fn allocate(seed: u64) {
    let work = |thread: u64| {
        let mut random = fastrand::Rng::with_seed(2 * seed + thread);
        for _ in 0..random.u32(5..200) {
            let name = format!("buffer {}", random.u8(..40));
            let devices = [
                Device::Host,
                Device::Cuda(2),
                Device::Cuda(10),
                Device::Hip(0),
            ];
            let (device, bytes) = (devices[random.usize(..4)], random.usize(1..5) << 20);
            if memory::track(&name, device, 0x1000_u64, bytes).is_err() {
                memory::release(&name);
            }
        }
    };
    std::thread::scope(|threads| threads.spawn(|| work(0)).join().unwrap());
    work(1);
}

/// Uses names that a terminal, a spreadsheet, a browser or a flame graph might interpret as markup.
fn names() {
    for name in [
        "\x1b[2J\x07red\nline",
        "=1+1",
        "@SUM(A1)",
        "</text><script>alert(1)</script>&",
        "a;b 12",
        "# not a comment",
        "kernel_[k]",
        "\"quoted\", 日本語",
    ] {
        Event::new(name).field("tag", name).push();
        sleep(2);
        gpu_annotate::pop();
    }
}

/// Makes this many ranges as fast as possible, nested three deep.
fn flood(ranges: u64) {
    for _ in 0..ranges / 10 {
        scope!("step");
        for _ in 0..3 {
            scope!("layer");
            {
                scope!("attention");
            }
            scope!("mlp");
        }
    }
}

/// Makes this many ranges, spread over ten thousand steps.
fn flood_steps(ranges: u64) {
    const ITERATIONS: u64 = 10_000;
    for _ in 0..ITERATIONS {
        scope!("iteration");
        flood(ranges / ITERATIONS - 10);
        for _ in 1..10 {
            scope!("exchange");
        }
    }
}

/// Like `flood`, but first starts enough threads that this thread's id takes two bytes in each
/// packet.
fn flood_late(ranges: u64) {
    for _ in 0..200 {
        let name = || gpu_annotate::name_thread("early");
        std::thread::spawn(name).join().unwrap();
    }
    flood(ranges);
}

/// Makes this many ranges with formatted names and fields.
fn flood_fields(ranges: u64) {
    for index in 0..ranges {
        let (layer, tokens) = (index % 32, index % 1000);
        scope!("layer {layer}", fields(layer, tokens));
    }
}

/// Makes this many start/end ranges with formatted names, eight of which are open at a time.
fn flood_started(ranges: u64) {
    let mut open: [gpu_annotate::Range; 8] = Default::default();
    for id in 0..ranges {
        open[id as usize % 8] = start!("request {id}", domain = "server", flow = id);
    }
}

/// Makes this many ranges with the plain API, on a stream.
fn flood_plain(ranges: u64) {
    let events = ["load", "run", "store"].map(gpu_annotate::Event::new);
    gpu_annotate::Stream::cuda(0x1000).in_scope(|| {
        for event in events.iter().cycle().take(ranges as usize) {
            let _range = event.scope();
        }
    });
}

/// Makes this many marks, each with a counter sample.
fn flood_samples(marks: u64) {
    for index in 0..marks {
        mark!("step");
        counter!("depth", index % 1000);
    }
}

/// Makes this many ranges and marks like a server's: groups of eight requests that wait for a
/// shared batch.
fn flood_batched(ranges: u64) {
    scope!("serve");
    for batch in 0..ranges / 50 {
        let ids = || 8 * batch..8 * batch + 8;
        let request = |id| start!("request", fields(id, tokens = id % 100), flow = id);
        let _requests: Vec<_> = ids().map(request).collect();
        drop(Vec::from_iter(ids().map(|id| start!("queued", flow = id))));
        scope!("batch", fields(size = 8));
        for id in ids() {
            mark!("joined", flow = id);
        }
        for layer in u64::from(batch == 0)..25 {
            scope!("layer {layer}");
        }
    }
}

/// Makes this many start/end ranges, which another thread ends.
fn flood_handed(ranges: u64) {
    let (sender, receiver) = std::sync::mpsc::sync_channel::<Vec<_>>(4);
    let ender = std::thread::spawn(move || receiver.into_iter().for_each(drop));
    for _ in 0..ranges / 100 {
        let batch = (0..100).map(|_| start!("request")).collect();
        sender.send(batch).unwrap();
    }
    drop(sender);
    ender.join().unwrap();
}
