//! Operations that only one vendor has: the user's assembly, and those that the library names.

use core::mem::MaybeUninit;

use kernite_abi::{Language, Native};

use super::intrinsics;

/// Runs inline PTX: `ptx!("add.u32 $0, $1, $2;", a, b)`. It must be in an `unsafe` block.
///
/// `$0` and so on are the results, and then the inputs. The results are the macro's value, whose
/// type must be known: `()`, an operand, or a tuple of operands. An operand is an integer of 16, 32
/// or 64 bits, a float, or a raw pointer, which is a generic address. There can be 16 of each.
///
/// The assembly may read and write memory, and is never moved, copied or removed. The build fails
/// if an AMD image can reach it, and the CPU device panics there, so branch on
/// [`target::current`](crate::target::current) first:
///
/// ```
/// use kernite::target::{self, Target};
///
/// fn reverse(bits: u32) -> u32 {
///     match target::current() {
///         // SAFETY: these instructions touch only their operands.
///         Target::Nvidia(_) => unsafe { kernite::ptx!("brev.b32 $0, $1;", bits) },
///         Target::Amd(_) => unsafe { kernite::amdgpu!("v_bfrev_b32 $0, $1", bits) },
///         _ => bits.reverse_bits(),
///     }
/// }
/// # assert_eq!(reverse(1), 1 << 31);
/// ```
#[macro_export]
macro_rules! ptx {
    ($text:expr $(, $input:expr)* $(,)?) => { $crate::__native!(Ptx, $text $(, $input)*) };
}

/// Runs inline AMDGPU assembly, with every operand in vector registers. Otherwise as [`ptx!`].
#[macro_export]
macro_rules! amdgpu {
    ($text:expr $(, $input:expr)* $(,)?) => { $crate::__native!(Amdgpu, $text $(, $input)*) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __native {
    ($language:ident, $text:expr $(, $input:expr)*) => {{
        enum __KerniteOperation {}
        impl $crate::__private::Operation for __KerniteOperation {
            const LANGUAGE: $crate::__private::Language = $crate::__private::Language::$language;
            const TEXT: &'static str = $text;
        }
        $crate::__private::run_native::<__KerniteOperation, _, _>(($($input,)*))
    }};
}

/// Calls the function `$name` of the vendor's `native.ll`.
macro_rules! named {
    ($name:literal $(, $input:expr)*) => { crate::__native!(Named, $name $(, $input)*) };
}
pub(crate) use named;

/// Stands for the text of an operation, which must be a constant where it is run.
pub trait Operation {
    /// What the text is.
    const LANGUAGE: Language;
    /// The operation.
    const TEXT: &'static str;
}

/// Runs `Text` on `inputs`.
///
/// # Safety
///
/// The operation must be sound for these operands, and must write every output.
#[inline(always)]
#[track_caller]
pub unsafe fn run_native<Text: Operation, Outputs: Operands, Inputs: Operands>(
    inputs: Inputs,
) -> Outputs {
    let operation = const {
        &Native {
            language: Text::LANGUAGE,
            text: Text::TEXT,
            outputs: Outputs::TYPES,
            inputs: Inputs::TYPES,
        }
    };
    let mut words = Then(MaybeUninit::<Outputs::Words>::uninit(), inputs.into_words());
    // SAFETY: the words are as the operation describes them, and the caller vouches for the rest.
    unsafe {
        intrinsics::native(operation, (&raw mut words).cast());
        Outputs::from_words(words.0.assume_init())
    }
}

/// An operand, in eight bytes.
#[repr(C, align(8))]
pub struct Word<T>(T);

/// One run of words after another.
#[repr(C)]
pub struct Then<A, B>(A, B);

/// What fits in a register.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an operand of assembly",
    note = "an operand is an integer of 16, 32 or 64 bits, a float or a raw pointer"
)]
pub trait Operand {
    const TYPE: u8;
}

/// An operand, or a tuple of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the result of assembly",
    note = "a result is `()`, an integer of 16, 32 or 64 bits, a float, a raw pointer or a tuple of those"
)]
pub trait Operands {
    const TYPES: &'static [u8];
    type Words;

    fn into_words(self) -> Self::Words;
    fn from_words(words: Self::Words) -> Self;
}

macro_rules! operands {
    ($($letter:literal: $($type:ty $([$generic:ident])?),*;)*) => {$($(
        impl<$($generic)?> Operand for $type {
            const TYPE: u8 = $letter;
        }
    )*)*};
}

operands! {
    b'h': u16, i16;
    b'r': u32, i32;
    b'l': u64, i64, usize, isize;
    b'f': f32;
    b'd': f64;
    b'p': *const T [T], *mut T [T];
}

impl<T: Operand> Operands for T {
    const TYPES: &'static [u8] = &[T::TYPE];
    type Words = Word<T>;

    #[inline(always)]
    fn into_words(self) -> Word<T> {
        Word(self)
    }

    #[inline(always)]
    fn from_words(word: Word<T>) -> T {
        word.0
    }
}

impl Operands for () {
    const TYPES: &'static [u8] = &[];
    type Words = ();

    #[inline(always)]
    fn into_words(self) {}

    #[inline(always)]
    fn from_words((): ()) {}
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        impl<$first: Operand, $($rest: Operand),*> Operands for ($first, $($rest,)*) {
            const TYPES: &'static [u8] = &[$first::TYPE, $($rest::TYPE),*];
            type Words = Then<Word<$first>, <($($rest,)*) as Operands>::Words>;

            #[inline(always)]
            fn into_words(self) -> Self::Words {
                let ($first, $($rest,)*) = self;
                Then(Word($first), ($($rest,)*).into_words())
            }

            #[inline(always)]
            fn from_words(Then(Word($first), rest): Self::Words) -> Self {
                let ($($rest,)*) = <($($rest,)*)>::from_words(rest);
                ($first, $($rest,)*)
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P);
