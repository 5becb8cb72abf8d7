//! `per_poll`: the one form that has to wrap the user's code in a future of its own.

use super::body::{prefixed, split};
use super::function::Function;
use crate::site::{Site, local, regroup};
use proc_macro2::{Group, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{FnArg, Pat, Result, Token};

/// The statement, inside the wrapped future, that opens the first poll's range.
pub fn begin(pending: &TokenStream) -> TokenStream {
    let polls = local("polls");
    quote!(#polls.begin(#pending);)
}

/// Statements that run `block` as an inner future, with a range around each poll.
fn drive(site: &Site, function: &Function, keywords: &TokenStream, block: &Group) -> TokenStream {
    let private = &site.private;
    let (polls, output, future) = (local("polls"), local("output"), local("future"));
    // Two dead returns give the inner future the outer one's output type before the user's code is
    // checked, so `?` and coercions work as they did. Returning `!` would count as unreachable code.
    let tie = (!function.never_returns()).then(|| quote!(if false { return #output.value(); }));
    let output = tie.is_some().then(|| quote!(let #output = #private::Output::new(); #tie));
    let inner = prefixed(block, quote!(#tie));
    quote! {
        #output
        let #polls = &#private::Polls::new();
        let #future = ::core::pin::pin!(#keywords #inner);
        #polls.drive(#future).await
    }
}

pub fn async_block(site: &Site, function: &Function, keywords: &TokenStream, block: &Group) -> Group {
    let on = drive(site, function, keywords, block);
    let (attributes, off) = split(block);
    let choice = site.choose(quote!({ #on }), off.stream());
    regroup(block, quote!(#attributes #choice))
}

pub fn async_fn(site: &Site, function: &Function) -> Result<TokenStream> {
    let mut header = function.header.clone();
    let (mut prefix, mut lints) = (TokenStream::new(), TokenStream::new());
    if let Some((at, list)) = function.parameters() {
        let mut parameters = Punctuated::<FnArg, Token![,]>::parse_terminated.parse2(list.stream())?;
        // rustc calls a write to a captured `mut self` unused, even if its `Drop` reads the value.
        if matches!(parameters.first(), Some(FnArg::Receiver(receiver)) if receiver.mutability.is_some()) {
            lints = quote!(#[allow(unused_assignments)]);
        }
        prefix.extend(parameters.iter_mut().enumerate().map(rebind));
        header[at] = regroup(&list, parameters.into_token_stream()).into();
    }
    prefix.extend(begin(&site.call("prepare")));

    let (attributes, body) = split(&function.body);
    let keywords = quote_spanned!(function.asyncness.unwrap_or(function.name)=> async move);
    let statements = drive(site, function, &keywords, &prefixed(&body, prefix));
    let on = regroup(&body, quote!(#attributes #statements));
    let off = function.with_body(&prefixed(&function.body, site.check()));
    Ok(site.choose(quote!(#lints #(#header)* #on), quote!(#lints #off)))
}

/// Gives the parameter a plain name, and returns statements that move it into the inner future and
/// bind its pattern there, as rustc does for an `async fn`. That keeps the order of drops.
fn rebind((index, parameter): (usize, &mut FnArg)) -> TokenStream {
    let typed = match parameter {
        FnArg::Typed(typed) => typed,
        FnArg::Receiver(receiver) => {
            // `self` stays a capture, and captures drop last, as it should.
            let this = &receiver.self_token;
            return quote!(let _ = &#this;);
        }
    };
    let attributes = typed.attrs.iter().map(ToTokens::to_token_stream).collect::<TokenStream>();
    // Lint attributes follow the binding.
    typed.attrs.retain(|attribute| attribute.path().is_ident("cfg"));
    let conditions = &typed.attrs;
    let pattern = typed.pat.to_token_stream();
    match &mut *typed.pat {
        Pat::Ident(simple) if simple.by_ref.is_none() && simple.subpat.is_none() => {
            simple.mutability = None;
            let name = &simple.ident;
            quote!(#attributes let #pattern = #name;)
        }
        other => {
            let name = local(&format!("arg{index}"));
            *other = Pat::Verbatim(name.to_token_stream());
            quote!(#(#conditions)* let mut #name = #name; #attributes let #pattern = #name;)
        }
    }
}
