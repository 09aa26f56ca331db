//! What every GPU does alike. A vendor supplies the rest through [`Platform`].

pub mod absence;
pub mod api;
mod choice;
pub mod compiler;
mod driver;
pub mod graph;
#[cfg(test)]
pub mod headers;
mod lanes;
mod ledger;
mod mailbox;
mod memory;
pub mod module;
mod stacks;
mod timeline;
pub mod transfer;
pub mod vendor;

use std::ffi::CString;
use std::mem::MaybeUninit;
use std::sync::{Arc, OnceLock};

use kernite_abi::proof::SYMBOL_SUFFIX;
use kernite_abi::{CONSTANT_SYMBOL_PREFIX, SMALL_PARAMETER_BYTES};
use parking_lot::Mutex;

use self::driver::Driver;
use self::module::Module;
use self::stacks::Claim;
use self::timeline::Timeline;
use self::vendor::Entered;
pub use self::vendor::Platform;
use super::library::Handle;
use super::{Access, Backend, Call, Lane, Lanes, Loaded, Shape};
use crate::host::masters::Masters;
use crate::host::registry::{Compiled, Site};
use crate::{DeviceInfo, Error, ErrorKind, Result};

/// A GPU of any vendor.
pub struct Gpu {
    info: DeviceInfo,
    driver: Arc<Driver>,
    timeline: Mutex<Timeline>,
    /// Has no lasting work, so that a look at a mailbox waits for nothing.
    spare_stream: Handle,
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
                message += &format!(": {}", platform.gateway().diagnose());
            }
            return Err(Error::new(ErrorKind::NoDevice, message));
        }
        let info = platform.describe(ordinal)?;
        let vendor = platform.open(&info)?;
        let driver = Arc::new(Driver::new(vendor));
        let spare_stream = driver.entered()?.create_stream()?;
        let gpu = Self {
            timeline: Mutex::new(Timeline::new(Claim::new(&info))),
            info,
            spare_stream,
            driver,

            has_pool: OnceLock::new(),
            modules: Mutex::default(),
            senders: Mutex::default(),
        };
        gpu.open_lane()?;
        Ok(gpu)
    }

    pub fn entered(&self) -> Result<Entered<'_>> {
        self.driver.entered()
    }

    fn no_image(&self, kernel: &str, reason: &str) -> Error {
        let message = format!("kernel `{kernel}` has no image for {}: {reason}", self.info.name);
        Error::new(ErrorKind::NoImage, message)
    }
}

impl Backend for Gpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn gpu(&self) -> Option<&Gpu> {
        Some(self)
    }

    fn load(&self, name: &'static str, compiled: Option<&'static Compiled>) -> Result<Loaded> {
        let Some(compiled) = compiled else {
            let reason = "its crate was read from standard input, as doctests are, \
                          so it runs on the CPU only";
            return Err(self.no_image(name, reason));
        };
        let Some(image) = self.driver.vendor.choose(compiled.images) else {
            return Err(self.no_image(name, &compiled.explain_absence(&self.info.target)));
        };
        // SAFETY: the code generator made the image.
        let module = unsafe { self.load_module(image.code) }.map_err(|error| {
            error.context(format_args!("cannot load the {} image of `{name}`", image.target))
        })?;
        let symbol = |name: String| CString::new(name).expect("a symbol has no NUL");
        let entry = module.entry_point(&symbol(compiled.symbol.into()), Some(compiled));
        let entry = entry.map_err(|error| error.context(format_args!("cannot load `{name}`")))?;
        let proved = image.proof.map(|proof| -> Result<_> {
            Ok((
                module.entry_point(&symbol(format!("{}{SYMBOL_SUFFIX}", compiled.symbol)), None)?,
                proof,
            ))
        });
        let proved = proved.transpose()?;
        let constant_copies = (0..compiled.constants.len())
            .map(|n| Ok(module.variable(&symbol(format!("{CONSTANT_SYMBOL_PREFIX}{n}")))?.0))
            .collect::<Result<_>>()?;

        self.modules.lock().push(module);
        let mut senders = self.senders.lock();
        senders.push((name, compiled.sites));
        Ok(Loaded { entry, proved, tag: senders.len() as u32, constant_copies })
    }

    unsafe fn launch(
        &self,
        lane: Lane,
        call: &Call<'_>,
        accesses: &[Access],
        _: &Masters,
    ) -> Result<()> {
        self.timeline.lock().launch(&self.driver, (lane, call.stack_bytes()), accesses, |state| {
            with_parameters(call, state.mailbox.address, |function, shape, parameters| {
                // SAFETY: the caller vouches for the arguments.
                unsafe { self.driver.launch(function, shape, state.stream, parameters) }
            })
        })
    }
}

/// Calls `consume` with the function, the shape and the address of each parameter of `call`.
#[inline]
fn with_parameters<R>(
    call: &Call<'_>,
    mailbox: usize,
    consume: impl FnOnce(Handle, Shape, *const *const u8) -> R,
) -> R {
    let launch = match call {
        Call::Rust(launch) => launch,
        Call::Foreign { entry, shape, parameters } => {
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
    let count = header.len() + offsets.len() + 1;
    let parameters = few.get_mut(..count).unwrap_or_else(|| {
        many.resize(count, MaybeUninit::uninit());
        &mut many
    });
    let (first, rest) = parameters.split_at_mut(header.len());
    first.copy_from_slice(&header.map(MaybeUninit::new));
    rest[offsets.len()].write(launch.arguments);
    for (parameter, &offset) in rest.iter_mut().zip(offsets) {
        parameter.write(launch.arguments.wrapping_add(offset));
    }
    // Whole words, because an atomic on one byte works on the word around it.
    let shape =
        Shape { shared_bytes: launch.shape.shared_bytes.next_multiple_of(4), ..launch.shape };
    consume(launch.function, shape, parameters.as_ptr().cast())
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let timeline = self.timeline.get_mut();
        for lane in &timeline.lanes {
            let _ = self.driver.synchronize(lane.stream);
        }
        timeline.release(&self.driver);
    }
}
