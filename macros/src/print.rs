//! `println!`: the kernel sends raw values, and the host formats them.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Error, Expr, Ident, LitStr, Result, Token, parse_quote};

use crate::syntax::{KeepGrouping, at, private, respan};

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let mut line = Line::parse.parse2(input)?;
    let format = line.number_placeholders()?;
    let Line { literal, values, uses, .. } = line;
    if let Some(unused) = (0..values.len()).find(|&n| uses.iter().all(|used| used.value != n)) {
        return Err(Error::new_spanned(&values[unused].1, "the format does not use this argument"));
    }

    let private = private();
    let id = kernite_codegen::digest(format!("{format}{uses:?}").as_bytes()) as u64;
    let format = LitStr::new(&format, literal.span());
    let names: Vec<_> =
        (0..values.len()).map(|n| format_ident!("value{n}", span = Span::mixed_site())).collect();
    let decoded = uses.iter().map(|&Use { value, is_count }| {
        let count = is_count.then(|| quote!(.count()));
        quote!(_values[#value] #count)
    });
    let typed = uses.iter().map(|used| &names[used.value]);
    let encoded = names.iter().zip(&values).map(|(name, (_, value))| {
        let encode = respan(quote!(#private::Printable::encode), at(value));
        let name = respan(name, name.span().located_at(at(value)));
        quote_spanned!(at(value)=> #encode(#name))
    });
    let values = values.iter().map(|(_, value)| value);
    Ok(quote!({
        #private::inventory::submit!(#private::Format {
            id: #id,
            render: |_values| ::std::format!(#format, #(#decoded),*),
        });
        // Makes a linker take this object, with the format, from a `staticlib`.
        {
            static __KERNITE_ANCHOR: ::core::primitive::u8 = 0;
            ::core::hint::black_box(&__KERNITE_ANCHOR);
        }
        match (#(&(#values),)*) {
            (#(#names,)*) => {
                if false {
                    let _ = ::core::format_args!(#format, #(*#typed),*);
                }
                #private::print(#id, &[#(#encoded),*]);
            }
        }
    }))
}

struct Line {
    literal: LitStr,
    /// The arguments, and then the variables that the format captures.
    values: Vec<(Option<String>, Expr)>,
    given: usize,
    next_unnamed: usize,
    uses: Vec<Use>,
}

/// A place where the format mentions a value.
#[derive(Debug)]
struct Use {
    value: usize,
    /// Whether it is a width or a precision.
    is_count: bool,
}

impl Line {
    fn parse(input: ParseStream) -> Result<Self> {
        let literal = if input.is_empty() { parse_quote!("") } else { input.parse()? };
        let mut values = Vec::new();
        while !input.is_empty() && input.parse::<Token![,]>().map(|_| !input.is_empty())? {
            let mut name = None;
            if input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
                name = Some(Ident::parse_any(input)?.unraw().to_string());
                input.parse::<Token![=]>()?;
            }
            let mut value = input.parse()?;
            KeepGrouping.visit_expr_mut(&mut value);
            values.push((name, value));
        }
        Ok(Self { literal, given: values.len(), values, next_unnamed: 0, uses: Vec::new() })
    }

    /// Returns the format with each mention of a value replaced by its place in `uses`.
    fn number_placeholders(&mut self) -> Result<String> {
        let source = self.literal.value();
        let (mut format, mut rest) = (String::new(), source.as_str());
        while let Some((text, tail)) = rest.split_once('{') {
            format += text;
            if let Some(tail) = tail.strip_prefix('{') {
                format += "{{";
                rest = tail;
                continue;
            }
            let (inside, tail) =
                tail.split_once('}').ok_or_else(|| self.error("the format has an open `{`"))?;
            let (value, spec) = inside.split_once(':').unwrap_or((inside, ""));
            if spec.trim_end().ends_with('p') {
                return Err(self.error("a kernel cannot print a pointer; print its `addr()`"));
            }
            // `.*` takes its argument before the value does.
            let spec = self.number_counts(spec)?;
            format += &format!("{{{}:{spec}}}", self.mention(value.trim(), false)?);
            rest = tail;
        }
        Ok(format + rest)
    }

    fn number_counts(&mut self, spec: &str) -> Result<String> {
        let fill = match spec.char_indices().nth(1) {
            Some((end, '<' | '^' | '>')) => end,
            _ => 0,
        };
        let (mut numbered, mut rest) = (spec[..fill].to_owned(), &spec[fill..]);
        while let Some((head, tail)) = rest.split_once('$') {
            let before = head.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
            let name = &head[before.len()..];
            let (zero_flag, name) = match name.strip_prefix('0') {
                Some(name) if !name.is_empty() => ("0", name),
                _ => ("", name),
            };
            numbered += &format!("{before}{zero_flag}{}$", self.mention(name, true)?);
            rest = tail;
        }
        Ok(match rest.split_once(".*") {
            Some((head, tail)) => format!("{numbered}{head}.{}${tail}", self.mention("", true)?),
            None => numbered + rest,
        })
    }

    /// Records a use of the value that is named or numbered `name`, or else of the next one.
    fn mention(&mut self, name: &str, is_count: bool) -> Result<usize> {
        let number = if name.is_empty() {
            self.next_unnamed += 1;
            Some(self.next_unnamed - 1)
        } else {
            name.parse().ok()
        };
        let value = match number {
            Some(number) if number < self.given => number,
            Some(_) => return Err(self.error("the format needs more arguments")),
            None => self.named(name)?,
        };
        self.uses.push(Use { value, is_count });
        Ok(self.uses.len() - 1)
    }

    fn named(&mut self, name: &str) -> Result<usize> {
        if let Some(value) =
            self.values.iter().position(|(known, _)| known.as_deref() == Some(name))
        {
            return Ok(value);
        }
        let mut variable: Ident = syn::parse_str(name)
            .map_err(|_| self.error(&format!("`{name}` in the format is not a variable's name")))?;
        variable.set_span(self.literal.span());
        self.values.push((Some(name.to_owned()), parse_quote!(#variable)));
        Ok(self.values.len() - 1)
    }

    fn error(&self, message: &str) -> Error {
        Error::new(self.literal.span(), message)
    }
}
