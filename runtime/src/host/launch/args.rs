//! Arguments whose types are checked at run time.

use std::alloc::Layout;
use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::packer::{PackedBytes, Packer};
use super::param::{PackedSlice, Source};
use crate::backend::{Call, EntryPoint};
use crate::dim::Shape;
use crate::kernel::foreign::{Leaf, Plain, PlainValue};
use crate::kernel::shared_tile::Panels;
use crate::{
    Buffer, DeviceCopy, DevicePtr, DeviceSlice, Managed, Pinned, Pod, Result, View, ViewMut,
};

/// Makes [`Args`] of what a kernel's `launch` would take: `args![2.0_f32, &x, &mut y]`.
#[macro_export]
macro_rules! args {
    ($($argument:expr),* $(,)?) => {
        // A `match` keeps the argument's temporaries, which a block would drop.
        $crate::Args::new()$(.with(match $crate::__private::Given($argument) {
            given => {
                #[allow(unused_imports)]
                use $crate::__private::AsItIs as _;
                given.into_argument()
            }
        }))*
    };
}

/// An expression in [`args!`](crate::args). Its own method hides that of [`AsItIs`] for a `Pod`.
pub struct Given<T>(pub T);

impl<T: Pod> Given<T> {
    /// The value, as an [`Argument`] although it may not be [`DeviceCopy`].
    pub fn into_argument(self) -> PlainValue<T, Leaf<true>> {
        PlainValue(self.0, PhantomData)
    }
}

/// Unwraps a [`Given`] that is not `Pod`.
pub trait AsItIs<T> {
    /// The value itself.
    fn into_argument(self) -> T;
}

impl<T> AsItIs<T> for Given<T> {
    fn into_argument(self) -> T {
        self.0
    }
}

/// The arguments of one launch of a kernel that is chosen at run time. See [`args!`](crate::args).
///
/// The borrow checker still keeps one buffer from being both an input and an output.
#[derive(Default)]
pub struct Args<'a>(pub(crate) Vec<Item<'a>>);

type Pack<'a> = Box<dyn FnOnce(&mut Packer<'_>, *mut u8) -> Result<()> + 'a>;

pub(crate) struct Item<'a> {
    pub kind: Kind,
    layout: Layout,
    /// Writes the packed argument to a place that has its layout.
    pub pack: Pack<'a>,
}

impl<'a> Args<'a> {
    /// No arguments.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an argument.
    #[must_use]
    pub fn with<A: Argument + 'a>(mut self, argument: A) -> Self {
        let pack = move |packer: &mut Packer<'_>, place: *mut u8| {
            // SAFETY: the place has the packed argument's layout.
            argument
                .pack_argument(packer)
                .map(|packed| unsafe { place.cast::<A::Packed>().write(packed) })
        };
        self.0.push(Item {
            kind: A::KIND,
            layout: Layout::new::<A::Packed>(),
            pack: Box::new(pack),
        });
        self
    }

    /// Packs each argument as a parameter of its own, as C++ takes them.
    pub(crate) fn into_parameters(self, packer: &mut Packer<'_>) -> Result<Parameters> {
        let mut parameters = Parameters::default();
        for Item { layout, pack, .. } in self.0 {
            let value = PackedBytes::new(layout.size(), layout.align());
            pack(packer, value.start())?;
            parameters.addresses.push(value.start());
            parameters.sizes.push(layout.size());
            parameters.values.push(value);
        }
        Ok(parameters)
    }
}

impl fmt::Debug for Args<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|item| item.kind.to_string())).finish()
    }
}

/// The packed arguments of a C++ kernel.
#[derive(Default)]
pub(crate) struct Parameters {
    addresses: Vec<*const u8>,
    sizes: Vec<usize>,
    values: Vec<PackedBytes>,
}

// SAFETY: the addresses are those of the values, which may be sent.
unsafe impl Send for Parameters {}
// SAFETY: the addresses are those of the values, which may be shared.
unsafe impl Sync for Parameters {}

impl Parameters {
    pub fn call<'a>(&'a self, entry: &'a EntryPoint, shape: Shape) -> Call<'a> {
        Call::Foreign { entry, shape, parameters: &self.addresses, sizes: &self.sizes }
    }
}

/// What the host passes for a parameter, as far as a launch can tell.
#[derive(Clone, Copy)]
pub struct Kind {
    passing: Passing,
    id: TypeId,
    name: fn() -> &'static str,
    pub(crate) size: usize,
    /// What a tensor map copies at a time. Its argument does not know that.
    pub(crate) tile: Option<Panels>,
}

