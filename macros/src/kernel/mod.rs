//! `#[kernel]`.

mod expand;
mod options;
mod parse;
mod validate;

use proc_macro2::TokenStream;
use quote::quote;
use syn::Error;

use self::options::Options;
use self::parse::Kernel;
use crate::embed::Expansion;

/// The items that go beside the user's `function`.
pub fn additions(options: TokenStream, function: TokenStream) -> TokenStream {
    let Ok(kernel) = syn::parse2::<Kernel>(function.clone()) else {
        let error = Error::new(proc_macro2::Span::call_site(), "`#[kernel]` goes on a function");
        return error.into_compile_error();
    };
    let mut errors = validate::errors(&kernel);
    let options = syn::parse2(options).unwrap_or_else(|error| {
        errors.push(error);
        Options::default()
    });
    if !errors.is_empty() {
        return expand::stand_in(&kernel, errors);
    }
    let expansion = Expansion::begin();
    let launcher = expand::launcher(&kernel, &options, expansion.definition());
    let images = expansion.finish(function);
    quote!(#launcher #images)
}
