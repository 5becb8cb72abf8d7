//! The options that an item inherits from the modules, the impl block or the trait around it.
//!
//! An enclosing item only attaches its options to each member, as the last attribute. A member's
//! own `#[range]` then finds them under any name and behind `cfg_attr`. Another macro, such as
//! async-trait, always runs first, whichever attribute was written first.

use super::item::Item;
use crate::options::{Kind, Options};
use crate::site::private;
use crate::tokens::is_word;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;
use syn::Result;

/// The options of each enclosing item, outermost first. A module's options are in braces, and all
/// others in parentheses.
#[derive(Default)]
pub struct Inherited(Vec<Group>);

fn options_in(group: &Group) -> Result<Options> {
    Options::parse(Kind::Methods, group.stream())
}

impl Inherited {
    pub fn parse(tokens: TokenStream) -> Self {
        let groups = tokens.into_iter().filter_map(|token| match token {
            TokenTree::Group(group) => Some(group),
            _ => None,
        });
        Self(groups.collect())
    }

    /// Removes the attribute that an enclosing item left on this one.
    pub fn take_from(item: &mut Item) -> Option<Self> {
        for (index, attribute) in item.attributes.iter().enumerate() {
            if let [.., name, TokenTree::Group(groups)] = &attribute.contents[..] {
                if is_word(name, "__inherited_range") {
                    let inherited = Self::parse(groups.stream());
                    item.attributes.remove(index);
                    return Some(inherited);
                }
            }
        }
        None
    }

    /// Adds the options of the item whose members come next.
    pub fn push(&mut self, kind: Kind, options: TokenStream) {
        let delimiter = match kind {
            Kind::Module => Delimiter::Brace,
            _ => Delimiter::Parenthesis,
        };
        self.0.push(Group::new(delimiter, options));
    }

    /// Returns the options for items inside a function. An impl block's may use `self`, so are left
    /// out.
    pub fn of_modules(&self) -> Option<Self> {
        let is_module = |group: &&Group| group.delimiter() == Delimiter::Brace;
        let groups: Vec<_> = self.0.iter().filter(is_module).cloned().collect();
        (!groups.is_empty()).then_some(Self(groups))
    }

    /// Returns whether the nearest enclosing attribute has `skip`.
    pub fn is_skipped(&self) -> Result<bool> {
        match self.0.last() {
            Some(nearest) => Ok(options_in(nearest)?.skip.is_some()),
            None => Ok(false),
        }
    }

    /// Fills in the options that `own` does not set. The nearest enclosing item has priority.
    pub fn complete(&self, mut own: Options, is_async: bool) -> Result<Options> {
        for group in self.0.iter().rev() {
            own = own.inherit(options_in(group)?, is_async);
        }
        Ok(own)
    }

    /// Returns the path of the facade's hidden module.
    pub fn private(&self) -> Result<TokenStream> {
        Ok(private(&self.complete(Options::default(), false)?))
    }

    /// Returns the attribute to put on each member.
    pub fn attribute(&self) -> Result<TokenStream> {
        let (private, groups) = (self.private()?, &self.0);
        Ok(quote!(#[#private::__inherited_range(#(#groups)*)]))
    }
}
