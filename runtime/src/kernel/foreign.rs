//! Lets other crates' `Pod` types cross to a device, although they cannot be `DeviceCopy`.
//!
//! One trait cannot cover every `Pod` and also tuples, `Option`s and derived types. So the macros,
//! which see a type as it is written, ask of each part which of the two it is, and name the answer.

use core::marker::PhantomData;

use crate::{DeviceCopy, Pod};

/// A type that holds no pointer. `Why` has its shape, with a [`Leaf`] for each part.
///
/// # Safety
///
/// As for [`DeviceCopy`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to a device",
    label = "neither `DeviceCopy` nor `Pod`",
    note = "a device cannot follow the host's pointers: pass data in a `Buffer`",
    note = "for a struct or enum of plain values, add `#[derive(Clone, Copy, DeviceCopy)]`",
    note = "another crate's type must be `bytemuck::Pod`, which often takes its `bytemuck` feature"
)]
pub unsafe trait Plain<Why>: Copy + Send + Sync + 'static {}

/// Says that a part of a type is [`Pod`], or else [`DeviceCopy`].
pub struct Leaf<const IS_POD: bool>;

macro_rules! plain {
    ($([$($generics:tt)*] $type:ty: $why:ty),* $(,)?) => {$(
        // SAFETY: the bounds rule out a pointer in each part.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Plain<$why> for $type {}
    )*};
}

macro_rules! tuples {
    () => {};
    ($first:ident $why:ident $(, $rest:ident $whys:ident)*) => {
        plain! {
            [$first: Plain<$why>, $why $(, $rest: Plain<$whys>, $whys)*]
            ($first, $($rest),*): ($why, $($whys),*)
        }
        tuples!($($rest $whys),*);
    };
}

tuples!(A M, B N, C O, D P, E Q, F R, G S, H T, I U, J V, K W, L X);
plain! {
    [T: DeviceCopy] T: Leaf<false>,
    [T: Pod + Send + Sync] T: Leaf<true>,
    [T: Plain<Why>, Why, const N: usize] [T; N]: [Why; 1],
    [T: Plain<Why>, Why] Option<T>: Option<Why>,
    [T: Plain<A>, A, E: Plain<B>, B] Result<T, E>: Result<A, B>,
}

/// Compiles only for a field that holds no pointer.
pub const fn require_plain<T: Plain<Why>, Why>() {}

/// Stands for the value `T`, which is `Plain<Why>`.
pub struct PlainValue<T, Why>(pub(crate) T, pub(crate) PhantomData<Why>);

/// Stands for the buffer `B`, whose elements are `Plain<Why>`.
pub struct PlainBuffer<B, Why>(PhantomData<(B, Why)>);

/// Chooses `Other` if a type has a foreign part. Errors about the rest thus name the type itself.
pub trait StandIn<const IS_FOREIGN: bool, Other> {
    /// The choice.
    type Output;
}

impl<T, Other> StandIn<false, Other> for T {
    type Output = T;
}

impl<T, Other> StandIn<true, Other> for T {
    type Output = Other;
}

/// Tells which traits `T` has. A constant of its own hides that of [`Lacks`] where its bound holds.
pub struct Probe<T: ?Sized>(PhantomData<T>);

#[allow(missing_docs)]
impl<T: Pod> Probe<T> {
    pub const IS_POD: bool = true;
}

#[allow(missing_docs)]
impl<T: DeviceCopy> Probe<T> {
    pub const IS_DEVICE_COPY: bool = true;
}

/// The answers of a [`Probe`] for a type without the traits.
#[allow(missing_docs)]
pub trait Lacks {
    const IS_POD: bool = false;
    const IS_DEVICE_COPY: bool = false;
}

impl<T: ?Sized> Lacks for Probe<T> {}
