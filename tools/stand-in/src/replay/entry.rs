//! The function that the replay program calls.

use super::host::{Annotation, Host};
use super::options::{Options, USAGE};
use super::{edits, log, player, script};
use crate::clock;
use crate::text::intern;

/// How long a program stays in the call that its log ends in, before it is killed.
const LAST_CALL_NS: u64 = 2_000_000_000;

/// Plays the log that the process's arguments name, and returns the exit status.
#[unsafe(no_mangle)]
extern "C" fn stand_in_replay(host: &Host) -> u8 {
    clock::SOURCE.get_or_init(|| host.now);
    let outcome = match Options::parse(std::env::args_os().skip(1)) {
        Ok(Some(options)) => replay(host, &options).map_err(|cause| {
            let log = options.log.display();
            format!("cannot play {log}: {cause}; give a log like those in tests/h100/cupti")
        }),
        Ok(None) => {
            println!("{USAGE}");
            Ok(())
        }
        Err(cause) => Err(format!("{cause}; see --help")),
    };
    match outcome {
        Ok(()) => 0,
        Err(message) => {
            eprintln!("replay: {message}");
            2
        }
    }
}

fn replay(host: &Host, options: &Options) -> Result<(), String> {
    let mut steps = script::steps(&log::read(&options.log)?)?;
    if let Some(longest) = options.max_gap_ns {
        edits::shorten_gaps(&mut steps, longest);
    }
    if let Some(times) = options.repeat {
        edits::repeat(&mut steps, times)?;
    }
    if let Some(file) = &options.capture {
        edits::start_capture(&mut steps, file);
    }
    let (begin, end) = (steps[0].time, steps[steps.len() - 1].time);
    let killed = script::ends_inside_a_call(&steps).then_some(end + LAST_CALL_NS);
    let requested = options.kill_after_ns.map(|after| begin + after);
    let kill_at = requested
        .filter(|time| *time < end || killed.is_some())
        .or(killed);
    steps.retain(|step| kill_at.is_none_or(|time| step.time <= time));
    player::play(host, steps, options, kill_at);

    // These wait for the device with a deadline, so they come once the clocks run freely again.
    for (annotation, file) in [
        (Annotation::FinishCapture, &options.capture),
        (Annotation::Snapshot, &options.snapshot),
    ] {
        if let Some(file) = file {
            // SAFETY: the name is a C string.
            unsafe { (host.annotate)(annotation, intern(file).as_ptr(), 0) };
        }
    }
    Ok(())
}
