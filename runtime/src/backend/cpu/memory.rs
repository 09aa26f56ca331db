//! The CPU device's memory, which is the host's.

use std::alloc::{self, Layout};
use std::ptr::{self, with_exposed_provenance, with_exposed_provenance_mut};

use crate::Result;
use crate::backend::{MEMORY_ALIGN, Memory, out_of_memory};

pub struct HostMemory;

impl Memory for HostMemory {
    fn allocate(&self, bytes: usize) -> Result<usize> {
        // SAFETY: the size is not 0.
        let start =
            Layout::from_size_align(bytes, MEMORY_ALIGN).map(|l| unsafe { alloc::alloc(l) });
        match start {
            Ok(start) if !start.is_null() => Ok(start.expose_provenance()),
            _ => Err(out_of_memory("the CPU", bytes as u128)),
        }
    }

    unsafe fn free(&self, address: usize, bytes: usize) {
        // SAFETY: `allocate` made the allocation with this layout, and launches here are done when
        // they return.
        unsafe {
            let layout = Layout::from_size_align_unchecked(bytes, MEMORY_ALIGN);
            alloc::dealloc(with_exposed_provenance_mut(address), layout);
        }
    }

    unsafe fn upload(&self, to: usize, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the ranges.
        unsafe { ptr::copy_nonoverlapping(from, with_exposed_provenance_mut(to), bytes) };
        Ok(())
    }

    unsafe fn download(&self, to: *mut u8, from: usize, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the ranges.
        unsafe { ptr::copy_nonoverlapping(with_exposed_provenance(from), to, bytes) };
        Ok(())
    }

    unsafe fn copy(&self, to: usize, from: usize, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the ranges.
        unsafe { self.upload(to, with_exposed_provenance(from), bytes) }
    }

    unsafe fn zero(&self, to: usize, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        unsafe { ptr::write_bytes(with_exposed_provenance_mut::<u8>(to), 0, bytes) };
        Ok(())
    }
}
