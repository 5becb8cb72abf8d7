//! Helpers that split and rebuild token streams without changing their meaning.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::{Expr, Result};

/// Returns the name of a variable that the user's code cannot refer to.
///
/// Hygiene does not stop a pattern from matching a constant or a unit struct, so the prefix does.
pub fn local(name: &str) -> Ident {
    Ident::new(&format!("__gpu_annotate_{name}"), Span::mixed_site())
}

pub fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

pub fn is_word(token: &TokenTree, wanted: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == wanted)
}

/// Returns the token as a group with this delimiter, looking through `macro_rules!` fragments.
pub fn as_group(token: &TokenTree, delimiter: Delimiter) -> Option<Group> {
    let TokenTree::Group(group) = token else {
        return None;
    };
    if group.delimiter() == delimiter {
        return Some(group.clone());
    }
    let mut inner = group.stream().into_iter();
    match (group.delimiter(), inner.next(), inner.next()) {
        (Delimiter::None, Some(only), None) => as_group(&only, delimiter),
        _ => None,
    }
}

pub fn is_block(token: &TokenTree) -> bool {
    as_group(token, Delimiter::Brace).is_some()
}

/// Wraps `tokens` in the delimiters of `like`, with the same span.
pub fn regroup(like: &Group, tokens: TokenStream) -> Group {
    let mut group = Group::new(like.delimiter(), tokens);
    group.set_span(like.span());
    group
}

/// Splits a stream into tokens that can safely be joined again.
///
/// rustc ignores the invisible group around a `macro_rules!` fragment that a macro has handled, so
/// `$sum * 2` would multiply only the last term. Such a fragment gets real parentheses.
pub fn take_apart(stream: TokenStream) -> Vec<TokenTree> {
    let mut tokens: Vec<_> = stream.into_iter().collect();
    for at in 0..tokens.len() {
        if let TokenTree::Group(group) = &tokens[at] {
            let before = at.checked_sub(1).map(|before| &tokens[before]);
            if needs_parentheses(before, group, tokens.get(at + 1)) {
                tokens[at] = Group::new(Delimiter::Parenthesis, group.stream()).into();
            }
        }
    }
    tokens
}

fn needs_parentheses(before: Option<&TokenTree>, group: &Group, after: Option<&TokenTree>) -> bool {
    if group.delimiter() != Delimiter::None || before.is_none() && after.is_none() {
        return false;
    }
    let has_suffix = after.is_some_and(|after| match after {
        TokenTree::Group(group) => group.delimiter() != Delimiter::Brace,
        _ => is_punct(after, '.') || is_punct(after, '?'),
    });
    match syn::parse2(group.stream()) {
        Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_)) => true,
        Ok(Expr::Unary(_) | Expr::Reference(_) | Expr::Closure(_)) => has_suffix,
        _ => false,
    }
}

/// Parses one expression, and returns its tokens as they were written.
pub fn expression(input: ParseStream<'_>) -> Result<TokenStream> {
    let mut cursor = input.cursor();
    let expression: Expr = input.parse()?;
    let mut tokens = TokenStream::new();
    while cursor != input.cursor() {
        // The expression ended inside a fragment, such as a `$meta`.
        let Some((token, next)) = cursor.token_tree() else {
            return Ok(expression.into_token_stream());
        };
        tokens.extend([token]);
        cursor = next;
    }
    Ok(TokenStream::from_iter(take_apart(tokens)))
}
