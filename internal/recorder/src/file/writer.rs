//! The thread that writes one trace file, fed by a bounded queue. Senders wait while it is full.

use super::open::Target;
use super::trace_file::TraceFile;
use crate::os::OwnThread;
use gpu_annotate_core::message::say;
use gpu_annotate_core::sync::wait::{self, Timeout};
use gpu_annotate_core::thread::LockSection;
use gpu_annotate_types::readable::Bytes;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

/// The size of the queue in bytes, at which senders have to wait.
const QUEUE_BYTES: usize = 512 << 10;
/// The number of queued bytes at which the writer thread is woken without a flush.
const WAKE_BYTES: usize = 128 << 10;

pub struct FileWriter(Arc<Channel>);

#[derive(Default)]
struct Channel {
    state: Mutex<ChannelState>,
    has_work: Condvar,
    has_written: Condvar,
}

#[derive(Default)]
struct ChannelState {
    /// The packets that wait to be written. It never holds part of a packet.
    queue: Vec<u8>,
    /// The total number of bytes queued so far.
    sent: u64,
    /// The total number of bytes written so far.
    written: u64,
    /// The value of `sent` just after the last heartbeat was queued, and that heartbeat's length.
    last_heartbeat: (u64, usize),
    /// A heartbeat that will overwrite the last one in the file, before the queue is written.
    next_heartbeat: Option<Vec<u8>>,
    /// The file's path, which is set once the file is open.
    path: Option<PathBuf>,
    is_stream: bool,
    writer: Option<OwnThread>,
    /// The closed file, kept here while there is no writer thread or that thread is about to end.
    parked: Option<TraceFile>,
    /// The file, kept here between spawning a writer thread and that thread's first instruction.
    unclaimed: Option<TraceFile>,
    should_end: bool,
    /// The message of the error that ended the trace. Nothing is written once this is set.
    failure: Option<String>,
    /// A message for another thread to print, since the writer must not block on standard error.
    pending_message: Option<String>,
}

impl ChannelState {
    fn fail(&mut self, cause: &dyn std::fmt::Display) {
        if self.failure.is_some() {
            return;
        }
        let path = self.path.clone().unwrap_or_default();
        let failure = format!("cannot write the trace to {}: {cause}", path.display());
        let lost = Bytes(self.sent - self.written);
        self.pending_message = Some(format!(
            "{failure}; the trace ends here, so {lost} and all later events are lost, but the program continues"
        ));
        self.failure = Some(failure);
        self.queue = Vec::new();
    }

    /// Writes the queue on the calling thread, if the writer thread has not started yet. Windows
    /// starts no thread while a DLL's constructor runs, so that constructor cannot wait for the
    /// writer.
    fn write_if_writer_is_late(&mut self) {
        let Some(file) = &mut self.unclaimed else {
            return;
        };
        let packets = std::mem::take(&mut self.queue);
        match file.append(&packets) {
            Ok(()) => self.written += packets.len() as u64,
            Err(error) => self.fail(&error),
        }
    }
}

impl Channel {
    /// Locks the state. The lock is only held briefly, so this needs no timeout.
    fn lock(&self) -> MutexGuard<'_, ChannelState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn spawn_writer(
        self: &Arc<Self>,
        state: &mut ChannelState,
        open: impl FnOnce(&Self) -> Option<TraceFile> + Send + 'static,
    ) -> std::io::Result<()> {
        let channel = self.clone();
        state.should_end = false;
        state.writer = Some(OwnThread::spawn(move || {
            // If the program's allocator annotates or flushes here, this thread must not wait for
            // itself.
            std::mem::forget(LockSection::enter());
            if let Some(file) = open(&channel) {
                channel.write_until_stopped(file);
            }
        })?);
        Ok(())
    }

    fn open(&self, target: &Target) -> Option<TraceFile> {
        let opened = target.open();
        let mut state = self.lock();
        self.has_written.notify_all();
        match opened {
            Ok(mut opened) => {
                let marker = opened.run.marker();
                state.sent += marker.len() as u64;
                state.queue.splice(..0, marker);
                state.path = Some(opened.path.clone());
                state.is_stream = opened.is_stream;
                state.pending_message = opened.warning.take();
                Some(TraceFile::new(opened))
            }
            Err(failure) => {
                state.failure = Some(failure);
                None
            }
        }
    }

    fn write_until_stopped(&self, mut file: TraceFile) {
        let mut packets = Vec::new();
        let mut state = self.lock();
        loop {
            let is_idle = |state: &mut ChannelState| {
                state.queue.is_empty() && state.next_heartbeat.is_none() && !state.should_end
            };
            state = self
                .has_work
                .wait_while(state, is_idle)
                .unwrap_or_else(PoisonError::into_inner);
            let heartbeat = state.next_heartbeat.take();
            if state.queue.is_empty() && heartbeat.is_none() {
                break;
            }
            std::mem::swap(&mut packets, &mut state.queue);
            drop(state);
            self.has_written.notify_all();
            let result = heartbeat
                .map_or(Ok(()), |packet| file.replace_last(&packet))
                .and_then(|()| file.append(&packets));
            state = self.lock();
            match result {
                Ok(()) => state.written += packets.len() as u64,
                Err(error) => state.fail(&error),
            }
            packets.clear();
            self.has_written.notify_all();
        }
        file.close();
        state.parked = Some(file);
        self.has_written.notify_all();
    }
}

