//! Parses a host's script into steps.

use std::fmt;
use std::iter::Peekable;
use std::str::SplitWhitespace;

/// A list of steps. Steps are never freed, since hooks and detached threads may run them at any
/// time.
pub type Script = &'static [Step];

/// One step of a script: `word` or `word:argument`, optionally followed by `{ body }`.
pub struct Step {
    pub(crate) word: &'static str,
    pub(crate) argument: &'static str,
    pub(crate) body: Script,
}

/// Parses a script, and panics if its braces are unbalanced.
pub fn parse(text: &str) -> Script {
    let mut tokens = text.to_owned().leak().split_whitespace().peekable();
    let script = parse_steps(&mut tokens);
    assert_eq!(tokens.next(), None, "a brace closes nothing");
    script
}

fn parse_steps(tokens: &mut Peekable<SplitWhitespace<'static>>) -> Script {
    let mut steps = Vec::new();
    while let Some(token) = tokens.next_if(|token| *token != "}") {
        let (word, argument) = token.split_once(':').unwrap_or((token, ""));
        let mut body: Script = &[];
        if tokens.next_if_eq(&"{").is_some() {
            body = parse_steps(tokens);
            assert_eq!(tokens.next(), Some("}"), "a brace is left open");
        }
        steps.push(Step {
            word,
            argument,
            body,
        });
    }
    steps.leak()
}

impl Step {
    /// Parses the step's argument as a number, which is 0 if there is no argument.
    pub(crate) fn number<T: std::str::FromStr + Default>(&self) -> T {
        if self.argument.is_empty() {
            return T::default();
        }
        let number = self.argument.parse();
        number.unwrap_or_else(|_| panic!("`{self}` needs a number"))
    }

    /// Returns the step's body as text, to pass to another process or copy of the interpreter.
    pub(crate) fn body_text(&self) -> String {
        let steps: Vec<_> = self.body.iter().map(Step::to_string).collect();
        steps.join(" ")
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.word, self.argument)?;
        if !self.body.is_empty() {
            write!(f, " {{ {} }}", self.body_text())?;
        }
        Ok(())
    }
}
