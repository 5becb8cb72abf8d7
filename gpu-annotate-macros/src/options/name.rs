//! The parser for a name, which is a constant or a format string with its arguments.

use super::placeholders::Placeholders;
use super::rules::{self, nearest_option, starts_with_key, starts_with_word};
use super::{Kind, values};
use crate::tokens::expression;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Error, Expr, LitStr, Macro, Result, Token};

pub enum Name {
    Constant(TokenStream),
    Format {
        /// A string literal, or a macro call that expands to one.
        template: TokenStream,
        /// The format arguments, each with its leading comma.
        arguments: TokenStream,
        /// The named placeholders that have no argument, and so capture a variable.
        captures: Vec<String>,
    },
}

impl Name {
    /// Returns the constant or the format string.
    pub fn tokens(&self) -> TokenStream {
        let (Self::Constant(tokens)
        | Self::Format {
            template: tokens, ..
        }) = self;
        tokens.clone()
    }

    pub fn span(&self) -> Span {
        let first = self.tokens().into_iter().next();
        first.map_or_else(Span::call_site, |first| first.span())
    }

    pub fn uses(&self, capture: &str) -> bool {
        matches!(self, Self::Format { captures, .. } if captures.iter().any(|name| name == capture))
    }
}

pub fn parse(input: ParseStream<'_>, kind: Kind) -> Result<Name> {
    let first = expression(input)?;
    let name = if let Ok(template) = syn::parse2::<LitStr>(first.clone()) {
        of_string(&template, input)?
    } else {
        match as_macro(first.clone()) {
            Some(call) if is_call_of(&call, "format_args") => {
                return call.parse_body_with(|inner: ParseStream<'_>| of_format_args(inner, kind));
            }
            // What follows a counter's name is its sample.
            Some(call) if kind != Kind::Counter && !is_call_of(&call, "format") => {
                of_macro(&call, input)?
            }
            _ => Name::Constant(values::constant_text("name", first)?),
        }
    };
    if kind == Kind::Counter && matches!(name, Name::Format { .. }) {
        let why = "a counter's name is constant; for one made at run time, keep a `Counter::new(format_args!(..))`";
        return Err(Error::new(name.span(), why));
    }
    Ok(name)
}

fn as_macro(tokens: TokenStream) -> Option<Macro> {
    let mut expression = syn::parse2(tokens).ok()?;
    while let Expr::Group(fragment) = expression {
        expression = *fragment.expr;
    }
    match expression {
        Expr::Macro(call) => Some(call.mac),
        _ => None,
    }
}

fn is_call_of(call: &Macro, name: &str) -> bool {
    let last = call.path.segments.last();
    last.is_some_and(|last| last.ident == name)
}

/// Parses the inside of `format_args!(..)`. All of it belongs to the name, and rustc checks it.
fn of_format_args(input: ParseStream<'_>, kind: Kind) -> Result<Name> {
    let mut name = parse(input, kind)?;
    input.parse::<Option<Token![,]>>()?;
    if let (Name::Format { arguments, .. }, false) = (&mut name, input.is_empty()) {
        let rest: TokenStream = input.parse()?;
        arguments.extend(quote!(, #rest));
    }
    Ok(name)
}

/// Parses a name that is a string literal. Its placeholders decide how many arguments it takes.
fn of_string(template: &LitStr, input: ParseStream<'_>) -> Result<Name> {
    let Placeholders {
        positional,
        named: mut captures,
        plain,
    } = Placeholders::of(&template.value());
    if let Some(plain) = plain {
        let plain = LitStr::new(&plain, template.span());
        return Ok(Name::Constant(plain.into_token_stream()));
    }
    let mut arguments = TokenStream::new();
    let mut taken = 0;
    while let Some(next) = peek_argument(input) {
        let is_wanted = match &next {
            Argument::Named(key) if captures.contains(key) => true,
            Argument::Named(key) => taken < positional && !rules::is_option(key),
            Argument::Word(_) | Argument::Other => taken < positional,
        };
        if !is_wanted {
            break;
        }
        arguments.extend(take_argument(input)?);
        if let Argument::Named(key) = next {
            captures.retain(|name| *name != key);
        }
        taken += 1;
    }
    Ok(Name::Format {
        template: template.to_token_stream(),
        arguments,
        captures,
    })
}

/// Parses a name such as `concat!(..)`. Its string is unknown, so arguments run to the first
/// option.
fn of_macro(call: &Macro, input: ParseStream<'_>) -> Result<Name> {
    let mut visible_names = Placeholders::of(&strings_in(call.tokens.clone())).named;
    let mut arguments = TokenStream::new();
    while let Some(next) = peek_argument(input) {
        let is_wanted = match &next {
            Argument::Named(key) => visible_names.contains(key) || nearest_option(key).is_none(),
            Argument::Word(word) => !rules::stands_without_equals(word),
            Argument::Other => true,
        };
        if !is_wanted {
            break;
        }
        arguments.extend(take_argument(input)?);
        if let Argument::Named(key) = next {
            visible_names.retain(|name| *name != key);
        }
    }
    let template = call.to_token_stream();
    if arguments.is_empty() {
        return values::constant_text("name", template).map(Name::Constant);
    }
    // A format string that comes from a macro cannot capture variables.
    Ok(Name::Format {
        template,
        arguments,
        captures: Vec::new(),
    })
}

fn strings_in(tokens: TokenStream) -> String {
    let text = |token: TokenTree| match token {
        TokenTree::Group(group) => strings_in(group.stream()),
        _ => syn::parse2::<LitStr>(token.into()).map_or(String::new(), |text| text.value()),
    };
    tokens.into_iter().map(text).collect()
}

/// The form of the argument after the next comma.
enum Argument {
    Named(String),
    Word(String),
    Other,
}

fn peek_argument(input: ParseStream<'_>) -> Option<Argument> {
    let ahead = input.fork();
    if ahead.parse::<Token![,]>().is_err() || ahead.is_empty() {
        return None;
    }
    let word = ahead.cursor().ident();
    Some(match word.map(|(word, _)| word.unraw().to_string()) {
        Some(key) if starts_with_key(&ahead) => Argument::Named(key),
        Some(word) if starts_with_word(&ahead) => Argument::Word(word),
        _ => Argument::Other,
    })
}

/// Consumes one format argument, and returns it with its leading comma.
fn take_argument(input: ParseStream<'_>) -> Result<TokenStream> {
    let mut tokens = input.parse::<Token![,]>()?.into_token_stream();
    if starts_with_key(input) {
        input.call(Ident::parse_any)?.to_tokens(&mut tokens);
        input.parse::<Token![=]>()?.to_tokens(&mut tokens);
    }
    tokens.extend(expression(input)?);
    Ok(tokens)
}
