//! The images that the program's crates embedded.

use std::any::TypeId;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::LazyLock;

use kernite_abi::{FingerprintBytes, IdBytes, id_bytes};

/// The kernel instances of one crate.
pub struct Bundle {
    /// `None` if the crate's source could not be read again, as for a doctest.
    pub kernels: Option<&'static [Compiled]>,
    /// The name and the layout of each type and constant, as the images have them.
    pub declarations: &'static [(&'static str, FingerprintBytes)],
}

inventory::collect!(Bundle);

/// One kernel instance, compiled for every target.
pub struct Compiled {
    /// The `TypeId` of the instance.
    pub id: IdBytes,
    /// Its path, with its generic arguments.
    pub name: &'static str,
    /// Its function, as it is written. Kernite's own kernels have none.
    pub source: &'static str,
    /// The name of the entry point in each image.
    pub symbol: &'static str,
    /// The layout of the parameters, as the images have it.
    pub signature: FingerprintBytes,
    /// Where in the packed arguments the address of each buffer parameter is.
    pub buffer_offsets: &'static [usize],
    /// The constants that the images hold, in the order of their symbols.
    pub constants: &'static [IdBytes],
    /// The bytes of static shared memory.
    pub shared_bytes: usize,
    /// The stack that each thread needs, or 0 if the kernel does not recurse.
    pub stack_bytes: usize,
    /// The part of that which recursion takes.
    pub recursion_bytes: usize,
    /// What the kernel does with atomics, as bits of [`kernite_abi::atomics`].
    pub atomics: u8,
    /// The places that can fault, by site number.
    pub sites: &'static [Site],
    /// The number of each site inside a library, with each of the user's lines that lead to it.
    pub callers: &'static [(u32, Site)],
    /// One image for each target.
    pub images: &'static [Image],
    /// Default targets that the kernel does not fit, with spaces between, and the reason.
    pub misfits: &'static [(&'static str, &'static str)],
    /// What the checker runs, if it must see the kernel's atomics.
    pub host_image: Option<HostImage>,
}

impl Compiled {
    #[inline]
    pub(crate) fn has_grid_barrier(&self) -> bool {
        self.atomics & kernite_abi::atomics::GRID_BARRIER != 0
    }

    /// Whether that is why it lacks an image.
    pub(crate) fn has_clusters(&self) -> bool {
        self.misfits.iter().any(|&(_, why)| why == kernite_abi::NO_CLUSTERS)
    }

    /// Why a GPU of the processor `target` finds no image.
    pub(crate) fn explain_absence(&self, target: &str) -> String {
        let misfit =
            self.misfits.iter().find(|(targets, _)| targets.split(' ').any(|it| it == target));
        if let Some((_, reason)) = misfit {
            return (*reason).into();
        } else if self.has_clusters() {
            return kernite_abi::NO_CLUSTERS.into();
        }
        let built = Vec::from_iter(self.images.iter().flat_map(Image::targets)).join(", ");
        format!("it was built for {built}; build with KERNITE_TARGETS={target}")
    }
}

/// A kernel for the host, as [`kernite_abi::host_image`] describes it.
pub struct HostImage {
    /// A shared library.
    pub code: &'static [u8],
    /// The places that can fault, by site number.
    pub sites: &'static [Site],
}

/// A place in the source that can fault.
pub struct Site {
    /// What went wrong.
    pub message: &'static str,
    /// The source file.
    pub file: &'static str,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, counted from 1.
    pub column: u32,
}

/// PTX, with a closing NUL, or an HSACO.
pub struct Image {
    /// The name in `KERNITE_TARGETS`.
    pub target: &'static str,
    /// The other processors that load it under their own names, with spaces between.
    pub siblings: &'static str,
    /// What the driver loads.
    pub code: &'static [u8],
    /// The bytes of the [steps](kernite_abi::proof::Step) for each proved entry point, or why there is none.
    pub proof: Result<&'static [&'static [u8]], &'static str>,
    /// The dynamic shared memory that a thread needs in the general entry point, and in each proved one.
    pub thread_shared_bytes: &'static [usize],
}

/// A map from the `TypeId` of a kernel or a constant.
pub(crate) type IdMap<V> = HashMap<IdBytes, V, BuildHasherDefault<IdHasher>>;

/// An identity is a hash already, and every launch looks one up.
#[derive(Default)]
pub(crate) struct IdHasher(u64);

impl Hasher for IdHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 ^= bytes.first_chunk().copied().map_or(0, u64::from_ne_bytes);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

static BY_ID: LazyLock<IdMap<&Compiled>> = LazyLock::new(|| {
    let kernels = inventory::iter::<Bundle>().filter_map(|bundle| bundle.kernels).flatten();
    kernels.map(|kernel| (kernel.id, kernel)).collect()
});

/// The compiled form of the kernel instance `id`.
pub(crate) fn find(id: TypeId) -> Option<&'static Compiled> {
    BY_ID.get(&id_bytes(id)).copied()
}

/// Every compiled instance, once.
pub(crate) fn all() -> impl Iterator<Item = &'static Compiled> {
    BY_ID.values().copied()
}

/// The types and constants of all images.
pub(crate) fn declarations() -> impl Iterator<Item = &'static (&'static str, FingerprintBytes)> {
    inventory::iter::<Bundle>().flat_map(|bundle| bundle.declarations)
}

/// Whether some crate of the program has kernels that were not compiled for GPUs.
pub(crate) fn has_uncompiled_crate() -> bool {
    inventory::iter::<Bundle>().any(|bundle| bundle.kernels.is_none())
}
