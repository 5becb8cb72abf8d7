//! Attaches an attribute to each item in the body of a module, impl block, trait or function.

use super::body::inner_attribute_count;
use super::item::{flatten, kind_of, split_attributes};
use crate::tokens::{is_block, is_punct, is_word, regroup};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;

/// How deep to search a body for members.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    TopLevel,
    /// Search inside statements and expressions too.
    Nested,
}

/// Splits the tokens so that each item starts a slice, and an item with a body also ends one.
fn chunks(tokens: &[TokenTree]) -> Vec<&[TokenTree]> {
    let (inner_attributes, items) = tokens.split_at(inner_attribute_count(tokens));
    let belong_together = |token: &TokenTree, next: &TokenTree| {
        // As in `Tile<{ N + 1 }>`.
        let is_in_a_type = is_punct(next, '>') || is_punct(next, ',') || is_block(next);
        let ends_chunk = is_punct(token, ';') || is_block(token) && !is_in_a_type;
        !ends_chunk
    };
    let mut chunks = vec![inner_attributes];
    chunks.extend(items.chunk_by(belong_together));
    chunks
}

/// Returns whether the slice is an item that has a body and can take `#[range]`.
fn is_member(chunk: &[TokenTree]) -> bool {
    kind_of(chunk).is_some() && chunk.last().is_some_and(is_block)
}

/// Returns the body with `attribute` on each member, or `None` if it has no members. Each member
/// later passes the attribute on to its own members.
pub fn mark(body: &Group, attribute: &TokenStream, reach: Reach) -> Option<Group> {
    let mut marked = TokenStream::new();
    let mut has_members = false;
    for chunk in chunks(&flatten(body.stream())) {
        let (attributes, rest) = split_attributes(chunk);
        marked.extend(attributes.into_iter().map(|own| own.tokens));
        if body.delimiter() == Delimiter::Brace && is_member(chunk) {
            marked.extend(quote!(#attribute #(#rest)*));
            has_members = true;
            continue;
        }
        for (at, token) in rest.iter().enumerate() {
            let looks_inside = reach == Reach::Nested && !starts_macro(&rest[..at]);
            let inner = match token {
                TokenTree::Group(group) if looks_inside => mark(group, attribute, reach),
                _ => None,
            };
            has_members |= inner.is_some();
            marked.extend([inner.map_or_else(|| token.clone(), TokenTree::from)]);
        }
    }
    has_members.then(|| regroup(body, marked))
}

/// Returns whether a group after these tokens is a macro's input, which need not be Rust.
fn starts_macro(before: &[TokenTree]) -> bool {
    match before {
        [.., bang] if is_punct(bang, '!') => true,
        [.., keyword, _, _] => is_word(keyword, "macro_rules"),
        _ => false,
    }
}

/// Returns whether a module uses `#[range]` on something inside it without importing that name.
pub fn lacks_import(module: &Group) -> bool {
    let tokens = flatten(module.stream());
    let has_import = tokens
        .split(|token| is_punct(token, ';'))
        .any(imports_range);
    !has_import && writes_range(module)
}

fn imports_range(statement: &[TokenTree]) -> bool {
    let Some(at) = statement.iter().position(|token| is_word(token, "use")) else {
        return false;
    };
    let path = &statement[at + 1..];
    let text = quote!(#(#path)*).to_string();
    let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_glob = text.contains('*');
    let is_likely_source = |word| matches!(word, "super" | "gpu_annotate");
    let glob_has_it = is_glob
        && words
            .clone()
            .filter(|word| !word.is_empty())
            .all(is_likely_source);
    glob_has_it || words.any(|word| word == "range")
}

fn writes_range(body: &Group) -> bool {
    let has_own_attribute = |chunk: &[TokenTree]| {
        let (attributes, _) = split_attributes(chunk);
        let mut names = attributes.iter().filter_map(|own| own.contents.first());
        kind_of(chunk).is_some() && names.any(|name| is_word(name, "range"))
    };
    let tokens = flatten(body.stream());
    let in_group =
        |token: &TokenTree| matches!(token, TokenTree::Group(group) if writes_range(group));
    chunks(&tokens).into_iter().any(has_own_attribute) || tokens.iter().any(in_group)
}
