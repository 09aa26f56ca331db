//! Devices and their primary contexts.

use std::ffi::{c_int, c_uint};

use super::{
    CURRENT, Device, Driver, Handle, OTHER_CONTEXT, Out, Result, Status, answer, call, current,
};
use crate::machine::WARP;
use crate::settings::{MAX_BLOCK_THREADS, MEMORY_BYTES, MULTIPROCESSORS};

const LIMIT_STACK_SIZE: c_int = 0;
const MAX_STACK_BYTES: usize = 512 << 10;

impl Driver {
    pub(super) fn device(&mut self, ordinal: usize) -> Result<&mut Device> {
        self.devices
            .get_mut(ordinal)
            .ok_or_else(|| Status::InvalidDevice.because("there is no such device"))
    }

    fn stack_limit(&mut self, limit: c_int) -> Result<&mut usize> {
        if limit != LIMIT_STACK_SIZE {
            return Err(
                Status::NotSupported.reported(format!("the simulator lacks the limit {limit}"))
            );
        }
        Ok(&mut self.device(current()?)?.stack_limit)
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(_flags: c_uint) -> c_int {
    call(|_| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: Out<'_, c_int>) -> c_int {
    answer(count, |driver| Ok(driver.devices.len() as c_int))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(device: Out<'_, c_int>, ordinal: c_int) -> c_int {
    answer(device, |driver| driver.device(ordinal as usize).map(|_| ordinal))
}

/// # Safety
///
/// `name` must have room for `len` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuDeviceGetName(name: *mut u8, len: c_int, device: c_int) -> c_int {
    call(|driver| {
        let text =
            format!("PTX simulator sm_{}", driver.device(device as usize)?.processor.capability);
        // SAFETY: the caller vouches for the room.
        unsafe { super::modules::write_text(&text, name, len as usize) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceTotalMem_v2(bytes: Out<'_, usize>, device: c_int) -> c_int {
    answer(bytes, |driver| driver.device(device as usize).map(|_| MEMORY_BYTES))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(
    value: Out<'_, c_int>,
    attribute: c_int,
    device: c_int,
) -> c_int {
    const MAX_THREADS_PER_BLOCK: c_int = 1;
    const WARP_SIZE: c_int = 10;
    const MULTIPROCESSOR_COUNT: c_int = 16;
    const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
    const COMPUTE_CAPABILITY_MINOR: c_int = 76;
    const CONCURRENT_MANAGED_ACCESS: c_int = 89;
    const COOPERATIVE_LAUNCH: c_int = 95;
    const MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: c_int = 97;
    const MEMORY_POOLS_SUPPORTED: c_int = 115;

    answer(value, |driver| {
        let processor = driver.device(device as usize)?.processor;
        Ok(match attribute {
            MAX_THREADS_PER_BLOCK => MAX_BLOCK_THREADS,
            WARP_SIZE => WARP,
            MULTIPROCESSOR_COUNT => MULTIPROCESSORS,
            COMPUTE_CAPABILITY_MAJOR => processor.capability as usize / 10,
            COMPUTE_CAPABILITY_MINOR => processor.capability as usize % 10,
            MAX_SHARED_MEMORY_PER_BLOCK_OPTIN => processor.max_shared_bytes,
            CONCURRENT_MANAGED_ACCESS | COOPERATIVE_LAUNCH | MEMORY_POOLS_SUPPORTED => 1,
            _ => {
                return Err(Status::NotSupported
                    .reported(format!("the simulator lacks the device attribute {attribute}")));
            }
        } as c_int)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(context: Out<'_, Handle>, device: c_int) -> c_int {
    answer(context, |driver| driver.device(device as usize).map(|_| device as Handle + 1))
}

/// A context lasts as long as the process.
#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRelease_v2(device: c_int) -> c_int {
    call(|driver| driver.device(device as usize).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxCreate_v2(context: Out<'_, Handle>, _flags: c_uint, _device: c_int) -> c_int {
    CURRENT.set(*context.write(OTHER_CONTEXT));
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCurrent(context: Out<'_, Handle>) -> c_int {
    context.write(CURRENT.get());
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxSetCurrent(context: Handle) -> c_int {
    call(|driver| {
        let device = context.checked_sub(1).filter(|_| context != OTHER_CONTEXT);
        device.map(|device| driver.device(device)).transpose().map(|_| CURRENT.set(context))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetLimit(value: Out<'_, usize>, limit: c_int) -> c_int {
    answer(value, |driver| driver.stack_limit(limit).copied())
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetLimit(limit: c_int, value: usize) -> c_int {
    call(|driver| match value {
        0..=MAX_STACK_BYTES => driver.stack_limit(limit).map(|limit| *limit = value),
        _ => Err(Status::InvalidValue.because("a thread cannot have so much stack")),
    })
}
