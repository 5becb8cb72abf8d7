//! The command line of `diff`.

use crate::analysis::query::By;
use crate::filters::Skip;
use clap::{Args, ValueEnum};
use std::path::PathBuf;

#[derive(Args)]
pub struct DiffArguments {
    /// A trace or an nsys file, a folder of them, or a report that was saved with `--format json`
    pub old: PathBuf,
    /// The same for the new run
    pub new: PathBuf,
    /// Exit with 1 if a row's calls or the whole run have become slower by more than this, such as 10%, and with 2 if
    /// that cannot be judged
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    pub fail_above: Option<f64>,
    /// Split rows by rank, thread, name (as formatted), payload or a field; several with commas
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    pub by: Vec<By>,
    /// Judge only the rows that match, as in GPU_ANNOTATE_FILTER; several with commas
    #[arg(long, value_name = "PATTERN")]
    pub only: Vec<String>,
    /// Leave out the rows that match
    #[arg(long, value_name = "PATTERN")]
    pub ignore: Vec<String>,
    /// Leave out each process's events until the Nth call of NAME has ended
    #[arg(long, value_name = "NAME=N")]
    pub skip: Option<Skip>,
    /// Show every row, and not only those that changed
    #[arg(long)]
    pub all: bool,
    /// Markdown is for a pull request
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Markdown,
}

/// Parses a percentage into a fraction: both `10%` and `10` give 0.1.
fn percentage(text: &str) -> Result<f64, String> {
    let digits = text.trim().strip_suffix('%');
    let percent = digits.unwrap_or(text).trim().parse::<f64>().ok();
    let percent = percent
        .filter(|percent| percent.is_finite() && *percent >= 0.0)
        .ok_or("write a percentage such as 10%")?;
    let may_be_a_fraction = digits.is_none() && percent > 0.0 && percent < 1.0;
    if may_be_a_fraction {
        let scaled = (percent * 1e8).round() / 1e6;
        return Err(format!("write {percent}% or {scaled}%"));
    }
    Ok(percent / 100.0)
}

#[cfg(test)]
mod tests {
    use super::percentage;

    #[test]
    fn a_threshold_is_a_percentage_or_is_refused() {
        for (text, fraction) in [("10%", 0.1), ("10", 0.1), (" 0.5 % ", 0.005), ("0", 0.0)] {
            assert_eq!(percentage(text), Ok(fraction));
        }
        assert_eq!(percentage("0.07"), Err("write 0.07% or 7%".into()));
        for text in ["", "%", "-5%", "NaN", "inf%", "10,5%", "10ms"] {
            assert!(percentage(text).is_err(), "{text}");
        }
    }
}
