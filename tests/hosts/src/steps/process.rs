//! Steps that start child processes, or end the process in each possible way.

use crate::report::note;
use crate::script::Step;
use crate::system::{checked, memory_figure};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static MAIN_THREAD_MUST_EXIT: AtomicBool = AtomicBool::new(false);

/// Returns whether `main` must end with `pthread_exit`, which cannot unwind through Rust's frames.
pub fn main_thread_must_exit() -> bool {
    MAIN_THREAD_MUST_EXIT.load(Relaxed)
}

pub fn run(step: &'static Step) -> bool {
    match step.word {
        "fork" => fork_and_wait(step),
        // The parent exits at once, and the child runs the rest of the script.
        "daemon" => {
            if fork().is_some_and(|child| child != 0) {
                exit_at_once(0);
            }
        }
        "spawn" => {
            let status = interpreter(step).status().map_err(|error| error.kind());
            note(format_args!("spawned: {status:?}"));
        }
        // Like `spawn`, but does not wait for the child.
        "leave" => drop(interpreter(step).spawn()),
        "exec" => note(format_args!("no exec: {}", interpreter(step).exec().kind())),
        "exit" => exit(step.number()),
        "rust-exit" => std::process::exit(step.number()),
        "_exit" => exit_at_once(step.number()),
        "abort" => std::process::abort(),
        "pthread-exit" => MAIN_THREAD_MUST_EXIT.store(true, Relaxed),
        "list-children" => {
            let options = libc::WNOHANG | libc::__WALL;
            // SAFETY: the status may be null.
            let child = checked(unsafe { libc::waitpid(-1, std::ptr::null_mut(), options) });
            note(format_args!("children: {}", child.is_ok()));
        }
        "print-peak-memory" => println!("{}", memory_figure("VmHWM:").unwrap()),
        "print-threads" => println!("{}", std::fs::read_dir("/proc/self/task").unwrap().count()),
        _ => return false,
    }
    true
}

fn exit(code: i32) -> ! {
    // SAFETY: scripts exit on one thread only.
    unsafe { libc::exit(code) }
}

fn exit_at_once(code: i32) -> ! {
    // SAFETY: takes a plain number.
    unsafe { libc::_exit(code) }
}

fn fork() -> Option<libc::pid_t> {
    // SAFETY: the C library keeps `malloc` usable in the child, and the interpreter takes no lock.
    let child = checked(unsafe { libc::fork() }).ok();
    if child.is_none() {
        note(format_args!("no fork"));
    }
    child
}

fn fork_and_wait(step: &'static Step) {
    let Some(child) = fork() else { return };
    if child == 0 {
        let ended_well = std::panic::catch_unwind(|| super::run(step.body)).is_ok();
        exit(if ended_well { 0 } else { 101 });
    }
    let mut status = 0;
    // SAFETY: the pointer is valid.
    let waited = checked(unsafe { libc::waitpid(child, &mut status, 0) });
    note(format_args!("child: {:?}", waited.map(|_| status)));
}

/// Returns a command that runs this program again, with the step's body as its script.
fn interpreter(step: &Step) -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0("host").arg(step.body_text());
    command
}
