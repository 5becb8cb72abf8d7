//! Code that moves a function's parameters into an inner future.

use crate::tokens::{is_punct, is_word, local, regroup, take_apart};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Attribute, FnArg, Pat, PatType, Signature};

/// Gives each parameter a plain name. Returns statements that move them into the inner future and
/// bind their patterns there, as rustc does for an `async fn`. That keeps the order of drops.
pub fn rebind(signature: &mut Signature) -> TokenStream {
    let mut statements = TokenStream::new();
    for (index, parameter) in signature.inputs.iter_mut().enumerate() {
        statements.extend(match parameter {
            // `self` stays a capture, and captures drop last, as it should.
            FnArg::Receiver(receiver) => {
                let conditions = receiver.attrs.iter().filter(|one| is_condition(one));
                let this = &receiver.self_token;
                quote!(#(#conditions)* let _ = &#this;)
            }
            FnArg::Typed(parameter) => rebind_one(parameter, index),
        });
    }
    statements
}

fn rebind_one(parameter: &mut PatType, index: usize) -> TokenStream {
    // Lint attributes follow the binding.
    let (attributes, pattern) = (&parameter.attrs, &parameter.pat);
    let bind = quote!(#(#attributes)* let #pattern =);
    parameter.attrs.retain(is_condition);

    let (name, statements) = match plain_name(&parameter.pat) {
        Some(name) => (name.clone(), quote!(#bind #name;)),
        None => {
            let (conditions, name) = (&parameter.attrs, local(&format!("parameter{index}")));
            let statements = quote!(#(#conditions)* let mut #name = #name; #bind #name;);
            (name, statements)
        }
    };
    *parameter.pat = Pat::Verbatim(name.into_token_stream());
    statements
}

fn plain_name(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => Some(&name.ident),
        _ => None,
    }
}

fn is_condition(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg")
}

pub fn has_mut_self(signature: &Signature) -> bool {
    let receiver = signature.receiver();
    receiver.is_some_and(|receiver| receiver.mutability.is_some())
}

/// Rewrites `self.field = ..` as `(self).field = ..`.
///
/// rustc reports a write to a captured `self` as unused, even if its `Drop` reads the value. An
/// `allow` would clash with a `forbid`. With these parentheses it counts as macro code, which is
/// exempt.
pub fn hide_assignments_to_self(group: &Group) -> Group {
    let mut tokens = take_apart(group.stream());
    let is_block = group.delimiter() == Delimiter::Brace;
    for at in 0..tokens.len() {
        let token = &tokens[at];
        if let TokenTree::Group(inner) = token {
            tokens[at] = hide_assignments_to_self(inner).into();
        } else if is_block && is_word(token, "self") && assigns(&tokens[at + 1..]) {
            tokens[at] = Group::new(Delimiter::Parenthesis, token.clone().into()).into();
        }
    }
    regroup(group, TokenStream::from_iter(tokens))
}

/// Returns whether the tokens after a variable are optional fields and then an assignment operator.
fn assigns(mut tokens: &[TokenTree]) -> bool {
    while let [dot, _field, rest @ ..] = tokens {
        if !is_punct(dot, '.') {
            break;
        }
        tokens = rest;
    }
    let punctuation = tokens.iter().map_while(|token| match token {
        TokenTree::Punct(punct) => Some(punct.as_char()),
        _ => None,
    });
    let operator: String = punctuation.collect();
    let others = ["==", "!=", "<=", ">=", "=>"];
    operator.contains('=') && !others.iter().any(|other| operator.starts_with(other))
}
