//! Steps for loops, threads and panics.

use super::run as run_script;
use crate::report::note;
use crate::script::{Script, Step};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::thread::{self, JoinHandle};
use std::time::Duration;

static STAGE: AtomicU32 = AtomicU32::new(0);

pub fn run(step: &'static Step) -> bool {
    let body = step.body;
    match step.word {
        "repeat" => {
            for _ in 0..step.number::<u64>() {
                run_script(body);
            }
        }
        "sleep" => thread::sleep(Duration::from_millis(step.number())),
        // The argument is the thread's name.
        "thread" => {
            if let Some(thread) = spawn(step.argument, move || run_script(body)) {
                note(format_args!("thread ended well: {}", thread.join().is_ok()));
            }
        }
        // This thread is never joined, so it may be anywhere in its body at a fork or an exit.
        "beside" => drop(spawn(step.argument, move || run_script(body))),
        "together" => together(step.number(), body),
        // These order threads: `reach:2` releases all that wait at `await:2` or `await:1`.
        "reach" => STAGE.store(step.number(), SeqCst),
        "await" => {
            while STAGE.load(SeqCst) < step.number() {
                thread::sleep(Duration::from_millis(1));
            }
        }
        "catch" => {
            let ended_well = std::panic::catch_unwind(|| run_script(body)).is_ok();
            note(format_args!("block ended well: {ended_well}"));
        }
        "panic" => panic!("on purpose"),
        // Unwinds without calling the panic hook or printing anything.
        "unwind" => std::panic::resume_unwind(Box::new(())),
        "allocate" => drop(std::hint::black_box(vec![1_u8; step.number()])),
        _ => return false,
    }
    true
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Option<JoinHandle<()>> {
    let name = if name.is_empty() { "worker" } else { name };
    let builder = thread::Builder::new().name(name.into());
    let thread = builder.stack_size(256 << 10).spawn(work).ok();
    if thread.is_none() {
        note(format_args!("no thread"));
    }
    thread
}

/// Runs the body on `count` threads that are all alive at the same time.
fn together(count: usize, body: Script) {
    let all_done = Arc::new(Barrier::new(count));
    let mut threads = Vec::new();
    for _ in 0..count {
        let all_done = Arc::clone(&all_done);
        let work = move || {
            run_script(body);
            all_done.wait();
        };
        let Some(thread) = spawn("", work) else {
            return;
        };
        threads.push(thread);
    }
    for thread in threads {
        thread.join().unwrap();
    }
}
