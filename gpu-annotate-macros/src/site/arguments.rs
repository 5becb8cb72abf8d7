//! Generates the code for the options that are evaluated at each event.

use crate::options::{Category, Color, Field, Name, Options, Style};
use crate::tokens::{is_punct, is_word, local, regroup, take_apart};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

/// Returns one call of a method of the facade's `Args` for each run-time option.
pub fn statements(options: &Options, private: &TokenStream, is_self_renamed: bool) -> TokenStream {
    let args = local("args");
    let mut calls = TokenStream::new();
    if let Some(
        name @ Name::Format {
            template,
            arguments,
            ..
        },
    ) = &options.name
    {
        let captures_self = is_self_renamed && name.uses("self");
        let this = captures_self.then(|| quote_spanned!(name.span()=> , self = __self));
        calls.extend(quote!(#args.name(::core::format_args!(#template #arguments #this));));
    }
    if let Some(Color::Computed(color)) = &options.color {
        calls.extend(quote!(#args.color(#color);));
    }
    if let Some(Category::Computed(category)) = &options.category {
        calls.extend(quote!(#args.category(#category);));
    }
    if let Some(payload) = &options.payload {
        calls.extend(quote!(#args.payload(#payload);));
    }
    if let Some(stream) = &options.stream {
        calls.extend(quote!(#args.stream(#private::stream_id(#stream));));
    }
    if let Some(flow) = &options.flow {
        calls.extend(quote!(#args.flow(#flow);));
    }
    for field in options.fields.iter().flatten() {
        if field.literal_text().is_none() {
            let value = borrowed(field);
            calls.extend(quote!(#args.value(#value);));
        }
    }
    if is_self_renamed {
        return rename_self(calls);
    }
    calls
}

pub fn borrowed(field: &Field) -> TokenStream {
    let value = &field.value;
    // The borrow gets the value's location, so that a wrong type is reported there.
    let at = match value.clone().into_iter().next() {
        Some(first) => Span::call_site().located_at(first.span()),
        None => Span::call_site(),
    };
    match field.style {
        Style::Value => quote_spanned!(at=> &(#value)),
        Style::Display => quote!(&::core::format_args!("{}", #value)),
        Style::Debug => quote!(&::core::format_args!("{:?}", #value)),
    }
}

/// Renames `self` to `__self`, as async-trait has done in the function's body.
fn rename_self(stream: TokenStream) -> TokenStream {
    let tokens = take_apart(stream);
    let rename = |(at, token): (usize, &TokenTree)| {
        let is_followed_by = |offset, c| tokens.get(at + offset).is_some_and(|t| is_punct(t, c));
        let starts_path = is_followed_by(1, ':');
        let names_format_argument = is_followed_by(1, '=') && !is_followed_by(2, '=');
        match token {
            TokenTree::Group(group) => regroup(group, rename_self(group.stream())).into(),
            _ if is_word(token, "self") && !starts_path && !names_format_argument => {
                Ident::new("__self", token.span()).into()
            }
            _ => token.clone(),
        }
    };
    tokens.iter().enumerate().map(rename).collect()
}
