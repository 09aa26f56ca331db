//! Finds the parts of a type that may be other crates' `Pod` types, and says so to the runtime.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{GenericArgument, Generics, PathArguments, Type, parse_quote};

use crate::syntax::{
    at, bare, bounds_of, is_named, is_number, last_name, mentions_parameter, private, respan,
};

/// The types whose first argument is the element of a buffer.
pub const BUFFERS: &[&str] = &[
    "Disjoint",
    "DisjointColumns",
    "DisjointRows",
    "DisjointTiles",
    "NdView",
    "Resident",
    "View2",
    "View3",
];

/// The types that are made of their arguments and nothing else.
const ENUMS: &[&str] = &["Option", "Result"];

/// What an item's generics tell of the types in it.
pub struct Foreign {
    generics: Generics,
    /// The generic parts that cross as `Pod`, because a bound says that they are.
    bounded: Vec<Type>,
}

impl Foreign {
    /// For an item whose generic parts are all `DeviceCopy`.
    pub fn without_bounds(generics: &Generics) -> Self {
        Self { generics: generics.clone(), bounded: Vec::new() }
    }

    /// For an item that carries `types` to a device.
    pub fn new<'a>(generics: &Generics, types: impl Iterator<Item = &'a Type>) -> Self {
        let has = |ty: &Type, name: &str| bounds_of(ty, generics).any(|bound| bound == name);
        let (pods, others): (Vec<_>, Vec<_>) = types
            .flat_map(|ty| parts(element(ty).unwrap_or(ty)))
            .filter(|part| last_name(part).is_none_or(|name| name != "Slot"))
            .partition(|part| has(part, "Pod") && !has(part, "DeviceCopy"));
        // A derived type with such a parameter needs it to be `DeviceCopy`.
        let is_free = |pod: &Type| {
            let own: Generics = parse_quote!(<#pod>);
            !others.iter().any(|other| mentions_parameter(other.to_token_stream(), &own))
        };
        let is_parameter = |ty: &Type| generics.type_params().any(|it| is_named(ty, &it.ident));
        let bounded = pods.into_iter().filter(|pod| !is_parameter(pod) || is_free(pod));
        Self { generics: generics.clone(), bounded: bounded.cloned().collect() }
    }

    pub fn generics(&self) -> &Generics {
        &self.generics
    }

    /// Adds what the types that are bounded by `Pod` must be besides.
    pub fn imply_sendable(&self, generics: &mut Generics) {
        for ty in &self.bounded {
            let predicate = parse_quote!(#ty: ::core::marker::Send + ::core::marker::Sync);
            generics.make_where_clause().predicates.push(predicate);
        }
    }

    pub fn is_bounded(&self, ty: &Type) -> bool {
        let text = |ty: &Type| bare(ty).to_token_stream().to_string();
        self.bounded.iter().any(|it| text(it) == text(ty))
    }

    /// `fixed`, which names `ty`, or the runtime's stand-in for it if it has a foreign part.
    pub fn stand_in(&self, ty: &Type, fixed: TokenStream) -> TokenStream {
        let (carried, wrapper) = match element(ty) {
            Some(element) => (element, quote!(PlainBuffer)),
            None => (ty, quote!(PlainValue)),
        };
        let (private, why) = (private(), self.why(carried));
        self.if_foreign(carried, at(ty), quote!(#private::#wrapper<#fixed, #why>), fixed)
    }

    /// The `Why` for which the value `ty` is `Plain`, if it is.
    pub fn reason(&self, ty: &Type) -> TokenStream {
        let private = private();
        self.if_foreign(ty, at(ty), self.why(ty), quote!(#private::Leaf<false>))
    }

    /// The type `then` if `ty` has a foreign part, and `otherwise` if not.
    fn if_foreign(
        &self,
        ty: &Type,
        span: Span,
        then: TokenStream,
        otherwise: TokenStream,
    ) -> TokenStream {
        let tests = Vec::from_iter(parts(ty).into_iter().filter_map(|part| self.test(part)));
        if tests.is_empty() {
            return otherwise;
        }
        let private = respan(private(), span);
        quote_spanned!(span=> <#otherwise as #private::StandIn<{ #((#tests))||* }, #then>>::Output)
    }

    fn why(&self, ty: &Type) -> TokenStream {
        let whys = Vec::from_iter(members(ty).into_iter().map(|member| self.why(member)));
        match (bare(ty), &whys[..]) {
            (_, []) => {
                let (private, test) = (private(), self.test(ty).unwrap_or(quote!(false)));
                quote!(#private::Leaf<{ #test }>)
            }
            (Type::Array(_), _) => quote!([#(#whys)*; 1]),
            (Type::Tuple(_), _) => quote!((#(#whys,)*)),
            (_, [only]) => quote!(::core::option::Option<#only>),
            _ => quote!(::core::result::Result<#(#whys),*>),
        }
    }

    /// A constant expression for whether `part` crosses as `Pod`, unless it cannot.
    fn test(&self, part: &Type) -> Option<TokenStream> {
        if self.is_bounded(part) {
            return Some(quote!(true));
        }
        let is_named = matches!(bare(part), Type::Path(_) | Type::Macro(_)) && !is_number(part);
        let private = private();
        let probe = quote!(#private::Probe::<#part>);
        (is_named && !mentions_parameter(part.to_token_stream(), &self.generics)).then(|| {
            quote!({
                use #private::Lacks as _;
                #probe::IS_POD && !#probe::IS_DEVICE_COPY
            })
        })
    }
}

/// The type of the elements, if `ty` is a buffer.
fn element(ty: &Type) -> Option<&Type> {
    match bare(ty) {
        Type::Reference(reference) => match bare(&reference.elem) {
            Type::Slice(slice) => Some(&slice.elem),
            _ => None,
        },
        _ => arguments(ty, BUFFERS).first().copied(),
    }
}

/// What an array, a tuple, an `Option` or a `Result` holds.
fn members(ty: &Type) -> Vec<&Type> {
    match bare(ty) {
        Type::Array(array) => vec![&array.elem],
        Type::Tuple(tuple) => tuple.elems.iter().collect(),
        // An alias of the same name can have other arguments.
        _ => Some(arguments(ty, ENUMS))
            .filter(|it| {
                it.len() == 1 + usize::from(last_name(ty).is_some_and(|it| it == "Result"))
            })
            .unwrap_or_default(),
    }
}

/// The types inside `ty` that have no members.
fn parts(ty: &Type) -> Vec<&Type> {
    match &members(ty)[..] {
        [] => vec![bare(ty)],
        members => members.iter().flat_map(|member| parts(member)).collect(),
    }
}

/// The type arguments of `ty`, if its name is one of `names`.
fn arguments<'a>(ty: &'a Type, names: &[&str]) -> Vec<&'a Type> {
    let Type::Path(ty) = bare(ty) else { return Vec::new() };
    let last = ty.path.segments.last().filter(|last| names.iter().any(|name| last.ident == name));
    let Some(PathArguments::AngleBracketed(list)) = last.map(|last| &last.arguments) else {
        return Vec::new();
    };
    let types = list.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    types.collect()
}
