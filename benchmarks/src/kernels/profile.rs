//! Separates the library's instructions from the stand-in's in callgrind's profile of a replay.

use gpu_annotate_tests::{Outcome, Run};
use std::path::Path;

const FILE: &str = "profile";

/// Prepares a run under callgrind that writes one profile for each thread, with names in full.
pub fn callgrind(program: &Path) -> Run {
    let options = "--tool=callgrind --separate-threads=yes --fair-sched=yes --dump-line=no \
                   --compress-strings=no --compress-pos=no";
    Run::program("valgrind")
        .args(options.split(' '))
        .args([format!("--callgrind-out-file={FILE}")])
        .args([program])
}

/// Whose code a function is.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Library,
    /// The stand-in, or the replay program's replacements for the C library's clocks.
    StandIn,
    /// The rest of the replay program.
    Program,
    /// The C library or the loader.
    System,
}

impl Owner {
    fn of(object: &str, function: &str) -> Self {
        match (object.rsplit('/').next().unwrap_or_default(), function) {
            ("libstand_in.so", _) | ("replay", "clock_gettime" | "syscall") => Self::StandIn,
            ("replay", "(below main)" | "_start") => Self::Program,
            ("replay", _) if function.starts_with("replay::") => Self::Program,
            ("replay", _) => Self::Library,
            _ => Self::System,
        }
    }
}

/// The library's instructions, including those of the C library's functions that it calls.
#[derive(Default)]
pub struct Instructions {
    /// In CUPTI's callbacks on the threads that make CUDA calls. Requests for a buffer count nowhere:
    /// they allocate only until enough buffers circulate, and that number varies from run to run.
    pub in_callbacks: f64,
    pub elsewhere: f64,
}

impl Instructions {
    pub fn of(outcome: &Outcome) -> Self {
        let mut sum = Self::default();
        for entry in outcome.folder().read_dir().unwrap().map(Result::unwrap) {
            if entry.file_name().to_string_lossy().starts_with(FILE) {
                sum.add_thread(&std::fs::read_to_string(entry.path()).unwrap());
            }
        }
        sum
    }

    /// Reads callgrind's format, in which a line of costs that follows `calls=` is that call's total.
    fn add_thread(&mut self, profile: &str) {
        let (mut object, mut function) = ("", "");
        let (mut callee_object, mut callee, mut is_call) = (None, "", false);
        let (mut total, mut in_callbacks, mut for_buffers) = (0.0, 0.0, 0.0);
        let is_player = profile.contains("stand_in::replay::player");
        for line in profile.lines() {
            match line.split_once('=') {
                Some(("ob", name)) => object = name,
                Some(("fn", name)) => function = name,
                Some(("cob", name)) => callee_object = Some(name),
                Some(("cfn", name)) => callee = name,
                Some(("calls", _)) => is_call = true,
                None if line.starts_with(|first: char| first.is_ascii_digit()) => {
                    let cost: f64 = line.split(' ').nth(1).map_or(0.0, |n| n.parse().unwrap());
                    let called = std::mem::take(&mut is_call)
                        .then(|| Owner::of(callee_object.take().unwrap_or(object), callee));
                    match (Owner::of(object, function), called) {
                        (Owner::Library, None | Some(Owner::System)) => total += cost,
                        // A callback's cost includes such calls, and is subtracted from the total.
                        (Owner::Library, Some(Owner::StandIn)) if is_player => total += cost,
                        (Owner::StandIn, Some(Owner::Library)) if is_player => {
                            if callee.ends_with("::lend_buffer") {
                                for_buffers += cost;
                            } else {
                                in_callbacks += cost;
                            }
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        self.in_callbacks += in_callbacks;
        self.elsewhere += total - in_callbacks - for_buffers;
    }
}
