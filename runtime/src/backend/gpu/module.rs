//! An image that a GPU has loaded.

use std::ffi::CStr;
use std::sync::Arc;

use super::Gpu;
use super::api::{
    FUNCTION_LOCAL_BYTES, FUNCTION_MAX_THREADS, FUNCTION_REGISTERS, FUNCTION_SHARED_BYTES,
};
use super::context::{Context, call};
use crate::backend::EntryPoint;
use crate::backend::library::Handle;
use crate::image::registry::Compiled;
use crate::{Resources, Result};

/// Dropping it unloads it, so its work must be done by then.
pub struct Module {
    context: Arc<Context>,
    handle: Handle,
    max_shared_bytes: usize,
    /// HIP may read the image again after it has loaded it.
    _code: Vec<u8>,
}

impl Module {
    /// # Safety
    ///
    /// `code` must be a whole ELF file or end with a NUL.
    pub unsafe fn load(gpu: &Gpu, code: &[u8]) -> Result<Self> {
        // Given an address in the program, HIP opens its file, and fails if the path has a space.
        let code = code.to_vec();
        // SAFETY: the caller vouches for the code, which the module keeps.
        let handle = unsafe { gpu.context.current()?.load(&code)? };
        Ok(Self::new(gpu, handle, code))
    }

    pub(super) fn new(gpu: &Gpu, handle: Handle, code: Vec<u8>) -> Self {
        let (context, max_shared_bytes) = (gpu.context.clone(), gpu.info.max_shared_bytes);
        Self { context, handle, max_shared_bytes, _code: code }
    }

    /// Only the code generator knows the stack of a kernel that recurses.
    pub fn entry_point(&self, symbol: &CStr, compiled: Option<&Compiled>) -> Result<EntryPoint> {
        let mut handle = Handle::NULL;
        // SAFETY: the module is loaded, and the pointers are valid.
        unsafe { call!(self.context, module_function(&mut handle, self.handle, symbol.as_ptr()))? };
        let get = |attribute| {
            let mut value = 0;
            // SAFETY: the function is loaded, and the pointer is valid.
            unsafe { call!(self.context, function_attribute(&mut value, attribute, handle)) }
                .map(|()| value as usize)
        };
        let resources = Resources {
            registers: get(FUNCTION_REGISTERS)?,
            shared_bytes: get(FUNCTION_SHARED_BYTES)?,
            local_bytes: get(FUNCTION_LOCAL_BYTES)?,
            max_block_threads: get(FUNCTION_MAX_THREADS)?,
        };
        let vendor = self.context.current()?;
        // Only the driver knows the spills, and only some drivers count the frames of calls.
        let (whole, recursion) = compiled.map_or((0, 0), |it| (it.stack_bytes, it.recursion_bytes));
        let stack_bytes =
            vendor.stack_limit(whole.max(resources.local_bytes + recursion), recursion > 0)?;
        let entry = EntryPoint { handle, resources, stack_bytes, thread_shared_bytes: 0 };
        let room = self.max_shared_bytes.saturating_sub(resources.shared_bytes);
        vendor.allow_dynamic_shared(&entry, room)?;
        Ok(entry)
    }

    /// The address and the size of a variable.
    pub fn variable(&self, symbol: &CStr) -> Result<(usize, usize)> {
        let (mut address, mut bytes, name) = (0, 0, symbol.as_ptr());
        // SAFETY: the module is loaded, and the pointers are valid.
        unsafe {
            call!(self.context, module_variable(&mut address, &mut bytes, self.handle, name))?
        };
        Ok((address, bytes))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module's work is done. A failure means a broken context.
        let _ = unsafe { call!(self.context, module_unload(self.handle)) };
    }
}
