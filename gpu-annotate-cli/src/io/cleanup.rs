//! Removes temporary files and folders when a signal such as Ctrl-C ends the command.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// What must not outlive the command.
struct Leftovers {
    paths: Vec<PathBuf>,
    /// The ids of the child processes that write to those paths.
    #[cfg_attr(not(any(unix, feature = "nsys")), expect(dead_code))]
    writers: Vec<u32>,
}

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers {
    paths: Vec::new(),
    writers: Vec::new(),
});
static WATCHING: Once = Once::new();

fn leftovers() -> MutexGuard<'static, Leftovers> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps this module from handling signals, for a command that defers them until its work is done.
pub fn leave_signals_alone() {
    WATCHING.call_once(|| {});
}

/// A temporary file or folder, which is also removed if a signal ends the command first.
pub struct RemovedOnSignal(PathBuf);

impl RemovedOnSignal {
    /// No signal takes effect between `create` and the registration of its path.
    pub fn create<T: AsRef<Path>>(create: impl FnOnce() -> io::Result<T>) -> io::Result<(T, Self)> {
        #[cfg(unix)]
        WATCHING.call_once(unix::watch);
        let mut leftovers = leftovers();
        let created = create()?;
        leftovers.paths.push(created.as_ref().into());
        let guard = Self(created.as_ref().into());
        Ok((created, guard))
    }
}

impl Drop for RemovedOnSignal {
    fn drop(&mut self) {
        leftovers().paths.retain(|path| *path != self.0);
    }
}

/// Starts a process that writes to a temporary path, and calls `wait` with it. A signal that comes
/// meanwhile ends that process too.
#[cfg(feature = "nsys")]
pub fn with_writer<T>(
    spawn: impl FnOnce() -> io::Result<std::process::Child>,
    wait: impl FnOnce(std::process::Child) -> io::Result<T>,
) -> io::Result<T> {
    let mut registry = leftovers();
    let child = spawn()?;
    let id = child.id();
    registry.writers.push(id);
    drop(registry);
    let outcome = wait(child);
    leftovers().writers.retain(|writer| *writer != id);
    outcome
}

#[cfg(unix)]
mod unix {
    use super::leftovers;
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;
    use std::ffi::c_int;
    use std::fs;

    /// A writer that has just been killed may still add a file while its folder is being removed.
    const ATTEMPTS: usize = 5;

    /// Starts a thread that waits for a fatal signal. If that fails, signals keep their usual effect.
    pub fn watch() {
        let Ok(mut signals) = Signals::new::<_, c_int>([]) else {
            return;
        };
        let handle = signals.handle();
        let thread = std::thread::Builder::new().stack_size(128 << 10);
        let started = thread.spawn(move || signals.forever().for_each(clean_up_and_die));
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
            if started.is_ok() && !is_ignored(signal) {
                let _ = handle.add_signal(signal);
            }
        }
    }

    fn clean_up_and_die(signal: c_int) {
        // The lock is held until the end, so that other threads create and report nothing more.
        let leftovers = leftovers();
        let writers = leftovers.writers.iter();
        for writer in writers.filter_map(|id| Pid::from_raw(*id as i32)) {
            let _ = kill_process(writer, Signal::KILL);
        }
        for path in &leftovers.paths {
            for _ in (0..ATTEMPTS).take_while(|_| path.exists()) {
                let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
            }
        }
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }

    /// Whether the command was started with this signal ignored, as by `nohup`.
    fn is_ignored(signal: c_int) -> bool {
        // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only asks.
        unsafe {
            let mut action = std::mem::zeroed::<libc::sigaction>();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    }
}
