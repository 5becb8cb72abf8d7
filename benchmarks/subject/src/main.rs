//! The program that the benchmark measures. The benchmark sets up its environment, and reads one
//! result from each line of its output.

use std::hint::black_box;
use std::time::{Duration, Instant};
use subject::Work;

fn work(peer: &str, shape: &str) -> Work {
    match peer {
        "counter" => return Box::new(two_counter_reads),
        "ROCTX in C" => open_roctx(),
        _ => {}
    }
    let work = subject::recorded::work(peer, shape).or_else(|| subject::work(peer, shape));
    work.unwrap_or_else(|| panic!("no {shape} for {peer}"))
}

fn two_counter_reads(n: u64) {
    // SAFETY: every x86-64 processor has the instruction.
    (0..n).for_each(|_| unsafe {
        _ = black_box([std::arch::x86_64::_rdtsc(), std::arch::x86_64::_rdtsc()])
    });
}

fn open_roctx() {
    unsafe extern "C" {
        static mut roctx_push: *mut libc::c_void;
        static mut roctx_pop: *mut libc::c_void;
    }
    // SAFETY: the two functions have the types that peers.cpp gives them, and no other thread runs.
    unsafe {
        let library = libc::dlopen(c"libroctx64.so.4".as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null());
        roctx_push = libc::dlsym(library, c"roctxRangePushA".as_ptr());
        roctx_pop = libc::dlsym(library, c"roctxRangePop".as_ptr());
    }
}

/// Runs the work. Callgrind counts instructions inside this function only.
#[unsafe(no_mangle)]
#[inline(never)]
fn counted(work: &Work, n: u64) {
    work(black_box(n));
    black_box(n);
}

fn nanoseconds(n: u64, work: impl FnOnce(u64)) -> f64 {
    let start = Instant::now();
    work(n);
    start.elapsed().as_nanos() as f64 / n as f64
}

/// Times batches of each peer in turn, and prints each peer's tenth percentile, which other load on
/// the machine disturbs least.
fn batches(shape: &str, n: u64, peers: &[&str], around: impl Fn(&str, &dyn Fn() -> f64) -> f64) {
    let works: Vec<_> = peers.iter().map(|peer| work(peer, shape)).collect();
    let mut times = vec![Vec::new(); peers.len()];
    for round in 0..201 {
        for turn in 0..peers.len() {
            let index = (round + turn) % peers.len();
            times[index].push(around(peers[index], &|| nanoseconds(n, &works[index])));
        }
    }
    for mut times in times {
        times.sort_by(f64::total_cmp);
        println!("{}", times[times.len() / 10]);
    }
}

/// Times one burst, and then flushes each recorder outside the timed part.
fn between_bursts(peer: &str, burst: &dyn Fn() -> f64) -> f64 {
    let root = (peer == "fastrace")
        .then(|| fastrace::Span::root("root", fastrace::collector::SpanContext::random()));
    let parent = root.as_ref().map(fastrace::Span::set_local_parent);
    let time = burst();
    drop(parent);
    drop(root);
    fastrace::flush();
    gpu_annotate::flush();
    time
}

/// A fastrace reporter that discards its spans, which is cheaper than writing any file.
struct Discard;

impl fastrace::collector::Reporter for Discard {
    fn report(&mut self, spans: Vec<fastrace::collector::SpanRecord>) {
        black_box(spans);
    }
}

/// Runs the work with a new root span every thousand rounds, since fastrace holds spans until their
/// root ends.
fn in_traces(work: &Work, n: u64) {
    for _ in 0..n / 1000 {
        let root = fastrace::Span::root("root", fastrace::collector::SpanContext::random());
        let _parent = root.set_local_parent();
        work(1000);
    }
}

/// Prints the time per range, including the final flush, with `threads` threads running at once.
fn sustained(peer: &str, shape: &str, n: u64, threads: usize) {
    let work = work(peer, shape);
    let _tracy = (peer == "tracy-client").then(tracy_client::Client::start);
    if peer == "fastrace" {
        let often =
            fastrace::collector::Config::default().report_interval(Duration::from_millis(100));
        fastrace::set_reporter(Discard, often);
    }
    let run = |n| {
        if peer == "fastrace" {
            in_traces(&work, n)
        } else {
            work(n)
        }
    };
    let time = nanoseconds(n, |n| {
        std::thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| run(n));
            }
        });
        if peer == "fastrace" {
            fastrace::flush();
        }
        gpu_annotate::flush();
    });
    println!("{time}");
}

/// Counts the work during a pause, inside a range that began before it, as with an annotated
/// `main`.
fn count_paused(work: &Work, n: u64) {
    gpu_annotate::scope!("around");
    gpu_annotate::pause().unwrap();
    work(10);
    counted(work, n);
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let [mode, detail, n, peers @ ..] = &arguments[..] else {
        panic!("run the benchmark instead")
    };
    let n = n.parse().unwrap();
    match *mode {
        "count" => {
            let work = work(peers[0], detail);
            work(10);
            counted(&work, n);
        }
        "batches" => batches(detail, n, peers, |_, batch| batch()),
        "bursts" => {
            let _tracy = tracy_client::Client::start();
            fastrace::set_reporter(Discard, fastrace::collector::Config::default());
            batches(detail, n, peers, between_bursts);
        }
        "count paused" => count_paused(&work(peers[0], detail), n),
        "sustained" | "on two threads" => {
            for peer in peers {
                sustained(peer, detail, n, if *mode == "sustained" { 1 } else { 2 });
            }
        }
        _ => panic!("no mode {mode}"),
    }
}
