//! `#[derive(DeviceCopy)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{DeriveInput, Error, Field, Result, parse_quote};

use crate::declaration;
use crate::foreign::Foreign;
use crate::syntax::{
    KeepGrouping, ReplaceLifetimes, at, private, respan, runtime, static_generics,
};

pub fn expand(mut item: DeriveInput) -> TokenStream {
    KeepGrouping.visit_derive_input_mut(&mut item);
    let (runtime, record) = (runtime(), declaration::of_type(&item));
    let mut generics = static_generics(&item.generics);
    for param in generics.type_params_mut() {
        param.bounds.push(parse_quote!(#runtime::DeviceCopy));
    }
    let (parameters, _, where_clause) = generics.split_for_impl();

    // With `'static` for each lifetime, a reference is refused as the field that it is.
    let (name, arguments) = (&item.ident, item.generics.split_for_impl().1);
    let mut implementor = parse_quote!(#name #arguments);
    let mut to_static = ReplaceLifetimes::new(&item.generics, "'static");
    to_static.visit_type_mut(&mut implementor);
    to_static.visit_data_mut(&mut item.data);

    let foreign = Foreign::without_bounds(&item.generics);
    let checks = declaration::fields(&item.data)
        .into_iter()
        .map(|field| check(field, &foreign).unwrap_or_else(Error::into_compile_error));
    quote! {
        #[automatically_derived]
        unsafe impl #parameters #runtime::DeviceCopy for #implementor #where_clause {}

        const _: () = {
            #record

            fn _fields_hold_no_pointer #parameters () #where_clause {
                #(#checks)*
            }
        };
    }
}

/// A statement that compiles only if the field holds no pointer.
fn check(field: &Field, foreign: &Foreign) -> Result<TokenStream> {
    let (private, ty) = (private(), &field.ty);
    let mut why = foreign.reason(ty);
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("device_copy"))
    {
        attribute.parse_nested_meta(|option| {
            why = quote!(#private::Leaf<true>);
            let known = option.path.is_ident("pod");
            known.then_some(()).ok_or_else(|| option.error("the only option is `pod`"))
        })?;
    }
    let requirement = respan(quote!(#private::require_plain), at(ty));
    Ok(quote_spanned!(at(ty)=> #requirement::<#ty, #why>();))
}
