//! Turns the code generator's errors into rustc's.

use std::path::Path;

use kernite_codegen::{Call, Diagnostic, Location};
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

/// An error at the last call on the way to the cause that is written in `source`, a kernel.
pub fn compile_error(error: &Diagnostic, source: &TokenStream) -> TokenStream {
    let mut tokens = Vec::new();
    flatten(source.clone(), &mut tokens);
    let mut calls = error.calls.iter().enumerate().rev();
    let found = calls.find_map(|(n, call)| Some((n, path_at(&tokens, &call.location)?)));
    let place = found.map_or_else(|| name_of(source), |(_, path)| path.iter().cloned().collect());

    let mut lines = vec![error.message.clone()];
    let beyond = &error.calls[found.map_or(0, |(n, _)| n + 1)..];
    if let (Some((n, _)), []) = (found, beyond) {
        let Call { verb, callee, .. } = &error.calls[n];
        lines.push(format!("= note: this {verb} {callee}"));
    }
    lines.extend(beyond.iter().map(|Call { caller, verb, callee, location }| {
        format!("= note: `{caller}` {verb} {callee} at {location}")
    }));
    lines.extend(error.notes.iter().map(|note| format!("= note: {note}")));
    lines.extend(error.help.iter().map(|help| format!("= help: {help}")));
    syn::Error::new_spanned(place, lines.join("\n")).into_compile_error()
}

/// An error that shows only if the crate has no other, for rustc finds it after type checking.
pub fn late_error(message: &str) -> TokenStream {
    quote! {
        fn kernite_device_pass<T>() {
            const { ::core::assert!(::core::mem::size_of::<T>() > 0, "{}", #message) }
        }
        #[used]
        static INSTANCE: fn() = kernite_device_pass::<()>;
    }
}

fn flatten(stream: TokenStream, tokens: &mut Vec<TokenTree>) {
    for token in stream {
        tokens.push(token.clone());
        if let TokenTree::Group(group) = token {
            flatten(group.stream(), tokens);
        }
    }
}

/// The token at `location`, with the rest of the path that it starts.
fn path_at<'a>(tokens: &'a [TokenTree], location: &Location) -> Option<&'a [TokenTree]> {
    let on_line =
        tokens.iter().map(|token| token.span().unwrap()).enumerate().filter(|(_, span)| {
            span.line() == location.line as usize
                && Path::new(&location.file).ends_with(span.file())
        });
    // Debug info counts bytes and spans count characters.
    let (start, _) =
        on_line.min_by_key(|(_, span)| span.column().abs_diff(location.column as usize))?;
    let continues = |step: &&[TokenTree]| {
        matches!(step, [TokenTree::Punct(a), TokenTree::Punct(b), TokenTree::Ident(_)]
            if a.as_char() == ':' && b.as_char() == ':')
    };
    Some(&tokens[start..][..1 + 3 * tokens[start + 1..].chunks(3).take_while(continues).count()])
}

/// The name of `function`, or no tokens, which stand for the macro's call.
fn name_of(function: &TokenStream) -> TokenStream {
    let is_fn = |token: &TokenTree| matches!(token, TokenTree::Ident(ident) if ident == "fn");
    function.clone().into_iter().skip_while(|token| !is_fn(token)).skip(1).take(1).collect()
}
