//! Steps for captures and snapshots. Their results depend on the back ends, so their report lines
//! begin with `recorder` and are left out of comparisons.

use super::hooks::is_in_callback;
use super::run_inside;
use crate::report::note;
use crate::script::{Script, Step};
use gpu_annotate::capture::{self, Capture, CaptureError};
use gpu_annotate::{Summary, mark};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use std::time::Duration;

/// The capture that `start-capture` began. It has no lock, since a forked child must be able to use
/// it.
static RUNNING: AtomicPtr<Capture> = AtomicPtr::new(null_mut());

pub fn run(step: &'static Step) -> bool {
    let path = step.argument;
    match step.word {
        "standby" => note_error(capture::standby()),
        "capture" => {
            let capture = Capture::start(path);
            run_inside(step.body);
            note_figures(capture.and_then(Capture::finish));
        }
        "start-capture" => note_error(Capture::start(path).map(keep)),
        "finish-capture" => {
            if let Some(capture) = take() {
                note_figures(capture.finish());
            }
        }
        "drop-capture" => drop(take()),
        "measure" => measure(step.body),
        "note-summary" => note_figures(Ok(gpu_annotate::summary())),
        "snapshot" => note_error(capture::snapshot(path)),
        "note-evaluation" => note(format_args!("recorder: evaluates {}", is_evaluated())),
        "until-recording" => wait_until(is_evaluated),
        "until-standby" => wait_until(|| !is_evaluated()),
        "until-traces" => wait_until(|| count_traces() >= step.number()),
        _ => return false,
    }
    true
}

fn keep(capture: Capture) {
    RUNNING.store(Box::into_raw(Box::new(capture)), SeqCst);
}

fn take() -> Option<Capture> {
    let capture = RUNNING.swap(null_mut(), SeqCst);
    // SAFETY: it came from a box, and the swap made it ours alone.
    (!capture.is_null()).then(|| *unsafe { Box::from_raw(capture) })
}

/// Runs the body exactly once, even if `measure` fails, so that the host behaves alike in every
/// mode.
fn measure(body: Script) {
    let mut has_run = false;
    let measured = capture::measure(|| {
        has_run = true;
        run_inside(body);
    });
    note_figures(measured.map(|((), summary)| summary));
    if !has_run {
        run_inside(body);
    }
}

fn note_error(result: Result<(), CaptureError>) {
    match result {
        Err(error) if !is_in_callback() => note(format_args!("recorder: error: {error}")),
        _ => {}
    }
}

/// Reports a summary's rows as a sorted list of `name=calls`, or else the error.
fn note_figures(result: Result<Summary, CaptureError>) {
    let summary = match result {
        // Lines from inside the allocator would fill the report.
        Ok(_) if is_in_callback() => return,
        Ok(summary) => summary,
        Err(error) => return note_error(Err(error)),
    };
    let rows = summary.rows().iter();
    let mut rows: Vec<_> = rows
        .map(|row| format!("{}={}", row.name(), row.calls))
        .collect();
    rows.sort();
    note(format_args!("recorder: {:.400}", rows.join(" ")));
}

fn is_evaluated() -> bool {
    let is_evaluated = std::cell::Cell::new(false);
    mark!("probe", payload = is_evaluated.replace(true));
    is_evaluated.get()
}

fn count_traces() -> usize {
    let names = std::fs::read_dir(".").unwrap();
    let names = names.map(|entry| entry.unwrap().file_name());
    let traces = names.filter(|name| name.to_string_lossy().ends_with(".pftrace"));
    traces.count()
}

fn wait_until(is_done: impl Fn() -> bool) {
    let errno = crate::system::errno();
    while !is_done() {
        std::thread::sleep(Duration::from_millis(1));
    }
    crate::system::set_errno(errno);
}
