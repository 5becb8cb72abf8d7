//! The overview in words and tables, for the terminal and for the HTML page.

use super::screen::Screen;
use super::titles::Titles;
use crate::analysis::Answers;
use crate::analysis::gaps::is_collective;
use crate::analysis::math::sum;
use crate::analysis::overview::findings::{DrainingWait, Finding, FindingKind, Launcher};
use crate::analysis::overview::phases::{Phase, PhaseId};
use crate::analysis::overview::{Measure, Overview};
use gpu_annotate_trace::WorkKind;
use gpu_annotate_trace::text::{
    Escaped, Table, Time, counted, device_time, short_kernel_names, time_or_dash,
};
use std::cmp::Reverse;

/// How many findings, phases and kernels the overview shows without `--all`.
const MOST_FINDINGS: usize = 4;
const MOST_PHASES: usize = 14;
const MOST_KERNELS: usize = 6;
/// Among more than a few phases, those with less than this part of the step are left out.
const SMALLEST_PHASE: f64 = 0.02;
const FEW_PHASES: usize = 8;
const KERNEL_WIDTH: usize = 56;

pub struct OverviewText<'a> {
    pub overview: &'a Overview,
    pub answers: &'a Answers,
    pub titles: &'a Titles<'a>,
}

fn whole_percent(part: u64, all: u64) -> String {
    format!("{:.0}%", 100.0 * part as f64 / all.max(1) as f64)
}

