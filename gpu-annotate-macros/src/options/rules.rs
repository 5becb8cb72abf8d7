//! The rules for which option is allowed where.

use crate::suggest::nearest;
use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Error, Result, Token};

/// The macro or the kind of item that the options belong to.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    Function,
    /// An impl block or a trait.
    Methods,
    Module,
    Mark,
    Scope,
    Start,
    Counter,
}

impl Kind {
    pub fn needs_name(self) -> bool {
        !matches!(self, Self::Function | Self::Methods | Self::Module)
    }
}

const OPTIONS: [&str; 16] = [
    "name", "color", "domain", "category", "payload", "fields", "level", "stream", "flow", "unit",
    "handle", "sync", "per_poll", "process", "skip", "crate",
];

pub fn is_option(word: &str) -> bool {
    OPTIONS.contains(&word)
}

pub fn stands_without_equals(option: &str) -> bool {
    matches!(option, "fields" | "sync" | "per_poll" | "process" | "skip")
}

pub fn nearest_option(word: &str) -> Option<&'static str> {
    nearest(word, OPTIONS.into_iter())
}

/// Returns whether the input starts with `word =`.
pub fn starts_with_key(input: ParseStream<'_>) -> bool {
    input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==])
}

/// Returns whether the input starts with a word that is alone or followed by parentheses.
pub fn starts_with_word(input: ParseStream<'_>) -> bool {
    let ahead = input.fork();
    ahead.call(Ident::parse_any).is_ok()
        && (ahead.is_empty() || ahead.peek(Token![,]) || ahead.peek(syn::token::Paren))
}

/// Returns the reason and the fix if `option` is not allowed on `kind`.
pub fn why_not(kind: Kind, option: &str) -> Option<&'static str> {
    use Kind::{Counter, Mark, Methods, Module, Scope, Start};
    Some(match (option, kind) {
        ("name" | "unit" | "domain" | "level" | "crate", Counter) => return None,
        (_, Counter) => {
            "does not apply to a counter, which takes `domain`, `unit` and `level`; remove it"
        }
        ("unit", _) => "applies to `counter!` only; remove it",
        ("sync", Mark) => {
            "waits before a range ends, and a mark has no end; remove it or use `scope!`"
        }
        ("per_poll", Mark | Scope | Start) => {
            "applies to async code; put `#[range(per_poll)]` on the function"
        }
        ("process", Scope) => "applies to the attribute; use `start!` for a process-wide range",
        ("process", Mark | Start) => "applies to `#[range]` on a plain function; remove it",
        ("skip", Mark | Scope | Start) => {
            "applies to an item of an annotated impl block, trait or module; remove it"
        }
        ("handle", Mark) => "is for a range that is open; give a mark its `fields(..)`",
        ("handle", Start) => "is not needed: the `Range` that `start!` gives is a handle",
        ("handle", Methods | Module) => "names a variable of one function; put it on that function",
        ("name", Module) => {
            "would be the same for every function; put it on one function, or use `domain = ..`"
        }
        ("name", Methods) => {
            "would be the same for every method; put it on one method, or use `domain = ..`"
        }
        _ => return None,
    })
}

pub fn check_key(kind: Kind, key: &Ident) -> Result<()> {
    let word = key.to_string();
    let message = if is_option(&word) {
        let Some(why) = why_not(kind, &word) else {
            return Ok(());
        };
        format!("`{word}` {why}")
    } else if let Some(option) = nearest_option(&word) {
        format!("unknown option `{word}`; did you mean `{option}`?")
    } else {
        let allowed: Vec<_> = OPTIONS
            .into_iter()
            .filter(|option| why_not(kind, option).is_none())
            .collect();
        format!(
            "unknown option `{word}`; the options here are {}",
            allowed.join(", ")
        )
    };
    Err(Error::new(key.span(), message))
}
