//! `#[kernel]`.

mod expand;
mod options;
mod parse;
mod validate;

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::Error;

use self::options::Options;
use self::parse::Kernel;
use crate::embed::Expansion;
use crate::syntax::private;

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
    let (private, id, source) = (private(), expansion.definition(), source_text(&function));
    let images = expansion.finish(function);
    quote! {
        #launcher
        #images
        #private::inventory::submit!(#private::Definition { id: #id, source: #source });
    }
}

/// The function from `fn` on: the signature as rustc prints it, and the body as it is written.
fn source_text(function: &TokenStream) -> String {
    let is_keyword = |token: &TokenTree| matches!(token, TokenTree::Ident(word) if word == "fn");
    let mut tokens: Vec<_> =
        function.clone().into_iter().skip_while(|it| !is_keyword(it)).collect();
    let Some(body) = tokens.pop() else { return function.to_string() };
    let body =
        body.span().source_text().filter(|text| text.starts_with('{')).unwrap_or(body.to_string());
    format!("{} {body}", TokenStream::from_iter(tokens))
}
