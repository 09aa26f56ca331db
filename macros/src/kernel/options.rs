//! The arguments of the attribute.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::VisitMut;
use syn::{Error, Expr, Ident, Result, Token, parse_quote};

use crate::syntax::{KeepGrouping, at, private, respan};

#[derive(Default)]
pub struct Options {
    block: Option<TokenStream>,
    min_blocks: Option<Expr>,
    cluster: Option<Expr>,
    stack: Option<Expr>,
    exact: bool,
    fast_math: bool,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            let name: Ident = input.parse()?;
            let repeated = match name.to_string().as_str() {
                "block" => options.block.replace(block_shape(value(&name, input)?)?).is_some(),
                "min_blocks" => options.min_blocks.replace(value(&name, input)?).is_some(),
                "cluster" => options.cluster.replace(value(&name, input)?).is_some(),
                "stack" => options.stack.replace(value(&name, input)?).is_some(),
                "exact" => std::mem::replace(&mut options.exact, true),
                "fast_math" => std::mem::replace(&mut options.fast_math, true),
                _ => {
                    let known = "`block = …`, `cluster = …`, `exact`, `fast_math`, `min_blocks = …` \
                                 and `stack = …`";
                    let message = format!("unknown option `{name}`; a kernel takes {known}");
                    return Err(Error::new(name.span(), message));
                }
            };
            if repeated {
                return Err(Error::new(name.span(), format!("`{name}` is given twice")));
            }
            if options.exact && options.fast_math {
                let message = "a kernel cannot be both `exact` and `fast_math`";
                return Err(Error::new(name.span(), message));
            }
            if input.peek(Token![=]) {
                return Err(input.error(format!("`{name}` takes no value")));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        if let (Some(count), None) = (&options.min_blocks, &options.block) {
            return Err(Error::new_spanned(count, "`min_blocks` needs a `block = …` to count"));
        }
        Ok(options)
    }
}

fn value(name: &Ident, input: ParseStream) -> Result<Expr> {
    input.parse::<Token![=]>().map_err(|_| {
        Error::new(name.span(), format!("`{name}` needs a value, as in `{name} = 256`"))
    })?;
    let mut value = input.parse()?;
    KeepGrouping.visit_expr_mut(&mut value);
    Ok(value)
}

fn block_shape(shape: Expr) -> Result<TokenStream> {
    let span = at(&shape);
    let mut axes = match shape {
        Expr::Paren(paren) if matches!(*paren.expr, Expr::Tuple(_)) => {
            return block_shape(*paren.expr);
        }
        Expr::Tuple(tuple) if (1..=3).contains(&tuple.elems.len()) => Vec::from_iter(tuple.elems),
        Expr::Tuple(_) => return Err(Error::new_spanned(shape, "a block has one to three axes")),
        threads => vec![threads],
    };
    axes.resize(3, parse_quote!(1));
    let private = respan(private(), span);
    Ok(quote_spanned!(span=> #private::block_shape(#(#axes),*)))
}

impl ToTokens for Options {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (private, Self { exact, fast_math, .. }) = (private(), self);
        let block = self.block.clone().unwrap_or(quote!([0; 3]));
        let min_blocks = self.min_blocks.clone().unwrap_or(parse_quote!(0));
        let cluster = self.cluster.as_ref().map_or(quote!(1), |blocks| {
            let private = respan(private.clone(), at(blocks));
            quote_spanned!(at(blocks)=> #private::cluster_size(#blocks))
        });
        let stack = self.stack.clone().unwrap_or(parse_quote!(#private::DEFAULT_RECURSION_BYTES));
        tokens.extend(quote!(#private::Options {
            block: #block,
            min_blocks: #min_blocks,
            cluster: #cluster,
            recursion_bytes: #stack,
            exact: #exact,
            fast_math: #fast_math,
        }));
    }
}