impl FileWriter {
    /// Opens the file and starts its writer thread. The error is a complete message for the user.
    pub fn open(target: Target) -> Result<Self, String> {
        let channel = Arc::new(Channel::default());
        if cfg!(windows) {
            // Open on this thread: it may be in a DLL's constructor, and Windows has no private
            // handles.
            let file = channel.open(&target);
            let mut state = channel.lock();
            if let Some(failure) = state.failure.take() {
                return Err(failure);
            }
            state.parked = file;
            drop(state);
            return Ok(Self(channel));
        }
        let mut state = channel.lock();
        let spawned = channel.spawn_writer(&mut state, move |channel| channel.open(&target));
        spawned.map_err(|error| format!("cannot start a thread to write the trace: {error}"))?;
        let has_answered = |state: &ChannelState| state.path.is_some() || state.failure.is_some();
        let mut state =
            wait::for_condition(Timeout::DISK, &channel.has_written, state, has_answered);
        if state.path.is_none() {
            state.should_end = true;
            let stalled = || "cannot open the trace: the file system is not responding".into();
            let failure = state.failure.clone();
            let ended = state.writer.take().filter(|_| failure.is_some());
            drop(state);
            if let Some(writer) = ended {
                writer.join();
            }
            return Err(failure.unwrap_or_else(stalled));
        }
        drop(state);
        Ok(Self(channel))
    }

    pub fn path(&self) -> PathBuf {
        self.0.lock().path.clone().unwrap_or_default()
    }

    pub fn is_stream(&self) -> bool {
        self.0.lock().is_stream
    }

    pub fn failure(&self) -> Option<String> {
        self.0.lock().failure.clone()
    }

    /// Waits until `is_done` holds. If the writer makes no progress, the trace ends with an error.
    fn wait<'a>(
        &'a self,
        mut state: MutexGuard<'a, ChannelState>,
        is_done: impl Fn(&ChannelState) -> bool,
    ) -> MutexGuard<'a, ChannelState> {
        let is_over = |state: &ChannelState| state.failure.is_some() || is_done(state);
        if cfg!(windows) && !state.is_stream && !is_over(&state) {
            state.write_if_writer_is_late();
        }
        if is_over(&state) {
            return state;
        }
        self.0.has_work.notify_one();
        let timeout = if state.is_stream {
            Timeout::READER
        } else {
            Timeout::DISK
        };
        let mut state = wait::for_condition(timeout, &self.0.has_written, state, is_over);
        if !is_over(&state) {
            state.fail(&"writing has stalled");
        }
        state
    }

    /// Queues whole packets for writing, waiting if the queue is full.
    pub fn send(&self, packets: &[u8]) {
        let mut state = self.wait(self.0.lock(), |state| state.queue.len() < QUEUE_BYTES);
        if state.failure.is_none() && state.queue.try_reserve(packets.len()).is_err() {
            // Out of memory. Wait for the writer to hand back its buffer, which may be large
            // enough.
            state = self.wait(state, |state| state.written == state.sent);
            if state.queue.try_reserve_exact(packets.len()).is_err() {
                state.fail(&"out of memory");
            }
        }
        if state.failure.is_none() {
            state.queue.extend_from_slice(packets);
            state.sent += packets.len() as u64;
            self.resume_writer(&mut state);
            if state.queue.len() >= WAKE_BYTES {
                self.0.has_work.notify_one();
            }
        }
        Self::print_pending_message(state);
    }

    /// Queues a heartbeat packet, which shows that the process is still alive, without waiting. It
    /// overwrites a heartbeat at the end of the file, so an idle process's file does not grow.
    /// Returns whether the file grew.
    pub fn heartbeat(&self, packet: &[u8]) -> bool {
        let mut state = self.0.lock();
        let has_room =
            state.queue.len() < QUEUE_BYTES && state.queue.try_reserve(packet.len()).is_ok();
        if state.failure.is_some() || !has_room {
            return false;
        }
        let grows = state.is_stream || state.last_heartbeat != (state.sent, packet.len());
        if grows {
            state.queue.extend_from_slice(packet);
            state.sent += packet.len() as u64;
            state.last_heartbeat = (state.sent, packet.len());
        } else if state.written == state.sent {
            state.next_heartbeat = Some(packet.into());
        }
        self.0.has_work.notify_one();
        grows
    }

    fn resume_writer(&self, state: &mut ChannelState) {
        if let Some(file) = state.parked.take() {
            state.unclaimed = Some(file);
            let claim = |channel: &Channel| channel.lock().unclaimed.take();
            if let Err(error) = self.0.spawn_writer(state, claim) {
                state.fail(&error);
            }
        }
    }

    /// Wakes the writer thread, without waiting for it to write the queue.
    pub fn wake(&self) {
        self.0.has_work.notify_one();
    }

    pub fn flush(&self) {
        let state = self.0.lock();
        let sent = state.sent;
        Self::print_pending_message(self.wait(state, |state| state.written >= sent));
    }

    /// Prints any message that the writer thread has left.
    pub fn report(&self) {
        Self::print_pending_message(self.0.lock());
    }

    fn print_pending_message(mut state: MutexGuard<'_, ChannelState>) {
        let pending_message = state.pending_message.take();
        drop(state);
        if let Some(message) = pending_message {
            say(format_args!("{message}"));
        }
    }

    /// Closes the file and ends the writer thread. The next [`Self::send`] starts a new one.
    pub fn end_thread(&self) {
        let mut state = self.0.lock();
        state.should_end = true;
        self.0.has_work.notify_one();
        let has_ended = |state: &ChannelState| state.parked.is_some() || !state.should_end;
        let mut state = wait::for_condition(Timeout::BRIEF, &self.0.has_written, state, has_ended);
        let ended = if state.parked.is_some() {
            state.writer.take()
        } else {
            None
        };
        drop(state);
        if let Some(writer) = ended {
            writer.join();
        }
    }
}
