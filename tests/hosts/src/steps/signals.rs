//! Steps that raise and handle signals, which are named as for `kill`.

use crate::report::note;
use crate::script::Step;
use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

const SIGNALS: c_int = 32;

/// For each signal, the `on-signal` step that handles it.
static HANDLERS: [AtomicPtr<Step>; SIGNALS as usize] =
    [const { AtomicPtr::new(null_mut()) }; SIGNALS as usize];

pub fn run(step: &'static Step) -> bool {
    match step.word {
        "on-signal" => install_handler(step),
        "raise" => raise(signal(step)),
        // The signal arrives in the middle of whichever step comes next.
        "signal-soon" => start_timer(signal(step), 0),
        "signal-often" => start_timer(signal(step), 500_000),
        "wait-for-signal" => wait_for_signal(step),
        // Raise USR1 only if `GPU_ANNOTATE_SIGNAL` installed a handler, or it would kill the host.
        "ask-recorder" => {
            if disposition(libc::SIGUSR1) != libc::SIG_DFL {
                raise(libc::SIGUSR1);
            }
        }
        "list-signals" => list_signals(),
        _ => return false,
    }
    true
}

fn signal(step: &Step) -> c_int {
    match step.argument {
        "HUP" => libc::SIGHUP,
        "KILL" => libc::SIGKILL,
        "TERM" => libc::SIGTERM,
        "USR1" => libc::SIGUSR1,
        "USR2" => libc::SIGUSR2,
        _ => panic!("`{step}` needs a signal"),
    }
}

fn raise(signal: c_int) {
    // SAFETY: takes a plain number.
    unsafe { libc::raise(signal) };
}

fn install_handler(step: &'static Step) {
    extern "C" fn handle(signal: c_int) {
        // SAFETY: the address was stored before the handler was installed, and steps live for ever.
        let step = unsafe { &*HANDLERS[signal as usize].load(SeqCst) };
        super::run_inside(step.body);
    }
    HANDLERS[signal(step) as usize].store(std::ptr::from_ref(step).cast_mut(), SeqCst);
    // SAFETY: the handler has the right type.
    unsafe { libc::signal(signal(step), handle as *const () as libc::sighandler_t) };
}

/// Sends the signal to the process in 3 ms, and then at the interval, unless that is 0.
fn start_timer(signal: c_int, interval_ns: i64) {
    // SAFETY: all zeroes is valid for the three structures, and the pointers are valid or null.
    unsafe {
        let mut event: libc::sigevent = std::mem::zeroed();
        event.sigev_notify = libc::SIGEV_SIGNAL;
        event.sigev_signo = signal;
        let mut timer = std::mem::zeroed();
        let created = libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer);
        assert_eq!(created, 0);
        let mut times: libc::itimerspec = std::mem::zeroed();
        times.it_value.tv_nsec = 3_000_000;
        times.it_interval.tv_nsec = interval_ns;
        libc::timer_settime(timer, 0, &times, null_mut());
    }
}

/// Blocks the signal, sends it to the process, and receives it with `sigwait` after the body, as
/// servers do. If any thread has not blocked it, that thread gets it and the process dies.
fn wait_for_signal(step: &'static Step) {
    let mut taken = 0;
    // SAFETY: all zeroes is the empty set, and the pointers are valid or null.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigaddset(&mut set, signal(step));
        libc::pthread_sigmask(libc::SIG_BLOCK, &set, null_mut());
        libc::kill(libc::getpid(), signal(step));
        super::run(step.body);
        libc::sigwait(&set, &mut taken);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, null_mut());
    }
    note(format_args!("took signal {taken}"));
}

fn disposition(signal: c_int) -> libc::sighandler_t {
    // SAFETY: all zeroes is a valid action, and the pointers are valid or null.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction
    }
}

fn is_blocked(signal: c_int) -> bool {
    // SAFETY: all zeroes is the empty set, and the pointers are valid or null.
    unsafe {
        let mut blocked = std::mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, std::ptr::null(), &mut blocked);
        libc::sigismember(&blocked, signal) == 1
    }
}

fn list_signals() {
    let given_to_recorder = std::env::var_os("GPU_ANNOTATE_SIGNAL").map(|_| libc::SIGUSR1);
    for signal in 1..SIGNALS {
        if disposition(signal) != libc::SIG_DFL && Some(signal) != given_to_recorder {
            note(format_args!("signal {signal} is handled or ignored"));
        }
        if is_blocked(signal) {
            note(format_args!("signal {signal} is blocked"));
        }
    }
}
