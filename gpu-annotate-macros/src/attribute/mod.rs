//! The expansion of `#[range]`. Bodies are not parsed, so half-typed code keeps its spans.

mod body;
mod function;
mod inherited;
mod item;
mod members;
mod parameter;
mod per_poll;
mod returned;

use crate::options::{Kind, Options};
use crate::tokens::{is_word, regroup};
use inherited::Inherited;
use item::Item;
use members::Reach;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Result};

/// Expands a `#[range]` that the user wrote.
pub fn range(options: TokenStream, tokens: TokenStream) -> TokenStream {
    let expansion = match Item::parse(tokens.clone()) {
        Ok(item) => own_range(options, item),
        // A trait's method without a body has nothing to skip.
        Err(_) if is_skipped_declaration(&options, &tokens) => return tokens,
        Err(error) => Err(error),
    };
    or_unchanged(expansion, tokens)
}

/// Expands the attribute that an enclosing item put on an item with no `#[range]` of its own.
pub fn inherited_range(inherited: TokenStream, tokens: TokenStream) -> TokenStream {
    let Ok(item) = Item::parse(tokens.clone()) else {
        return tokens;
    };
    let inherited = Inherited::parse(inherited);
    if item.kind != Kind::Function {
        return or_unchanged(pass_on(&item, &inherited), tokens);
    }
    if function::check(&item).is_err() || matches!(inherited.is_skipped(), Ok(true)) {
        return tokens;
    }
    let expansion = function::annotate(item, Options::default(), &inherited);
    or_unchanged(expansion, tokens)
}

/// On an error, also emits the original item, so that editors keep working and no errors follow.
fn or_unchanged(expansion: Result<TokenStream>, item: TokenStream) -> TokenStream {
    expansion.unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(#error #item)
    })
}

fn is_skipped_declaration(options: &TokenStream, item: &TokenStream) -> bool {
    let is_function = item::kind_of(&item::flatten(item.clone())) == Some(Kind::Function);
    is_function
        && options
            .clone()
            .into_iter()
            .any(|word| is_word(&word, "skip"))
}

fn own_range(written: TokenStream, mut item: Item) -> Result<TokenStream> {
    let options = Options::parse(item.kind, written.clone())?;
    let inherited = Inherited::take_from(&mut item);
    if let (Some(skip), None) = (options.skip, &inherited) {
        let why = "`skip` is for an item of an annotated impl block, trait or module; remove the attribute";
        return Err(Error::new(skip, why));
    }
    let mut inherited = inherited.unwrap_or_default();
    if item.kind != Kind::Function {
        inherited.push(item.kind, written);
        return pass_on(&item, &inherited);
    }
    if options.skip.is_some() {
        return Ok(item.with_body(&item.body));
    }
    function::check(&item)?;
    function::annotate(item, options, &inherited)
}

/// Returns a module, an impl block or a trait with the options attached to its members.
fn pass_on(item: &Item, inherited: &Inherited) -> Result<TokenStream> {
    let reach = match item.kind {
        Kind::Module => Reach::Nested,
        _ => Reach::TopLevel,
    };
    let marked = members::mark(&item.body, &inherited.attribute()?, reach);
    let mut body = marked.unwrap_or_else(|| item.body.clone());
    // Import `range`, so that `#[range(skip)]` works inside a module as it does in an impl block.
    if item.kind == Kind::Module && members::lacks_import(&item.body) {
        let (members, private) = (body.stream(), inherited.private()?);
        body = regroup(&body, quote!(#members use #private::range;));
    }
    Ok(item.with_body(&body))
}
