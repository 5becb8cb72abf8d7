//! Detection of the async block that a non-async function returns.

use super::body::prefixed;
use crate::tokens::{as_group, is_block, is_punct, is_word, regroup, take_apart};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;
use std::ops::Range;

/// Functions that wrap a future in another future.
const WRAPPERS: [&str; 4] = ["Box::pin", "Box::new", "Box::into_pin", "Pin::from"];
const SUFFIXES: [&str; 4] = ["", ",", ".boxed()", ".boxed_local()"];

pub struct Returned {
    /// `async` or `async move`.
    pub keywords: TokenStream,
    pub block: Group,
    /// The index of each group around the block, from the body inward.
    groups: Vec<usize>,
    /// The position of the keywords and the block in the innermost group.
    place: Range<usize>,
}

impl Returned {
    /// Finds `async {..}` as the last expression or `return`. It may be bare, inside one of the
    /// [`WRAPPERS`], or followed by one of the [`SUFFIXES`] or by `as _`.
    pub fn find(body: &Group) -> Option<Self> {
        let tokens = take_apart(body.stream());
        let is_semicolon = |token: &TokenTree| is_punct(token, ';');
        let has_value = !tokens.last().is_some_and(is_semicolon);
        let tokens = &tokens[..tokens.len() - usize::from(!has_value)];
        let last_statement = tokens.iter().rposition(is_semicolon).map_or(0, |at| at + 1);
        // A statement such as `if .. {..}` ends without a semicolon; so does an inner attribute.
        let ends_statement =
            |token| is_block(token) || as_group(token, Delimiter::Bracket).is_some();
        (last_statement..tokens.len())
            .filter(|&at| at == last_statement || ends_statement(&tokens[at - 1]))
            .find_map(|at| {
                if is_word(&tokens[at], "return") {
                    Self::in_expression(tokens, at + 1)
                } else if has_value {
                    Self::in_expression(tokens, at)
                } else {
                    None
                }
            })
    }

    /// Matches the whole of `tokens[start..]`.
    fn in_expression(tokens: &[TokenTree], start: usize) -> Option<Self> {
        let (at, group) = (start..tokens.len()).find_map(|at| match &tokens[at] {
            TokenTree::Group(group) => Some((at, group)),
            _ => None,
        })?;
        let (before, after) = (&tokens[start..at], &tokens[at + 1..]);
        if !is_suffix(after) {
            return None;
        }
        if let Some(block) = as_group(&tokens[at], Delimiter::Brace) {
            let is_async = matches!(text(before).as_str(), "async" | "asyncmove");
            return is_async.then(|| Self {
                keywords: before.iter().cloned().collect(),
                block,
                groups: Vec::new(),
                place: start..at + 1,
            });
        }
        let only_groups = before.is_empty() && group.delimiter() != Delimiter::Bracket;
        if !only_groups && !is_wrapper(before) {
            return None;
        }
        let mut inner = Self::in_expression(&take_apart(group.stream()), 0)?;
        inner.groups.insert(0, at);
        Some(inner)
    }

    /// Returns the function's body with `future` in place of the async block.
    pub fn replace(&self, body: &Group, future: TokenStream) -> Group {
        splice(body, &self.groups, self.place.clone(), future)
    }

    /// Inserts `prefix` before the user's code, which is the last block in async-trait's block.
    pub fn after_rebinding(&self, prefix: TokenStream) -> Group {
        let tokens = take_apart(self.block.stream());
        for (at, token) in tokens.iter().enumerate().rev() {
            if let Some(users) = as_group(token, Delimiter::Brace) {
                let users = prefixed(&users, prefix).into_token_stream();
                return splice(&self.block, &[], at..at + 1, users);
            }
        }
        prefixed(&self.block, prefix)
    }
}

fn text(tokens: &[TokenTree]) -> String {
    tokens.iter().map(ToString::to_string).collect()
}

fn is_suffix(tokens: &[TokenTree]) -> bool {
    let is_cast = tokens.first().is_some_and(|word| is_word(word, "as"));
    is_cast || tokens.len() <= 3 && SUFFIXES.contains(&text(tokens).as_str())
}

fn is_wrapper(tokens: &[TokenTree]) -> bool {
    let is_of_path = |token| matches!(token, &TokenTree::Ident(_)) || is_punct(token, ':');
    let path = text(tokens);
    tokens.iter().all(is_of_path) && WRAPPERS.iter().any(|wrapper| path.ends_with(wrapper))
}

/// Replaces the tokens at `place` with `new`, in the nested group that `indices` lead to.
fn splice(group: &Group, indices: &[usize], place: Range<usize>, new: TokenStream) -> Group {
    let mut tokens = take_apart(group.stream());
    if let [at, deeper @ ..] = indices {
        if let TokenTree::Group(inner) = &tokens[*at] {
            tokens[*at] = splice(inner, deeper, place, new).into();
        }
    } else {
        tokens.splice(place, new);
    }
    regroup(group, TokenStream::from_iter(tokens))
}
