//! `specialize!`.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Error, Expr, Ident, Lit, RangeLimits, Result, Token, Type, parse_quote};

use crate::syntax::{KeepGrouping, private};

/// Each case is compiled for every target, so a mistyped range must not go unnoticed for hours.
const MAX_CASES: usize = 1024;

struct Input {
    values: Expr,
    cases: Vec<Expr>,
    constants: Vec<(Ident, Type)>,
    body: TokenStream,
}

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let Input { values, cases, constants, body } = parse.parse2(input)?;
    let (names, types): (Vec<_>, Vec<_>) = constants.into_iter().unzip();
    let mut expanded = Vec::new();
    for case in &cases {
        expanded.extend(combinations(case, names.len())?);
    }

    // One constant is a plain value, and several are a tuple.
    let (private, wanted) = (private(), Ident::new("wanted", Span::mixed_site()));
    let ty = quote!((#(#types),*));
    let built: Vec<_> =
        expanded.iter().map(|case| quote!({ let case: #ty = (#(#case),*); case })).collect();
    let bodies = expanded.iter().map(|case| {
        quote!({
            #(#[allow(non_upper_case_globals, dead_code)] const #names: #types = #case;)*
            #body
        })
    });
    let label = names.iter().map(Ident::to_string).collect::<Vec<_>>().join(", ");
    let label = if names.len() > 1 { format!("({label})") } else { label };
    Ok(quote!({
        let #wanted: #ty = #values;
        #(if #wanted == #built #bodies else)* {
            let error = #private::no_instance(#label, &#wanted, &[#(&#built),*]);
            ::core::result::Result::Err(error)
        }
    }))
}

fn parse(input: ParseStream) -> Result<Input> {
    let usage = |error: Error| {
        let example = "specialize!((p, q), [(2, 3), (7, 8)], |P, Q| …)";
        Error::new(error.span(), format!("{error}\n= help: the form is `{example}`"))
    };
    parse_parts(input).map_err(usage)
}

fn parse_parts(input: ParseStream) -> Result<Input> {
    let mut values = input.parse()?;
    KeepGrouping.visit_expr_mut(&mut values);
    input.parse::<Token![,]>()?;
    let list;
    let brackets = syn::bracketed!(list in input);
    let mut cases = Vec::from_iter(Punctuated::<Expr, Token![,]>::parse_terminated(&list)?);
    if cases.is_empty() {
        return Err(Error::new(brackets.span.join(), "there is no case to build"));
    }
    cases.iter_mut().for_each(|case| KeepGrouping.visit_expr_mut(case));
    input.parse::<Token![,]>()?;

    input.parse::<Token![|]>()?;
    let constants = Punctuated::<_, Token![,]>::parse_separated_nonempty_with(input, |input| {
        let name = input.parse()?;
        let is_typed = input.parse::<Option<Token![:]>>()?.is_some();
        Ok((name, if is_typed { input.parse()? } else { parse_quote!(usize) }))
    })?;
    input.parse::<Token![|]>()?;
    // Taking the body apart would lose the grouping of `macro_rules` fragments.
    let mut body: Vec<_> = input.parse::<TokenStream>()?.into_iter().collect();
    body.pop_if(|last| last.to_string() == ",");
    let (constants, body) = (Vec::from_iter(constants), TokenStream::from_iter(body));
    Ok(Input { values, cases, constants, body })
}

/// The lists of `arity` values that `case` stands for.
fn combinations(case: &Expr, arity: usize) -> Result<Vec<Vec<TokenStream>>> {
    let parts: Vec<&Expr> = match ungrouped(case) {
        Expr::Tuple(tuple) => tuple.elems.iter().collect(),
        single => vec![single],
    };
    if parts.len() != arity {
        let message = format!("a case needs one value for each of the {arity} constants");
        return Err(Error::new_spanned(case, message));
    }
    let mut lists = vec![Vec::new()];
    for part in parts {
        let choices = choices(part)?;
        if !(1..=MAX_CASES).contains(&(lists.len() * choices.len())) {
            return Err(Error::new_spanned(
                case,
                format!("a case stands for 1 to {MAX_CASES} instances"),
            ));
        }
        let extend = |list: Vec<_>| {
            choices.iter().map(move |it| [&list[..], std::slice::from_ref(it)].concat())
        };
        lists = lists.into_iter().flat_map(extend).collect();
    }
    Ok(lists)
}

fn choices(part: &Expr) -> Result<Vec<TokenStream>> {
    let Expr::Range(range) = ungrouped(part) else { return Ok(vec![part.to_token_stream()]) };
    let bound = |bound: &Option<Box<Expr>>| match bound.as_deref().map(ungrouped) {
        Some(Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. })) => number.base10_parse::<u32>(),
        _ => Err(Error::new_spanned(range, "a range here has an integer literal at each end")),
    };
    let is_closed = matches!(range.limits, RangeLimits::Closed(_));
    let values =
        u64::from(bound(&range.start)?)..u64::from(bound(&range.end)?) + u64::from(is_closed);
    Ok(values.take(MAX_CASES + 1).map(|n| Literal::u64_unsuffixed(n).into_token_stream()).collect())
}

fn ungrouped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => ungrouped(&group.expr),
        Expr::Paren(paren) => ungrouped(&paren.expr),
        _ => expr,
    }
}
