//! A thread with its own, initially empty descriptor table, which makes system calls for another.
//!
//! The program can neither see nor close the files that this thread opens, and no child process
//! inherits them. The program's own descriptors do not exist on the thread, so none of the
//! program's code may run there: the thread never allocates, frees or panics.

use super::linux::name_this_thread;
use super::unix::OwnThread;
use gpu_annotate_core::sync::wait::{self, Timeout};
use std::ffi::c_void;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

pub struct PrivateThread {
    mailbox: Arc<Mailbox>,
    thread: Option<OwnThread>,
}

struct Mailbox {
    state: Mutex<State>,
    changed: Condvar,
}

enum State {
    Starting,
    Idle,
    Working(&'static mut (dyn FnMut() + Send)),
    Ending,
}

impl PrivateThread {
    /// Starts the thread, or returns `None` if it cannot be created or does not start in time.
    pub fn start() -> Option<Self> {
        let mailbox = Arc::new(Mailbox {
            state: Mutex::new(State::Starting),
            changed: Condvar::new(),
        });
        let argument = Arc::as_ptr(&mailbox).cast_mut().cast();
        // SAFETY: `serve` takes a mailbox, and this one is freed only after the thread has ended.
        let thread = unsafe { OwnThread::start(serve, argument) }.ok()?;
        let has_begun = |state: &State| matches!(state, State::Idle);
        let mut state =
            wait::for_condition(Timeout::BRIEF, &mailbox.changed, mailbox.lock(), has_begun);
        if !has_begun(&state) {
            *state = State::Ending;
            std::mem::forget(Arc::clone(&mailbox));
            return None;
        }
        drop(state);
        let thread = Some(thread);
        Some(Self { mailbox, thread })
    }

    /// Runs `job` on the private thread, and waits for it to finish. It must not allocate or free.
    pub fn run(&mut self, job: &mut (dyn FnMut() + Send)) {
        type Job<'a> = &'a mut (dyn FnMut() + Send + 'a);
        // SAFETY: this does not return before the thread has let go of the job.
        let job = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(job) };
        let state = self.mailbox.set(State::Working(job));
        let is_working = |state: &mut State| matches!(state, State::Working(_));
        drop(self.mailbox.changed.wait_while(state, is_working));
    }
}

impl Drop for PrivateThread {
    fn drop(&mut self) {
        drop(self.mailbox.set(State::Ending));
        if let Some(thread) = self.thread.take() {
            thread.join();
        }
    }
}

impl Mailbox {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, new: State) -> MutexGuard<'_, State> {
        let mut state = self.lock();
        *state = new;
        self.changed.notify_one();
        state
    }
}

extern "C" fn serve(mailbox: *mut c_void) -> *mut c_void {
    const UNSHARE: libc::c_uint = 2;
    name_this_thread(c"gpu-annotate");
    // SAFETY: with this flag the descriptors are closed in a copy of the table, for this thread
    // alone. Before Linux 5.9 the call fails, and the table stays the program's.
    unsafe { libc::syscall(libc::SYS_close_range, 0, libc::c_uint::MAX, UNSHARE) };
    // SAFETY: `start` passes a mailbox that outlives this thread.
    let mailbox = unsafe { &*mailbox.cast::<Mailbox>() };
    let mut state = mailbox.lock();
    loop {
        match &mut *state {
            State::Ending => return std::ptr::null_mut(),
            State::Working(job) => job(),
            State::Starting | State::Idle => {}
        }
        *state = State::Idle;
        mailbox.changed.notify_one();
        let woken = mailbox.changed.wait(state);
        state = woken.unwrap_or_else(PoisonError::into_inner);
    }
}
