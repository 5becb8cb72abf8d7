//! Tracked allocations, in the words of the summary.

use crate::analysis::Answers;
use gpu_annotate_trace::text::{Bytes, Escaped};
use std::fmt::{self, Write};

const MOST_LISTED: usize = 10;

pub fn write(out: &mut String, answers: &Answers) -> fmt::Result {
    for usage in &answers.memory {
        let device = Escaped(&usage.device, 80);
        write!(out, "Memory on {device}")?;
        if answers.totals.processes.len() > 1 {
            write!(out, " [{}]", usage.process)?;
        }
        let (peak, left) = (Bytes(usage.peak_bytes), Bytes(usage.never_released_bytes));
        writeln!(out, ": peak {peak}, never released {left}")?;

        let (largest, others) = usage
            .never_released
            .split_at(usage.never_released.len().min(MOST_LISTED));
        for allocation in largest {
            let name = allocation
                .name
                .strip_suffix(')')
                .unwrap_or(&allocation.name);
            writeln!(out, "  {} on {device})", Escaped(name, 400))?;
        }
        if !others.is_empty() {
            let bytes = others
                .iter()
                .map(|other| other.bytes)
                .fold(0, u64::saturating_add);
            writeln!(
                out,
                "  and {} more, of {} together",
                others.len(),
                Bytes(bytes)
            )?;
        }
    }
    Ok(())
}
