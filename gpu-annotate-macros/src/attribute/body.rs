//! Insertion of statements in front of a block, without changing the block's meaning.

use crate::tokens::{is_punct, regroup, take_apart};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

/// Returns the number of leading tokens that belong to inner attributes.
pub fn inner_attribute_count(tokens: &[TokenTree]) -> usize {
    let is_attribute = |three: &&[TokenTree]| is_punct(&three[0], '#') && is_punct(&three[1], '!');
    3 * tokens.chunks_exact(3).take_while(is_attribute).count()
}

/// Splits a block into its inner attributes and the block without them.
pub fn split(block: &Group) -> (TokenStream, Group) {
    let tokens = take_apart(block.stream());
    let (attributes, rest) = tokens.split_at(inner_attribute_count(&tokens));
    if attributes.is_empty() {
        return (TokenStream::new(), block.clone());
    }
    (quote!(#(#attributes)*), regroup(block, quote!(#(#rest)*)))
}

/// Returns `{ prefix { block } }`.
///
/// Both pairs of braces have the user's span, whose edition decides when temporaries drop. Splicing
/// instead of nesting would put the block's items after a statement, which clippy reports.
pub fn prefixed(block: &Group, prefix: TokenStream) -> Group {
    let (attributes, inner) = split(block);
    // An attribute keeps `unused_braces` quiet about these braces and no others. It names no lint,
    // since the user may have forbidden any.
    regroup(block, quote!(#attributes #prefix #[allow()] #inner))
}