impl OverviewText<'_> {
    pub fn write(&self, screen: &mut Screen) {
        screen.text(self.headline().join("\n"));
        let shows_all = screen.shows_all();
        let findings =
            self.overview
                .findings
                .iter()
                .take(if shows_all { usize::MAX } else { MOST_FINDINGS });
        let findings = (1..).zip(findings).map(|(number, finding)| {
            format!("\n{number}. {}", self.sentences(finding).join("\n   "))
        });
        screen.text(match String::from_iter(findings) {
            none if none.is_empty() => {
                "No single cause stands out. `--idle` lists all idle time.".into()
            }
            list => format!("Fix first{list}"),
        });
        screen.table(self.phase_table(shows_all));
        screen.table(self.kernel_table(if shows_all { 0 } else { MOST_KERNELS }));
    }

    /// "a step" or "in all".
    fn unit(&self) -> &'static str {
        if self.overview.step.is_some() {
            "a step"
        } else {
            "in all"
        }
    }

    /// The sentences that say what a step is, and how busy the device is in it.
    pub fn headline(&self) -> Vec<String> {
        let overview = self.overview;
        let name = Escaped(&self.answers.devices[overview.device].times.name, 80);
        let (duration, busy) = (Time(overview.step_time), Time(overview.busy));
        let recorded = overview.step_time.saturating_sub(overview.unrecorded);
        let share = whole_percent(overview.busy, recorded);
        let launches = counted(overview.launches, "launch", "launches");
        let mut lines = Vec::from_iter(self.peers());
        lines.push(match &overview.step {
            Some(step) => format!(
                "{} of {}, with a median of {duration}. {name} is busy for {busy} of each ({share}), with {launches}.",
                counted(overview.steps, "step", "steps"),
                self.titles.quoted(Some(step)),
            ),
            None => format!(
                "No range repeats as a step, so this is the whole run. {name} is busy for {busy} of {} ({share}), with {launches}.",
                Time(recorded)
            ),
        });
        if overview.warm_up_steps > 0 {
            let calls = counted(overview.warm_up_steps, "slower call", "slower calls");
            lines.push(format!("Left out as a warm-up: {calls} at the start."));
        }
        if overview.are_back_to_back {
            lines.push("Much work is launched between the calls, so a step lasts from one call's start to the next.".into());
        }
        if overview.share_in_steps < 0.5 {
            lines.push(format!(
                "The steps hold only {:.0}% of the device's work. `--tree` shows the rest.",
                100.0 * overview.share_in_steps
            ));
        }
        if overview.unrecorded > 0 {
            lines.push(format!(
                "Not counted, since the recording is incomplete there: {}.",
                Time(overview.unrecorded)
            ));
        }
        if overview.collective > 0 {
            lines.push(format!(
                "Collectives take {} of the busy time, which includes waiting for peers.",
                Time(overview.collective)
            ));
        }
        lines
    }

    fn peers(&self) -> Option<String> {
        let peers = self.overview.peers.as_ref()?;
        let mut name =
            Escaped(&self.answers.devices[self.overview.device].times.name, 80).to_string();
        let process = &self.answers.process_titles[self.overview.process];
        if self.answers.process_titles.len() > 1 && !name.contains(process) {
            name += &format!(" [{process}]");
        }
        let Some((measure, own, others)) = peers.difference else {
            return Some(format!(
                "The {} ranks or devices are alike. This is {name}.",
                peers.count
            ));
        };
        let what = match measure {
            Measure::Collectives => "its collectives take",
            Measure::StepTime => "it takes",
            Measure::Busy => "it is busy for",
        };
        let (own, others, unit) = (Time(own), Time(others), self.unit());
        Some(format!(
            "{name} holds up the others: {what} {own} {unit}, against their {others}."
        ))
    }

    /// What was measured; and the most that a fix saves, with the remedy.
    pub fn sentences(&self, finding: &Finding) -> [String; 2] {
        let range = self.titles.quoted(finding.range.as_ref());
        let (what, remedy) = match &finding.kind {
            FindingKind::Starved { wait: None } => (
                format!("{range} runs while the GPU is empty."),
                "Shorten it, or launch work before it.".into(),
            ),
            FindingKind::Starved { wait: Some(wait) } => self.starved_after_wait(&range, wait),
            FindingKind::LaunchBound { phase, launcher } => {
                self.launch_bound(&range, *phase, *launcher)
            }
            FindingKind::DeviceBound => self.device_bound(&range, finding),
        };
        let what = what
            .strip_prefix("code ")
            .map_or(what.clone(), |rest| format!("Code {rest}"));
        let average = if finding.is_occasional {
            " on average, as only some steps have it"
        } else {
            ""
        };
        [
            what,
            format!(
                "Saves up to {} {}{average}. {remedy}",
                Time(finding.saves),
                self.unit()
            ),
        ]
    }

    fn device_bound(&self, range: &str, finding: &Finding) -> (String, String) {
        let share = whole_percent(finding.saves, self.overview.busy);
        let remedy = match self
            .overview
            .kernels
            .iter()
            .find(|kernel| kernel.owner == finding.range)
        {
            Some(top) if top.kind != WorkKind::Kernel => {
                "Move fewer bytes, or overlap that with kernels on another stream.".into()
            }
            Some(top) if is_collective(&top.name) => {
                "Balance the ranks, or overlap the collectives with other kernels.".into()
            }
            Some(top) => {
                let name = short_kernel_names(&[&top.name], KERNEL_WIDTH).remove(0);
                format!("Start with the kernel `{}`.", Escaped(&name, KERNEL_WIDTH))
            }
            None => "Make its kernels faster.".into(),
        };
        (
            format!("The GPU is the limit, and {range} has {share} of its time."),
            remedy,
        )
    }

    fn starved_after_wait(&self, range: &str, wait: &DrainingWait) -> (String, String) {
        let (waiter, call) = (
            self.titles.quoted(wait.range.as_ref()),
            Escaped(&wait.call, 80),
        );
        let waiter = if waiter == range { "it".into() } else { waiter };
        let remedy = match wait.is_pageable_copy {
            true => "Do this work ahead, or make the copy asynchronous with pinned memory.",
            false => "Do this work ahead, or drop the wait.",
        };
        (
            format!("{range} runs while the GPU is empty, because {waiter} waits in {call}."),
            remedy.into(),
        )
    }

    fn launch_bound(&self, range: &str, phase: PhaseId, launcher: Launcher) -> (String, String) {
        let overview = self.overview;
        let whole = (
            overview.launches,
            overview.window.duration(),
            overview.work_time,
        );
        let own = overview
            .phases
            .iter()
            .find(|own| own.id == phase && own.launches > 0);
        let (launches, host, device) = own.map_or(whole, |own| {
            (own.launches, own.host_time, own.device_time.total)
        });
        let [host, device] = [host, device].map(|time| Time(time / launches.max(1)));
        let what = format!(
            "{range} is launch-bound: {launches} launches {}, one every {host}, for {device} of work each.",
            self.unit()
        );
        let (what, remedy) = match launcher {
            Launcher::Kernels => (
                what,
                "Capture a CUDA graph, or fuse kernels. The profiler slows each launch too.",
            ),
            Launcher::Queue => (what, "Submit more work at once, or fuse passes."),
            Launcher::WholeGraph => (
                format!("The GPU idles while {range} launches a graph."),
                "Launch the next replay before the last has ended, or capture more work in one graph.",
            ),
            Launcher::GraphNodes => (
                format!("The GPU idles while {range} replays a graph."),
                "The profiler itself may be the cause: it takes about 1 µs for each node that it traces. Record whole graphs to check.",
            ),
        };
        (what, remedy.into())
    }

    pub fn phase_table(&self, shows_all: bool) -> Table {
        let overview = self.overview;
        let weight = |phase: &Phase| {
            let on_device = phase.device_time.total as f64 / overview.work_time.max(1) as f64;
            on_device.max(phase.host_time as f64 / overview.window.duration().max(1) as f64)
        };
        let mut chosen = Vec::from_iter(0..overview.phases.len());
        if !shows_all {
            if chosen.len() > FEW_PHASES {
                chosen.retain(|place| weight(&overview.phases[*place]) >= SMALLEST_PHASE);
            }
            chosen.sort_by_key(|place| Reverse((1e6 * weight(&overview.phases[*place])) as u64));
            chosen.truncate(MOST_PHASES);
            chosen.sort_unstable();
        }
        let heading = if overview.step.is_some() {
            "Phase of the median step"
        } else {
            "Phase"
        };
        let mut table = Table::new(&["GPU", "Share", "Host", "Launches"], heading);
        for phase in chosen.iter().map(|place| &overview.phases[*place]) {
            let time = phase.device_time;
            let cells = [
                device_time(time.total, time.inferred > 0, time.is_estimate),
                whole_percent(time.total, overview.work_time),
                time_or_dash(phase.host_time),
                if phase.launches > 0 {
                    phase.launches.to_string()
                } else {
                    "-".into()
                },
            ];
            let calls = if phase.calls > 1 {
                format!(" ×{}", phase.calls)
            } else {
                String::new()
            };
            let indent = "  ".repeat(phase.depth.min(MOST_PHASES));
            table.add(
                cells,
                &format!("{indent}{}{calls}", self.titles.of(&phase.key)),
            );
        }
        let outermost = overview.phases.iter().filter(|phase| phase.depth == 0);
        let rest = overview
            .work_time
            .saturating_sub(sum(outermost.map(|phase| phase.device_time.total)));
        if !table.is_empty() && rest as f64 > SMALLEST_PHASE * overview.work_time as f64 {
            table.add(
                [time_or_dash(rest), whole_percent(rest, overview.work_time)],
                "(in no phase)",
            );
        }
        table.add_rest(overview.phases.len(), chosen.len());
        table
    }

    pub fn kernel_table(&self, most: usize) -> Table {
        let all = &self.overview.kernels;
        let shown = &all[..all.len().min(most)];
        let names: Vec<_> = shown.iter().map(|kernel| &kernel.name).collect();
        let mut table = Table::new(&["GPU", "Share", "Calls", "Mostly in"], "Top kernel");
        for (kernel, name) in shown.iter().zip(short_kernel_names(&names, KERNEL_WIDTH)) {
            let owner = self.titles.of_range(kernel.owner.as_ref());
            let cells = [
                device_time(kernel.time, false, kernel.is_estimate),
                whole_percent(kernel.time, self.overview.work_time),
                kernel.calls.to_string(),
                Escaped(&owner, 30).to_string(),
            ];
            table.add(cells, &name);
        }
        if !shown.is_empty() {
            table.add_rest(all.len(), shown.len());
        }
        table
    }

    /// The option of `report` that looks closer at the first finding, and what it shows.
    pub fn next_question(&self) -> (&'static str, &'static str) {
        match self.overview.findings.first().map(|finding| &finding.kind) {
            Some(FindingKind::DeviceBound) => {
                ("--tree", "shows the device time of every call path")
            }
            _ => (
                "--idle",
                "shows each range that starves the GPU, and each wait",
            ),
        }
    }
}
