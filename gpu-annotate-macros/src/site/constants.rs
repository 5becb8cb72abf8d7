//! Generates the code for the options that are known at compile time.

use crate::options::{Category, Color, Field, Name, Options};
use proc_macro2::TokenStream;
use quote::quote;
use syn::LitStr;

/// Returns one call of a setter of the facade's `Meta` for each compile-time option.
pub fn calls(options: &Options, private: &TokenStream) -> TokenStream {
    let mut calls = TokenStream::new();
    if let Some(name) = &options.name {
        let text = constant(&name.tokens());
        calls.extend(match name {
            Name::Constant(_) => quote!(.name(#text)),
            Name::Format { .. } => quote!(.template(#text)),
        });
    }
    if let Some(domain) = options.domain.as_ref().map(constant) {
        calls.extend(quote!(.domain(#domain)));
    }
    if let Some(unit) = options.unit.as_ref().map(constant) {
        calls.extend(quote!(.unit(#unit)));
    }
    if let Some(level) = &options.level {
        calls.extend(quote!(.level(#private::Level::#level)));
    }
    if options.sync.is_some() {
        calls.extend(quote!(.sync()));
    }
    if let Some(Color::Argb(argb)) = options.color {
        calls.extend(quote!(.color(#argb)));
    }
    match &options.category {
        Some(Category::Named(name)) => calls.extend(quote!(.category_name(#name))),
        Some(Category::Id(id)) => calls.extend(quote!(.category_id(#id))),
        Some(Category::Computed(_)) | None => {}
    }
    if let Some(fields) = &options.fields {
        let described = fields.iter().map(describe);
        calls.extend(quote!(.fields(&[#(#described),*])));
    }
    calls
}

/// Wraps the text in a `const`, so that rustc checks that it is one.
fn constant(text: &TokenStream) -> TokenStream {
    if syn::parse2::<LitStr>(text.clone()).is_ok() {
        return text.clone();
    }
    quote!({ const __GPU_ANNOTATE_TEXT: &::core::primitive::str = #text; __GPU_ANNOTATE_TEXT })
}

fn describe(field: &Field) -> TokenStream {
    let key = &field.key;
    match field.literal_text() {
        Some(text) => quote!((#key, ::core::option::Option::Some(#text))),
        None => quote!((#key, ::core::option::Option::None)),
    }
}
