//! Failed CUDA calls and hangs in CUDA calls, as sentences.

use super::titles::Titles;
use crate::analysis::Answers;
use crate::analysis::device::faults::Stall;
use gpu_annotate_trace::text::{Escaped, Time, counted, cuda_error_name, short_kernel_names};

/// A sentence lists at most this many kernels, of this many characters.
const MOST_SUSPECTS: usize = 6;
const KERNEL_WIDTH: usize = 48;

/// The hangs and faults first, and then the other errors.
pub fn sentences(answers: &Answers, titles: &Titles<'_>) -> Vec<String> {
    let is_one_process = answers.totals.processes.len() == 1;
    let stalls = answers.stalls.iter().map(|(process, stall)| {
        let (call, range) = (
            Escaped(&stall.call, 80),
            titles.quoted(stall.range.as_ref()),
        );
        let whose = if is_one_process {
            String::new()
        } else {
            format!(" of {process}")
        };
        let what = match stall.error {
            0 => format!(
                "{}{whose} is in {call}, in {range}, and has been for at least {}.",
                Escaped(&stall.thread, 80),
                Time(stall.duration)
            ),
            code => format!(
                "{call}{whose} returned error {code} ({}) in {range}.",
                cuda_error_name(code)
            ),
        };
        format!("{what} {}", suspects(stall))
    });
    let errors = answers
        .errors
        .iter()
        .filter(|((range, call, code), count)| {
            let is_stall = |(_, stall): &(_, Stall)| {
                (&stall.range, &stall.call, stall.error) == (range, call, *code)
            };
            **count > 1 || !answers.stalls.iter().any(is_stall)
        });
    let errors = errors.map(|((range, call, code), count)| {
        format!(
            "{} failed {} with error {code} ({}) in {}.",
            Escaped(call, 80),
            counted(*count, "time", "times"),
            cuda_error_name(*code),
            titles.quoted(range.as_ref())
        )
    });
    stalls.chain(errors).collect()
}

/// Names the latest of the kernels that were launched since the last wait that succeeded.
fn suspects(stall: &Stall) -> String {
    if let [(None, count)] = stall.suspects[..] {
        let launches = counted(count, "launch", "launches");
        return format!(
            "Since the last good wait: {launches}, of which the recording has no kernel name."
        );
    }
    let left_out = stall.suspects.len().saturating_sub(MOST_SUSPECTS);
    let shown = &stall.suspects[left_out..];
    let names: Vec<_> = shown
        .iter()
        .map(|(name, _)| name.as_deref().unwrap_or("(name not recorded)"))
        .collect();
    let names = short_kernel_names(&names, KERNEL_WIDTH);
    let listed = names
        .iter()
        .zip(shown)
        .map(|(name, (_, count))| match count {
            1 => format!("`{}`", Escaped(name, KERNEL_WIDTH)),
            _ => format!("`{}` ({count} times)", Escaped(name, KERNEL_WIDTH)),
        });
    let list = Vec::from_iter(listed).join(", ");
    match (shown.len(), left_out) {
        (0, _) => "No work was launched since the last good wait.".into(),
        (1, _) => format!("The only work since the last good wait: {list}."),
        (_, 0) => format!("The work since the last good wait: {list}."),
        _ => format!("The work since the last good wait: {left_out} other kernels, then {list}."),
    }
}
