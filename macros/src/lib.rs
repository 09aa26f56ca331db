//! Kernite's procedural macros. Use them through the `kernite` crate.

mod bounds;
mod constant;
mod declaration;
mod device_copy;
mod embed;
mod foreign;
mod globals;
mod kernel;
mod kernel_args;
mod param;
mod print;
mod report;
mod specialize;
mod syntax;

use proc_macro::TokenStream;

/// Makes a function a kernel: compiles it for GPUs, and gives it a typed `launch`.
///
/// `name::launch(&device, grid, arguments…)` runs the function once for each thread of the grid.
/// A generic kernel is launched as `name::<7, 8>::launch(…)`, and is compiled for each instance
/// that the crate launches. `name::kernel()` is the kernel as a value. The function itself stays an
/// ordinary one.
///
/// | Parameter | Argument | Meaning |
/// | --- | --- | --- |
/// | `&[T]` | `&buffer` | read only |
/// | `View2<T>`, `View3<T>` | `buffer.shaped((width, …))?` | likewise, by coordinates |
/// | `Disjoint<T>` | `&mut buffer` | this thread's share, as `(index, &mut T)` |
/// | `DisjointRows<T>`, `DisjointTiles<T, W, H>` | `buffer.rows_mut(width)?` | likewise, in 2D |
/// | `DisjointColumns<T>` | `buffer.rows_mut(len)?` | element `i` of each plane |
/// | `TensorMap<T, R, C>`, `TensorMapMut<T, R, C>` | `buffer.matrix(rows, columns)?`, `matrix_mut` | a matrix, to copy in tiles |
/// | `&[Slot<T>]` | `&mut buffer` | cells that any thread may `get` and `set` |
/// | `&[AtomicU32]`, … | `&mut buffer` of `u32`, … | atomics |
/// | `T: DeviceCopy`, or `T: Pod` | the value | a copy for each thread |
/// | `F: Fn(..) + Copy + Send + Sync + 'static` | a closure | a copy, with its captures |
/// | a struct `S` that derives `KernelArgs` | `SArgs { … }` | each field as above |
/// | `*const T`, `*mut T` | a `DevicePtr<T>` | in an `unsafe fn`, whose launch is unsafe |
///
/// A generic kernel may leave out `DeviceCopy`, `Pod` and a closure's bounds but `Fn`. One that takes
/// another crate's `Pod` type for a type parameter must bound that by `Pod`.
///
/// | Option | Meaning |
/// | --- | --- |
/// | `block = 256`, `block = (Q, Q, 1)` | The only block shape. It makes the code faster. |
/// | `min_blocks = 4` | Use few enough registers for a multiprocessor to hold this many blocks. |
/// | `cluster = 2` | So many blocks along x run at once, and can use each other's shared memory. |
/// | `exact` | Multiplies and adds do not fuse, so basic arithmetic equals the CPU's. |
/// | `fast_math` | `f32` functions and division may use the hardware's approximations. |
/// | `stack = 65536` | The bytes of stack that recursion may use. The default is 8192. |
///
/// ```
/// # use kernite::prelude::*;
/// # let device = Device::cpu();
/// #[kernel]
/// fn gather<T: Copy>(from: &[T], places: &[usize], to: Disjoint<T>) {
///     for (i, value) in to {
///         *value = from[places[i]];
///     }
/// }
///
/// let (from, places) = (device.upload(&[0.5, 1.5])?, device.upload(&[1, 1, 0])?);
/// let mut to = device.zeroed(3)?;
/// gather::<f32>::launch(&device, Grid::cover(3), &from, &places, &mut to)?;
/// assert_eq!(to.to_vec()?, [1.5, 1.5, 0.5]);
/// # Ok::<(), kernite::Error>(())
/// ```
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    let additions = kernel::additions(options.into(), function.clone().into());
    TokenStream::from_iter([kernel::with_generics(function), additions.into()])
}

