//! What every GPU does alike. A vendor supplies the rest through [`Platform`].

pub mod api;
mod choice;
pub mod compiler;
mod context;
pub mod device_node;
mod foreign;
pub mod graph;
#[cfg(test)]
pub mod headers;
mod history;
mod mailbox;
mod memory;
pub mod module;
mod stacks;
mod streams;
mod timeline;
pub mod transfer;
pub mod vendor;

use std::ffi::{CString, c_int};
use std::mem::MaybeUninit;
use std::sync::{Arc, OnceLock};

use kernite_abi::proof::SYMBOL_SUFFIXES;
use kernite_abi::{CONSTANT_SYMBOL_PREFIX, SMALL_PARAMETER_BYTES};
use parking_lot::Mutex;

use self::compiler::Unit;
use self::context::{Context, call};
use self::foreign::Needs;
use self::graph::Executable;
use self::mailbox::DeviceMailbox;
use self::module::Module;
use self::stacks::StackReservation;
use self::timeline::Timeline;
use self::vendor::Current;
use super::library::Handle;
use super::{
    Call, Driver, EntryPoint, LoadedImage, Node, StreamId, Streams, TensorMapRequest, Uses,
    start_each,
};
use crate::backend::proved::Proved;
use crate::dim::Shape;
use crate::image::proof::Proof;
use crate::image::registry::{Compiled, Site};
use crate::{CachePreference, DeviceInfo, Error, ErrorKind, Result};

pub use self::vendor::Platform;

/// A GPU of any vendor.
pub struct Gpu {
    info: DeviceInfo,
    context: Arc<Context>,
    timeline: Mutex<Timeline>,
    /// Has no lasting work, so that a look at a mailbox waits for nothing.
    spare_stream: Handle,
    /// Made for the first foreign stream.
    foreign_mailbox: OnceLock<DeviceMailbox>,
    has_pool: OnceLock<Result<bool>>,
    modules: Mutex<Vec<Module>>,
    senders: Mutex<Vec<(&'static str, &'static [Site])>>,
}

impl Gpu {
    pub fn open(platform: &dyn Platform, ordinal: usize) -> Result<Self> {
        let count = platform.count()?;
        if ordinal >= count {
            let vendor = platform.kind().prefix().to_uppercase();
            let mut message =
                format!("there is no {vendor} device {ordinal}; the machine has {count}");
            if count == 0 {
                message += &format!(": {}", platform.device_node().diagnose());
            }
            return Err(Error::new(ErrorKind::NoDevice, message));
        }
        let info = platform.describe(ordinal)?;
        let vendor = platform.open(&info)?;
        let context = Arc::new(Context::new(vendor));
        let current = context.current()?.beside_captures()?;
        let spare_stream = current.create_stream()?;
        let gpu = Self {
            timeline: Mutex::new(Timeline::new(StackReservation::new(&info))),
            info,
            spare_stream,
            context: context.clone(),
            foreign_mailbox: OnceLock::new(),
            has_pool: OnceLock::new(),
            modules: Mutex::default(),
            senders: Mutex::default(),
        };
        gpu.create_stream()?;
        Ok(gpu)
    }

    fn no_image(&self, kernel: &str, reason: &str) -> Error {
        let message = format!("kernel `{kernel}` has no image for {}: {reason}", self.info.name);
        Error::new(ErrorKind::NoImage, message)
    }
}

