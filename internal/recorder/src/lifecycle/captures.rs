//! Captures, measurements and snapshots. Starting and finishing one needs a `SignalSafeSection`.

use super::process::{CaptureState, Process};
use crate::buffers::history::Snapshot;
use crate::buffers::thread_buffer::ThreadBuffer;
use crate::file::Target;
use crate::os;
use crate::section::SignalSafeSection;
use crate::sessions::session::Session;
use crate::sessions::summary;
use gpu_annotate_core::message::say;
use gpu_annotate_trace::Figures;
use gpu_annotate_types::capture::{CaptureError, Cause, file_error};
use std::sync::Arc;

pub fn start(
    process: &Process,
    target: Target,
    by_signal: bool,
) -> Result<Arc<Session>, CaptureError> {
    let claimed = process.change(|registry| match registry.capture {
        _ if registry.closer.is_some() => Err(Cause::Busy),
        CaptureState::None => {
            registry.capture = CaptureState::Starting;
            Ok(())
        }
        CaptureState::Starting | CaptureState::Running { .. } => Err(Cause::AlreadyRunning),
    });
    claimed.unwrap_or(Err(Cause::Busy)).map_err(Cause::error)?;

    let opened = Session::with_file(process.identity, target, process.options.file_limit, true);
    let state = match &opened {
        Ok(session) => {
            process.begin(session);
            CaptureState::Running {
                session: session.clone(),
                by_signal,
            }
        }
        Err(_) => CaptureState::None,
    };
    process.change(|registry| registry.capture = state);
    opened.map_err(file_error)
}

pub fn finish(process: &Process, session: &Arc<Session>) -> Result<Figures, CaptureError> {
    process.end(session);
    process.change(|registry| registry.capture = CaptureState::None);
    let figures = session.shared_figures();
    if !process.options.records_run {
        summary::print(process.options, session, &figures);
    }
    close_file(session).map(|()| figures)
}

fn close_file(session: &Session) -> Result<(), CaptureError> {
    let Some(output) = &session.output else {
        return Ok(());
    };
    output.end_thread();
    output.failure().map_or(Ok(()), |why| Err(file_error(why)))
}

pub fn start_measuring(process: &Process, buffer: &ThreadBuffer) -> Option<Arc<Session>> {
    let session = Session::without_file();
    buffer.drained()?.join(&session);
    process.change(|registry| registry.measurements += 1)?;
    Some(session)
}

pub fn finish_measuring(
    process: &Process,
    buffer: &ThreadBuffer,
    session: &Arc<Session>,
) -> Figures {
    if let Some(mut contents) = buffer.drained() {
        contents.report_losses();
        contents.leave(session, os::monotonic_ns());
    }
    process.change(|registry| registry.measurements -= 1);
    session.close(os::monotonic_ns());
    session.shared_figures()
}

/// Returns the ring's current contents, and a time before which they are complete.
fn ring_contents(process: &Process) -> Result<(Snapshot, u64), CaptureError> {
    let history = process.history.as_ref().ok_or(Cause::NoRing.error())?;
    let _section = SignalSafeSection::enter();
    let now = os::monotonic_ns();
    process.drain();
    Ok((history.snapshot(), now))
}

/// Writes the ring's contents to a file. It holds no lock for long, so the program's signals are
/// not blocked meanwhile.
pub fn snapshot(process: &Process, target: Target) -> Result<Arc<Session>, CaptureError> {
    let (contents, now) = ring_contents(process)?;
    let session = Session::with_file(process.identity, target, None, false);
    let session = session.map_err(file_error)?;
    contents.replay(&session, now);
    close_file(&session).map(|()| session)
}

pub fn figures_of_ring(process: &Process) -> Option<Figures> {
    let (contents, now) = ring_contents(process).ok()?;
    let session = Session::without_file();
    contents.replay(&session, now);
    Some(session.shared_figures())
}

/// Takes a snapshot for a signal or a panic, and prints where it is.
pub fn snapshot_and_say(process: &Process) {
    match snapshot(process, Target::Numbered(&process.options.place)) {
        Ok(session) => session.announce("wrote the latest events to"),
        Err(error) => say(format_args!("no snapshot: {error}")),
    }
}

/// Answers `GPU_ANNOTATE_SIGNAL`: takes a snapshot if there is a ring, and otherwise starts or ends
/// a capture.
pub fn answer_signal(process: &Process) {
    if process.history.is_some() {
        return snapshot_and_say(process);
    }
    let _section = SignalSafeSection::enter();
    let running = process.read(|registry| match &registry.capture {
        CaptureState::Running {
            session,
            by_signal: true,
        } => Some(session.clone()),
        _ => None,
    });
    let outcome = match running.flatten() {
        Some(session) => {
            finish(process, &session).map(|_| session.announce("finished the capture in"))
        }
        None => start(process, Target::Numbered(&process.options.place), true)
            .map(|session| session.announce("capturing until the next signal, to")),
    };
    if let Err(error) = outcome {
        say(format_args!("GPU_ANNOTATE_SIGNAL: {error}"));
    }
}
