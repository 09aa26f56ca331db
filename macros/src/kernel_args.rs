//! `#[derive(KernelArgs)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Data, DataStruct, DeriveInput, Error, Fields, Index, Result, Type, parse_quote};

use crate::syntax::{ReplaceLifetimes, as_param, private, runtime, static_generics};

pub fn expand(item: DeriveInput) -> Result<TokenStream> {
    let DeriveInput { vis, ident: name, generics: declared, data, .. } = &item;
    let Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) = data else {
        return Err(Error::new_spanned(name, "`KernelArgs` needs a struct with named fields"));
    };
    if declared.lifetimes().next().is_none() {
        let message = "a struct without buffers derives `DeviceCopy`, not `KernelArgs`";
        return Err(Error::new_spanned(name, message));
    }

    let with_lifetime = |lifetime| {
        let arguments = declared.split_for_impl().1;
        let mut ty: Type = parse_quote!(#name #arguments);
        ReplaceLifetimes::new(declared, lifetime).visit_type_mut(&mut ty);
        ty
    };
    let (param, in_kernel) = (with_lifetime("'static"), with_lifetime("'launch"));

    let generics = static_generics(declared);
    let (parameters, _, where_clause) = generics.split_for_impl();
    let mut host_generics = generics.clone();
    host_generics.params.insert(0, parse_quote!('launch));
    let (host_parameters, host_arguments, _) = host_generics.split_for_impl();

    let names: Vec<_> = fields.named.iter().map(|field| &field.ident).collect();
    let params: Vec<_> = fields.named.iter().map(|field| as_param(&field.ty, declared)).collect();
    let positions = (0..names.len()).map(Index::from);
    let host_fields = fields.named.iter().zip(&params).map(|(field, param)| {
        let docs = field.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        let (vis, name) = (&field.vis, &field.ident);
        quote!(#(#docs)* #vis #name: #param::Host<'launch>)
    });

    let (runtime, private) = (runtime(), private());
    let host = format_ident!("{name}Args");
    let doc = format!("What the host passes for a [`{name}`].");
    Ok(quote! {
        #[doc = #doc]
        #vis struct #host #host_parameters #where_clause {
            #(#host_fields,)*
        }

        #[automatically_derived]
        unsafe impl #parameters #private::Param for #param #where_clause {
            type Host<'launch> = #host #host_arguments;
            type Packed = (#(#params::Packed,)*);
            type Kernel<'launch> = #in_kernel;

            fn pack(
                argument: Self::Host<'_>,
                device: &#runtime::Device,
            ) -> #runtime::Result<Self::Packed> {
                ::core::result::Result::Ok((#(#params::pack(argument.#names, device)?,)*))
            }

            #[inline(always)]
            unsafe fn unpack(packed: &Self::Packed) -> Self::Kernel<'_> {
                unsafe { #name { #(#names: #params::unpack(&packed.#positions),)* } }
            }
        }

        #[automatically_derived]
        impl #host_parameters #private::Arg<#param> for #host #host_arguments #where_clause {
            fn pack(
                self,
                device: &#runtime::Device,
            ) -> #runtime::Result<<#param as #private::Param>::Packed> {
                <#param as #private::Param>::pack(self, device)
            }
        }
    })
}
