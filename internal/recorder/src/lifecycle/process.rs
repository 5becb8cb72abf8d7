//! The recorder's threads and sessions in one process. A forked child starts with its own.
//!
//! Locks are taken in this order: `pausing` or `leaving`, a thread's buffer, and then a session's or the history's.
//! None is taken under `registry`. Every method needs a `SignalSafeSection`.

use crate::buffers::history::History;
use crate::buffers::thread_buffer::{Contents, ThreadBuffer};
use crate::file::Target;
use crate::options::Options;
use crate::os::{self, procfs::ProcessStatus};
use crate::records::clock::Clock;
use crate::sessions::identity::Identity;
use crate::sessions::session::Session;
use gpu_annotate_core::fork::{fork_generation, is_forked_child};
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::map::Map;
use gpu_annotate_core::message::say;
use gpu_annotate_core::pause;
use gpu_annotate_core::sync::slot::Slot;
use gpu_annotate_core::sync::wait;
use gpu_annotate_trace::{Figures, Thread};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

pub struct Process {
    pub options: &'static Options,
    clock: Clock,
    pub identity: Identity,
    pub history: Option<History>,
    /// The session that has the figures of the whole run.
    pub run: Option<Arc<Session>>,
    /// The session that writes the run's file. It is the same as `run`, unless a limit may end the
    /// file early.
    pub run_file: Option<Arc<Session>>,
    /// The process is a forked child. It may leave by `_exit`, which runs no handlers.
    pub was_forked: bool,
    generation: u32,
    registry: Mutex<Registry>,
    /// Held while an ending thread's figures move into its sessions, and while all figures are
    /// added up.
    leaving: Mutex<()>,
    pausing: Mutex<()>,
}

#[derive(Default)]
pub struct Registry {
    /// Each thread's buffer, by serial number.
    threads: Map<u64, Arc<ThreadBuffer>>,
    /// How many of the threads belong to the program.
    pub program_threads: usize,
    /// The main thread has ended, though it may still run the exit handlers.
    pub main_has_left: bool,
    /// The sessions that every thread is part of.
    pub sessions: Vec<Arc<Session>>,
    pub capture: CaptureState,
    pub measurements: usize,
    /// A CUDA graph is being captured. Its ranges are needed even in a pause and in standby, since
    /// its replays may be recorded later.
    pub is_capturing_graph: bool,
    /// The thread that is ending the process. Only its events still count.
    pub closer: Option<u32>,
}

#[derive(Default)]
pub enum CaptureState {
    #[default]
    None,
    Starting,
    Running {
        session: Arc<Session>,
        by_signal: bool,
    },
}

static CURRENT: Slot<Process> = Slot::empty();
static SESSIONS_BEGUN: AtomicU32 = AtomicU32::new(0);

/// Returns how many sessions have begun after start-up, so that a change shows a new one.
#[cfg(feature = "cupti")]
pub fn sessions_begun() -> u32 {
    SESSIONS_BEGUN.load(Ordering::Relaxed)
}

