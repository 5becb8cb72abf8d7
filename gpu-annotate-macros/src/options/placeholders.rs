//! The placeholders of a format string. Validating the string is left to `format_args!`.

use std::iter::{Peekable, from_fn};
use std::str::Chars;

#[derive(Default, Debug, PartialEq)]
pub struct Placeholders {
    pub positional: usize,
    pub named: Vec<String>,
    /// The string with `{{` and `}}` unescaped, if it has no placeholder.
    pub plain: Option<String>,
}

impl Placeholders {
    pub fn of(format: &str) -> Self {
        let mut found = Self::default();
        let mut plain = String::new();
        let mut has_placeholder = false;
        // The number of arguments that `{}` and `.*` consume in order.
        let mut implicit = 0;
        let mut chars = format.chars().peekable();
        while let Some(c) = chars.next() {
            let is_text = !matches!(c, '{' | '}') || chars.next_if_eq(&c).is_some();
            if is_text {
                plain.push(c);
                continue;
            }
            has_placeholder = true;
            if c == '{' {
                let (argument, spec) = read_placeholder(&mut chars);
                implicit += usize::from(argument.is_empty()) + usize::from(spec.contains(".*"));
                found.refer_to_counts(&spec);
                found.refer(&argument);
            }
        }
        found.positional = found.positional.max(implicit);
        found.plain = (!has_placeholder).then_some(plain);
        found
    }

    /// Records the arguments that give a width or a precision, such as `w$`.
    fn refer_to_counts(&mut self, spec: &str) {
        for (end, _) in spec.match_indices('$') {
            let mut words = spec[..end].rsplit(|c: char| !c.is_alphanumeric() && c != '_');
            let count = words.next().unwrap_or_default();
            // A leading zero is the padding flag, unless it is the whole index.
            let without_flag = count.strip_prefix('0').filter(|rest| !rest.is_empty());
            self.refer(without_flag.unwrap_or(count));
        }
    }

    fn refer(&mut self, argument: &str) {
        match argument.parse::<u16>() {
            Ok(index) => self.positional = self.positional.max(usize::from(index) + 1),
            Err(_) if argument.is_empty() => {}
            Err(_) => self.named.push(argument.into()),
        }
    }
}

/// Reads from after `{` through `}`. Returns the text before the colon and the text after it.
fn read_placeholder(chars: &mut Peekable<Chars<'_>>) -> (String, String) {
    let argument: String = from_fn(|| chars.next_if(|c| !matches!(c, ':' | '}'))).collect();
    // Any character may be the fill, `}` and `$` too.
    let has_spec = chars.next_if_eq(&':').is_some();
    if has_spec && matches!(chars.clone().nth(1), Some('<' | '^' | '>')) {
        chars.next();
    }
    let spec = chars.take_while(|c| *c != '}').collect();
    (argument.trim().to_owned(), spec)
}
