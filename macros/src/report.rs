//! Turns the code generator's errors into rustc's.

use std::path::Path;

use kernite_codegen::{Call, Diagnostic, Location};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

/// An error at the last call on the way to the cause that is written in `source`, a kernel.
pub fn compile_error(error: &Diagnostic, source: &TokenStream) -> TokenStream {
    let mut spans = Vec::new();
    collect_spans(source.clone(), &mut spans);
    let mut calls = error.calls.iter().enumerate().rev();
    let found = calls.find_map(|(n, call)| Some((n, span_at(&spans, &call.location)?)));
    let span = found.map(|(_, span)| span).or_else(|| name_of(source));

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
    let message = lines.join("\n");
    quote_spanned!(span.unwrap_or_else(Span::call_site)=> compile_error!(#message);)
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

fn collect_spans(tokens: TokenStream, spans: &mut Vec<proc_macro::Span>) {
    for token in tokens {
        spans.push(token.span().unwrap());
        if let TokenTree::Group(group) = token {
            collect_spans(group.stream(), spans);
        }
    }
}

/// The token at `location`. Debug info counts bytes and spans count characters, so the nearest.
fn span_at(spans: &[proc_macro::Span], location: &Location) -> Option<Span> {
    let on_line = spans.iter().filter(|span| {
        span.line() == location.line as usize && Path::new(&location.file).ends_with(span.file())
    });
    let nearest = on_line.min_by_key(|span| span.column().abs_diff(location.column as usize));
    nearest.map(|&span| span.into())
}

fn name_of(function: &TokenStream) -> Option<Span> {
    let is_fn = |token: &TokenTree| matches!(token, TokenTree::Ident(ident) if ident == "fn");
    function.clone().into_iter().skip_while(|token| !is_fn(token)).nth(1).map(|name| name.span())
}
