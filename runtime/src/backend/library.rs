//! Tables of a vendor's C functions.
//!
//! A missing function is an error when the table is filled, not a panic when it is called. Status
//! codes stay integers, as a newer library has codes that no older enum lists.

use std::error::Error;
use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::ptr;

use libloading::Library;

/// An object of a vendor's library: a stream, an event, a module…
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub struct Handle(pub *mut c_void);

// SAFETY: the vendors' objects may be used from any thread.
unsafe impl Send for Handle {}
// SAFETY: the vendors synchronise calls on one object.
unsafe impl Sync for Handle {}

impl Handle {
    pub const NULL: Self = Self(ptr::null_mut());
}

/// A function and the vendor's name for it.
pub struct Symbol<F> {
    pub name: &'static str,
    pub function: F,
}

/// The size of a C type, and that of what it points to, or 0 if that is opaque.
pub type Width = (usize, usize);

/// Gives the address of a function, from its name and the widths of its result and parameters.
pub type Resolver<'a> = &'a mut dyn FnMut(&'static str, &[Width]) -> Option<*const c_void>;

impl<F: Prototype> Symbol<F> {
    /// # Safety
    ///
    /// The address that `resolve` gives must be that of an `F`, which stays loaded.
    pub unsafe fn find(name: &'static str, resolve: Resolver<'_>) -> Result<Self, String> {
        let address = resolve(name, F::WIDTHS).filter(|address| !address.is_null());
        let address = address.ok_or_else(|| format!("it has no function {name}"))?;
        // SAFETY: the caller vouches for the type.
        Ok(Self { name, function: unsafe { std::mem::transmute_copy(&address) } })
    }
}

/// Fills a table of [`Symbol`]s, under the contract of [`Symbol::find`].
macro_rules! bind {
    ($resolve:expr, $table:ident { $($field:ident: $name:ident),* $(,)? $(; $($others:tt)*)? }) => {
        $table {
            $($field: $crate::backend::library::Symbol::find(stringify!($name), $resolve)?,)*
            $($($others)*)?
        }
    };
}
pub(super) use bind;

/// Declares a table of [`Symbol`]s that return a status.
macro_rules! table {
    (
        $(#[$doc:meta])*
        $table:ident { $($field:ident($($parameter:ty),*),)* $(; $($others:tt)*)? }
    ) => {
        $(#[$doc])*
        pub struct $table {
            $(pub $field: $crate::backend::library::Symbol<
                unsafe extern "C" fn($($parameter),*) -> std::ffi::c_int
            >,)*
            $($($others)*)?
        }
    };
}
pub(super) use table;

/// A type in a C prototype.
pub trait CType: Sized {
    const WIDTH: Width = (size_of::<Self>(), 0);
}

impl CType for Handle {}
impl CType for i32 {}
impl CType for u32 {}
impl CType for u64 {}
impl CType for usize {}
impl<T: Copy> CType for MaybeUninit<T> {}
impl<T> CType for *const T {
    const WIDTH: Width = (size_of::<Self>(), size_of::<T>());
}
impl<T> CType for *mut T {
    const WIDTH: Width = <*const T>::WIDTH;
}

/// A pointer to a C function. The tests compare its widths with the vendor's headers.
pub trait Prototype: Copy {
    const WIDTHS: &[Width];
}

macro_rules! prototypes {
    () => {
        impl<R: CType> Prototype for unsafe extern "C" fn() -> R {
            const WIDTHS: &[Width] = &[R::WIDTH];
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<R: CType, $first: CType, $($rest: CType),*> Prototype
            for unsafe extern "C" fn($first, $($rest),*) -> R
        {
            const WIDTHS: &[Width] = &[R::WIDTH, $first::WIDTH, $($rest::WIDTH),*];
        }
        prototypes!($($rest)*);
    };
}

prototypes!(A B C D E F G H I J K L);

/// Where a vendor installs a library.
pub struct Location {
    /// What to install to get it.
    pub product: &'static str,
    /// The file's names, the best first.
    pub names: &'static [&'static str],
    /// The variables that can name the installation, and its usual place.
    pub root_variables: &'static [&'static str],
    pub default_root: &'static str,
}

impl Location {
    /// Whether there is such a library, even one that does not load.
    pub fn is_installed(&self) -> bool {
        !matches!(self.search(), Err(None))
    }

    pub fn open(&self) -> Result<&'static Library, String> {
        self.search().map_err(|why| {
            why.unwrap_or_else(|| {
                let (names, product) = (self.names.join(" or "), self.product);
                let variable = self.root_variables[0];
                format!("{names} was not found; install {product}, or set {variable} to its folder")
            })
        })
    }

    /// Loads the library for good: from a named installation, the loader's path or the usual place.
    fn search(&self) -> Result<&'static Library, Option<String>> {
        let named = self.root_variables.iter().filter_map(std::env::var_os);
        let named = named.filter(|root| !root.is_empty()).map(PathBuf::from);
        let inside = |root: PathBuf| ["lib64", "lib"].map(|folder| root.join(folder));
        let folders =
            named.flat_map(inside).chain([PathBuf::new()]).chain(inside(self.default_root.into()));
        let mut unusable = None;
        for path in folders.flat_map(|folder| self.names.iter().map(move |name| folder.join(name)))
        {
            match open(&path) {
                Ok(library) => return Ok(Box::leak(Box::new(library))),
                Err(why) => unusable = unusable.or(why),
            }
        }
        Err(unusable)
    }
}

/// Loads a vendor's library. The error says why, unless there is no such file.
pub fn open(path: &Path) -> Result<Library, Option<String>> {
    // SAFETY: the vendors' libraries have no precondition for being loaded.
    unsafe { Library::new(path) }.map_err(|error| {
        let (name, cause) = (path.display(), error.source().unwrap_or(&error).to_string());
        // For a bare name the loader names the file that it found, or the one that that file needs.
        let is_bare = path.components().count() == 1;
        let exists = if is_bare { !cause.starts_with(&format!("{name}:")) } else { path.exists() };
        exists.then(|| format!("cannot load {name}: {cause}; repair its installation"))
    })
}

/// The address of a function of `library`.
pub fn address_in(library: &'static Library, name: &str) -> Option<*const c_void> {
    // SAFETY: any symbol has an address.
    unsafe { library.get::<*const c_void>(name).ok().map(|symbol| *symbol) }
}

/// The text that a library wrote into a zeroed buffer.
pub fn text(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().into()
}
