//! Parses sizes such as `64M` and `1.5 GB`.

/// Returns the number of bytes. As in `dd` and `head`, `M` and `MiB` are powers of 1024, and `MB`
/// is a power of 1000.
pub fn parse(text: &str) -> Option<u64> {
    let text = text.to_lowercase();
    // The `e` of `1e6` is no unit.
    let unit_start = text.find(|c: char| c.is_alphabetic() && c != 'e');
    let (amount, unit) = text.split_at(unit_start.unwrap_or(text.len()));
    let bytes = number(amount)? * bytes_in(unit.trim())?;
    (1.0..u64::MAX as f64)
        .contains(&bytes)
        .then_some(bytes.round() as u64)
}

fn number(text: &str) -> Option<f64> {
    let is_spacing = |c: char| c.is_whitespace() || "_'’".contains(c);
    let text = text.replace(is_spacing, "");
    let whole_part = text.split('.').next()?;
    let mut groups = whole_part.split(',');
    let commas_group_thousands = groups.next() != Some("0") && groups.all(|group| group.len() == 3);
    let comma = if commas_group_thousands { "" } else { "." };
    text.replace(',', comma).parse().ok()
}

fn bytes_in(unit: &str) -> Option<f64> {
    const PREFIXES: [(&str, &str, &str); 4] = [
        ("k", "kilo", "kibi"),
        ("m", "mega", "mebi"),
        ("g", "giga", "gibi"),
        ("t", "tera", "tebi"),
    ];
    let without_bytes = ["bytes", "byte", "b"]
        .iter()
        .find_map(|word| unit.strip_suffix(word));
    let prefix = without_bytes.unwrap_or(unit);
    if prefix.is_empty() {
        return Some(1.0);
    }
    for (power, (letter, decimal, binary)) in (1..).zip(PREFIXES) {
        if unit == letter || prefix == binary || prefix.strip_suffix('i') == Some(letter) {
            return Some(1024_f64.powi(power));
        }
        if prefix == letter || prefix == decimal {
            return Some(1000_f64.powi(power));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn sizes_are_read_as_they_are_typed() {
        for (text, bytes) in [
            ("64M", 64 << 20),
            ("64m", 64 << 20),
            ("64 MiB", 64 << 20),
            ("64\u{a0}Mi", 64 << 20),
            ("64 mebibytes", 64 << 20),
            ("64MB", 64_000_000),
            ("64 megabytes", 64_000_000),
            ("1.5gb", 1_500_000_000),
            ("1,5 GB", 1_500_000_000),
            ("0,125G", 128 << 20),
            (".5k", 512),
            ("2T", 2 << 40),
            ("4096", 4096),
            ("4096 B", 4096),
            ("1,000,000 bytes", 1_000_000),
            ("1,024.5 kB", 1_024_500),
            ("1_000_000", 1_000_000),
            ("1 000 000", 1_000_000),
            ("6.4e7", 64_000_000),
        ] {
            assert_eq!(parse(text), Some(bytes), "{text}");
        }
    }

    #[test]
    fn what_is_no_size_is_refused() {
        for text in [
            "", "M", "-1M", "0.1", "10s", "50%", "64 Mbit", "1.2.3", "1,2,3", "1e30", "inf", "nan",
            "1G 512M",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
