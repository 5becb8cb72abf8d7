//! The parser for `fields(a = expr, b, %c, ?d)`.

use crate::tokens::{expression, is_punct};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Error, LitStr, Result, Token};

pub struct Field {
    pub key: String,
    pub style: Style,
    pub value: TokenStream,
}

#[derive(PartialEq)]
pub enum Style {
    Value,
    Display,
    Debug,
}

impl Field {
    /// Returns the value if it is a string literal. That is stored with the site, not in each
    /// event.
    pub fn literal_text(&self) -> Option<LitStr> {
        let literal = syn::parse2(self.value.clone()).ok();
        literal.filter(|_| self.style == Style::Value)
    }
}

const FORMS: &str = "write fields as in `fields(batch = n, dtype, %path, ?shape)`";

pub fn parse(option: &Ident, input: ParseStream<'_>) -> Result<Vec<Field>> {
    if !input.peek(syn::token::Paren) {
        return Err(Error::new(option.span(), FORMS));
    }
    let inner;
    syn::parenthesized!(inner in input);
    let fields = list(&inner);
    // Tokens left in the list would give a second error.
    inner.parse::<TokenStream>()?;
    fields
}

pub fn list(list: ParseStream<'_>) -> Result<Vec<Field>> {
    let mut fields = Vec::<Field>::new();
    while !list.is_empty() {
        let at = list.span();
        let field = one(list)?;
        if fields.iter().any(|earlier| earlier.key == field.key) {
            return Err(Error::new(
                at,
                format!("the field `{}` is given twice; remove one", field.key),
            ));
        }
        fields.push(field);
        if !list.is_empty() && !is_punct(&list.parse()?, ',') {
            return Err(Error::new(at, format!("this field needs a name; {FORMS}")));
        }
    }
    Ok(fields)
}

fn one(input: ParseStream<'_>) -> Result<Field> {
    let leading = style(input);
    let (key, place) = key(input).map_err(|error| Error::new(error.span(), FORMS))?;
    if leading == Style::Value && input.parse::<Token![=]>().is_ok() {
        let style = style(input);
        return Ok(Field {
            key,
            style,
            value: expression(input)?,
        });
    }
    Ok(Field {
        key,
        style: leading,
        value: place,
    })
}

fn style(input: ParseStream<'_>) -> Style {
    if input.parse::<Token![%]>().is_ok() {
        Style::Display
    } else if input.parse::<Token![?]>().is_ok() {
        Style::Debug
    } else {
        Style::Value
    }
}

/// Parses a key, which is a string or a path such as `a.b.c`. Returns its text and its tokens.
fn key(input: ParseStream<'_>) -> Result<(String, TokenStream)> {
    if input.peek(LitStr) && input.peek2(Token![=]) {
        return Ok((input.parse::<LitStr>()?.value(), TokenStream::new()));
    }
    let first = input.call(Ident::parse_any)?;
    let (mut text, mut tokens) = (first.unraw().to_string(), first.into_token_stream());
    while let Ok(dot) = input.parse::<Token![.]>() {
        let part = input.call(Ident::parse_any)?;
        text = format!("{text}.{}", part.unraw());
        tokens.extend(quote!(#dot #part));
    }
    Ok((text, tokens))
}