/// Puts a static in the constant memory of each device: CUDA's `__constant__`.
///
/// `#[constant] static B: [f64; 256] = [0.0; 256];` has the type `Constant<[f64; 256]>`. Kernels
/// read it as the array, and the host writes it for one device at a time.
/// [`Constant`](struct.Constant.html) has the methods and an example.
#[proc_macro_attribute]
pub fn constant(options: TokenStream, item: TokenStream) -> TokenStream {
    constant::expand(options.into(), item.into()).into()
}

/// Compiles the instances of other crates' generic kernels that this crate launches.
///
/// Write it once in a crate that has no `#[kernel]` of its own.
#[proc_macro]
pub fn embed_kernels(input: TokenStream) -> TokenStream {
    syn::parse_macro_input!(input as syn::parse::Nothing);
    embed::Expansion::begin().finish(proc_macro2::TokenStream::new()).into()
}

/// Prints a line from a kernel, on any device. The format is that of `std::println!`.
///
/// It takes numbers, `bool`, `char` and `str`. Lines appear on standard output by the time that
/// the host next waits or reads, and up to 1 MiB of values is kept between two waits.
///
/// # Panics
///
/// Outside a launch.
#[proc_macro]
pub fn println(input: TokenStream) -> TokenStream {
    print::expand(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Implements `DeviceCopy` for a type whose fields all have it, or are `bytemuck::Pod`.
///
/// A field that is only `Pod` needs `#[device_copy(pod)]` if its type names a generic parameter.
#[proc_macro_derive(DeviceCopy, attributes(device_copy))]
pub fn derive_device_copy(item: TokenStream) -> TokenStream {
    let expanded = declaration::parse(item.into()).map(device_copy::expand);
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets a struct of buffers and values be one parameter of a kernel.
///
/// The host passes the struct's twin, whose name ends in `Args`. Each field can be of any type that
/// a parameter can, but for a closure.
///
/// ```
/// # use kernite::prelude::*;
/// # let device = Device::cpu();
/// #[derive(KernelArgs)]
/// struct Mesh<'a> {
///     points: Disjoint<'a, f32>,
///     scale: f32,
/// }
///
/// #[kernel]
/// fn stretch(mesh: Mesh) {
///     for (_, point) in mesh.points {
///         *point *= mesh.scale;
///     }
/// }
///
/// let mut points = device.upload(&[1.0, 2.0])?;
/// stretch::launch(&device, Grid::cover(2), MeshArgs { points: &mut points, scale: 3.0 })?;
/// assert_eq!(points.to_vec()?, [3.0, 6.0]);
/// # Ok::<(), kernite::Error>(())
/// ```
#[proc_macro_derive(KernelArgs)]
pub fn derive_kernel_args(item: TokenStream) -> TokenStream {
    let expanded = declaration::parse(item.into()).and_then(kernel_args::expand);
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets a struct with `Resident` buffers be the type of a `#[constant]`.
///
/// Its other fields are `DeviceCopy`, or such structs themselves. The host updates one field at a
/// time, with `set_field` and `bind`.
#[proc_macro_derive(Globals)]
pub fn derive_globals(item: TokenStream) -> TokenStream {
    let expanded = declaration::parse(item.into()).and_then(|item| globals::expand(&item));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Picks a const-generic instance by run-time values.
///
/// `specialize!((p, q), [(2, 3), (7, 8)], |P, Q| interp::<P, Q>::launch(…))` compiles the body once
/// for each listed case, with `P` and `Q` as constants, and runs the one that equals `(p, q)`. The
/// body gives a `Result`. If no case matches, the error lists them.
///
/// A constant is a `usize` unless it has a type, as in `|N, WIDE: bool|`. In a case, a range of
/// integer literals stands for each of its values: `[(2..=8, false), (8, true)]`.
#[proc_macro]
pub fn specialize(input: TokenStream) -> TokenStream {
    specialize::expand(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Replaces the item that it is on with the `items` in its parentheses.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn __replace_with(items: TokenStream, _: TokenStream) -> TokenStream {
    items
}

/// The body of the child process that runs LLVM.
#[doc(hidden)]
#[proc_macro]
pub fn __generate_images(_: TokenStream) -> TokenStream {
    kernite_codegen::serve()
}
