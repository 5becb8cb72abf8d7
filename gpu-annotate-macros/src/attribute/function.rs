//! The expansion of `#[range]` on one function.

use super::body::prefixed;
use super::inherited::Inherited;
use super::item::Item;
use super::members::{self, Reach};
use super::per_poll;
use super::returned::Returned;
use crate::options::Options;
use crate::site::Site;
use crate::tokens::{is_punct, is_word, local};
use proc_macro2::{Group, TokenStream};
use quote::quote;
use syn::{Error, Result};

/// Rejects a function to which no code can be added.
pub fn check(function: &Item) -> Result<()> {
    if let Some(at) = function.qualifier("const") {
        let why = "a `const fn` may run while compiling, where there is no profiler; remove `const` or `#[range]`";
        return Err(Error::new(at, why));
    }
    for attribute in &function.attributes {
        if let [word, inner] = &attribute.contents[..] {
            if is_word(word, "unsafe") && inner.to_string() == "(naked)" {
                let why = "a naked function holds only assembly; remove `#[range]`";
                return Err(Error::new(inner.span(), why));
            }
        }
    }
    Ok(())
}

pub fn annotate(mut function: Item, own: Options, inherited: &Inherited) -> Result<TokenStream> {
    if let Some(modules) = inherited.of_modules() {
        let marked = members::mark(&function.body, &modules.attribute()?, Reach::Nested);
        function.body = marked.unwrap_or(function.body);
    }
    let is_async_fn = function.qualifier("async").is_some();
    let returned = Returned::find(&function.body).filter(|_| !is_async_fn);
    let is_async = is_async_fn || returned.is_some();
    let options = inherited.complete(own, is_async)?;
    check_style(&options, is_async)?;

    let is_per_poll = options.per_poll.is_some();
    let is_rewritten = returned.is_some() && is_from_async_trait(&function);
    let site = Site::new(&options, function.name_span(), is_rewritten);
    let body = match returned {
        Some(returned) => around_block(&site, &function, &returned, is_per_poll),
        None if is_per_poll => return per_poll::async_fn(&site, &function),
        None if is_async || options.process.is_some() => {
            prefixed(&function.body, site.start_guard())
        }
        None => prefixed(&function.body, site.push_guard()),
    };
    Ok(function.with_body(&body))
}

fn check_style(options: &Options, is_async: bool) -> Result<()> {
    match (is_async, options.process, options.per_poll) {
        (true, Some(process), _) => Err(Error::new(
            process,
            "an async range already belongs to the whole process; remove `process`",
        )),
        (false, _, Some(per_poll)) => Err(Error::new(
            per_poll,
            "`per_poll` needs an `async fn`, or a function that ends in an async block; remove it",
        )),
        _ => Ok(()),
    }
}

fn is_from_async_trait(function: &Item) -> bool {
    let mut pairs = function.header.windows(2);
    pairs.any(|pair| is_punct(&pair[0], '\'') && is_word(&pair[1], "async_trait"))
}

/// Rewrites the body of a function that returns an async block, to put the range in that block.
fn around_block(site: &Site, function: &Item, returned: &Returned, is_per_poll: bool) -> Group {
    let is_rewritten = is_from_async_trait(function);
    // A hand-written block need not capture the parameters, so arguments are evaluated at the call.
    let evaluates_at_call = site.has_arguments() && !is_rewritten;
    let (pending, prepare) = (local("pending"), site.call("prepare"));
    let handle = site.empty_handle().unwrap_or_default();
    let open = match (is_per_poll, evaluates_at_call) {
        (false, false) => site.start_guard(),
        (false, true) => site.choose(site.keep(quote!(#pending.start())), handle),
        (true, false) => site.choose(site.begin_polls(prepare.clone()), site.off()),
        (true, true) => site.choose(site.begin_polls(quote!(#pending)), handle),
    };
    let block = if is_rewritten && has_parameters(function) {
        returned.after_rebinding(open)
    } else {
        prefixed(&returned.block, open)
    };
    let keywords = &returned.keywords;
    let mut future = quote!(#keywords #block);
    if is_per_poll {
        let private = &site.private;
        future = site.choose(quote!(#private::per_poll(#future)), future);
        // A macro in braces would end the statement before a suffix such as `.boxed()`.
        future = quote!((#future));
    }
    let body = returned.replace(&function.body, future);
    if !evaluates_at_call {
        return body;
    }
    let evaluate = site.choose(quote!(let #pending = #prepare;), site.check());
    prefixed(&body, evaluate)
}

fn has_parameters(function: &Item) -> bool {
    per_poll::signature(function).is_ok_and(|(_, signature)| !signature.inputs.is_empty())
}