impl Driver for Gpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn current(&self) -> Result<Option<Current<'_>>> {
        self.context.current().map(Some)
    }

    fn load(&self, name: &'static str, compiled: Option<&'static Compiled>) -> Result<LoadedImage> {
        let Some(compiled) = compiled else {
            let reason = "its crate was read from standard input, as doctests are, \
                          so it runs on the CPU only";
            return Err(self.no_image(name, reason));
        };
        let Some(image) = self.context.vendor.choose(compiled.images) else {
            return Err(self.no_image(name, &compiled.explain_absence(&self.info.target)));
        };
        // SAFETY: the code generator made the image.
        let module = unsafe { self.load_module(image.code) }.map_err(|error| {
            error.context(format_args!("cannot load the {} image of `{name}`", image.target))
        })?;
        let symbol = |name: String| CString::new(name).expect("a symbol has no NUL");
        let entry_point = |place: usize, suffix: &str| {
            let symbol = symbol(format!("{}{suffix}", compiled.symbol));
            let mut entry = module.entry_point(&symbol, (place == 0).then_some(compiled))?;
            entry.thread_shared_bytes = image.thread_shared_bytes[place];
            let room = self.info.max_shared_bytes.saturating_sub(entry.resources.shared_bytes);
            let most = &mut entry.resources.max_block_threads;
            *most = room.checked_div(entry.thread_shared_bytes).map_or(*most, |it| it.min(*most));
            Ok::<_, Error>(entry)
        };
        let entry = entry_point(0, "")
            .map_err(|error| error.context(format_args!("cannot load `{name}`")))?;
        let load = |((proof, suffix), place): ((&&[u8], &str), usize)| {
            let entry = entry_point(place, suffix)?;
            Ok((entry, Proof::new(proof, entry.resources.max_block_threads)))
        };
        let entries =
            image.proof.unwrap_or_default().iter().zip(SYMBOL_SUFFIXES).zip(1..).map(load);
        let entries = entries.collect::<Result<_>>()?;
        let proved = image.proof.map(|_| Proved::new(entries));
        let constant_copies = (0..compiled.constants.len())
            .map(|n| Ok(module.variable(&symbol(format!("{CONSTANT_SYMBOL_PREFIX}{n}")))?.0))
            .collect::<Result<_>>()?;

        self.modules.lock().push(module);
        let mut senders = self.senders.lock();
        senders.push((name, compiled.sites));
        Ok(LoadedImage { entry, proved, tag: senders.len() as u32, constant_copies })
    }

    unsafe fn load_module(&self, code: &[u8]) -> Result<Module> {
        // SAFETY: the caller's contract is the same.
        unsafe { Module::load(self, code) }
    }

    fn build_module(&self, unit: &Unit) -> Option<Result<Module>> {
        let handle = self.context.vendor.build(unit)?;
        Some(handle.map(|handle| Module::new(self, handle, Vec::new())))
    }

    fn active_blocks(&self, entry: &EntryPoint, threads: usize, shared: usize) -> Result<usize> {
        let shared = shared.max(entry.thread_shared_bytes * threads);
        if shared > self.info.max_shared_bytes {
            return Ok(0);
        }
        let (mut blocks, threads) = (0, threads as c_int);
        // SAFETY: the function is loaded, and the pointer is valid.
        unsafe { call!(self.context, active_blocks(&mut blocks, entry.handle, threads, shared))? };
        Ok(blocks as usize)
    }

    fn resident_blocks(&self, entry: &EntryPoint, threads: usize, shared: usize) -> Result<usize> {
        if !self.context.current()?.has_cooperative_launches()? {
            return Ok(1);
        }
        let each = self.active_blocks(entry, threads, shared)?;
        Ok((each * self.info.multiprocessors).max(1))
    }

    fn prefer_cache(&self, entry: &EntryPoint, preference: CachePreference) -> Result<()> {
        self.context.current()?.prefer_cache(entry, preference)
    }

    fn encode_tensor_map(&self, request: &TensorMapRequest) -> Result<[u64; 16]> {
        self.context.current()?.encode_tensor_map(request)
    }

    unsafe fn launch(
        &self,
        stream: StreamId,
        call: &Call<'_>,
        (accesses, _): Uses<'_>,
    ) -> Result<()> {
        let needs =
            Needs { stack_bytes: call.stack_bytes(), has_grid_barrier: call.has_grid_barrier() };
        self.timeline.lock().launch(&self.context, (stream, needs), accesses, |state| {
            if needs.has_grid_barrier {
                state.mailbox.reset_barrier(&self.context, state.handle)?;
            }
            with_parameters(
                &self.context,
                call,
                state.mailbox.address,
                |function, shape, parameters| {
                    // SAFETY: the caller vouches for the arguments.
                    unsafe { self.context.launch(function, shape, state.handle, parameters) }
                },
            )
        })
    }

    unsafe fn launch_graph<'a>(
        &self,
        stream: StreamId,
        nodes: &mut dyn FnMut() -> Result<Vec<Node<'a>>>,
        made: &mut Vec<Executable>,
        uses @ (accesses, _): Uses<'_>,
    ) -> Result<()> {
        if self.is_captured(stream) {
            // SAFETY: the caller's contract is the same.
            return unsafe { start_each(self, stream, nodes()?, uses) };
        }
        let known = made.iter().position(|it| it.stream == stream);
        // The first `nodes` may load kernels, which must not happen under the lock.
        let stack_bytes = match known {
            Some(known) => made[known].stack_bytes,
            None => match nodes()? {
                nodes if !graph::can_hold(&nodes) => {
                    // SAFETY: the caller's contract is the same.
                    return unsafe { start_each(self, stream, nodes, uses) };
                }
                nodes => graph::stack_bytes(&nodes),
            },
        };
        let (context, mut timeline) = (&self.context, self.timeline.lock());
        let limit = timeline.stack.limit.clone();
        let needs = Needs { stack_bytes, has_grid_barrier: false };
        timeline.launch(context, (stream, needs), accesses, |state| {
            // NVIDIA's driver builds the stack limit into an executable, which crashes under another.
            let limit = limit.lock();
            let (n, key) = (known.unwrap_or(made.len()), (stream, limit.changes));
            if made.get(n).is_none_or(|it| it.limit_changes != limit.changes) {
                // SAFETY: the caller vouches for the nodes and the memory.
                let new = unsafe { Executable::new(context, key, state.mailbox, &nodes()?)? };
                known.map_or(Ok(()), |_| context.synchronize(state.handle))?;
                made.splice(n..n + usize::from(known.is_some()), [new]);
            }
            // SAFETY: as above.
            unsafe { call!(context, graph_launch(made[n].handle, state.handle)) }
        })
    }
}

