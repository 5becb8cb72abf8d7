//! Runs the steps in the log's order, each on a thread that stands for its own.
//!
//! The process's clocks cannot pass the time of the next step until that step is done. So the library
//! reads exactly the log's times, however busy the machine is.

use super::host::Host;
use super::options::Options;
use super::step::{Action, Step};
use crate::clock;
use crate::cupti::activity::{prepare_executable, submit, submit_graph};
use crate::cupti::callbacks::{ApiCall, EXECUTABLE_CREATED, announce_resource};
use crate::cupti::process::start_driver;
use std::sync::{Condvar, Mutex};

pub struct Player<'a> {
    host: &'a Host,
    /// The time and the thread of each step.
    schedule: Vec<(u64, usize)>,
    /// What to add to the log's times, or `None` to run at full speed on the machine's own clock.
    offset: Option<u64>,
    /// The log's time at which the process kills itself.
    kill_at: Option<u64>,
    /// The index of the step that comes next. It is updated only where the thread changes.
    turn: Mutex<usize>,
    turn_changed: Condvar,
}

/// Plays the steps, of which there must be at least one. The calling thread is the log's main thread.
pub fn play(host: &Host, steps: Vec<Step>, options: &Options, kill_at: Option<u64>) {
    let schedule = Vec::from_iter(steps.iter().map(|step| (step.time, step.thread)));
    let mut parts = Vec::<Vec<(usize, Step)>>::new();
    for (index, step) in steps.into_iter().enumerate() {
        parts.resize(parts.len().max(step.thread + 1), Vec::new());
        parts[step.thread].push((index, step));
    }
    let player = &Player {
        host,
        offset: (!options.uses_host_clock).then(|| clock::now().wrapping_sub(schedule[0].0)),
        schedule,
        kill_at,
        turn: Mutex::new(0),
        turn_changed: Condvar::new(),
    };
    player.limit_clocks(player.schedule[0].0);
    std::thread::scope(|scope| {
        let main = parts.remove(0);
        for part in parts {
            let mut thread = std::thread::Builder::new();
            if let Some(name) = &options.thread_name {
                thread = thread.name(name.clone());
            }
            let spawned = thread.spawn_scoped(scope, || player.run_thread(part));
            spawned.expect("cannot start a thread");
        }
        player.run_thread(main);
        player.wait_for_turn(player.schedule.len());
        if let Some(time) = kill_at {
            player.limit_clocks(time);
            player.wait_until(time);
            // SAFETY: the call takes a plain number.
            unsafe { libc::raise(libc::SIGKILL) };
        }
    });
    if !options.uses_host_clock {
        (host.release_clocks)();
    }
}

impl Player<'_> {
    fn run_thread(&self, steps: Vec<(usize, Step)>) {
        let (mut calls, mut has_turn, mut is_main) = (Vec::new(), false, true);
        let open_ranges: i64 = steps
            .iter()
            .map(|(_, step)| step.range_depth_change())
            .sum();
        for (index, step) in steps {
            let thread = step.thread;
            is_main = thread == 0;
            if !has_turn {
                self.wait_for_turn(index);
            }
            self.wait_until(step.time);
            self.run_step(step, &mut calls);

            let next = self.schedule.get(index + 1);
            if let Some((time, _)) = next {
                self.limit_clocks(*time);
            }
            has_turn = next.is_some_and(|next| next.1 == thread);
            if !has_turn {
                *self.turn.lock().unwrap() = index + 1;
                self.turn_changed.notify_all();
            }
        }
        // A thread that is inside a call or a range at the kill must not end, which would close them.
        let is_busy = !calls.is_empty() || open_ranges > 0;
        if !is_main && is_busy && self.kill_at.is_some() {
            clock::sleep_until(u64::MAX);
        }
    }

    /// `calls` holds the thread's calls in progress, each with the subscriber's word.
    fn run_step(&self, mut step: Step, calls: &mut Vec<(ApiCall, u64)>) {
        let offset = self.offset;
        let offset = offset.unwrap_or_else(|| clock::now().wrapping_sub(step.time));
        step.retime(|time| time.wrapping_add(offset));
        match step.action {
            // SAFETY: the name is a C string.
            Action::Annotate(annotation, name, id) => unsafe {
                (self.host.annotate)(annotation, name.as_ptr(), id);
            },
            Action::Enter(call) => {
                start_driver();
                let correlation_data = call.enter();
                calls.push((call, correlation_data));
            }
            Action::Exit(result) => {
                if let Some((call, correlation_data)) = calls.pop() {
                    call.exit(result, correlation_data);
                }
            }
            Action::Resource(id, stream, data) => {
                let context = calls.last().map_or(1, |(call, _)| call.context);
                if id == EXECUTABLE_CREATED {
                    prepare_executable(data.executable);
                }
                announce_resource(id, context, stream, &data);
            }
            Action::Nothing => {}
        }
        step.records.into_iter().for_each(submit);
        step.graph.into_iter().for_each(submit_graph);
    }

    fn wait_for_turn(&self, index: usize) {
        let turn = self.turn.lock().unwrap();
        drop(self.turn_changed.wait_while(turn, |turn| *turn != index));
    }

    fn limit_clocks(&self, time: u64) {
        if let Some(offset) = self.offset {
            (self.host.limit_clocks)(time.wrapping_add(offset));
        }
    }

    fn wait_until(&self, time: u64) {
        if let Some(offset) = self.offset {
            clock::sleep_until(time.wrapping_add(offset));
        }
    }
}
