//! The thread that writes one file, behind a short queue. When the queue is full, senders wait.

use super::open::Target;
use super::trace_file::TraceFile;
use crate::os::OwnThread;
use gpu_annotate_core::message::say;
use gpu_annotate_core::sync::wait::{self, Timeout};
use gpu_annotate_core::thread::LockSection;
use gpu_annotate_types::readable::Bytes;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

/// Senders wait while the queue has more bytes than this.
const QUEUE_BYTES: usize = 512 << 10;
/// From so many on, the writer is woken without being asked.
const WAKING_BYTES: usize = 128 << 10;

pub struct FileWriter(Arc<Channel>);

#[derive(Default)]
struct Channel {
    state: Mutex<ChannelState>,
    has_work: Condvar,
    has_written: Condvar,
}

#[derive(Default)]
struct ChannelState {
    /// Whole packets.
    queue: Vec<u8>,
    /// Bytes that were ever queued, and ever written.
    sent: u64,
    written: u64,
    /// How many had been queued with the last heartbeat, and its length.
    last_heartbeat: (u64, usize),
    /// One that is to take the place of that, before the queue is written.
    next_heartbeat: Option<Vec<u8>>,
    /// Once the file is open.
    path: Option<PathBuf>,
    is_stream: bool,
    writer: Option<OwnThread>,
    /// The file, closed, while there is no writer or it is about to end.
    parked: Option<TraceFile>,
    /// The file, while its writer has been started and has not begun.
    unclaimed: Option<TraceFile>,
    should_end: bool,
    /// The trace ends here. A whole message.
    failure: Option<String>,
    /// What the writer wants said. It must not wait for the standard error itself.
    unsaid: Option<String>,
}

impl ChannelState {
    fn fail(&mut self, cause: &dyn std::fmt::Display) {
        if self.failure.is_some() {
            return;
        }
        let path = self.path.clone().unwrap_or_default();
        let failure = format!("cannot write the trace to {}: {cause}", path.display());
        let lost = Bytes(self.sent - self.written);
        self.unsaid = Some(format!(
            "{failure}; it ends here, with {lost} and all later events lost, and the program goes on"
        ));
        self.failure = Some(failure);
        self.queue = Vec::new();
    }

    /// Windows lets no thread begin while a DLL's constructor runs, so that cannot wait for a writer.
    fn write_for_late_writer(&mut self) {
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
    /// Nobody holds this lock for longer than a copy takes.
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
            // An allocator that this thread calls must not make it wait for itself.
            std::mem::forget(LockSection::enter());
            if let Some(file) = open(&channel) {
                channel.write_until_told(file);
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
                state.unsaid = opened.remark.take();
                Some(TraceFile::new(opened))
            }
            Err(failure) => {
                state.failure = Some(failure);
                None
            }
        }
    }

    fn write_until_told(&self, mut file: TraceFile) {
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
    /// The error is a whole message.
    pub fn open(target: Target) -> Result<Self, String> {
        let channel = Arc::new(Channel::default());
        if cfg!(windows) {
            // The caller may be a DLL's constructor, and no handle is any thread's own.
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
            let stalled = || "cannot open the trace: the file system does not answer".into();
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

    /// Waits for the writer, and ends the trace if that is in vain.
    fn wait<'a>(
        &'a self,
        mut state: MutexGuard<'a, ChannelState>,
        is_done: impl Fn(&ChannelState) -> bool,
    ) -> MutexGuard<'a, ChannelState> {
        let is_over = |state: &ChannelState| state.failure.is_some() || is_done(state);
        if cfg!(windows) && !state.is_stream && !is_over(&state) {
            state.write_for_late_writer();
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
            state.fail(&"nothing takes what is written");
        }
        state
    }

    /// Takes whole packets.
    pub fn send(&self, packets: &[u8]) {
        let mut state = self.wait(self.0.lock(), |state| state.queue.len() < QUEUE_BYTES);
        if state.failure.is_none() && state.queue.try_reserve(packets.len()).is_err() {
            // The buffer that the writer gives back may be large enough.
            state = self.wait(state, |state| state.written == state.sent);
            if state.queue.try_reserve_exact(packets.len()).is_err() {
                state.fail(&"memory is short");
            }
        }
        if state.failure.is_none() {
            state.queue.extend_from_slice(packets);
            state.sent += packets.len() as u64;
            self.resume_writer(&mut state);
            if state.queue.len() >= WAKING_BYTES {
                self.0.has_work.notify_one();
            }
        }
        Self::say_unsaid(state);
    }

    /// Takes a packet that says how long the process has lived, and never waits. It replaces one of
    /// its kind at the file's end, so an idle process's file does not grow. Says whether it did grow.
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

    /// Has the queue written soon.
    pub fn wake(&self) {
        self.0.has_work.notify_one();
    }

    pub fn flush(&self) {
        let state = self.0.lock();
        let sent = state.sent;
        Self::say_unsaid(self.wait(state, |state| state.written >= sent));
    }

    /// Says what the writer could not.
    pub fn report(&self) {
        Self::say_unsaid(self.0.lock());
    }

    fn say_unsaid(mut state: MutexGuard<'_, ChannelState>) {
        let unsaid = state.unsaid.take();
        drop(state);
        if let Some(message) = unsaid {
            say(format_args!("{message}"));
        }
    }

    /// Closes the file and ends the thread, until something is sent again.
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
