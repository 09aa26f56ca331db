//! Records how a type that devices share with the host was declared.
//!
//! Another macro may have written it differently for each, which the runtime then finds.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Data, DeriveInput, Field, Ident, Result, Type, parse_quote};

use crate::syntax::{ReplaceLifetimes, private, respan};

/// The item under a derive, with its own name for each `Self`, as its fields' types are copied.
pub fn parse(tokens: TokenStream) -> Result<DeriveInput> {
    fn replace(tokens: TokenStream, own: &TokenStream) -> TokenStream {
        let replaced = tokens.into_iter().map(|token| match token {
            TokenTree::Ident(word) if word == "Self" => respan(own, word.span()),
            TokenTree::Group(old) => {
                let mut new = Group::new(old.delimiter(), replace(old.stream(), own));
                new.set_span(old.span());
                new.into_token_stream()
            }
            other => other.into(),
        });
        replaced.collect()
    }
    let DeriveInput { ident, generics, .. } = syn::parse2(tokens.clone())?;
    let arguments = generics.split_for_impl().1;
    let arguments = arguments.as_turbofish();
    syn::parse2(replace(tokens, &quote!(#ident #arguments)))
}

pub fn fields(data: &Data) -> Vec<&Field> {
    match data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(data) => data.fields.named.iter().collect(),
    }
}

/// The record of a struct, an enum or a union.
pub fn of_type(item: &DeriveInput) -> TokenStream {
    struct DropDocs;
    impl VisitMut for DropDocs {
        fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
            attributes.retain(|attribute| attribute.path().is_ident("repr"));
        }
    }
    let mut item = item.clone();
    DropDocs.visit_derive_input_mut(&mut item);
    let text = item.to_token_stream().to_string();

    let (name, arguments) = (&item.ident, item.generics.split_for_impl().1);
    if item.generics.lifetimes().count() < item.generics.params.len() {
        // Its instances are told apart by their kernels' parameters.
        return record(name, &text, &parse_quote!(()), quote!(()));
    }
    let mut to_static = ReplaceLifetimes::new(&item.generics, "'static");
    let mut ty = parse_quote!(#name #arguments);
    to_static.visit_type_mut(&mut ty);
    to_static.visit_data_mut(&mut item.data);
    // An alias or an array's length can differ under the same words.
    let parts = fields(&item.data).into_iter().map(|field| &field.ty);
    record(name, &text, &ty, quote!((#(#parts,)*)))
}

/// The record of the static `name`.
pub fn of_constant(name: &Ident, ty: &Type) -> TokenStream {
    record(name, &name.to_string(), ty, quote!(()))
}

fn record(name: &Ident, text: &str, ty: &Type, parts: TokenStream) -> TokenStream {
    let (private, name) = (private(), name.to_string());
    let digest = kernite_codegen::digest(text.as_bytes()) as u64;
    let path = quote!(::core::concat!(::core::module_path!(), "::", #name));
    quote!(#private::inventory::submit!(#private::Declared(#private::declare::<#ty, #parts>(#path, #digest)));)
}
