//! An item's outline: its attributes, its kind and its body. The rest of it is not parsed.

use crate::options::Kind;
use crate::tokens::{as_group, is_block, is_punct, is_word, take_apart};
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::quote;
use syn::{Error, Result};

const QUALIFIERS: [&str; 8] = [
    "pub", "default", "const", "async", "unsafe", "safe", "extern", "auto",
];

/// A function, an impl block, a trait or a module.
pub struct Item {
    pub kind: Kind,
    pub attributes: Vec<OuterAttribute>,
    /// The tokens from the visibility up to the body.
    pub header: Vec<TokenTree>,
    pub body: Group,
}

pub struct OuterAttribute {
    pub tokens: TokenStream,
    /// The tokens inside the attribute's brackets.
    pub contents: Vec<TokenTree>,
}

/// Splits the leading outer attributes from the remaining tokens.
pub fn split_attributes(mut tokens: &[TokenTree]) -> (Vec<OuterAttribute>, &[TokenTree]) {
    let mut attributes = Vec::new();
    while let [pound, TokenTree::Group(brackets), rest @ ..] = tokens {
        if !is_punct(pound, '#') {
            break;
        }
        attributes.push(OuterAttribute {
            tokens: quote!(#pound #brackets),
            contents: brackets.stream().into_iter().collect(),
        });
        tokens = rest;
    }
    (attributes, tokens)
}

/// Splits the visibility and qualifiers such as `async` from the rest, which starts at the keyword.
fn split_qualifiers(header: &[TokenTree]) -> (&[TokenTree], &[TokenTree]) {
    let is_qualifier = |token: &&TokenTree| match token {
        TokenTree::Ident(word) => QUALIFIERS.iter().any(|qualifier| word == qualifier),
        // As in `pub(crate)`, `$vis` and `extern "C"`.
        TokenTree::Group(group) => {
            matches!(group.delimiter(), Delimiter::Parenthesis | Delimiter::None)
        }
        TokenTree::Literal(_) => true,
        TokenTree::Punct(_) => false,
    };
    header.split_at(header.iter().take_while(is_qualifier).count())
}

/// Returns the kind of the item that starts here, if `#[range]` applies to that kind.
pub fn kind_of(tokens: &[TokenTree]) -> Option<Kind> {
    let (_, header) = split_attributes(tokens);
    let (_, [TokenTree::Ident(keyword), _, ..]) = split_qualifiers(header) else {
        return None;
    };
    match keyword.to_string().as_str() {
        "fn" => Some(Kind::Function),
        "impl" | "trait" => Some(Kind::Methods),
        "mod" => Some(Kind::Module),
        _ => None,
    }
}

/// Returns the tokens, unwrapping whole items that were passed through `macro_rules!`.
pub fn flatten(stream: TokenStream) -> Vec<TokenTree> {
    let mut tokens = Vec::new();
    for token in take_apart(stream) {
        let fragment = as_group(&token, Delimiter::None);
        let inner = fragment.map_or_else(Vec::new, |group| flatten(group.stream()));
        let is_whole_item = kind_of(&inner).is_some() && inner.last().is_some_and(is_block);
        if is_whole_item {
            tokens.extend(inner);
        } else {
            tokens.push(token);
        }
    }
    tokens
}

impl Item {
    pub fn parse(stream: TokenStream) -> Result<Self> {
        let tokens = flatten(stream);
        let (attributes, rest) = split_attributes(&tokens);
        let (_, from_keyword) = split_qualifiers(rest);
        let (Some(kind), [header @ .., last]) = (kind_of(rest), rest) else {
            return Err(Error::new(
                from_keyword
                    .first()
                    .map_or_else(Span::call_site, TokenTree::span),
                "`#[range]` goes on a function, a method, an impl block, a trait or an inline module; for a block of code, use `scope!`",
            ));
        };
        let Some(body) = as_group(last, Delimiter::Brace) else {
            let why = if kind == Kind::Module {
                "a macro cannot see into this module's file; put `#[range]` on the impl blocks and functions in it"
            } else {
                "this function has no body; put `#[range]` on its implementations, or give it a default body"
            };
            return Err(Error::new(from_keyword[1].span(), why));
        };
        Ok(Self {
            kind,
            attributes,
            header: header.to_vec(),
            body,
        })
    }

    pub fn attribute_tokens(&self) -> TokenStream {
        let attributes = self.attributes.iter();
        attributes.map(|one| one.tokens.clone()).collect()
    }

    pub fn with_body(&self, body: &Group) -> TokenStream {
        let (attributes, header) = (self.attribute_tokens(), &self.header);
        quote!(#attributes #(#header)* #body)
    }

    /// Returns the span of a qualifier such as `async`, if the item has it.
    pub fn qualifier(&self, word: &str) -> Option<Span> {
        let (qualifiers, _) = split_qualifiers(&self.header);
        let found = qualifiers.iter().find(|token| is_word(token, word));
        found.map(TokenTree::span)
    }

    pub fn name_span(&self) -> Span {
        let (_, from_keyword) = split_qualifiers(&self.header);
        let name = from_keyword.get(1);
        name.map_or_else(Span::call_site, TokenTree::span)
    }
}
