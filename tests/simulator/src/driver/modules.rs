//! Modules, and the functions and variables in them.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::ptr;
use std::sync::Arc;

use super::{Driver, Handle, Out, Result, Status, answer, call, current, find, remove};
use crate::link::{Entry, Module, Site};
use crate::settings::DEFAULT_SHARED_BYTES;
use crate::syntax;

const JIT_ERROR_LOG_BUFFER: c_int = 5;
const JIT_ERROR_LOG_BUFFER_SIZE: c_int = 6;

const FUNCTION_MAX_THREADS: c_int = 0;
const FUNCTION_SHARED_BYTES: c_int = 1;
const FUNCTION_LOCAL_BYTES: c_int = 3;
const FUNCTION_REGISTERS: c_int = 4;
const FUNCTION_MAX_DYNAMIC_SHARED_BYTES: c_int = 8;

/// What every kernel is said to need: few enough that they never limit a block.
const REGISTERS: usize = 32;

pub struct Function {
    pub module: Arc<Module>,
    pub entry: usize,
    pub max_dynamic_shared_bytes: usize,
}

impl Function {
    pub fn entry(&self) -> &Entry {
        &self.module.entries[self.entry]
    }
}

impl Driver {
    /// Text that is no PTX for this device is only refused. What is wrong inside PTX is reported.
    pub fn load(&mut self, device: usize, text: &str) -> Result<Handle> {
        let image = syntax::parse(text).map_err(|why| Status::InvalidPtx.because(why))?;
        let (target, capability) = (image.target, self.device(device)?.processor.capability);
        if target > capability || image.is_specific && target != capability {
            return Err(Status::InvalidPtx
                .because(format!("the target is sm_{target}, and the device is sm_{capability}")));
        }
        let starts_at_zero = self.settings.seed % 2 == 1;
        let mut site =
            Site { device, memory: &mut self.memory, noise: &mut self.noise, starts_at_zero };
        let module =
            Module::link(text, image, &mut site).map_err(|why| Status::InvalidPtx.reported(why))?;
        let handle = self.count();
        self.modules.insert(handle, Arc::new(module));
        Ok(handle)
    }

    pub fn function(&mut self, module: Handle, name: &str) -> Result<Handle> {
        let module = find(&mut self.modules, module, "module")?.clone();
        let entry = module.entries.iter().position(|entry| entry.name == name);
        let entry = entry
            .ok_or_else(|| Status::NotFound.because(format!("there is no kernel `{name}`")))?;
        let (handle, max_dynamic_shared_bytes) =
            (self.count(), DEFAULT_SHARED_BYTES - module.entries[entry].shared_bytes);
        self.functions.insert(handle, Function { module, entry, max_dynamic_shared_bytes });
        Ok(handle)
    }
}

/// Writes as much of `text` as fits, and a NUL.
///
/// # Safety
///
/// `to` must have room for `len` bytes.
pub unsafe fn write_text(text: &str, to: *mut u8, len: usize) {
    let bytes = text.bytes().take(len.saturating_sub(1)).chain([0]).take(len);
    // SAFETY: there are at most `len`.
    bytes.enumerate().for_each(|(n, byte)| unsafe { to.add(n).write(byte) });
}

/// # Safety
///
/// `image` must end with a NUL, and each of the `count` options must have a value that suits it.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadDataEx(
    module: Out<'_, Handle>,
    image: *const c_char,
    count: c_uint,
    options: *const c_int,
    values: *const *mut u8,
) -> c_int {
    // SAFETY: the caller vouches for the image.
    let text = unsafe { CStr::from_ptr(image) }.to_string_lossy();
    answer(module, |driver| {
        driver.load(current()?, &text).map_err(|error| {
            // SAFETY: the caller vouches for the options.
            unsafe {
                let value = |wanted| {
                    (0..count as usize).find(|&n| *options.add(n) == wanted).map(|n| *values.add(n))
                };
                let (Some(log), Some(len)) =
                    (value(JIT_ERROR_LOG_BUFFER), value(JIT_ERROR_LOG_BUFFER_SIZE))
                else {
                    return error;
                };
                write_text(&error.message, log, len.addr());
            }
            error.status.because("the simulator refuses the PTX")
        })
    })
}

