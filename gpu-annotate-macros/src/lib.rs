//! The procedural macros of `gpu-annotate`. Depend on that crate, which documents them.
//!
//! Every expansion holds two forms, on and off, and the facade's `choose!` keeps one. So this
//! crate knows no feature, and reports the same errors in both states.

#![forbid(unsafe_code)]

mod attribute;
mod css;
mod options;
mod record;
mod site;
mod statement;
mod suggest;
mod tokens;

use options::Kind;
use proc_macro::TokenStream;

#[allow(missing_docs, reason = "documented where the facade exports it")]
#[proc_macro_attribute]
pub fn range(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute::range(options.into(), item.into()).into()
}

/// The attribute that `#[range]` on a module, an impl block or a trait puts on each member.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn __inherited_range(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute::inherited_range(options.into(), item.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn mark(input: TokenStream) -> TokenStream {
    statement::expand(Kind::Mark, input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn scope(input: TokenStream) -> TokenStream {
    statement::expand(Kind::Scope, input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn start(input: TokenStream) -> TokenStream {
    statement::expand(Kind::Start, input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn counter(input: TokenStream) -> TokenStream {
    statement::expand(Kind::Counter, input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn record(input: TokenStream) -> TokenStream {
    record::expand(input.into()).into()
}

/// Expands to one associated constant of `Color` for each CSS colour name.
#[doc(hidden)]
#[proc_macro]
pub fn css_colors(_: TokenStream) -> TokenStream {
    css::constants().into()
}
