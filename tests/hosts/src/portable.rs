//! The steps that also work on Windows, for the tests under Wine: thread exit, process exit and
//! panics.

use gpu_annotate::{Device, Event, memory, scope, start};
use std::thread;

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> i32;
}

/// Runs the step named `word`.
pub fn run(word: &str) {
    match word {
        "range" => annotate("range"),
        "locals" => locals(),
        "handlers" => handlers(),
        "hook" => {
            std::panic::set_hook(Box::new(|_| annotate("hook")));
            assert!(std::panic::catch_unwind(|| panic!()).is_err());
        }
        "busy" => leave_busy_threads(),
        "leak" => {
            memory::track("leak", Device::Host, 0x1000_usize, 64).unwrap();
            #[allow(clippy::forget_non_drop, reason = "it has a `Drop` in an on build")]
            std::mem::forget(start!("open"));
        }
        "flush" => gpu_annotate::flush(),
        "exit" => std::process::exit(3),
        "thread-exit" => thread::spawn(|| std::process::exit(3)).join().unwrap(),
        "panic" => panic!("on purpose"),
        _ => panic!("no step `{word}`"),
    }
}

fn annotate(place: &str) {
    Event::new(place).push();
    gpu_annotate::pop();
}

struct AnnotatesOnDrop(&'static str);

impl Drop for AnnotatesOnDrop {
    fn drop(&mut self) {
        annotate(self.0);
    }
}

/// Annotates in the destructors of thread-locals that are created before their thread's first
/// annotation, after it, and on a thread with no other annotation.
fn locals() {
    thread_local! {
        static EARLY: AnnotatesOnDrop = const { AnnotatesOnDrop("early local") };
        static LATER: AnnotatesOnDrop = const { AnnotatesOnDrop("later local") };
        static LONE: AnnotatesOnDrop = const { AnnotatesOnDrop("lone local") };
        static LAST: AnnotatesOnDrop = const { AnnotatesOnDrop("main's local") };
    }
    let annotating = || {
        EARLY.with(|_| annotate("thread"));
        LATER.with(|_| ());
    };
    thread::spawn(annotating).join().unwrap();
    thread::spawn(|| LONE.with(|_| ())).join().unwrap();
    LAST.with(|_| ());
}

/// Registers one exit handler before an annotation and one after it. Both make calls that wait.
fn handlers() {
    extern "C" fn first() {
        annotate("first handler");
        gpu_annotate::flush();
    }
    extern "C" fn second() {
        annotate("second handler");
        drop(gpu_annotate::summary());
    }
    atexit(first);
    annotate("between");
    atexit(second);
}

/// Leaves two threads annotating. Windows kills them at exit, whatever locks they hold.
fn leave_busy_threads() {
    let (started, wait) = std::sync::mpsc::channel();
    for _ in 0..2 {
        let started = started.clone();
        thread::spawn(move || {
            annotate("started");
            started.send(()).unwrap();
            loop {
                scope!("busy");
                drop(gpu_annotate::summary());
                memory::release("never tracked");
            }
        });
    }
    assert_eq!(wait.iter().take(2).count(), 2);
}
