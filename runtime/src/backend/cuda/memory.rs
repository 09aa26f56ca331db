//! Allocations and copies on an NVIDIA GPU.

use super::Cuda;
use super::call::call;
use crate::backend::gpu::Driver;
use crate::backend::{Memory, out_of_memory};
use crate::{ErrorKind, Result};

impl Memory for Cuda {
    fn allocate(&self, bytes: usize) -> Result<usize> {
        self.context.enter()?;
        let mut address = 0;
        // Whole words, because an atomic on one byte works on the word around it.
        // SAFETY: the context is current, and the pointer is valid.
        match unsafe { call!(cuMemAlloc_v2(&mut address, bytes.next_multiple_of(4))) } {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                Err(out_of_memory(&self.properties.name, bytes as u128))
            }
            result => result.map(|()| address as usize),
        }
    }

    unsafe fn free(&self, address: usize, _: usize) {
        // A failure here means a broken context, which the next wait reports.
        // SAFETY: no work uses the allocation once the stream is idle.
        let _ = self.synchronize().and_then(|()| unsafe { call!(cuMemFree_v2(address as u64)) });
    }

    unsafe fn upload(&self, to: usize, from: *const u8, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        self.context.enter()?;
        // SAFETY: the caller vouches for the ranges, which outlast the wait.
        unsafe { call!(cuMemcpyHtoDAsync_v2(to as u64, from.cast(), bytes, self.stream))? };
        self.synchronize()
    }

    unsafe fn download(&self, to: *mut u8, from: usize, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        self.context.enter()?;
        // SAFETY: the caller vouches for the ranges, which outlast the wait.
        unsafe { call!(cuMemcpyDtoHAsync_v2(to.cast(), from as u64, bytes, self.stream))? };
        self.synchronize()
    }

    unsafe fn copy(&self, to: usize, from: usize, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        self.context.enter()?;
        // SAFETY: the caller vouches for the ranges, and `free` waits for the stream.
        unsafe { call!(cuMemcpyDtoDAsync_v2(to as u64, from as u64, bytes, self.stream)) }
    }

    unsafe fn zero(&self, to: usize, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        self.context.enter()?;
        // SAFETY: the caller vouches for the range, and `free` waits for the stream.
        unsafe { call!(cuMemsetD8Async(to as u64, 0, bytes, self.stream)) }
    }
}
