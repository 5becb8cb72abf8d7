//! Parsing helpers that all variables share.

use std::fmt;

/// Receives one line about a wrong setting.
pub type Complain<'a> = &'a mut dyn FnMut(fmt::Arguments<'_>);

pub fn is_quote(c: char) -> bool {
    "\"'`“”„‘’".contains(c)
}

/// Returns whether `c` is one of the spaces, quotes and invisible marks that scripts and `.env`
/// files leave around a value.
pub fn is_padding(c: char) -> bool {
    c.is_whitespace() || is_quote(c) || matches!(c, '\u{feff}' | '\u{200b}')
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(is_padding)
}

/// Parses the usual words for yes and no.
pub fn switch(word: &str) -> Option<bool> {
    let word = trim(word);
    let is_among = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    if is_among(&["1", "on", "true", "yes"]) {
        Some(true)
    } else if is_among(&["0", "off", "false", "no", "none"]) {
        Some(false)
    } else {
        None
    }
}
