//! Intel's GPUs, and its runtime for CPUs, through [OpenCL](https://registry.khronos.org/OpenCL/).

mod api;
mod calls;
mod hardware;
mod kernel;
mod module;
mod program;

use std::ffi::{CString, c_int};

use kernite_abi::spirv;
use parking_lot::Mutex;

use self::api::{Refusal, call};
use self::calls::{CALLS, CURRENT, REFUSED, Step, into_handle};
use self::hardware::Hardware;
use self::kernel::Kernel;
pub use self::module::is_spirv;
use self::program::Program;
use super::gpu::compiler::{Compiler, Unit};
use super::gpu::device_node::DeviceNode;
use super::gpu::vendor::{Facts, GraphNode, Platform, VendorContext, downcast};
use super::library::Handle;
use crate::image::registry::{self, Image};
use crate::{DeviceInfo, DeviceKind, Error, ErrorKind, Result};

pub struct OpenClPlatform;

impl Platform for OpenClPlatform {
    fn kind(&self) -> DeviceKind {
        DeviceKind::OpenCl
    }

    fn count(&self) -> Result<usize> {
        Ok(hardware::all()?.len())
    }

    fn listed(&self) -> usize {
        gpus().count()
    }

    /// Many machines have Intel's graphics only for their screen, and the CPU can run what those cannot.
    fn candidates(&self) -> Vec<usize> {
        // A program that has a kernel with clusters has another for the GPUs without them.
        let kernels = registry::all().filter(|it| !it.has_clusters());
        let images = kernels.map(|it| spirv::Image::parse(choose(it.images)?.code));
        let Some(images) = images.collect::<Option<Vec<_>>>() else { return Vec::new() };
        let needs_f64 = images.iter().any(|it| it.has_f64);
        let fit = gpus().filter(|it| it.takes_any_block && (it.has_f64 || !needs_f64));
        fit.map(|it| it.info.ordinal).collect()
    }

    fn suspects_gpu(&self) -> bool {
        false
    }

    fn device_node(&self) -> DeviceNode<'static> {
        DeviceNode {
            variables: &["ZE_AFFINITY_MASK", "OCL_ICD_VENDORS"],
            path: "/dev/dri/renderD128",
            remedy: "load the i915 or xe kernel module, or give a container /dev/dri",
            wsl_remedy: "install Intel's driver for Windows, and its compute runtime in Linux",
        }
    }

    fn describe(&self, ordinal: usize) -> Result<DeviceInfo> {
        Ok(hardware::all()?[ordinal].info.clone())
    }

    fn open(&self, info: &DeviceInfo) -> Result<Box<dyn VendorContext>> {
        Ok(Box::new(OpenCl { hardware: &hardware::all()?[info.ordinal], queues: Mutex::default() }))
    }

    fn compiler(&self, target: &str) -> Option<Result<&'static Compiler>> {
        let message = "only a device compiles OpenCL C; give the source to `Program::compile`";
        (target == spirv::TARGET).then(|| Err(Error::new(ErrorKind::Unsupported, message)))
    }
}

/// A program that has no image for them does not load OpenCL.
fn gpus() -> impl Iterator<Item = &'static Hardware> {
    let is_wanted = registry::all().any(|it| choose(it.images).is_some());
    let all = is_wanted.then(hardware::all).and_then(Result::ok).unwrap_or_default();
    all.iter().filter(|it| it.is_gpu)
}

fn choose(images: &'static [Image]) -> Option<&'static Image> {
    images.iter().find(|image| image.target == spirv::TARGET)
}

struct OpenCl {
    hardware: &'static Hardware,
    queues: Mutex<Vec<Handle>>,
}

impl VendorContext for OpenCl {
    fn facts(&self) -> Facts {
        Facts { api: &CALLS, checks_launches: false, pinned_flags: 0, event_flags: 0 }
    }

    /// Only the table's calls read it, and each sets it first.
    fn make_current(&self) -> Result<Option<usize>> {
        CURRENT.set(Some(self.hardware));
        Ok(None)
    }

    fn restore(&self, _: usize) {}

    fn error(&self, _: &str, status: c_int) -> Error {
        Refusal(REFUSED.get(), status).into()
    }

    fn has_memory_pool(&self) -> Result<bool> {
        Ok(false)
    }

    fn create_stream(&self) -> Result<Handle> {
        Ok(self.hardware.create_queue().inspect(|&queue| self.queues.lock().push(queue))?)
    }

    unsafe fn copy(&self, to: usize, from: usize, bytes: usize, stream: Handle) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        Ok(unsafe { self.hardware.copy(to, from, bytes, stream) }?)
    }

    /// Two contexts share no addresses, so the bytes go through the host.
    unsafe fn copy_from_peer(
        &self,
        to: usize,
        (source, from): (&dyn VendorContext, usize),
        bytes: usize,
        stream: Handle,
    ) -> Result<()> {
        let (source, mut staged): (&Self, _) =
            (downcast(source).expect("peers have one vendor"), Vec::<u8>::with_capacity(bytes));
        let place = staged.as_mut_ptr().expose_provenance();
        // SAFETY: the caller vouches for the ranges, and the room on the host outlasts both copies.
        unsafe {
            source.hardware.copy_now(place, from, bytes)?;
            self.hardware.copy(to, place, bytes, stream)?;
            Ok(call!(self.hardware.core.finish, stream)?)
        }
    }

    fn choose(&self, images: &'static [Image]) -> Option<&'static Image> {
        choose(images)
    }

    unsafe fn load(&self, code: &[u8]) -> Result<Handle> {
        Program::load(self.hardware, code).map(into_handle)
    }

    fn build(&self, unit: &Unit) -> Option<Result<Handle>> {
        let options =
            [c"-cl-kernel-arg-info"].into_iter().chain(unit.options.iter().map(CString::as_c_str));
        let options = Vec::from_iter(options.map(|it| it.to_bytes())).join(&b' ');
        let options = CString::new(options).expect("no option has a NUL");
        Some(Program::compile(self.hardware, &unit.text, &unit.headers, &options).map(into_handle))
    }

    /// An image has its own stack, as a variable.
    fn stack_limit(&self, _: usize, _: bool) -> Result<usize> {
        Ok(0)
    }

    unsafe fn expect_arguments(&self, function: Handle, sizes: &[usize]) -> Result<()> {
        // SAFETY: the caller vouches for the function.
        Ok(unsafe { Kernel::from_handle(function) }.expect(sizes)?)
    }

    unsafe fn add_node(&self, graph: Handle, _: &[Handle], node: GraphNode) -> Result<Handle> {
        // SAFETY: the caller vouches for the handles and the arguments. Nodes come in their order.
        unsafe {
            (*graph.0.cast::<Vec<Step>>()).push(match node {
                GraphNode::Launch(function, shape, arguments) => {
                    Step::Launch(function, shape, Kernel::from_handle(function).record(arguments))
                }
                GraphNode::Transfer(transfer) => Step::Transfer(transfer),
            });
        }
        Ok(graph)
    }
}

impl Drop for OpenCl {
    fn drop(&mut self) {
        for queue in std::mem::take(self.queues.get_mut()) {
            // SAFETY: the queue is not used again. A failure means a broken context.
            let _ = unsafe { call!(self.hardware.core.release_queue, queue) };
        }
    }
}
