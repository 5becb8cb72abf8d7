//! Parsers for the values of single options. They check as much as the tokens allow.

use crate::css::COLORS;
use crate::suggest::nearest;
use crate::tokens::{is_punct, is_word};
use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use syn::{Error, Lit, Result};

pub enum Color {
    Argb(u32),
    Computed(TokenStream),
}

pub enum Category {
    Named(String),
    Id(u32),
    Computed(TokenStream),
}

/// Looks through the invisible group that `macro_rules!` puts around a fragment.
fn bare(value: &TokenStream) -> Vec<TokenTree> {
    let open = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => bare(&group.stream()),
        token => vec![token],
    };
    value.clone().into_iter().flat_map(open).collect()
}

fn literal(value: &TokenStream) -> Option<Lit> {
    syn::parse2(value.clone()).ok()
}

pub fn color(value: TokenStream) -> Result<Color> {
    const FORMS: &str =
        "a CSS name such as \"green\", \"#76b900\", an integer such as 0xFF76B900, or a `Color`";
    let argb = match literal(&value) {
        None => return Ok(Color::Computed(value)),
        Some(Lit::Str(text)) => color_of_text(&text.value()),
        Some(Lit::Int(number)) => number.base10_parse().ok(),
        Some(_) => None,
    };
    argb.map(Color::Argb).ok_or_else(|| {
        let names = COLORS.iter().map(|(name, _)| *name);
        let near = match literal(&value) {
            Some(Lit::Str(text)) => nearest(&css_spelling(&text.value()), names),
            _ => None,
        };
        let why = match near {
            Some(name) => format!("unknown color; did you mean \"{name}\"?"),
            None => format!("unknown color; use {FORMS}"),
        };
        Error::new_spanned(value, why)
    })
}

fn css_spelling(text: &str) -> String {
    text.to_lowercase().replace([' ', '_', '-'], "")
}

fn color_of_text(text: &str) -> Option<u32> {
    if let Some(digits) = text.trim().strip_prefix('#') {
        return color_of_digits(digits);
    }
    let word = css_spelling(text);
    let (_, rgb) = COLORS.iter().find(|(name, _)| *name == word)?;
    Some(*rgb)
}

/// Parses the hex digits of a colour: `76b900`, or `7b0` for `77bb00`.
fn color_of_digits(digits: &str) -> Option<u32> {
    let mut rgb = 0;
    for digit in digits.chars() {
        let value = digit.to_digit(16)?;
        rgb = match digits.len() {
            3 => (rgb << 8) | (value * 0x11),
            6 => (rgb << 4) | value,
            _ => return None,
        };
    }
    (!digits.is_empty()).then_some(rgb)
}

pub fn category(value: TokenStream) -> Result<Category> {
    let category = match literal(&value) {
        None => return Ok(Category::Computed(value)),
        Some(Lit::Str(text)) => Some(Category::Named(text.value())),
        Some(Lit::Int(id)) => id.base10_parse().ok().map(Category::Id),
        Some(_) => None,
    };
    category.ok_or_else(|| {
        Error::new_spanned(value, "a category is a string such as \"io\", or a `u32`")
    })
}

/// Returns the name of the `Level` variant that the value names.
pub fn level(value: &TokenStream) -> Result<Ident> {
    let word = match literal(value) {
        Some(Lit::Str(text)) => text.value(),
        _ => String::new(),
    };
    let variant = ["Info", "Debug", "Trace"]
        .into_iter()
        .find(|variant| variant.eq_ignore_ascii_case(&word));
    variant
        .map(|variant| Ident::new(variant, Span::call_site()))
        .ok_or_else(|| {
            Error::new_spanned(value, "unknown level; use \"info\", \"debug\" or \"trace\"")
        })
}

/// Checks that a value can be a compile-time `&str`. `what` names the option in errors.
pub fn constant_text(what: &str, value: TokenStream) -> Result<TokenStream> {
    let tokens = bare(&value);
    let has = |word| tokens.iter().any(|token| is_word(token, word));
    let is_variable = match &tokens[..] {
        [TokenTree::Ident(name)] => !name.to_string().contains(char::is_uppercase),
        [base, dot, _] => is_word(base, "self") && is_punct(dot, '.'),
        _ => false,
    };
    let is_formatted =
        (has("format") || has("format_args")) && tokens.iter().any(|token| is_punct(token, '!'));
    let message = if literal(&value).is_some_and(|literal| !matches!(literal, Lit::Str(_))) {
        format!("a {what} is a string; put it in double quotes")
    } else if has("Self") {
        format!(
            "a {what} is fixed once for all instances of a function; write the type's name in place of `Self`"
        )
    } else if (is_variable || is_formatted) && what == "name" {
        "a name is a constant or a format string; write it as for `format!`, such as \"{name}\""
            .into()
    } else if is_variable || is_formatted {
        format!(
            "a {what} is a constant, such as \"engine\"; for one known at run time, use `Event` or `Counter`"
        )
    } else {
        return Ok(value);
    };
    Err(Error::new_spanned(value, message))
}

pub fn handle(value: TokenStream) -> Result<Ident> {
    let why = "`handle` takes the name of a new variable, as in `handle = call`";
    syn::parse2(value.clone()).map_err(|_| Error::new_spanned(value, why))
}

pub fn path(value: TokenStream) -> Result<TokenStream> {
    let is_of_path =
        |token: &TokenTree| matches!(token, TokenTree::Ident(_)) || is_punct(token, ':');
    match bare(&value).iter().find(|token| !is_of_path(token)) {
        Some(odd) => Err(Error::new(
            odd.span(),
            "`crate` takes a path without quotes, as in `crate = my_facade::annotate`",
        )),
        None => Ok(value),
    }
}
