//! Formats sizes and users' text for a terminal.

use core::fmt::{self, Write};

/// Writes `value` with three significant digits and a unit, right-aligned to the format's width.
pub fn scaled(
    f: &mut fmt::Formatter<'_>,
    mut value: f64,
    step: f64,
    units: &[&str],
) -> fmt::Result {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    let decimals = if unit == 0 {
        0
    } else {
        usize::from(value < 99.95) + usize::from(value < 9.995)
    };
    let width = f
        .width()
        .unwrap_or(0)
        .saturating_sub(1 + units[unit].chars().count());
    write!(f, "{value:width$.decimals$} {}", units[unit])
}

pub struct Bytes(pub u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        scaled(f, self.0 as f64, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
    }
}

/// Prints text on one line, escaping control characters. The number is the most characters to show.
pub struct Escaped<'a>(pub &'a str, pub usize);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (count, c) in self.0.chars().enumerate() {
            if count == self.1 {
                return f.write_char('…');
            }
            // These ranges hold Unicode's line separators and bidirectional controls.
            if c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}') {
                write!(f, "{}", c.escape_default())?;
            } else {
                f.write_char(c)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;
    use std::format;

    #[test]
    fn three_digits_in_the_nearest_unit() {
        let sizes = [0, 999, 1000, 10_236, 12_939_428].map(|bytes| format!("{}", Bytes(bytes)));
        assert_eq!(sizes, ["0 B", "999 B", "0.98 KiB", "10.0 KiB", "12.3 MiB"]);
        assert_eq!(
            format!("{:9}|{}", Bytes(512), Bytes(3 << 20)),
            "    512 B|3.00 MiB"
        );
    }

    #[test]
    fn escapes_stay_text() {
        assert_eq!(
            format!("{}", Escaped("a\n\x1b[2J\u{9b}\u{202e}é\"", 99)),
            "a\\n\\u{1b}[2J\\u{9b}\\u{202e}é\""
        );
        assert_eq!(
            format!("{} {}", Escaped("日本語", 2), Escaped("日本", 2)),
            "日本… 日本"
        );
    }
}
