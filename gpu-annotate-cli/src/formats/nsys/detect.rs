//! Recognises the files of Nsight Systems by their first bytes.

use crate::io::input::Input;

/// Whether a file is a report, whose format is private to nsys.
pub fn is_report(input: &Input) -> bool {
    input.head.starts_with(b"NVIDIA Tegra Profiler Report")
}

/// Whether a file is any SQLite database. Only its tables tell whether it is an export.
pub fn is_sqlite(input: &Input) -> bool {
    input.head.starts_with(b"SQLite format 3")
}
