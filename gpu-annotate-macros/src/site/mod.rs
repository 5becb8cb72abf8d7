//! Generates the code of one call site, in its on and off forms.

mod arguments;
mod constants;

pub use arguments::borrowed;

use crate::options::Options;
use crate::tokens::local;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

/// Returns the path of the facade's hidden module.
pub fn private(options: &Options) -> TokenStream {
    match &options.krate {
        Some(krate) => quote!(#krate::__private),
        None => quote!(::gpu_annotate::__private),
    }
}

/// Returns a statement that type-checks `check`, a `bool`, and never evaluates it.
///
/// The borrow checker and the `Send` analysis follow the guard into the second arm, so they judge
/// it as in an on build. Real control flow does not, so futures keep their size.
pub fn never_run(private: &TokenStream, check: TokenStream) -> TokenStream {
    quote! {
        match false {
            true if #check => #private::never(),
            false => {}
            true => #private::never(),
        };
    }
}

pub struct Site {
    /// The path of the facade's hidden module.
    pub private: TokenStream,
    /// A function that returns everything that is known at compile time.
    describe: TokenStream,
    /// Statements that evaluate the run-time options.
    arguments: TokenStream,
    /// Whether an off build has any of the user's expressions to check.
    needs_check: bool,
    /// The variable that `record!` is given.
    handle: Option<Ident>,
}

impl Site {
    /// `at` provides the source line. `is_self_renamed` is for bodies that async-trait has
    /// rewritten.
    pub fn new(options: &Options, at: Span, is_self_renamed: bool) -> Self {
        let private = private(options);
        let arguments = arguments::statements(options, &private, is_self_renamed);
        let constants = constants::calls(options, &private);
        let line = quote_spanned!(at=> ::core::line!());
        let describe = quote! {
            fn __gpu_annotate_describe() -> #private::Meta {
                #private::Meta::new(
                    ::core::any::type_name_of_val(&__gpu_annotate_describe),
                    ::core::module_path!(), ::core::file!(), #line,
                ) #constants
            }
        };
        let needs_check = !arguments.is_empty()
            || options.name.is_some()
            || options.domain.is_some()
            || options.krate.is_some();
        Self {
            private,
            describe,
            arguments,
            needs_check,
            handle: options.handle.clone(),
        }
    }

    pub fn has_arguments(&self) -> bool {
        !self.arguments.is_empty()
    }

    /// Returns a call of the facade's function `action`, or of `action_with` if there are
    /// arguments.
    pub fn call(&self, action: &str) -> TokenStream {
        let (private, site) = (&self.private, self.reference());
        if !self.has_arguments() {
            let action = format_ident!("{action}");
            return quote!(#private::#action(#site));
        }
        let (action, closure) = (format_ident!("{action}_with"), self.closure());
        quote!(#private::#action(#site, #closure))
    }

    /// Returns on-build statements that push a range, and pop it at the end of their block.
    pub fn push(&self, guard: &Ident) -> TokenStream {
        let (private, site, closure) = (&self.private, self.reference(), self.closure());
        if self.handle.is_some() {
            let keep = self.keep(quote!(#private::push_for_handle(#site, #closure)));
            return quote!(#keep let #guard = #private::ON_THIS_THREAD;);
        }
        if !self.has_arguments() {
            return quote!(let #guard = #private::push(#site););
        }
        let is_sent = local("is_sent");
        quote! {
            let mut #is_sent = #private::NOT_YET_SENT;
            let #guard = #private::push_with(#site, &mut #is_sent, #closure);
        }
    }

    /// Returns on-build statements that keep a range open to the end of their block.
    pub fn keep(&self, open: TokenStream) -> TokenStream {
        let (private, range) = (&self.private, local("range"));
        match &self.handle {
            None => quote!(let #range = #open;),
            Some(handle) => {
                quote!(let #range = #private::public_range(#open); let #handle = #private::handle(&#range);)
            }
        }
    }

    /// Returns the first on-build statements of a future that has a range for each poll.
    pub fn begin_polls(&self, pending: TokenStream) -> TokenStream {
        match self.handle {
            None => quote!(#pending.begin_polls();),
            Some(_) => self.keep(quote!(#pending.begin_polls_with_handle())),
        }
    }

    /// Returns the off build's handle. It borrows a variable, to have the same lifetime as when on.
    pub fn empty_handle(&self) -> Option<TokenStream> {
        let (private, range, handle) = (&self.private, local("range"), self.handle.as_ref()?);
        Some(quote!(let #range = #private::NO_RANGE; let #handle = #private::handle(&#range);))
    }

    /// Returns the statements that replace a range in an off build.
    pub fn off(&self) -> TokenStream {
        let (check, handle) = (self.check(), self.empty_handle());
        quote!(#check #handle)
    }

    fn reference(&self) -> TokenStream {
        let (private, describe) = (&self.private, &self.describe);
        quote!({
            #describe
            static __GPU_ANNOTATE_SITE: #private::Site = #private::Site::new(__gpu_annotate_describe);
            &__GPU_ANNOTATE_SITE
        })
    }

    fn closure(&self) -> TokenStream {
        let (args, arguments) = (local("args"), &self.arguments);
        quote!(|#args| { #arguments })
    }

    /// Returns a statement that type-checks all options and evaluates none.
    pub fn check(&self) -> TokenStream {
        if !self.needs_check {
            return TokenStream::new();
        }
        let (private, describe, closure) = (&self.private, &self.describe, self.closure());
        let check = quote!(#private::check({ #describe __gpu_annotate_describe }, #closure));
        never_run(private, check)
    }

    pub fn choose(&self, on: TokenStream, off: TokenStream) -> TokenStream {
        let private = &self.private;
        quote!(#private::choose! { { #on } { #off } })
    }

    /// Returns statements that open a push/pop range for the rest of their block.
    pub fn push_guard(&self) -> TokenStream {
        self.choose(self.push(&local("guard")), self.off())
    }

    /// Returns statements that open a start/end range for the rest of their block.
    pub fn start_guard(&self) -> TokenStream {
        self.choose(self.keep(self.call("start")), self.off())
    }
}
