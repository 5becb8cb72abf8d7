//! Handling the signal that the user chose.

use gpu_annotate_sys::os::FAULTS;
use std::ffi::c_int;
use std::mem::zeroed;
use std::ptr::{null, null_mut};

const NAMES: [(&str, c_int); 9] = [
    ("USR1", libc::SIGUSR1),
    ("USR2", libc::SIGUSR2),
    ("HUP", libc::SIGHUP),
    ("INT", libc::SIGINT),
    ("QUIT", libc::SIGQUIT),
    ("ALRM", libc::SIGALRM),
    ("URG", libc::SIGURG),
    ("PROF", libc::SIGPROF),
    ("WINCH", libc::SIGWINCH),
];

/// Lets this thread take every signal.
pub fn unblock_signals() {
    // SAFETY: all zeroes is a valid set, and the pointers are valid or null.
    unsafe {
        let mut none = zeroed();
        libc::sigemptyset(&mut none);
        libc::pthread_sigmask(libc::SIG_SETMASK, &none, null_mut());
    }
}

/// Runs `handler` at the signal of this name, such as `USR1`, or number. The error says why not.
pub fn on_signal(name: &str, handler: extern "C" fn(c_int)) -> Result<(), &'static str> {
    const UNFIT: &str = "it is no signal that can be used; choose one such as USR1 or USR2";
    let named = NAMES.iter().find(|(known, _)| *known == name);
    let signal = match named {
        Some((_, signal)) => *signal,
        None => name.parse().map_err(|_| UNFIT)?,
    };
    let has_another_job = [libc::SIGABRT, libc::SIGTERM, libc::SIGCHLD, libc::SIGPIPE];
    if FAULTS.contains(&signal) || has_another_job.contains(&signal) {
        return Err(UNFIT);
    }
    // SAFETY: all zeroes is a valid action, the pointers are valid or null, and the handler has the
    // type that an action without `SA_SIGINFO` needs.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        if libc::sigaction(signal, null(), &mut action) != 0 {
            return Err(UNFIT);
        }
        if action.sa_sigaction != libc::SIG_DFL && action.sa_sigaction != libc::SIG_IGN {
            return Err("the program handles that signal itself; choose another");
        }
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_RESTART;
        if libc::sigaction(signal, &action, null_mut()) != 0 {
            return Err(UNFIT);
        }
    }
    Ok(())
}
