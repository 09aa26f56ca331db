//! Lending buffers to other libraries.

#[cfg(feature = "cudarc-0_19")]
pub mod cudarc;
#[cfg(feature = "python")]
pub mod python;

use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;

use super::graph::capture::Uncaptured;
use crate::backend::Access;
use crate::{DevicePtr, DeviceSlice, Error, Result, Stream};

/// Gives another library the addresses of buffers. Made by [`Stream::lend`].
pub struct Loan<'a> {
    pub(crate) stream: &'a Stream,
    accesses: RefCell<Vec<Access>>,
    /// Invariant, so that each borrow lasts for the whole loan.
    borrows: PhantomData<fn(&'a ()) -> &'a ()>,
}

impl Stream {
    /// Calls `work`, in which another library may give this stream work on Kernite's buffers.
    ///
    /// That work comes after what it must, and later uses of the buffers come after it, as for a
    /// launch. A library that takes no stream, such as MPI, needs a [`wait`](Self::wait) after the
    /// addresses are taken, and must be done when `work` returns.
    ///
    /// The device's context is current on the thread meanwhile.
    pub fn lend<'a, R, E: From<Error>>(
        &'a self,
        work: impl FnOnce(&Loan<'a>) -> Result<R, E>,
    ) -> Result<R, E> {
        let _current = self.device.current()?;
        let loan = Loan { stream: self, accesses: RefCell::default(), borrows: PhantomData };
        let result = work(&loan)?;
        loan.note(&loan.accesses.take())?;
        Ok(result)
    }
}

impl<'a> Loan<'a> {
    /// The address of elements that the library reads.
    pub fn read<T>(&self, elements: &'a DeviceSlice<T>) -> Result<DevicePtr<T>> {
        self.take(elements, false)
    }

    /// The address of elements that the library writes.
    pub fn write<T>(&self, elements: &'a mut DeviceSlice<T>) -> Result<DevicePtr<T>> {
        self.take(elements, true)
    }

    fn take<T>(&self, elements: &DeviceSlice<T>, writes: bool) -> Result<DevicePtr<T>> {
        self.stream.device.check_owns(elements.device())?;
        let access = elements.access(writes);
        let connection = self.stream.device.connection();
        connection.report(connection.captures.admit(Uncaptured::Loan, &[access]))?;
        self.note(&[access])?;
        self.accesses.borrow_mut().push(access);
        Ok(elements.as_ptr())
    }

    fn note(&self, accesses: &[Access]) -> Result<()> {
        let Stream { device, id } = self.stream;
        device.report(device.driver().note_external(*id, accesses))
    }
}

/// The library may have given the stream work before an error or a panic.
impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let accesses = self.accesses.take();
        if !accesses.is_empty() {
            let _ = self.note(&accesses);
        }
    }
}

impl fmt::Debug for Loan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "loan on {:?}", self.stream)
    }
}
