//! The signal settings and closed streams that this process inherited, and that the command must
//! inherit too.
//!
//! Rust's runtime ignores SIGPIPE and opens closed standard streams before `main`, so a constructor
//! saves the state earlier than that.

use libc::{SIG_DFL, SIG_IGN, SIG_SETMASK, c_int, sigset_t};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

struct Inherited {
    /// Indexed by the signal's number. Real-time signals are never changed, and so are not saved.
    is_ignored: [bool; 32],
    blocked: sigset_t,
    is_closed: [bool; 3],
}

static INHERITED: OnceLock<Inherited> = OnceLock::new();

#[used]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = save;

extern "C" fn save() {
    // SAFETY: all zeros are valid for both structures, and with no new value the calls only ask.
    INHERITED.get_or_init(|| unsafe {
        let (mut action, mut blocked) = std::mem::zeroed::<(libc::sigaction, sigset_t)>();
        libc::sigprocmask(SIG_SETMASK, null(), &mut blocked);
        Inherited {
            is_ignored: std::array::from_fn(|signal| {
                libc::sigaction(signal as c_int, null(), &mut action) == 0
                    && action.sa_sigaction == SIG_IGN
            }),
            blocked,
            is_closed: [0, 1, 2].map(|stream| libc::fcntl(stream, libc::F_GETFD) < 0),
        }
    });
}

pub fn is_ignored(signal: c_int) -> bool {
    INHERITED
        .get()
        .is_some_and(|inherited| inherited.is_ignored[signal as usize])
}

/// Unblocks all signals. With SIGCHLD blocked, the command's end would go unnoticed.
pub fn unblock_all() {
    // SAFETY: all zeros are the empty set.
    unsafe { libc::sigprocmask(SIG_SETMASK, &std::mem::zeroed(), null_mut()) };
}

/// Restores the inherited state. It must be called just before `exec`.
pub fn restore() -> std::io::Result<()> {
    let Some(inherited) = INHERITED.get() else {
        return Ok(());
    };
    // SAFETY: the set is valid, the rest are plain numbers, and none of our code runs afterwards
    // but for a message.
    unsafe {
        for (signal, is_ignored) in (0..).zip(inherited.is_ignored) {
            libc::signal(signal, if is_ignored { SIG_IGN } else { SIG_DFL });
        }
        libc::sigprocmask(SIG_SETMASK, &inherited.blocked, null_mut());
        for (stream, _) in (0..)
            .zip(inherited.is_closed)
            .filter(|(_, is_closed)| *is_closed)
        {
            libc::close(stream);
        }
    }
    Ok(())
}
