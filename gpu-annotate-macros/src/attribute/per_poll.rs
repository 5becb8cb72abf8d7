//! `per_poll` on an `async fn`: the one form that has to wrap the user's code in a future of its own.

use super::body::{prefixed, split};
use super::item::{Item, OuterAttribute};
use super::parameter;
use crate::site::Site;
use crate::tokens::{is_punct, is_word, local, regroup};
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::{FnArg, Result, ReturnType, Signature, Token, Visibility};

/// Attributes that work the same whether or not a function is written with `async`.
const INERT: [&str; 15] = [
    "allow",
    "cfg",
    "clippy",
    "cold",
    "deny",
    "deprecated",
    "doc",
    "expect",
    "forbid",
    "inline",
    "must_use",
    "no_mangle",
    "rustfmt",
    "target_feature",
    "warn",
];

/// Parses the function's visibility and signature.
pub fn signature(function: &Item) -> Result<(TokenStream, Signature)> {
    let parse = |input: ParseStream<'_>| {
        let visibility: Visibility = input.parse()?;
        let default: Option<Token![default]> = input.parse()?;
        Ok((quote!(#visibility #default), input.parse()?))
    };
    parse.parse2(function.header.iter().cloned().collect())
}

pub fn async_fn(site: &Site, function: &Item) -> Result<TokenStream> {
    let (visibility, mut signature) = signature(function)?;
    let keeps_async = must_stay_async(function, &signature);
    let (inner_attributes, body) = split(&function.body);
    let mut body = inner_body(site, &mut signature, body);

    // Two dead returns give the inner future the function's output type before the user's code is
    // checked, so `?` and coercions work as they did. Returning `!` would count as unreachable code.
    let (private, output) = (&site.private, local("output"));
    let mut statements = TokenStream::new();
    if !never_returns(&signature) {
        let stand_in = if keeps_async {
            quote!(value)
        } else {
            quote!(future)
        };
        statements.extend(quote! {
            let #output = #private::OutputType::new();
            if false { return #output.#stand_in(); }
        });
        body = prefixed(&body, quote!(if false { return #output.value(); }));
    }
    let at = function.qualifier("async").unwrap_or(function.name_span());
    let keywords = quote_spanned!(at=> async move);
    statements.extend(quote!(#private::per_poll(#keywords #body)));
    if keeps_async {
        statements.extend(quote!(.await));
    } else {
        return_a_future(&mut signature);
    }

    let attributes = function.attribute_tokens();
    let on = regroup(&function.body, quote!(#inner_attributes #statements));
    let off = function.with_body(&prefixed(&function.body, site.off()));
    Ok(site.choose(quote!(#attributes #visibility #signature #on), off))
}

/// Returns the user's body, preceded by statements that rebind the parameters and begin the range.
fn inner_body(site: &Site, signature: &mut Signature, mut body: Group) -> Group {
    if parameter::has_mut_self(signature) {
        body = parameter::hide_assignments_to_self(&body);
    }
    let bindings = parameter::rebind(signature);
    let begin = site.begin_polls(site.call("prepare"));
    let mut body = prefixed(&body, quote!(#bindings #begin));
    // In this crate's edition the body's temporaries drop before the bindings, as in any `async fn`.
    body.set_span(Span::call_site().located_at(body.span()));
    body
}

/// Turns `async fn` into a function that returns its future, since an `async fn` around the wrapper
/// would hold the parameters once more, and make types nest too deeply for rustc.
///
/// The `impl` has this crate's edition, in which it captures every lifetime, as `async fn` does.
fn return_a_future(signature: &mut Signature) {
    let output = match &signature.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, output) => output.to_token_stream(),
    };
    signature.asyncness = None;
    signature.output = syn::parse_quote!(-> impl ::core::future::Future<Output = #output>);
}

/// Returns whether the function has something that is allowed only on an `async fn`.
fn must_stay_async(function: &Item, signature: &Signature) -> bool {
    let is_inert = |attribute: &OuterAttribute| {
        let name = attribute.contents.first();
        name.is_some_and(|name| INERT.iter().any(|inert| is_word(name, inert)))
    };
    let has_other_macro = !function.attributes.iter().all(is_inert);
    let elides_in_impl = signature.inputs.iter().any(elides_lifetime_in_impl);
    has_other_macro || elides_in_impl || never_returns(signature)
}

/// Detects an elided lifetime in an `impl` type, as in `items: impl Iterator<Item = &u8>`.
fn elides_lifetime_in_impl(parameter: &FnArg) -> bool {
    let tokens = leaves(parameter);
    let Some(start) = tokens.iter().position(|token| is_word(token, "impl")) else {
        return false;
    };
    tokens[start..].windows(2).any(|pair| {
        let is_bare_reference = is_punct(&pair[0], '&') && !is_punct(&pair[1], '\'');
        is_bare_reference || is_punct(&pair[0], '\'') && is_word(&pair[1], "_")
    })
}

fn never_returns(signature: &Signature) -> bool {
    let output = leaves(&signature.output);
    matches!(&output[..], [_, _, only] if is_punct(only, '!'))
}

/// Returns all tokens in order, with the groups flattened.
fn leaves(tokens: &impl ToTokens) -> Vec<TokenTree> {
    let open = |token| match token {
        TokenTree::Group(group) => leaves(&group.stream()),
        leaf => vec![leaf],
    };
    tokens
        .to_token_stream()
        .into_iter()
        .flat_map(open)
        .collect()
}
