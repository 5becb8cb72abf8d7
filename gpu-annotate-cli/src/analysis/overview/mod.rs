//! The overview: the program's step, where its time goes, and what to fix first.

pub mod causes;
pub mod findings;
pub mod phases;
mod step_range;
pub mod top_kernels;
pub mod windows;

use super::device::{Joined, Work};
use super::gaps::{Cause, DeviceActivity, is_collective};
use super::math::sum;
use causes::Causes;
use findings::{Finding, FindingKind};
use foldhash::HashSet;
use gpu_annotate_trace::Key;
use phases::{Phase, PhaseTree};
use top_kernels::TopKernel;
use windows::{Window, Windows, busy_in, gaps_in};

/// The device is the limit if it is busy for this part of a step.
const MOSTLY_BUSY: f64 = 0.85;
/// Devices are alike if they differ by less than this part of a step.
const ALIKE: f64 = 0.05;

/// The median step of the one process and device that hold up the others.
pub struct Overview {
    /// Indices into the processes and the devices.
    pub process: usize,
    pub device: usize,
    /// The step range. Without one, the window is the whole run.
    pub step: Option<Key<'static>>,
    /// How many steps there are after the warm-up, and in it.
    pub steps: usize,
    pub warm_up_steps: usize,
    /// A step lasts from one call's start to the next.
    pub are_back_to_back: bool,
    /// The part of the process's device time that was launched in any step, from 0 to 1.
    pub share_in_steps: f64,
    /// The median duration of a step, or the whole run's.
    pub step_time: u64,
    pub mean_step_time: u64,
    /// The step that all other figures are of.
    pub window: Window,
    pub busy: u64,
    /// The time of the step's collectives.
    pub collective: u64,
    /// The part of the window that the recording does not cover.
    pub unrecorded: u64,
    pub launches: u64,
    /// The durations of the step's work, added up.
    pub work_time: u64,
    /// How the device compares with the others, if there are any.
    pub peers: Option<Peers>,
    /// The best comes first.
    pub findings: Vec<Finding>,
    pub phases: Vec<Phase>,
    pub kernels: Vec<TopKernel>,
}

pub struct Peers {
    /// How many pairs of a process and a device there are, including the one that is shown.
    pub count: usize,
    /// What singles that one out, with its time and the others' median. `None` if all are alike.
    pub difference: Option<(Measure, u64, u64)>,
}

/// What shows that one device holds up the others.
#[derive(Clone, Copy)]
pub enum Measure {
    /// It spends the least time in collectives, where the others wait for it.
    Collectives,
    StepTime,
    Busy,
}

/// The median step of one process on one device.
struct Candidate<'a> {
    process: usize,
    device: usize,
    windows: Windows,
    median: usize,
    step_time: u64,
    /// The process's work on the device.
    work: Vec<&'a Work>,
    work_in_step: Vec<&'a Work>,
    busy: u64,
    /// Each [`Measure`] in the mean step. Median steps would not compare where steps are of two kinds.
    means: [u64; 3],
}

impl Overview {
    /// `None` without device work. `named` is the range of `--over`.
    pub fn new(
        processes: &[Joined],
        devices: &[DeviceActivity],
        named: Option<&str>,
    ) -> Option<Self> {
        devices.first()?;
        let mut step = step_range::choose(processes, named);
        let mut all = candidates(processes, devices, step.as_ref());
        if all.is_empty() {
            step = None;
            all = candidates(processes, devices, None);
        }
        let (lead, peers) = choose_lead(&all)?;
        let Candidate {
            process,
            windows,
            median,
            work,
            work_in_step,
            busy,
            ..
        } = lead;
        let (joined, device, window) = (
            &processes[*process],
            &devices[lead.device],
            windows.all[*median],
        );

        let tree = PhaseTree::new(joined, windows);
        let causes = Causes::new(joined, *process);
        let unrecorded = gaps_in(device, window.begin, window.end)
            .filter(|(gap, ..)| matches!(gap.cause, Cause::Unrecorded));
        let unrecorded = sum(unrecorded.map(|(_, begin, end)| end.saturating_sub(begin)));
        let recorded = window.duration().saturating_sub(unrecorded);
        let mut findings =
            findings::about_idle_time(joined, &causes, device, windows, &tree, recorded);
        let (kernels, costliest) = top_kernels::of_step(joined, work_in_step);
        if let Some((range, time)) =
            costliest.filter(|_| *busy as f64 >= MOSTLY_BUSY * recorded as f64)
        {
            let saves = time.min(*busy);
            let place = findings.partition_point(|finding| finding.saves > saves);
            findings.insert(
                place,
                Finding {
                    range,
                    saves,
                    is_occasional: false,
                    kind: FindingKind::DeviceBound,
                },
            );
        }

        let in_steps = work
            .iter()
            .filter(|work| windows.step_of_work(joined, work).is_some());
        let launches = HashSet::from_iter(work_in_step.iter().filter_map(|work| work.launch));
        Some(Self {
            process: *process,
            device: lead.device,
            steps: step
                .as_ref()
                .map_or(0, |_| windows.all.len() - windows.warm_up),
            step,
            warm_up_steps: windows.warm_up,
            are_back_to_back: windows.are_back_to_back,
            share_in_steps: duration_of(in_steps) as f64 / duration_of(work.iter()).max(1) as f64,
            step_time: lead.step_time,
            mean_step_time: lead.means[Measure::StepTime as usize],
            window,
            busy: *busy,
            collective: duration_of(
                work_in_step
                    .iter()
                    .filter(|work| is_collective(joined.kernel_name(work))),
            )
            .min(*busy),
            unrecorded,
            launches: launches.len() as u64,
            work_time: duration_of(work_in_step.iter()),
            peers,
            findings,
            phases: phases::of_step(joined, &tree, windows, *median, work_in_step),
            kernels,
        })
    }
}

