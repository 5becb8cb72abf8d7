//! Formats times, numbers, users' text and tables for a terminal.

mod cuda_errors;
mod kernel_names;
mod table;

pub use cuda_errors::cuda_error_name;
pub use gpu_annotate_types::readable::{Bytes, Escaped};
pub use kernel_names::{short_kernel_name, short_kernel_names};
pub use table::{Layout, Table};

use gpu_annotate_types::readable::scaled;
use std::fmt::{self, Display};

/// Formats a count with the singular or the plural of its noun, such as "1 rank" and "2 ranks".
pub fn counted<N: Display + PartialEq + From<u8>>(count: N, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1.into() { one } else { many })
}

/// Formats a [`Time`] as a table's cell.
pub fn time(nanoseconds: u64) -> String {
    Time(nanoseconds).to_string()
}

/// As [`time`], with a dash for zero.
pub fn time_or_dash(nanoseconds: u64) -> String {
    match nanoseconds {
        0 => "-".into(),
        _ => time(nanoseconds),
    }
}

/// A device time as a table's cell: `~` in front of an estimate, `*` behind a partly inferred time.
pub fn device_time(nanoseconds: u64, is_inferred: bool, is_estimate: bool) -> String {
    let about = if is_estimate { "~" } else { "" };
    let star = if is_inferred { "*" } else { "" };
    format!("{about}{}{star}", time_or_dash(nanoseconds))
}

/// Formats a fraction as a percentage with one decimal.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// Nanoseconds as three digits and a unit, right-aligned to the width that was asked for.
#[derive(Clone, Copy, Debug)]
pub struct Time(pub u64);

impl Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        scaled(f, self.0 as f64, 1000.0, &["ns", "µs", "ms", "s"])
    }
}

/// An amount as three digits and a decimal prefix to its unit, such as `1.20 GB/s`. The unit may be
/// empty.
#[derive(Clone, Copy, Debug)]
pub struct Prefixed<'a>(pub f64, pub &'a str);

impl Display for Prefixed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(value, unit) = *self;
        if !(999.5..1e21).contains(&value.abs()) {
            let is_word = unit.starts_with(char::is_alphabetic);
            return write!(
                f,
                "{}{}{unit}",
                Quantity(value),
                if is_word { " " } else { "" }
            );
        }
        let sign = if value < 0.0 { "-" } else { "" };
        f.write_str(sign)?;
        scaled(f, value.abs(), 1000.0, &["", "k", "M", "G", "T", "P", "E"])?;
        f.write_str(unit)
    }
}

/// A number in at most ten characters, right-aligned to the width that was asked for.
#[derive(Clone, Copy, Debug)]
pub struct Quantity(pub f64);

impl Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (value, size) = (self.0, self.0.abs());
        let text = if size < 1e9 && (value.fract() == 0.0 || size >= 1e3) {
            format!("{value:.0}")
        } else if (1e-3..1e3).contains(&size) {
            let decimals = (3.0 - size.log10().floor()) as usize;
            format!("{value:.decimals$}")
        } else {
            format!("{value:.2e}")
        };
        let width = f.width().unwrap_or(0);
        write!(f, "{text:>width$}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_digits_in_the_nearest_unit() {
        let times = [0, 999, 1_000, 9_996, 999_600, 12_340_000, 4_000_000_000_000];
        assert_eq!(
            times.map(|ns| Time(ns).to_string()).join("|"),
            "0 ns|999 ns|1.00 µs|10.0 µs|1.00 ms|12.3 ms|4000 s"
        );
    }

    #[test]
    fn quantities_are_short() {
        let values = [0.0, -7.0, 0.25, 12.3456, 4096.5, 1e-7, -1e300, f64::NAN];
        assert_eq!(
            values.map(|value| Quantity(value).to_string()).join("|"),
            "0|-7|0.2500|12.35|4096|1.00e-7|-1.00e300|NaN"
        );
    }

    #[test]
    fn amounts_have_the_prefixes_that_people_read() {
        let amounts = [
            (1.2e12, "/s"),
            (2.5e9, "B/s"),
            (-38713.0, ""),
            (12.5, "/s"),
            (512.0, "B"),
        ];
        assert_eq!(
            amounts
                .map(|(value, unit)| Prefixed(value, unit).to_string())
                .join("|"),
            "1.20 T/s|2.50 GB/s|-38.7 k|12.50/s|512 B"
        );
    }
}
