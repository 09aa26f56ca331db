//! Keeps a crate's images in a program that C links from a `staticlib`.
//!
//! A linker takes from an archive only the objects that something names, and nothing names the one
//! that registers the images. But rustc puts all of a crate's instances of this module's functions
//! into one object. So each kernel names one function here, and the other names that object.

/// A type that the crate declares beside its images.
pub trait Embedded {
    /// A static in the same module, and so in the same object.
    const ANCHOR: &'static u8;
}

/// Never called. As it is never inlined, it lies in the first crate that makes the instance.
#[inline(never)]
pub(crate) fn of_kernel<Instance>() {
    std::hint::black_box(std::marker::PhantomData::<Instance>);
}

/// Never called.
#[inline(never)]
pub fn of_bundle<Crate: Embedded>() -> &'static u8 {
    Crate::ANCHOR
}
