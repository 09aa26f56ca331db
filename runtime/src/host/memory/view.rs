//! Borrowed parts of a buffer.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::slice::Region;
use crate::DeviceSlice;

/// A part of a buffer for reading, made by [`DeviceSlice::view`].
pub struct View<'a, T>(pub(crate) Region<T>, pub(crate) PhantomData<&'a [T]>);

/// A part of a buffer for reading and writing, made by [`DeviceSlice::view_mut`].
pub struct ViewMut<'a, T>(pub(crate) Region<T>, pub(crate) PhantomData<&'a mut [T]>);

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T> Deref for View<'_, T> {
    type Target = DeviceSlice<T>;

    fn deref(&self) -> &DeviceSlice<T> {
        self.0.as_slice()
    }
}

impl<T> Deref for ViewMut<'_, T> {
    type Target = DeviceSlice<T>;

    fn deref(&self) -> &DeviceSlice<T> {
        self.0.as_slice()
    }
}

impl<T> DerefMut for ViewMut<'_, T> {
    fn deref_mut(&mut self) -> &mut DeviceSlice<T> {
        self.0.as_mut_slice()
    }
}

impl<T> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}

impl<T> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}
