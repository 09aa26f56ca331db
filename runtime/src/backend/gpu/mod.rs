//! What every GPU does alike: loading images, refreshing constants and collecting faults.

mod mailbox;

use std::any::TypeId;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::{CStr, CString, c_void};
use std::mem::MaybeUninit;
use std::time::Duration;

use kernite_abi::{CONSTANT_SYMBOL_PREFIX, MAX_PARAMETER_BYTES};
use parking_lot::Mutex;

use self::mailbox::DeviceMailbox;
use super::{Backend, Launch, Memory, Properties, Shape};
use crate::host::masters::Masters;
use crate::host::registry::{Compiled, Image};
use crate::{Error, ErrorKind, Result};

/// A vendor's driver, opened on one GPU with one queue.
pub trait Driver: Memory {
    /// A loaded image. Dropping it unloads it.
    type Kernel: Send;

    fn properties(&self) -> &Properties;

    /// The best value of `KERNITE_TARGETS` for this GPU.
    fn target(&self) -> &str;

    /// The best of `images` that this GPU can run.
    fn choose(&self, images: &'static [Image]) -> Option<&'static Image>;

    fn load(&self, image: &Image, kernel: &Compiled) -> Result<Self::Kernel>;

    /// The address of a variable of a loaded image.
    fn variable(&self, kernel: &Self::Kernel, symbol: &CStr) -> Result<usize>;

    /// # Safety
    ///
    /// `parameters` must point to a valid value for each parameter of the entry point.
    unsafe fn launch(
        &self,
        name: &str,
        kernel: &Self::Kernel,
        shape: Shape,
        parameters: *mut *mut c_void,
    ) -> Result<()>;

    fn synchronize(&self) -> Result<()>;

    /// As [`Backend::time`].
    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration>;
}

/// A GPU of any vendor.
pub struct Gpu<D: Driver> {
    // Declared first, so that the images are unloaded before the driver closes.
    state: Mutex<State<D>>,
    driver: D,
}

struct State<D: Driver> {
    kernels: HashMap<TypeId, Loaded<D>>,
    mailbox: DeviceMailbox,
}

struct Loaded<D: Driver> {
    kernel: D::Kernel,
    compiled: &'static Compiled,
    tag: u32,
    constants: Vec<ConstantCopy>,
}

/// An image's own copy of a constant.
struct ConstantCopy {
    address: usize,
    /// The version of the master copy that it equals, or 0.
    version: u64,
}

impl<D: Driver> Gpu<D> {
    pub fn new(driver: D) -> Result<Self> {
        let state = State { kernels: HashMap::new(), mailbox: DeviceMailbox::new(&driver)? };
        Ok(Self { state: Mutex::new(state), driver })
    }

    fn load(&self, launch: &Launch, mailbox: &mut DeviceMailbox) -> Result<Loaded<D>> {
        let Some(compiled) = launch.compiled else {
            let reason = "its crate was read from standard input, as doctests are, \
                          so it runs on the CPU only";
            return Err(self.no_image(launch.name, reason));
        };
        let Some(image) = self.driver.choose(compiled.images) else {
            let built: Vec<_> = compiled.images.iter().map(|image| image.target).collect();
            let (built, wanted) = (built.join(", "), self.driver.target());
            let reason = format!("it was built for {built}; build with KERNITE_TARGETS={wanted}");
            return Err(self.no_image(launch.name, &reason));
        };
        let kernel = self.driver.load(image, compiled)?;
        let constants = (0..compiled.constants.len())
            .map(|n| {
                let symbol = CString::new(format!("{CONSTANT_SYMBOL_PREFIX}{n}")).expect("no NUL");
                Ok(ConstantCopy { address: self.driver.variable(&kernel, &symbol)?, version: 0 })
            })
            .collect::<Result<_>>()?;
        let tag = mailbox.register(launch.name, compiled.sites);
        Ok(Loaded { kernel, compiled, tag, constants })
    }

    fn no_image(&self, kernel: &str, reason: &str) -> Error {
        let device = &self.driver.properties().name;
        let message = format!("kernel `{kernel}` has no image for {device}: {reason}");
        Error::new(ErrorKind::NoImage, message)
    }

    fn refresh_constants(&self, loaded: &mut Loaded<D>, masters: &mut Masters) -> Result<()> {
        for (copy, &id) in loaded.constants.iter_mut().zip(loaded.compiled.constants) {
            let master = masters.get(id, &self.driver)?;
            if copy.version != master.version {
                // SAFETY: the image's variable has the constant's size.
                unsafe { self.driver.copy(copy.address, master.address, master.bytes)? };
                copy.version = master.version;
            }
        }
        Ok(())
    }
}

impl<D: Driver> Backend for Gpu<D> {
    fn properties(&self) -> &Properties {
        self.driver.properties()
    }

    fn memory(&self) -> &dyn Memory {
        &self.driver
    }

    unsafe fn launch(&self, launch: &Launch, masters: &mut Masters) -> Result<()> {
        let State { kernels, mailbox } = &mut *self.state.lock();
        let loaded = match kernels.entry(launch.descriptor.id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.load(launch, mailbox)?),
        };
        self.refresh_constants(loaded, masters)?;

        let (mailbox, shared_bytes) = (mailbox.lend(), launch.shape.shared_bytes as u32);
        let header: [*const u8; 3] = [
            (&raw const mailbox).cast(),
            (&raw const loaded.tag).cast(),
            (&raw const shared_bytes).cast(),
        ];
        let offsets = loaded.compiled.buffer_offsets.iter();
        let buffers = offsets.map(|&offset| launch.arguments.wrapping_add(offset));
        // The code generator refuses a kernel with more parameters than this.
        let mut parameters = [MaybeUninit::uninit(); MAX_PARAMETER_BYTES / size_of::<usize>()];
        let values = header.into_iter().chain(buffers).chain([launch.arguments]);
        for (parameter, value) in parameters.iter_mut().zip(values) {
            parameter.write(value);
        }
        let parameters = parameters.as_mut_ptr().cast();
        // SAFETY: the parameters are in the order that `kernite_abi` gives.
        unsafe { self.driver.launch(launch.name, &loaded.kernel, launch.shape, parameters) }
    }

    fn wait(&self) -> Result<()> {
        // Most of the waiting happens without the lock, so that other threads can launch.
        self.driver.synchronize()?;
        self.state.lock().mailbox.collect(&self.driver)
    }

    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        self.driver.time(work)
    }
}

impl<D: Driver> Drop for Gpu<D> {
    fn drop(&mut self) {
        // Prints the last lines. A fault has nobody left to return to.
        let _ = self.wait();
        // SAFETY: the mailbox is not used again.
        unsafe { self.state.get_mut().mailbox.free(&self.driver) }
    }
}
