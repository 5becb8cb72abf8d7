//! An interpreter for a script in the arguments, such as `pause scope{ resume mark:a }`.
//!
//! A word that ends in `{` runs the steps up to its `}` in some setting, such as a range or a
//! thread. The function `step` lists the other words.

mod device;
mod late_fields;
mod races;
mod streams;

use gpu_annotate::memory::Tracked;
use gpu_annotate::{Device, Domain, Event, Range, Stream, counter, mark, range, scope, start};
use std::sync::Mutex;

static STARTED: Mutex<Vec<Range>> = Mutex::new(Vec::new());

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    run(&words);
}

fn run(mut words: &[String]) {
    while let Some((word, rest)) = words.split_first() {
        words = rest;
        if let Some(setting) = word.strip_suffix('{') {
            let (inside, after) = rest.split_at(closing_brace(rest));
            within(setting, inside);
            words = &after[1..];
        } else {
            let (name, argument) = word.split_once(':').unwrap_or((word, ""));
            step(name, argument);
        }
    }
}

fn closing_brace(words: &[String]) -> usize {
    let mut depth = 1;
    for (index, word) in words.iter().enumerate() {
        depth += i32::from(word.ends_with('{')) - i32::from(word == "}");
        if depth == 0 {
            return index;
        }
    }
    panic!("a brace is not closed");
}

fn within(setting: &str, steps: &[String]) {
    match setting {
        "scope" => {
            scope!("scope");
            run(steps);
        }
        "sync" => {
            scope!("sync", sync);
            run(steps);
        }
        "thread" => std::thread::scope(|threads| threads.spawn(|| run(steps)).join().unwrap()),
        "fork" => in_child(|| run(steps)),
        "fork-in-handshake" => races::fork_in_handshake(|| run(steps)),
        "beside-pauses" => races::beside_pauses(|| run(steps)),
        other => streams::within(other, &|| run(steps)),
    }
}

fn step(name: &str, argument: &str) {
    match name {
        "pause" => report(gpu_annotate::pause()),
        "resume" => report(gpu_annotate::resume()),
        "mark" => mark!("{argument}"),
        "push" => Event::new(argument).push(),
        "pop" => gpu_annotate::pop(),
        "start" if argument.is_empty() => STARTED.lock().unwrap().push(start!("start")),
        "start" => STARTED.lock().unwrap().push(start!("{argument}")),
        "end" => STARTED.lock().unwrap().remove(0).end(),
        "counter" => counter!("c", 1),
        "counter-in-domain" => counter!("c", 0.5, domain = "d"),
        "fields" => mark!("fields", fields(n = 1, is_new = true, text = "a")),
        "fields-in-domain" => mark!("fields", domain = "d", fields(n = 2)),
        "flow" => mark!("flow", flow = 7),
        "late-fields" => late_fields::requests(),
        "shapes" => shapes(),
        "every-event" => every_event(),
        "stream" => Stream::cuda(0x100).in_scope(|| mark!("stream")),
        "allocation" => drop(Tracked::new(argument, Device::Cuda(0), 0x1000usize, 64)),
        "status" => println!("{}", gpu_annotate::status()),
        "active" => println!("active {}", gpu_annotate::is_active()),
        "errno" => errno(),
        _ => device::step(name, argument),
    }
}

/// Sends each kind of event in the default domain and in a named one, with and without fields. The
/// NVTX back end has a separate path for each combination.
fn every_event() {
    macro_rules! each_kind {
        ($($options:tt)*) => {{
            scope!("scope", $($options)*);
            mark!("mark", $($options)*);
            start!("start", $($options)*).end();
        }};
    }
    each_kind!(category = "io");
    each_kind!(fields(n = 1));
    each_kind!(domain = "d", category = "io");
    each_kind!(domain = "d", fields(n = 1));
}

fn shapes() {
    for _ in 0..2 {
        let domain = Domain::create("brief");
        let event = || Event::new("shape").domain(&domain);
        event().field("a", 1).mark();
        event().field("a", "x").mark();
        event().field("b", 1).mark();
        event().field("b", "x").field("a", 1).field("c", "y").mark();
        event().field("a", 1).mark();
    }
}

fn report(result: Result<(), gpu_annotate::VendorError>) {
    if let Err(error) = result {
        println!("{error}");
    }
}

fn in_child(work: impl FnOnce()) {
    // SAFETY: the C library keeps `malloc` usable in the child.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: takes a plain number. A child does not inherit the test's own alarm.
        unsafe { libc::alarm(120) };
        work();
        std::process::exit(0);
    }
    let mut status = 0;
    // SAFETY: the pointer is valid, and the child is our own.
    unsafe { libc::waitpid(child, &mut status, 0) };
    assert_eq!(status, 0, "the child's status");
}

/// Checks that every kind of annotation preserves `errno`, at its first call and at later ones.
fn errno() {
    fn fail() {
        // SAFETY: that is no descriptor.
        unsafe { libc::close(-1) };
    }
    #[range]
    fn plain() {
        fail();
    }
    #[range("formatted {n}", payload = n, fields(n))]
    fn with_values(n: usize) {
        fail();
    }
    #[range(process)]
    fn of_the_process() {
        fail();
    }
    let annotations: [fn(); 12] = [
        plain,
        || with_values(1),
        of_the_process,
        || mark!("static"),
        || mark!("payload", payload = std::hint::black_box(1)),
        || drop(start!("static")),
        || drop(Event::new("event").scope()),
        || step("counter", ""),
        || step("stream", ""),
        || step("allocation", "a"),
        || step("pause", ""),
        || step("resume", ""),
    ];
    for (index, annotate) in annotations.iter().cycle().take(36).enumerate() {
        fail();
        annotate();
        let errno = std::io::Error::last_os_error().raw_os_error();
        assert_eq!(errno, Some(libc::EBADF), "annotation {index}");
    }
}
