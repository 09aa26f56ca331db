//! Allocations, copies and fills.

use std::ffi::{c_int, c_uint};
use std::ptr;

use super::graphs::Work;
use super::scheduler::finish;
use super::{Driver, Handle, Locked, Out, Result, Status, answer, call, current};
use crate::memory::{ALLOCATION_ALIGN, Memory, Origin};
use crate::settings::MEMORY_BYTES;

const POOL_RELEASE_THRESHOLD: c_int = 4;
const ATTACH_GLOBAL: c_uint = 1;
const DEVICE_CPU: c_int = -1;

/// What a stream does to memory. Its addresses are looked up only when its turn comes.
#[derive(Clone)]
pub enum Transfer {
    Copy { to: u64, from: u64, len: usize },
    Upload { to: u64, bytes: Vec<u8> },
    Fill { to: u64, pattern: Vec<u8>, count: usize },
    Prefetch { start: u64, len: usize },
    Allocate(u64),
    Free(u64),
}

impl Transfer {
    pub fn run(&self, memory: &mut Memory) -> std::result::Result<(), String> {
        match *self {
            Self::Copy { to, from, len } if to.abs_diff(from) < len as u64 => {
                return Err(format!(
                    "a copy of {len} bytes from {from:#x} to {to:#x} overlaps itself"
                ));
            }
            Self::Copy { to, from, len } => {
                let bytes = memory.bytes(from, len)?.to_vec();
                memory.bytes(to, len)?.copy_from_slice(&bytes);
            }
            Self::Upload { to, ref bytes } => memory.bytes(to, bytes.len())?.copy_from_slice(bytes),
            Self::Fill { to, ref pattern, count } => {
                match (memory.bytes(to, count * pattern.len())?, &pattern[..]) {
                    _ if !to.is_multiple_of(pattern.len() as u64) => {
                        return Err(format!("a fill at {to:#x} is misaligned"));
                    }
                    (bytes, [byte]) => bytes.fill(*byte),
                    (bytes, _) => bytes
                        .chunks_exact_mut(pattern.len())
                        .for_each(|it| it.copy_from_slice(pattern)),
                }
            }
            Self::Prefetch { start, len } => _ = memory.bytes(start, len)?,
            Self::Allocate(address) => memory.starting_at(address)?.is_ready = true,
            Self::Free(address) => memory.free(address)?,
        }
        Ok(())
    }
}

pub(super) fn misuse(why: String) -> super::Error {
    Status::InvalidValue.reported(why)
}

impl Driver {
    pub fn allocate(&mut self, device: usize, origin: Origin, bytes: usize) -> Result<u64> {
        self.check_beside_captures("memory is allocated")?;
        if bytes == 0 {
            return Ok(0);
        }
        let fits = bytes <= MEMORY_BYTES.saturating_sub(self.memory.used_bytes(device));
        let address = fits.then(|| {
            self.memory.allocate(device, origin, (bytes, ALLOCATION_ALIGN), &mut self.noise)
        });
        address.flatten().ok_or_else(|| Status::OutOfMemory.because("out of memory"))
    }

    /// A card usually waits for all work first, but does not promise to.
    pub(super) fn free(&mut self, address: u64, origin: Origin) -> Result {
        self.check_beside_captures("memory is freed")?;
        match address {
            0 => Ok(()),
            _ if self.memory.starting_at(address).map_err(misuse)?.origin == origin => {
                self.memory.free(address).map_err(misuse)
            }
            _ => Err(misuse(format!("{address:#x} is freed by the wrong function"))),
        }
    }

    pub(super) fn transfer(&mut self, stream: Handle, transfer: Transfer) -> Result {
        self.start(stream, Work::Transfer(transfer))
    }