fn duration_of<'a>(work: impl Iterator<Item = &'a &'a Work>) -> u64 {
    sum(work.map(|work| work.duration()))
}

/// Each pair of a process and a device that has work in the steps.
fn candidates<'a>(
    processes: &'a [Joined],
    devices: &[DeviceActivity],
    step: Option<&Key<'static>>,
) -> Vec<Candidate<'a>> {
    let calls: Vec<_> = processes
        .iter()
        .map(|joined| step.map(|step| step_range::calls(joined, step)))
        .collect();
    let mut all = Vec::new();
    for (device, activity) in devices.iter().enumerate() {
        for &(process, own_index) in &activity.users {
            let joined = &processes[process];
            let work: Vec<_> = joined
                .kept_work()
                .filter(|work| joined.device_of(work) == own_index)
                .collect();
            let windows = match &calls[process] {
                Some(calls) if calls.is_empty() => continue,
                Some(calls) => Windows::of_calls(joined, calls, &work),
                None => Windows::whole_run(joined, activity),
            };
            if work
                .iter()
                .all(|work| windows.step_of_work(joined, work).is_none())
            {
                continue;
            }
            let (median, step_time) = windows.median();
            let is_in_step = |work: &&Work| windows.step_of_work(joined, work) == Some(median);
            let work_in_step: Vec<_> = work.iter().copied().filter(is_in_step).collect();
            let steps = &windows.all[windows.warm_up..];
            let in_steps = || {
                work.iter().filter(|work| {
                    windows
                        .step_of_work(joined, work)
                        .is_some_and(|step| step >= windows.warm_up)
                })
            };
            let sums = [
                duration_of(in_steps().filter(|work| is_collective(joined.kernel_name(work)))),
                sum(steps.iter().map(Window::duration)),
                duration_of(in_steps()),
            ];
            let busy = busy_in(activity, &windows.all[median]);
            all.push(Candidate {
                process,
                device,
                busy,
                means: sums.map(|sum| sum / steps.len() as u64),
                windows,
                median,
                step_time,
                work,
                work_in_step,
            });
        }
    }
    all
}

/// The candidate that holds up the others, by the first measure in which one stands out.
fn choose_lead<'a, 'w>(all: &'a [Candidate<'w>]) -> Option<(&'a Candidate<'w>, Option<Peers>)> {
    let busiest = all.iter().max_by_key(|candidate| candidate.busy)?;
    if all.len() == 1 {
        return Some((busiest, None));
    }
    let value = |candidate: &Candidate<'_>, measure: Measure| candidate.means[measure as usize];
    let outlier = [Measure::Collectives, Measure::StepTime, Measure::Busy]
        .into_iter()
        .find_map(|measure| {
            let mut sorted: Vec<_> = all.iter().collect();
            sorted.sort_by_key(|candidate| value(candidate, measure));
            if matches!(measure, Measure::Collectives) {
                sorted.retain(|candidate| value(candidate, measure) > 0);
                sorted.reverse();
            }
            let (lead, others) = sorted.split_last()?;
            let (own, usual) = (
                value(lead, measure),
                value(others.get(others.len() / 2)?, measure),
            );
            let stands_out =
                own.abs_diff(usual) as f64 > ALIKE * value(lead, Measure::StepTime) as f64;
            stands_out.then_some((*lead, (measure, own, usual)))
        });
    let peers = Peers {
        count: all.len(),
        difference: outlier.map(|(_, difference)| difference),
    };
    Some((outlier.map_or(busiest, |(lead, _)| lead), Some(peers)))
}
