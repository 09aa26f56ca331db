//! Raw addresses on a device.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

/// An address on a device: what the host passes for a kernel's `*const T` or `*mut T`.
///
/// It keeps nothing alive.
pub struct DevicePtr<T>(usize, PhantomData<fn() -> T>);

impl<T> DevicePtr<T> {
    /// Wraps an address, such as one from another library.
    pub const fn from_addr(address: usize) -> Self {
        Self(address, PhantomData)
    }

    /// The address as a number.
    pub const fn addr(self) -> usize {
        self.0
    }

    /// The address as the pointer that C libraries take. The host cannot follow a GPU's.
    pub fn as_raw(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    /// The same address, as a pointer to another type.
    pub const fn cast<U>(self) -> DevicePtr<U> {
        DevicePtr::from_addr(self.0)
    }
}

impl<T> Clone for DevicePtr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DevicePtr<T> {}

impl<T> PartialEq for DevicePtr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for DevicePtr<T> {}

impl<T> Hash for DevicePtr<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> fmt::Debug for DevicePtr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DevicePtr({:#x})", self.0)
    }
}
