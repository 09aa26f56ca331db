//! Driver calls in one GPU's context, which fail with an error that names the call.

use std::ffi::c_uint;

use super::api::{Api, ERROR_NOT_READY};
use super::vendor::{Current, Facts, VendorContext};
use crate::Result;
use crate::backend::library::Handle;
use crate::dim::Shape;

pub struct Context {
    pub api: &'static Api,
    pub vendor: Box<dyn VendorContext>,
    checks_launches: bool,
}

/// Calls a function of the [`Api`] on a [`Context`]'s GPU.
macro_rules! call {
    ($context:expr, $function:ident($($argument:expr),* $(,)?)) => {{
        let context: &$crate::backend::gpu::context::Context = &$context;
        let symbol = &context.api.$function;
        context.current().and_then(|vendor| match (symbol.function)($($argument),*) {
            0 => Ok(()),
            status => Err(vendor.error(symbol.name, status)),
        })
    }};
}
pub(super) use call;

/// Streams last as long as the context, and each event's owner keeps it live while it is used.
impl Context {
    pub fn new(vendor: Box<dyn VendorContext>) -> Self {
        let Facts { api, checks_launches, .. } = vendor.facts();
        Self { api, checks_launches, vendor }
    }

    /// # Safety
    ///
    /// The function must be loaded, and `parameters` must suit it.
    #[inline]
    pub unsafe fn launch(
        &self,
        function: Handle,
        shape: Shape,
        stream: Handle,
        parameters: *const *const u8,
    ) -> Result<()> {
        let ([bx, by, bz], [tx, ty, tz]) = (shape.blocks, shape.threads);
        let (shared, extra) = (shape.shared_bytes as u32, std::ptr::null());
        if shape.is_cooperative {
            // SAFETY: the caller's contract is the same.
            return unsafe {
                call!(
                    self,
                    launch_cooperative(
                        function, bx, by, bz, tx, ty, tz, shared, stream, parameters
                    )
                )
            };
        }
        // SAFETY: the caller's contract is the same.
        let launch = || unsafe {
            (self.api.launch.function)(
                function, bx, by, bz, tx, ty, tz, shared, stream, parameters, extra,
            )
        };
        // The context is usually current already, and a launch that is refused does nothing.
        if self.checks_launches && launch() == 0 {
            return Ok(());
        }
        let vendor = self.current()?;
        match launch() {
            0 => Ok(()),
            status => Err(vendor.error(self.api.launch.name, status)),
        }
    }

    pub fn current(&self) -> Result<Current<'_>> {
        Current::new(&*self.vendor)
    }

    pub fn synchronize(&self, stream: Handle) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { call!(self, stream_synchronize(stream)) }
    }

    /// Waits for the streams of all libraries.
    pub fn synchronize_all(&self) -> Result<()> {
        // SAFETY: the call takes no pointer.
        unsafe { call!(self, context_synchronize()) }
    }

    pub fn create_event(&self, flags: c_uint) -> Result<Handle> {
        let (mut event, flags) = (Handle::NULL, flags | self.vendor.facts().event_flags);
        // SAFETY: the pointer is valid.
        unsafe { call!(self, event_create(&mut event, flags))? };
        Ok(event)
    }

    pub fn record(&self, event: Handle, stream: Handle) -> Result<()> {
        // SAFETY: both are live.
        unsafe { call!(self, event_record(event, stream)) }
    }

    pub fn has_happened(&self, event: Handle) -> Result<bool> {
        let (vendor, query) = (self.current()?, &self.api.event_query);
        // SAFETY: the event is live.
        match unsafe { (query.function)(event) } {
            0 => Ok(true),
            ERROR_NOT_READY => Ok(false),
            status => Err(vendor.error(query.name, status)),
        }
    }

    pub fn wait_on_host(&self, event: Handle) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { call!(self, event_synchronize(event)) }
    }

    /// Copies to the host, and waits.
    ///
    /// # Safety
    ///
    /// `from` must be the address of as many bytes as `to` has, which make a valid `T`.
    pub unsafe fn read<T: ?Sized>(&self, to: &mut T, from: usize, stream: Handle) -> Result<()> {
        let (bytes, to) = (size_of_val(to), std::ptr::from_mut(to).expose_provenance());
        // SAFETY: the caller vouches for the ranges, which outlast the wait.
        unsafe { self.current()?.copy(to, from, bytes, stream)? };
        self.synchronize(stream)
    }
}