/// How a [`Kind`]'s type is passed.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Passing {
    Value,
    Read,
    Write,
    Rows,
    Shaped(usize),
    Matrix,
    MatrixMut,
    Texture(usize),
    Pointer,
}

impl Kind {
    /// A value of `T`, or a buffer of or a pointer to it.
    pub const fn of<T: 'static>(passing: Passing) -> Self {
        Self {
            passing,
            id: TypeId::of::<T>(),
            name: type_name::<T>,
            size: size_of::<T>(),
            tile: None,
        }
    }

    pub(crate) const fn in_tiles(self, tile: Panels) -> Self {
        Self { tile: Some(tile), ..self }
    }

    /// Whether a parameter of this kind takes `argument`. If so, both are packed alike.
    pub(crate) fn accepts(self, argument: Self) -> bool {
        let reborrows = (self.passing, argument.passing) == (Passing::Read, Passing::Write);
        self == argument || (reborrows && self.id == argument.id)
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        (self.passing, self.id) == (other.passing, other.id)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = (self.name)();
        match self.passing {
            Passing::Value => f.write_str(name),
            Passing::Read => write!(f, "&Buffer<{name}>"),
            Passing::Write => write!(f, "&mut Buffer<{name}>"),
            Passing::Rows => write!(f, "RowsMut<{name}>"),
            Passing::Shaped(axes) => write!(f, "Shaped<{name}, {axes}>"),
            Passing::Matrix => write!(f, "Matrix<{name}>"),
            Passing::MatrixMut => write!(f, "MatrixMut<{name}>"),
            Passing::Texture(axes) => write!(f, "&Texture<{name}, {axes}>"),
            Passing::Pointer => write!(f, "DevicePtr<{name}>"),
        }
    }
}

/// What [`Args`] can hold: a [`DeviceCopy`] value, a `&` or `&mut` to a buffer or a view, a
/// [`DevicePtr`], a `&` to a [`Texture`](crate::Texture), or the host's side of a `KernelArgs` struct.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of a kernel",
    note = "pass `&buffer`, `&mut buffer` or a `DeviceCopy` value; `args!` also takes a `Pod`"
)]
pub trait Argument: Erase {}

#[diagnostic::do_not_recommend]
impl<A: Erase> Argument for A {}

/// An argument that knows which parameters take it.
///
/// # Safety
///
/// It must be packed as the [`Param`](super::param::Param)s of that kind pack theirs.
pub unsafe trait Erase {
    /// What it is.
    const KIND: Kind;
    /// What is copied to the device.
    type Packed: Copy;

    /// Packs it for a launch.
    fn pack_argument(self, packer: &mut Packer<'_>) -> Result<Self::Packed>;
}

// SAFETY: a value is packed as itself.
unsafe impl<T: DeviceCopy> Erase for T {
    const KIND: Kind = Kind::of::<T>(Passing::Value);
    type Packed = T;

    fn pack_argument(self, _: &mut Packer<'_>) -> Result<T> {
        Ok(self)
    }
}

// SAFETY: the value inside is packed as itself.
unsafe impl<T: Plain<Why>, Why> Erase for PlainValue<T, Why> {
    const KIND: Kind = Kind::of::<T>(Passing::Value);
    type Packed = T;

    fn pack_argument(self, _: &mut Packer<'_>) -> Result<T> {
        Ok(self.0)
    }
}

// SAFETY: a pointer is packed as its address.
unsafe impl<T: 'static> Erase for DevicePtr<T> {
    const KIND: Kind = Kind::of::<T>(Passing::Pointer);
    type Packed = usize;

    fn pack_argument(self, _: &mut Packer<'_>) -> Result<usize> {
        Ok(self.addr())
    }
}

macro_rules! buffer_arguments {
    ($passing:ident: $($type:ty),*) => {$(
        // SAFETY: every buffer is packed as a `PackedSlice`, and only a `&mut` is written.
        unsafe impl<T: 'static> Erase for $type {
            const KIND: Kind = Kind::of::<T>(Passing::$passing);
            type Packed = PackedSlice;

            fn pack_argument(self, packer: &mut Packer<'_>) -> Result<PackedSlice> {
                PackedSlice::new(Source::<T>::slice(&self), Passing::$passing, packer)
            }
        }
    )*};
}

buffer_arguments! {
    Read: &DeviceSlice<T>, &Buffer<T>, &Pinned<T>, &View<'_, T>, &ViewMut<'_, T>, &Arc<Buffer<T>>
}
buffer_arguments!(Write: &mut DeviceSlice<T>, &mut Buffer<T>, &mut Pinned<T>, &mut ViewMut<'_, T>);
buffer_arguments!(Read: &Managed<T>);
buffer_arguments!(Write: &mut Managed<T>);
