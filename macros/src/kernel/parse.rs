//! A kernel's signature. The body is left to rustc.

use proc_macro2::{Span, TokenStream};
use quote::format_ident;
use syn::parse::{Parse, ParseStream};
use syn::{
    Attribute, FnArg, Generics, Ident, Pat, PatType, Result, Safety, Signature, Type,
    TypeParamBound, Visibility, WherePredicate,
};

use crate::syntax::bare;

pub struct Kernel {
    pub visibility: Visibility,
    pub signature: Signature,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    /// Its name in `launch`.
    pub name: Ident,
    pub declaration: PatType,
    pub passing: Passing,
}

/// How `launch` takes an argument, as far as the syntax tells.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    /// As `&_`, so that a `&mut` coerces.
    Shared,
    /// As `&mut _`, so that a `&mut` is reborrowed and not moved.
    Exclusive,
    /// As the closure's own type, so that rustc infers its signature.
    Closure,
    Value,
}

impl Parse for Kernel {
    fn parse(input: ParseStream) -> Result<Self> {
        Attribute::parse_outer(input)?;
        let visibility = input.parse()?;
        let signature: Signature = input.parse()?;
        input.parse::<TokenStream>()?;

        let typed = signature.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(declaration) => Some(declaration),
            FnArg::Receiver(_) => None,
        });
        let mut parameters: Vec<Parameter> = Vec::new();
        for declaration in typed {
            // A macro can give two parameters one name, and keep them apart by hygiene.
            let is_free = |name: &Ident| parameters.iter().all(|other| other.name != *name);
            let mut name = match &*declaration.pat {
                Pat::Ident(pattern) if is_free(&pattern.ident) => pattern.ident.clone(),
                _ => format_ident!("argument{}", parameters.len()),
            };
            name.set_span(Span::call_site());
            let passing = passing(&declaration.ty, &signature.generics);
            parameters.push(Parameter { name, declaration: declaration.clone(), passing });
        }
        Ok(Self { visibility, signature, parameters })
    }
}

impl Kernel {
    pub fn is_unsafe(&self) -> bool {
        matches!(self.signature.safety, Safety::Unsafe(_))
    }
}

fn passing(ty: &Type, generics: &Generics) -> Passing {
    match bare(ty) {
        Type::Reference(reference) => match bare(&reference.elem) {
            Type::Slice(slice) if is_cell(&slice.elem) => Passing::Exclusive,
            Type::Slice(slice) if could_be_alias(&slice.elem, generics) => Passing::Value,
            _ => Passing::Shared,
        },
        Type::ImplTrait(unnamed) if unnamed.bounds.iter().any(is_call_bound) => Passing::Closure,
        ty if last_name(ty).is_some_and(|name| name == "Disjoint") => Passing::Exclusive,
        ty if bounds_of(ty, generics).any(is_call_bound) => Passing::Closure,
        _ => Passing::Value,
    }
}

fn is_cell(ty: &Type) -> bool {
    let atomics = ["Bool", "U8", "U16", "U32", "U64", "Usize", "I8", "I16", "I32", "I64", "Isize"];
    let is_atomic = |kind| atomics.contains(&kind) || matches!(kind, "F32" | "F64");
    let name = last_name(ty).map(Ident::to_string).unwrap_or_default();
    name == "Slot" || name.strip_prefix("Atomic").is_some_and(is_atomic)
}

/// Whether `ty` could be another name for a cell: it is neither a number nor a type parameter.
fn could_be_alias(ty: &Type, generics: &Generics) -> bool {
    let Some(name) = last_name(ty).map(Ident::to_string) else { return false };
    let width = name.strip_prefix(['u', 'i', 'f']).unwrap_or_default();
    !["8", "16", "32", "64", "128", "size"].contains(&width)
        && generics.type_params().all(|param| param.ident != name)
}

fn last_name(ty: &Type) -> Option<&Ident> {
    let Type::Path(ty) = bare(ty) else { return None };
    ty.path.segments.last().map(|segment| &segment.ident)
}

/// The bounds on `ty`, if it is one of the type parameters.
fn bounds_of<'a>(ty: &'a Type, generics: &'a Generics) -> impl Iterator<Item = &'a TypeParamBound> {
    let single_name = |ty: &'a Type| match bare(ty) {
        Type::Path(ty) => ty.path.get_ident(),
        _ => None,
    };
    let name = single_name(ty);
    let inline = generics.type_params().map(|param| (Some(&param.ident), &param.bounds));
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let trailing = predicates.filter_map(move |predicate| match predicate {
        WherePredicate::Type(bound) => Some((single_name(&bound.bounded_ty), &bound.bounds)),
        _ => None,
    });
    let own = inline.chain(trailing).filter(move |(bounded, _)| name.is_some() && *bounded == name);
    own.flat_map(|(_, bounds)| bounds)
}

fn is_call_bound(bound: &TypeParamBound) -> bool {
    let TypeParamBound::Trait(bound) = bound else { return false };
    let last = bound.path.segments.last();
    last.is_some_and(|last| ["Fn", "FnMut", "FnOnce"].iter().any(|name| last.ident == name))
}
