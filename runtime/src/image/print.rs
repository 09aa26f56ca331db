//! The host's half of `println!`: it decodes what kernels sent, and formats it.

use std::fmt;

use crate::kernel::mailbox::PRINT_WORDS;
use crate::kernel::print::{LINE_HEADER_WORDS, TEXT_TAG, for_each_scalar};

/// The format string of one `println!`.
pub struct Format {
    /// A hash of the format, so that moving the line changes no image.
    pub id: u64,
    /// Formats the line.
    pub render: fn(&[Printed]) -> String,
}

inventory::collect!(Format);

macro_rules! delegate {
    ($trait:ident: $($variant:ident)*) => {
        impl fmt::$trait for Printed {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                #[allow(unreachable_patterns)]
                match self {
                    $(Self::$variant(value) => fmt::$trait::fmt(value, f),)*
                    _ => unreachable!("`println!` checks the format against the types"),
                }
            }
        }
    };
}

macro_rules! define_printed {
    (
        integers: $($integer_tag:literal $integer:ident $integer_type:ty),*;
        floats: $($float_tag:literal $float:ident $float_type:ty),*;
        others: $($other_tag:literal $other:ident $other_type:ty),*;
    ) => {
        /// A value that a kernel printed. It formats as its own type does.
        #[allow(missing_docs)]
        pub enum Printed {
            Text(String),
            $($integer($integer_type),)*
            $($float($float_type),)*
            $($other($other_type),)*
        }

        impl Printed {
            fn decode(tag: u8, bytes: &[u8]) -> Option<Self> {
                use bytemuck::checked::try_pod_read_unaligned as read;
                match tag {
                    TEXT_TAG => Some(Self::Text(String::from_utf8_lossy(bytes).into())),
                    $($integer_tag => read(bytes).ok().map(Self::$integer),)*
                    $($float_tag => read(bytes).ok().map(Self::$float),)*
                    $($other_tag => read(bytes).ok().map(Self::$other),)*
                    _ => None,
                }
            }
        }

        delegate!(Display: Text $($integer)* $($float)* $($other)*);
        delegate!(Debug: Text $($integer)* $($float)* $($other)*);
        delegate!(LowerExp: $($integer)* $($float)*);
        delegate!(UpperExp: $($integer)* $($float)*);
        delegate!(LowerHex: $($integer)*);
        delegate!(UpperHex: $($integer)*);
        delegate!(Binary: $($integer)*);
        delegate!(Octal: $($integer)*);
    };
}

for_each_scalar!(define_printed);

impl Printed {
    /// The value as a width or a precision, which formatting limits to 16 bits.
    pub fn count(&self) -> usize {
        match self {
            Self::Usize(count) => (*count).min(usize::from(u16::MAX)),
            _ => unreachable!("`println!` checks the format against the types"),
        }
    }
}

/// Prints the lines in `words`, of the `claimed` words that kernels wanted to send.
pub(crate) fn flush(mut words: &[u64], claimed: u64) {
    while let [id, len, ..] = *words
        && len as usize >= LINE_HEADER_WORDS
        && let Some((line, rest)) = words.split_at_checked(len as usize)
    {
        if let Some(text) = render(id, &line[LINE_HEADER_WORDS..]) {
            println!("{text}");
        }
        words = rest;
    }
    if claimed > PRINT_WORDS as u64 {
        eprintln!("kernite: kernels printed over 1 MiB between two waits; the rest was dropped");
    }
}

fn render(id: u64, mut words: &[u64]) -> Option<String> {
    let format = inventory::iter::<Format>().find(|format| format.id == id)?;
    let mut values = Vec::new();
    while let Some((&head, rest)) = words.split_first() {
        let len = (head >> 8) as usize;
        let (value, rest) = rest.split_at_checked(len.div_ceil(8))?;
        values.push(Printed::decode(head as u8, &bytemuck::cast_slice(value)[..len])?);
        words = rest;
    }
    Some((format.render)(&values))
}