impl Process {
    /// Returns the recorder's state, unless nothing has been recorded since the last fork or
    /// Windows has stopped all other threads.
    pub fn running() -> Option<&'static Self> {
        let is_running = |process: &&Self| process.generation == fork_generation();
        CURRENT
            .get()
            .filter(is_running)
            .filter(|_| !os::other_threads_are_gone())
    }

    /// Returns the recorder's state, creating it at the first call in each process.
    pub fn get(options: &'static Options) -> Option<&'static Self> {
        static STARTING: Lock<()> = Lock::new(());
        if os::other_threads_are_gone() {
            return None;
        }
        Self::running().or_else(|| {
            Some(STARTING.with(|()| Self::running().unwrap_or_else(|| Self::start(options))))
        })
    }

    #[cold]
    fn start(options: &'static Options) -> &'static Self {
        let clock = Clock::new(options.source);
        let status = ProcessStatus::own();
        let identity = Identity::new(status);
        let run_file = options
            .writes_run
            .then(|| open_run_file(options, identity))
            .flatten();
        let run = match &run_file {
            Some(session) if options.file_limit.is_none() => Some(session.clone()),
            _ if options.records_run => Some(Session::without_file()),
            _ => None,
        };
        let mut sessions = Vec::from_iter(run.iter().chain(&run_file).cloned());
        sessions.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let process = Box::leak(Box::new(Self {
            options,
            clock,
            identity,
            history: options.ring_bytes.map(History::new),
            was_forked: is_forked_child() || status.is_some_and(ProcessStatus::was_forked),
            run,
            run_file,
            generation: fork_generation(),
            registry: Mutex::new(Registry {
                sessions,
                ..Registry::default()
            }),
            leaving: Mutex::new(()),
            pausing: Mutex::new(()),
        }));
        CURRENT.set(process);
        process.change(|_| {});
        process
    }

    pub fn is_running(&self) -> bool {
        Self::running().is_some_and(|running| std::ptr::eq(running, self))
    }

    pub fn read<R>(&self, read: impl FnOnce(&Registry) -> R) -> Option<R> {
        wait::lock_blocking(&self.registry).map(|registry| read(&registry))
    }

    /// Changes the registry, and then enters or leaves standby to match.
    pub fn change<R>(&self, change: impl FnOnce(&mut Registry) -> R) -> Option<R> {
        let mut registry = wait::lock_blocking(&self.registry)?;
        let result = change(&mut registry);
        let is_wanted = self.options.is_continuous()
            || !registry.sessions.is_empty()
            || registry.measurements > 0
            || registry.is_capturing_graph;
        pause::keep_sites_sending(registry.is_capturing_graph);
        pause::set_standby(!is_wanted);
        Some(result)
    }

    pub fn add_thread(&'static self, thread: Thread, is_ours: bool) -> Option<Arc<ThreadBuffer>> {
        self.change(|registry| {
            let is_heard = registry.closer.is_none_or(|closer| closer == thread.tid);
            let sessions = if is_heard {
                &registry.sessions[..]
            } else {
                &[]
            };
            let history = self.history.as_ref();
            let buffer =
                ThreadBuffer::new(thread, self.clock, history, sessions, pause::is_paused());
            let buffer = Arc::new(buffer);
            registry.threads.insert(thread.serial, buffer.clone());
            registry.program_threads += usize::from(!is_ours);
            buffer
        })
    }

    /// Finishes and unregisters a thread of the program that is ending.
    pub fn remove_thread(&self, thread: Thread, buffer: &ThreadBuffer) {
        let _leaving = wait::lock_blocking(&self.leaving);
        if let Some(mut contents) = buffer.drained() {
            contents.close();
        }
        self.change(|registry| {
            registry.threads.remove(&thread.serial);
            registry.program_threads -= 1;
            registry.main_has_left |= thread.tid == std::process::id();
        });
    }

    /// Drains each thread's ring, and then runs `visit`.
    pub fn each_thread(&self, mut visit: impl FnMut(&mut Contents)) {
        let threads = self.read(|registry| {
            let mut threads = Vec::new();
            if threads.try_reserve_exact(registry.threads.len()).is_ok() {
                threads.extend(registry.threads.values().cloned());
            }
            threads
        });
        for buffer in threads.unwrap_or_default() {
            if let Some(mut contents) = buffer.drained() {
                visit(&mut contents);
            }
        }
    }

    pub fn drain(&self) {
        self.each_thread(|_| {});
    }

    pub fn sessions(&self) -> Vec<Arc<Session>> {
        self.read(|registry| registry.sessions.clone())
            .unwrap_or_default()
    }

    pub fn flush(&self) {
        self.drain();
        for session in self.sessions() {
            session.flush();
        }
    }

    pub fn set_paused(&self, is_paused: bool) {
        // Pauses take turns, so that what is found open is still true when it is noted.
        let _turn = wait::lock_blocking(&self.pausing);
        // This is done under the registry's lock, so that a thread which joins meanwhile is either
        // found below or starts in the new state.
        self.change(|_| pause::set_paused(is_paused));
        let mut has_open_pushes = false;
        self.each_thread(|contents| {
            contents.set_paused(is_paused);
            has_open_pushes |= contents.may_have_open_pushes();
        });
        // During a graph capture, sites go on sending pushes in the pause.
        has_open_pushes |= self.read(|registry| registry.is_capturing_graph) == Some(true);
        if is_paused && !has_open_pushes {
            pause::note_nothing_open();
        }
    }

    /// Starts to send all threads' events to the session.
    pub fn begin(&self, session: &Arc<Session>) {
        session.is_joining.store(true, Ordering::SeqCst);
        // Threads join before sites send again, so that no event falls between the two.
        self.each_thread(|contents| contents.join(session));
        self.change(|registry| registry.sessions.push(session.clone()));
        self.each_thread(|contents| contents.join(session));
        self.drain();
        session.is_joining.store(false, Ordering::SeqCst);
        SESSIONS_BEGUN.fetch_add(1, Ordering::Relaxed);
    }

    /// Ends the session's open ranges and completes its file. Returns false if it had already
    /// ended.
    pub fn end(&self, session: &Arc<Session>) -> bool {
        let _leaving = wait::lock_blocking(&self.leaving);
        if !session.mark_ended() {
            return false;
        }
        // The time is read first. Otherwise a range might end before it without the session hearing
        // of that.
        let now = os::monotonic_ns();
        self.change(|registry| {
            registry
                .sessions
                .retain(|other| !Arc::ptr_eq(other, session))
        });
        self.each_thread(|contents| {
            contents.report_losses();
            contents.leave(session, now);
            wait::note_progress();
        });
        session.close(now);
        if session.ends_early() {
            session.say_full();
        }
        true
    }

    /// Reopens the run's file for the exiting thread, so that later exit handlers can still add to
    /// it.
    pub fn reopen_for(&self, closer: u32) {
        let Some(session) = self.run_file.as_ref().filter(|session| !session.is_full()) else {
            return;
        };
        session.reopen();
        self.change(|registry| registry.sessions.push(session.clone()));
        self.each_thread(|contents| {
            if contents.thread().tid == closer {
                contents.join(session);
            }
        });
    }

    pub fn figures(&self, session: &Arc<Session>) -> Figures {
        let _leaving = wait::lock_blocking(&self.leaving);
        // A range that crosses threads is counted only once both threads have been read.
        self.drain();
        let mut all = Figures::default();
        self.each_thread(|contents| {
            contents.report_losses();
            if let Some(figures) = contents.figures(session) {
                all.merge(figures);
            }
        });
        all.merge(&session.shared_figures());
        all
    }
}

fn open_run_file(options: &'static Options, identity: Identity) -> Option<Arc<Session>> {
    let target = Target::Run(&options.place);
    let opened = Session::with_file(identity, target, options.file_limit, false);
    match &opened {
        Ok(session) => session.announce("recording to"),
        Err(why) => say(format_args!(
            "{why}; set GPU_ANNOTATE_OUTPUT to a place that can be written"
        )),
    }
    opened.ok()
}