/// Calls `consume` with the function, the shape and the address of each parameter of `call`.
#[inline]
fn with_parameters<R>(
    context: &Context,
    call: &Call<'_>,
    mailbox: usize,
    consume: impl FnOnce(Handle, Shape, *const *const u8) -> Result<R>,
) -> Result<R> {
    let launch = match call {
        Call::Rust(launch) => launch,
        Call::Foreign { entry, shape, parameters, sizes } => {
            // SAFETY: an entry point's function is loaded.
            unsafe { context.vendor.expect_arguments(entry.handle, sizes)? };
            return consume(entry.handle, *shape, parameters.as_ptr());
        }
    };
    // The order is the one that `kernite_abi` gives.
    let shared_bytes = launch.shape.shared_bytes as u32;
    let sides = launch.shape.blocks.into_iter().chain(launch.shape.threads);
    let threads: u64 = sides.map(u64::from).product();
    let header: [*const u8; 4] = [
        (&raw const mailbox).cast(),
        (&raw const launch.tag).cast(),
        (&raw const shared_bytes).cast(),
        (&raw const threads).cast(),
    ];
    let offsets = launch.compiled.map_or(&[][..], |compiled| compiled.buffer_offsets);
    // Only a kernel with hundreds of buffers needs the heap.
    let (mut few, mut many) =
        ([MaybeUninit::uninit(); SMALL_PARAMETER_BYTES / size_of::<usize>()], Vec::new());
    let count = header.len() + offsets.len() + 2;
    let parameters = few.get_mut(..count).unwrap_or_else(|| {
        many.resize(count, MaybeUninit::uninit());
        &mut many
    });
    let (first, rest) = parameters.split_at_mut(header.len());
    first.copy_from_slice(&header.map(MaybeUninit::new));
    rest[offsets.len()].write(launch.arguments);
    // A driver reads only as many as the function has.
    rest[offsets.len() + 1].write(launch.reciprocals.as_ptr().cast());
    for (parameter, &offset) in rest.iter_mut().zip(offsets) {
        parameter.write(launch.arguments.wrapping_add(offset));
    }
    // Whole words, because an atomic on one byte works on the word around it.
    let asked = launch.shape.shared_bytes.next_multiple_of(4);
    let added =
        launch.thread_shared_bytes * launch.shape.threads.into_iter().product::<u32>() as usize;
    let shape = Shape { shared_bytes: asked.max(added), ..launch.shape };
    consume(launch.function, shape, parameters.as_ptr().cast())
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let timeline = self.timeline.get_mut();
        for stream in &timeline.streams {
            let _ = self.context.synchronize(stream.own.handle);
        }
        self.foreign_mailbox.take().inspect(|mailbox| mailbox.free_pinned(&self.context));
        timeline.release(&self.context);
    }
}
