//! A loaded PTX image. Its context must be current for every call here, dropping included.

use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr::{null_mut, without_provenance_mut};

use cudarc::driver::sys::{self, CUfunction_attribute as Attribute, CUjit_option, CUlimit};
use parking_lot::Mutex;

use super::call::{self, call};
use crate::backend::Shape;
use crate::host::registry::{Compiled, Image};
use crate::{Error, ErrorKind, Result};

pub struct Module {
    handle: sys::CUmodule,
    function: sys::CUfunction,
    /// The largest block for which there are registers.
    max_threads: usize,
    max_dynamic_shared_bytes: usize,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Module {}

impl Module {
    pub fn load(image: &Image, kernel: &Compiled, max_shared_bytes: usize) -> Result<Self> {
        let mut module = Self {
            handle: compile(image, kernel.symbol)?,
            function: null_mut(),
            max_threads: 0,
            max_dynamic_shared_bytes: 0,
        };
        let symbol = CString::new(kernel.symbol).expect("a symbol has no NUL");
        // SAFETY: the module is loaded, and the pointers are valid.
        unsafe {
            call!(cuModuleGetFunction(&mut module.function, module.handle, symbol.as_ptr()))?
        };
        module.max_threads = module.get(Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;

        // Without asking, a block gets 48 KiB at most.
        let fixed = module.get(Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        module.max_dynamic_shared_bytes = max_shared_bytes.saturating_sub(fixed);
        let attribute = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let bytes = module.max_dynamic_shared_bytes as c_int;
        // SAFETY: the function is loaded.
        unsafe { call!(cuFuncSetAttribute(module.function, attribute, bytes))? };

        reserve_stack(kernel.stack_bytes)?;
        Ok(module)
    }

    fn get(&self, attribute: Attribute) -> Result<usize> {
        let mut value = 0;
        // SAFETY: the function is loaded, and the pointer is valid.
        unsafe { call!(cuFuncGetAttribute(&mut value, attribute, self.function))? };
        Ok(value as usize)
    }

    pub fn variable(&self, symbol: &CStr) -> Result<usize> {
        let mut address = 0;
        // SAFETY: the module is loaded, and the size is optional.
        unsafe {
            call!(cuModuleGetGlobal_v2(&mut address, null_mut(), self.handle, symbol.as_ptr()))?
        };
        Ok(address as usize)
    }

    /// # Safety
    ///
    /// The stream must be live, and `parameters` must suit the entry point.
    pub unsafe fn launch(
        &self,
        name: &str,
        stream: sys::CUstream,
        shape: Shape,
        parameters: *mut *mut c_void,
    ) -> Result<()> {
        let ([bx, by, bz], [tx, ty, tz]) = (shape.blocks, shape.threads);
        let (threads, shared) = ((tx * ty * tz) as usize, shape.shared_bytes);
        let refuse = |reason| {
            Err(Error::new(ErrorKind::InvalidLaunch, format!("cannot launch `{name}`: {reason}")))
        };
        if threads > self.max_threads {
            return refuse(format!(
                "its registers allow {} threads in a block, not {threads}; \
                 use a smaller block, or declare this one with `#[kernel(block = …)]`",
                self.max_threads
            ));
        }
        if shared > self.max_dynamic_shared_bytes {
            let limit = self.max_dynamic_shared_bytes;
            return refuse(format!(
                "it has room for {limit} bytes of dynamic shared memory, not {shared}"
            ));
        }
        // SAFETY: the caller's contract is the same.
        unsafe {
            call!(cuLaunchKernel(
                self.function,
                bx,
                by,
                bz,
                tx,
                ty,
                tz,
                shared as u32,
                stream,
                parameters,
                null_mut()
            ))
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the device waits for its work before it drops its modules.
        let _ = unsafe { call!(cuModuleUnload(self.handle)) };
    }
}

fn compile(image: &Image, symbol: &str) -> Result<sys::CUmodule> {
    let (mut handle, mut log) = (null_mut(), vec![0_u8; 4096]);
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast(), without_provenance_mut(log.len() - 1)];
    let (options, values, code) = (options.as_mut_ptr(), values.as_mut_ptr(), image.code.as_ptr());
    // SAFETY: the PTX ends with a NUL, and there is a value for each of the two options.
    let loaded = unsafe { call!(cuModuleLoadDataEx(&mut handle, code.cast(), 2, options, values)) };
    loaded.map_err(|error| {
        let (target, log) = (image.target, call::text(&log));
        let message = format!("cannot load the {target} image of `{symbol}`: {error}\n{log}");
        Error::new(error.kind(), message.trim_end())
    })?;
    Ok(handle)
}

/// Grows each thread's stack to `bytes`. The driver sizes it only for kernels that do not recurse.
fn reserve_stack(bytes: usize) -> Result<()> {
    // Devices on one GPU share the limit, and one must not lower what another has just raised.
    static RESIZING: Mutex<()> = Mutex::new(());
    let _resizing = RESIZING.lock();
    let mut current = 0;
    // SAFETY: the pointer is valid.
    unsafe {
        call!(cuCtxGetLimit(&mut current, CUlimit::CU_LIMIT_STACK_SIZE))?;
        if bytes > current {
            call!(cuCtxSetLimit(CUlimit::CU_LIMIT_STACK_SIZE, bytes))?;
        }
    }
    Ok(())
}
