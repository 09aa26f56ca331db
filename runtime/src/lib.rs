//! Kernite turns ordinary Rust into GPU kernels, during `cargo build`, on stable Rust.
//!
//! ```
//! use kernite::prelude::*;
//!
//! #[kernel]
//! fn saxpy(a: f32, x: &[f32], y: Disjoint<f32>) {
//!     for (i, y) in y {
//!         *y += a * x[i];
//!     }
//! }
//!
//! fn main() -> kernite::Result<()> {
//!     let device = Device::best()?;
//! #   let device = Device::cpu();
//!     let x = device.upload(&[1.0, 2.0, 3.0])?;
//!     let mut y = device.upload(&[10.0, 20.0, 30.0])?;
//!     saxpy::launch(&device, Grid::cover(3), 2.0, &x, &mut y)?;
//!     assert_eq!(y.to_vec()?, [12.0, 24.0, 36.0]);
//!     Ok(())
//! }
//! ```
//!
//! | For | See |
//! | --- | --- |
//! | Writing a kernel | [`macro@kernel`], [`Disjoint`], [`NdView`], [`Slot`], [`shared!`], [`Constant`] |
//! | Inside it | [`thread`], [`warp`], [`block`], [`grid`], [`maths`], [`bytes`], [`matrix`], [`println!`] |
//! | Tiles at the speed of the tensor cores | [`pipeline`], [`warpgroup`], [`TensorMap`], [`cluster`] |
//! | Launching it | [`Device`], [`Buffer`], [`DeviceSlice`], [`Grid`], [`Error`] |
//! | Random numbers | [`random`] |
//! | Filtered lookups | [`Texture`], [`Sampler`], [`Sampling`] |
//! | Sorting, scanning and reducing a buffer | [`algorithms`] |
//! | Overlap and replay | [`Stream`], [`Event`], [`Pinned`], [`Managed`], [`Graph`] |
//! | Choosing kernels at run time | [`Kernel`], [`KernelTable`], [`specialize!`], [`tune`], [`Resident`] |
//! | Seeing which entry point runs | [`Verdict`] |
//! | C++ and other libraries | [`Program`], [`Loan`], [`Device::adopt_stream`] |
//! | Finding races | [`Device::checker`] |
//!
//! The feature `half` adds 16-bit floats, `cudarc-0_19` conversions to cudarc's types, and `python`
//! the tensors of PyTorch, JAX, CuPy and NumPy. `hip-link` links HIP instead of loading it, and
//! `system-llvm` builds with the system's LLVM.

pub mod algorithms;
mod backend;
mod dim;
mod error;
mod host;
mod image;
mod kernel;
pub mod random;

pub use bytemuck::Pod;
pub use kernite_macros::{
    DeviceCopy, Globals, KernelArgs, constant, embed_kernels, kernel, println, specialize,
};

pub use backend::cpu::options::CpuOptions;
pub use backend::info::{CachePreference, DeviceInfo, DeviceKind, Resources};
pub use dim::Dim3;
pub use error::{Error, ErrorKind, Fault, Result};
pub use host::constants::globals::{Bindable, Field, Globals, Resident};
pub use host::constants::{Constant, ConstantGuard};
pub use host::cpp::binary::Binary;
pub use host::cpp::source::Source;
pub use host::cpp::{Function, Program};
pub use host::device::Device;
pub use host::graph::{Graph, Recorder};
pub use host::interop::Loan;
#[cfg(feature = "cudarc-0_19")]
pub use host::interop::cudarc as cudarc_0_19;
#[cfg(feature = "python")]
pub use host::interop::python;
pub use host::launch::args::{Args, Argument};
pub use host::launch::grid::Grid;
pub use host::launch::handle::Kernel;
pub use host::launch::occupancy::Occupancy;
pub use host::launch::table::{KernelTable, TableEntry};
pub use host::launch::verdict::Verdict;
pub use host::memory::buffer::Buffer;
pub use host::memory::managed::Managed;
pub use host::memory::matrix::{Matrix, MatrixMut};
pub use host::memory::pinned::Pinned;
pub use host::memory::pointer::DevicePtr;
pub use host::memory::reshape::{RowsMut, Shaped};
pub use host::memory::slice::DeviceSlice;
pub use host::memory::view::{View, ViewMut};
pub use host::stream::Stream;
pub use host::stream::event::Event;
pub use host::stream::queue::Queue;
pub use host::texture::Texture;
pub use host::tuning::tune;
pub use image::catalog::{ImageInfo, KernelInfo, kernels};
pub use image::unproved::{Check, Unproved};
pub use kernel::atomic::{AtomicF32, AtomicF64};
pub use kernel::carve::SharedArrays;
pub use kernel::columns::{Column, DisjointColumns};
pub use kernel::device_copy::DeviceCopy;
pub use kernel::disjoint::{Disjoint, DisjointIter};
#[cfg(feature = "half")]
pub use kernel::half_pair::HalfPair;
pub use kernel::nd_view::{NdView, View2, View3};
pub use kernel::packet::{Packable, Packet};
pub use kernel::rows::{DisjointRows, DisjointTiles, Tile};
pub use kernel::shared::Shareable;
pub use kernel::shared_tile::SharedTile;
pub use kernel::slot::Slot;
pub use kernel::tensor_map::{Corner, TensorMap, TensorMapMut};
pub use kernel::texture::Sampler;
pub use kernel::texture::sampling::{Edge, Sampling};
pub use kernel::texture::texel::Texel;
pub use kernel::{
    async_copy, block, bytes, cluster, grid, hint, maths, matrix, pipeline, target, thread, warp,
    warpgroup,
};

/// The names that most programs need.
pub mod prelude {
    pub use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, Ordering};

    pub use crate::{
        AtomicF32, AtomicF64, Buffer, Device, DeviceCopy, DeviceSlice, Disjoint, DisjointColumns,
        DisjointRows, DisjointTiles, Grid, KernelArgs, Packet, Queue as _, Slot, View2, View3,
        algorithms, block, constant, embed_kernels, grid, shared, thread, warp,
    };
    pub use kernite_macros::kernel;
}

/// What the macros' expansions call. Not a public interface.
#[doc(hidden)]
pub mod __private {
    pub use inventory;
    pub use kernite_abi::{DEFAULT_RECURSION_BYTES, Descriptor, Language, Options};
    pub use kernite_macros::__replace_with as replace_with;

    pub use crate::backend::cpu::looping::loop_over_threads;
    pub use crate::host::constants::globals::{field_type, new_field, require_globals};
    pub use crate::host::constants::{ConstantEntry, new_constant};
    pub use crate::host::launch::args::{AsItIs, Erase, Given, Kind, Passing};
    pub use crate::host::launch::handle::{handle, parameter};
    pub use crate::host::launch::packer::Packer;
    pub use crate::host::launch::param::{Arg, Param, Returns, require_param};
    pub use crate::host::launch::{block_shape, cluster_size, describe, launch, no_instance};
    pub use crate::image::anchor::{Embedded, of_bundle};
    pub use crate::image::declarations::{Declared, declare};
    pub use crate::image::print::{Format, Printed};
    pub use crate::image::proof::with_general_entries;
    pub use crate::image::registry::{Bundle, Compiled, HostImage, Image, Site};
    pub use crate::kernel::foreign::{
        Lacks, Leaf, PlainBuffer, PlainValue, Probe, StandIn, require_plain,
    };
    pub use crate::kernel::intrinsics::assume_no_panics;
    pub use crate::kernel::native::{Operation, run_native};
    pub use crate::kernel::print::{Printable, print};
    pub use crate::kernel::shared::shared;
}