/// # Safety
///
/// `image` must end with a NUL.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadData(module: Out<'_, Handle>, image: *const c_char) -> c_int {
    // SAFETY: the caller vouches for the image, and there are no options.
    unsafe { cuModuleLoadDataEx(module, image, 0, ptr::null(), ptr::null()) }
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleUnload(module: Handle) -> c_int {
    call(|driver| {
        let module = remove(&mut driver.modules, module, "module")?;
        driver.functions.retain(|_, function| !Arc::ptr_eq(&function.module, &module));
        module.unload(&mut driver.memory).map_err(|why| Status::InvalidValue.reported(why))
    })
}

/// # Safety
///
/// `name` must end with a NUL.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(
    function: Out<'_, Handle>,
    module: Handle,
    name: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for the name.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    answer(function, |driver| driver.function(module, &name))
}

/// # Safety
///
/// `name` must end with a NUL.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetGlobal_v2(
    address: Option<Out<'_, u64>>,
    bytes: Option<Out<'_, usize>>,
    module: Handle,
    name: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for the name.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    call(|driver| {
        let found = find(&mut driver.modules, module, "module")?
            .allocations
            .iter()
            .find(|it| *it.name == name);
        let found = found
            .ok_or_else(|| Status::NotFound.because(format!("there is no variable `{name}`")))?;
        let _ = (address.map(|it| it.write(found.start)), bytes.map(|it| it.write(found.len)));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncGetAttribute(
    value: Out<'_, c_int>,
    attribute: c_int,
    function: Handle,
) -> c_int {
    answer(value, |driver| {
        let function = find(&mut driver.functions, function, "function")?;
        Ok(match attribute {
            FUNCTION_MAX_THREADS => function.entry().max_threads,
            FUNCTION_SHARED_BYTES => function.entry().shared_bytes,
            FUNCTION_LOCAL_BYTES => function.entry().local_bytes,
            FUNCTION_REGISTERS => REGISTERS,
            FUNCTION_MAX_DYNAMIC_SHARED_BYTES => function.max_dynamic_shared_bytes,
            _ => return Err(lacks(attribute)),
        } as c_int)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncSetAttribute(function: Handle, attribute: c_int, value: c_int) -> c_int {
    call(|driver| {
        let Driver { functions, devices, .. } = &mut **driver;
        let function = find(functions, function, "function")?;
        let room = devices[function.module.device].processor.max_shared_bytes
            - function.entry().shared_bytes;
        match (attribute, value as usize) {
            (FUNCTION_MAX_DYNAMIC_SHARED_BYTES, bytes) if bytes <= room => {
                function.max_dynamic_shared_bytes = bytes;
                Ok(())
            }
            (FUNCTION_MAX_DYNAMIC_SHARED_BYTES, _) => {
                Err(Status::InvalidValue.because("a block cannot have so much shared memory"))
            }
            _ => Err(lacks(attribute)),
        }
    })
}

fn lacks(attribute: c_int) -> super::Error {
    Status::NotSupported.reported(format!("the simulator lacks the function attribute {attribute}"))
}

/// A preference binds no driver.
#[unsafe(no_mangle)]
extern "C" fn cuFuncSetCacheConfig(function: Handle, _preference: c_int) -> c_int {
    call(|driver| find(&mut driver.functions, function, "function").map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: Out<'_, c_int>,
    function: Handle,
    threads: c_int,
    dynamic_bytes: usize,
) -> c_int {
    answer(blocks, |driver| {
        let function = find(&mut driver.functions, function, "function")?;
        let (device, entry) = (function.module.device, function.entry());
        let (fits, bytes) = (
            threads as usize <= entry.max_threads,
            entry.shared_bytes.saturating_add(dynamic_bytes),
        );
        Ok(if fits {
            driver.device(device)?.processor.occupancy(threads as usize, bytes) as c_int
        } else {
            0
        })
    })
}