    fn pool_threshold(&mut self, pool: Handle, attribute: c_int) -> Result<&mut u64> {
        if attribute != POOL_RELEASE_THRESHOLD {
            return Err(Status::NotSupported
                .reported(format!("the simulator lacks the pool attribute {attribute}")));
        }
        Ok(&mut self.device(pool.wrapping_sub(1))?.pool_threshold)
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuMemGetInfo_v2(free: Out<'_, usize>, total: Out<'_, usize>) -> c_int {
    total.write(MEMORY_BYTES);
    answer(free, |driver| Ok(MEMORY_BYTES.saturating_sub(driver.memory.used_bytes(current()?))))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: Out<'_, u64>, bytes: usize) -> c_int {
    answer(address, |driver| match bytes {
        0 => Err(Status::InvalidValue.because("an allocation needs a size")),
        _ => driver.allocate(current()?, Origin::Device, bytes),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: u64) -> c_int {
    call(|driver| {
        let origin =
            if driver.memory.is_managed(address) { Origin::Managed } else { Origin::Device };
        driver.free(address, origin)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAllocManaged(address: Out<'_, u64>, bytes: usize, flags: c_uint) -> c_int {
    answer(address, |driver| match (bytes, flags) {
        (0, _) => Err(Status::InvalidValue.because("an allocation needs a size")),
        (_, ATTACH_GLOBAL) => driver.allocate(current()?, Origin::Managed, bytes),
        _ => Err(Status::NotSupported.reported("the simulator attaches memory to all streams")),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemPrefetchAsync(start: u64, len: usize, device: c_int, stream: Handle) -> c_int {
    call(|driver| {
        if device != DEVICE_CPU {
            driver.device(device as usize)?;
        }
        if len == 0 || !driver.memory.is_managed(start) {
            return Err(misuse(format!(
                "a prefetch of {len} bytes at {start:#x} has no managed page"
            )));
        }
        driver.transfer(stream, Transfer::Prefetch { start, len })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostAlloc(address: Out<'_, u64>, bytes: usize, _flags: c_uint) -> c_int {
    answer(address, |driver| driver.allocate(current()?, Origin::Pinned, bytes))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeHost(address: u64) -> c_int {
    call(|driver| driver.free(address, Origin::Pinned))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAllocAsync(address: Out<'_, u64>, bytes: usize, stream: Handle) -> c_int {
    answer(address, |driver| {
        let device = driver.stream(stream)?.1.device;
        let address = driver.allocate(device, Origin::Device, bytes)?;
        if address != 0 {
            driver.memory.starting_at(address).map_err(misuse)?.is_ready = false;
            driver.transfer(stream, Transfer::Allocate(address))?;
        }
        Ok(address)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeAsync(address: u64, stream: Handle) -> c_int {
    call(
        |driver| {
            if address == 0 { Ok(()) } else { driver.transfer(stream, Transfer::Free(address)) }
        },
    )
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetDefaultMemPool(pool: Out<'_, Handle>, device: c_int) -> c_int {
    answer(pool, |driver| driver.device(device as usize).map(|_| device as Handle + 1))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemPoolGetAttribute(pool: Handle, attribute: c_int, value: Out<'_, u64>) -> c_int {
    answer(value, |driver| driver.pool_threshold(pool, attribute).copied())
}

#[unsafe(no_mangle)]
extern "C" fn cuMemPoolSetAttribute(pool: Handle, attribute: c_int, value: &u64) -> c_int {
    call(|driver| driver.pool_threshold(pool, attribute).map(|threshold| *threshold = *value))
}

fn fill(to: u64, pattern: &[u8], count: usize, stream: Handle) -> c_int {
    call(|driver| {
        if count == 0 {
            Ok(())
        } else {
            driver.transfer(stream, Transfer::Fill { to, pattern: pattern.into(), count })
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD8Async(to: u64, value: u8, count: usize, stream: Handle) -> c_int {
    fill(to, &[value], count, stream)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD16Async(to: u64, value: u16, count: usize, stream: Handle) -> c_int {
    fill(to, &value.to_le_bytes(), count, stream)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD32Async(to: u64, value: u32, count: usize, stream: Handle) -> c_int {
    fill(to, &value.to_le_bytes(), count, stream)
}

/// As the driver does, this reads pageable memory at once, and waits in order to write it.
///
/// # Safety
///
/// An address of pageable memory must be valid for `len` bytes.
unsafe fn copy(driver: &mut Locked<'_>, to: u64, from: u64, len: usize, stream: Handle) -> Result {
    let host = |address| ptr::with_exposed_provenance_mut::<u8>(address as usize);
    match (driver.memory.is_pageable(to), driver.memory.is_pageable(from)) {
        _ if len == 0 => Ok(()),
        (true, is_from_host) => {
            finish(driver, stream)?;
            let from = if is_from_host {
                host(from)
            } else {
                driver.memory.bytes(from, len).map_err(misuse)?.as_mut_ptr()
            };
            // SAFETY: the caller vouches for the host's memory, and the rest was looked up.
            unsafe { host(to).copy_from(from, len) };
            Ok(())
        }
        (false, true) => {
            // SAFETY: the caller vouches for it.
            let bytes = unsafe { std::slice::from_raw_parts(host(from), len) }.to_vec();
            driver.transfer(stream, Transfer::Upload { to, bytes })
        }
        (false, false) => driver.transfer(stream, Transfer::Copy { to, from, len }),
    }
}

/// With unified addresses, the direction in a function's name adds nothing.
macro_rules! copies {
    ($($name:ident),*) => {$(
        /// # Safety
        ///
        /// As for [`copy`].
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(to: u64, from: u64, len: usize, stream: Handle) -> c_int {
            // SAFETY: the caller's contract is the same.
            call(|driver| unsafe { copy(driver, to, from, len, stream) })
        }
    )*};
}

copies!(cuMemcpyAsync, cuMemcpyHtoDAsync_v2, cuMemcpyDtoHAsync_v2, cuMemcpyDtoDAsync_v2);

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyPeerAsync(
    to: u64,
    to_context: Handle,
    from: u64,
    from_context: Handle,
    len: usize,
    stream: Handle,
) -> c_int {
    call(|driver| {
        if len == 0 {
            return Ok(());
        }
        for (address, context) in [(to, to_context), (from, from_context)] {
            if !driver.memory.is_reachable_from(address, context.wrapping_sub(1)) {
                return Err(misuse(format!(
                    "a copy between devices names the wrong context for {address:#x}"
                )));
            }
        }
        driver.transfer(stream, Transfer::Copy { to, from, len })
    })
}
