//! Installs the handler for the signal that the user chose to trigger captures.

use gpu_annotate_sys::os::FAULTS;
use std::ffi::c_int;
use std::mem::zeroed;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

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

/// Our handler's mask blocks these signals but not [`UNMARKED`], which no program would ask for.
/// Other copies of this crate in the process recognise the handler by that, so never change it.
const MARKED: [c_int; 2] = [libc::SIGURG, libc::SIGTTIN];
const UNMARKED: c_int = libc::SIGTTOU;

/// The handler that another copy of this crate had installed for the signal before ours.
static EARLIER_HANDLER: OnceLock<Handler> = OnceLock::new();

type Handler = extern "C" fn(c_int);

/// Unblocks every signal on this thread.
pub fn unblock_signals() {
    // SAFETY: all zeroes is a valid set, and the pointers are valid or null.
    unsafe {
        let mut none = zeroed();
        libc::sigemptyset(&mut none);
        libc::pthread_sigmask(libc::SIG_SETMASK, &none, null_mut());
    }
}

/// Installs `handler` for a signal given by name, such as `USR1`, or by number. The error explains
/// why the signal cannot be used. The handler must call [`pass_signal_on`].
pub fn on_signal(name: &str, handler: Handler) -> Result<(), &'static str> {
    const UNUSABLE: &str = "that is not a usable signal; choose one such as USR1 or USR2";
    let named = NAMES.iter().find(|(known, _)| *known == name);
    let signal = match named {
        Some((_, signal)) => *signal,
        None => name.parse().map_err(|_| UNUSABLE)?,
    };
    let reserved = [libc::SIGABRT, libc::SIGTERM, libc::SIGCHLD, libc::SIGPIPE];
    if FAULTS.contains(&signal) || reserved.contains(&signal) {
        return Err(UNUSABLE);
    }
    // SAFETY: all zeroes is a valid action, the pointers are valid or null, and the handler has the
    // type that an action without `SA_SIGINFO` needs.
    unsafe {
        let (mut action, mut earlier): (libc::sigaction, libc::sigaction) = zeroed();
        if libc::sigaction(signal, null(), &mut earlier) != 0 {
            return Err(UNUSABLE);
        }
        if has_handler(&earlier) && handler_of_a_copy(&earlier).is_none() {
            return Err("the program handles that signal itself; choose another");
        }
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_RESTART;
        libc::sigemptyset(&mut action.sa_mask);
        for mark in MARKED {
            libc::sigaddset(&mut action.sa_mask, mark);
        }
        if libc::sigaction(signal, &action, &mut earlier) != 0 {
            return Err(UNUSABLE);
        }
        if let Some(earlier) = handler_of_a_copy(&earlier) {
            EARLIER_HANDLER.get_or_init(|| earlier);
        }
    }
    Ok(())
}

/// Forwards the signal to the handler of another copy of this crate, if there is one.
pub fn pass_signal_on(signal: c_int) {
    if let Some(earlier) = EARLIER_HANDLER.get() {
        earlier(signal);
    }
}

fn has_handler(action: &libc::sigaction) -> bool {
    ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction)
}

fn handler_of_a_copy(action: &libc::sigaction) -> Option<Handler> {
    // SAFETY: the set is valid.
    let blocks = |signal| unsafe { libc::sigismember(&action.sa_mask, signal) == 1 };
    let is_ours = has_handler(action) && MARKED.into_iter().all(blocks) && !blocks(UNMARKED);
    // SAFETY: a copy's handler has this type, and its code stays loaded.
    is_ours.then(|| unsafe { std::mem::transmute::<usize, Handler>(action.sa_sigaction) })
}
