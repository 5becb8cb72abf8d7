//! The expansion of `record!`.

use crate::options::{Field, field_list};
use crate::site::{borrowed, never_run};
use crate::tokens::{expression, local};
use proc_macro2::{Group, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Error, Result, Token};

/// Expands `record!`. The facade's `macro_rules!` puts `($crate)` at the start of `input`.
pub fn expand(input: TokenStream) -> TokenStream {
    let (krate, handle, fields) = match parse.parse2(input) {
        Ok(parts) => parts,
        Err(error) => {
            let errors = error.into_compile_error();
            return quote!({ #errors });
        }
    };
    let (private, args) = (quote!(#krate::__private), local("args"));
    let keys = fields.iter().map(|field| &field.key);
    let values = fields.iter().map(borrowed);
    // The borrow gets the handle's location, so that a wrong type is reported there.
    let range = quote_spanned!(Span::call_site().located_at(handle.span())=> &(#handle));
    let work = quote!(|| #private::record_on(#range, |#args| { #(#args.field(#keys, #values);)* }));
    let check = never_run(&private, quote!(#private::check_record(#work)));
    quote!(#private::choose! { { #private::if_listening(#work) } { { #check } } })
}

fn parse(input: ParseStream<'_>) -> Result<(TokenStream, TokenStream, Vec<Field>)> {
    let krate = input.parse::<Group>()?.stream();
    let starts_with_field =
        input.peek2(Token![=]) || input.peek(Token![%]) || input.peek(Token![?]);
    let handle = if starts_with_field {
        None
    } else {
        expression(input).ok()
    };
    let has_fields = input.parse::<Token![,]>().is_ok() && !input.is_empty();
    let Some(handle) = handle.filter(|_| has_fields) else {
        let why =
            "`record!` takes a range's handle and then fields, as in `record!(call, status = 200)`";
        return Err(Error::new(Span::call_site(), why));
    };
    Ok((krate, handle, field_list(input)?))
}
