//! The expansion of `mark!`, `scope!`, `start!` and `counter!`.

use crate::options::{Kind, Name, Options};
use crate::site::Site;
use crate::tokens::local;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::quote;
use syn::LitStr;

/// Expands one macro call. The facade's `macro_rules!` puts `($crate)` at the start of `input`.
pub fn expand(kind: Kind, input: TokenStream) -> TokenStream {
    let mut input = input.into_iter();
    let Some(TokenTree::Group(krate)) = input.next() else {
        return quote!(::core::compile_error!(
            "use this macro through the crate gpu-annotate"
        ));
    };
    let mut options = match Options::parse(kind, input.collect()) {
        Ok(options) => options,
        Err(error) => {
            let errors = error.into_compile_error();
            return quote!({ #errors });
        }
    };
    options.krate.get_or_insert(krate.stream());
    if kind == Kind::Counter {
        options.unit.get_or_insert(quote!(""));
    }
    let site = Site::new(&options, Span::call_site(), false);
    let (private, check) = (&site.private, site.check());
    match kind {
        Kind::Scope => scope(&site, &options),
        Kind::Start => {
            let start = site.call("start");
            site.choose(
                quote!(#private::public_range(#start)),
                quote!({ #check #private::NO_RANGE }),
            )
        }
        Kind::Counter => site.choose(site.call("sample"), quote!({ #check })),
        _ => site.choose(site.call("mark"), quote!({ #check })),
    }
}

fn scope(site: &Site, options: &Options) -> TokenStream {
    let (private, off) = (&site.private, site.off());
    let (guard, borrow) = (local("scope"), local("borrow"));
    // In an off build, a borrowed `!Send` value replaces the guard. It has no `Drop`, which would
    // change the machine code.
    let statements = site.choose(
        site.push(&guard),
        quote!(#off let #guard = #private::SCOPE; let #borrow = &#guard;),
    );
    // In an expression, rustc takes the empty block as the value and quotes this text in its error.
    let name = options.name.as_ref().map_or(Span::call_site(), Name::span);
    let fix = LitStr::new(
        "`scope!` is a statement: write `scope!(..);` alone, or use `start!` for a value",
        Span::call_site().located_at(name),
    );
    quote!({} #fix; #statements)
}
