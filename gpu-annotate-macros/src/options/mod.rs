//! The option grammar of all macros. It reports every mistake at the token that causes it.

mod fields;
mod name;
mod placeholders;
mod reader;
mod rules;
#[cfg(test)]
mod tests;
mod values;

pub use fields::{Field, Style, list as field_list};
pub use name::Name;
pub use rules::Kind;
pub use values::{Category, Color};

use proc_macro2::{Ident, Span, TokenStream};

#[derive(Default)]
pub struct Options {
    pub name: Option<Name>,
    pub color: Option<Color>,
    pub domain: Option<TokenStream>,
    pub category: Option<Category>,
    /// The payload, or for `counter!` the sample.
    pub payload: Option<TokenStream>,
    pub fields: Option<Vec<Field>>,
    pub level: Option<Ident>,
    pub stream: Option<TokenStream>,
    pub flow: Option<TokenStream>,
    pub unit: Option<TokenStream>,
    pub handle: Option<Ident>,
    pub sync: Option<Span>,
    pub per_poll: Option<Span>,
    pub process: Option<Span>,
    pub skip: Option<Span>,
    pub krate: Option<TokenStream>,
}

impl Options {
    /// Fills in the options that a function does not set from those of an enclosing item.
    pub fn inherit(self, outer: Self, is_async: bool) -> Self {
        Self {
            color: self.color.or(outer.color),
            domain: self.domain.or(outer.domain),
            category: self.category.or(outer.category),
            payload: self.payload.or(outer.payload),
            fields: self.fields.or(outer.fields),
            level: self.level.or(outer.level),
            stream: self.stream.or(outer.stream),
            flow: self.flow.or(outer.flow),
            sync: self.sync.or(outer.sync),
            per_poll: self.per_poll.or(outer.per_poll.filter(|_| is_async)),
            process: self.process.or(outer.process.filter(|_| !is_async)),
            krate: self.krate.or(outer.krate),
            ..self
        }
    }
}
