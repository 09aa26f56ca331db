//! The functions of NVIDIA's driver, and the state behind them.
//!
//! One lock guards everything. Work runs in the thread that waits for it, and at no other time.

#![allow(non_snake_case)]

mod captures;
mod copies;
pub mod devices;
mod graphs;
pub mod launches;
pub mod memory;
mod modules;
pub mod scheduler;
mod streams;
pub mod tensor_maps;
mod textures;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_int};
use std::fs::File;
use std::io::Write;
use std::mem::MaybeUninit;
use std::sync::{Arc, LazyLock};

use parking_lot::{Mutex, MutexGuard};

use self::graphs::Graph;
use self::modules::Function;
use self::scheduler::{Event, Stream};
use crate::link::Module;
use crate::memory::Memory;
use crate::noise::Noise;
use crate::settings::{Processor, Settings};
use crate::texture::Array;

pub type Handle = usize;
/// Where a call leaves a result.
type Out<'a, T> = &'a mut MaybeUninit<T>;
type Locked<'a> = MutexGuard<'a, Driver>;

/// The values of `CUresult`.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Status {
    InvalidValue = 1,
    OutOfMemory = 2,
    NotInitialized = 3,
    InvalidDevice = 101,
    InvalidContext = 201,
    InvalidPtx = 218,
    InvalidHandle = 400,
    NotFound = 500,
    NotReady = 600,
    LaunchFailed = 719,
    CooperativeLaunchTooLarge = 720,
    NotSupported = 801,
    CaptureUnsupported = 900,
    InvalidClusterSize = 912,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub status: Status,
    pub message: String,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Status {
    /// An error that a correct program may meet.
    fn because(self, message: impl Into<String>) -> Error {
        Error { status: self, message: message.into() }
    }

    /// An error that is also reported, so that a program cannot hide it.
    fn reported(self, message: impl Into<String>) -> Error {
        let error = self.because(message);
        let report = format!("simulator: {}\n", error.message);
        eprint!("{report}");
        // The simulator's own tests cause reports on purpose.
        if let Some(path) = std::env::var_os("KERNITE_SIMULATOR_REPORTS").filter(|_| !cfg!(test)) {
            let file = File::options().create(true).append(true).open(path);
            file.and_then(|mut file| file.write_all(report.as_bytes()))
                .expect("the reports can be written");
        }
        error
    }
}

struct Device {
    processor: Processor,
    stack_limit: usize,
    pool_threshold: u64,
}

pub struct Driver {
    devices: Vec<Device>,
    pub memory: Memory,
    noise: Noise,
    settings: Settings,
    clock: u64,
    /// Counts handles and operations, so that none is the same as an earlier one.
    counter: usize,
    modules: BTreeMap<Handle, Arc<Module>>,
    functions: BTreeMap<Handle, Function>,
    streams: BTreeMap<Handle, Stream>,
    events: BTreeMap<Handle, Event>,
    graphs: BTreeMap<Handle, Graph>,
    /// By the address of their texels, which is their handle.
    arrays: BTreeMap<Handle, Array>,
    /// How many turns in a row have only polled memory.
    idle_turns: u32,
}

impl Driver {
    pub fn new(settings: Settings) -> Self {
        let device = |&processor| Device { processor, stack_limit: 1024, pool_threshold: 0 };
        let count = settings.devices.len();
        Self {
            devices: settings.devices.iter().map(device).collect(),
            memory: Memory::default(),
            noise: Noise::new(settings.seed),
            settings,
            clock: 0,
            counter: count + 16,
            modules: BTreeMap::new(),
            functions: BTreeMap::new(),
            streams: (0..count)
                .map(|device| (scheduler::default_stream(device), Stream::new(device)))
                .collect(),
            events: BTreeMap::new(),
            graphs: BTreeMap::new(),
            arrays: BTreeMap::new(),
            idle_turns: 0,
        }
    }

    fn count(&mut self) -> usize {
        self.counter += 1;
        self.counter
    }
}

/// Stands for another library's context, in which nothing can run.
const OTHER_CONTEXT: Handle = usize::MAX;

thread_local! {
    /// The current context, or 0. A primary context's handle is its device's number plus one.
    static CURRENT: Cell<Handle> = const { Cell::new(0) };
    static LAST_ERROR: RefCell<(c_int, CString)> = RefCell::default();
}

fn current() -> Result<usize> {
    let device = CURRENT.get().checked_sub(1).filter(|_| CURRENT.get() != OTHER_CONTEXT);
    device.ok_or_else(|| Status::InvalidContext.because("no primary context is current"))
}

fn find<'a, T>(
    table: &'a mut BTreeMap<Handle, T>,
    handle: Handle,
    kind: &str,
) -> Result<&'a mut T> {
    table
        .get_mut(&handle)
        .ok_or_else(|| Status::InvalidHandle.reported(format!("{handle:#x} is no live {kind}")))
}

fn remove<T>(table: &mut BTreeMap<Handle, T>, handle: Handle, kind: &str) -> Result<T> {
    find(table, handle, kind)?;
    Ok(table.remove(&handle).expect("it was found"))
}

/// The body of an exported function.
fn call(body: impl FnOnce(&mut Locked<'_>) -> Result) -> c_int {
    static DRIVER: LazyLock<Result<Mutex<Driver>>> = LazyLock::new(|| {
        let settings =
            Settings::from_environment().map_err(|why| Status::NotInitialized.reported(why))?;
        Ok(Mutex::new(Driver::new(settings)))
    });
    let result = DRIVER.as_ref().map_err(Error::clone).and_then(|driver| body(&mut driver.lock()));
    let Err(Error { status, message }) = result else { return 0 };
    // A thread that is ending has no later call to read it.
    let _ = LAST_ERROR.try_with(|last| {
        last.replace((status as c_int, CString::new(message).unwrap_or_default()))
    });
    status as c_int
}

/// The body of one that has a result.
fn answer<T>(out: Out<'_, T>, body: impl FnOnce(&mut Locked<'_>) -> Result<T>) -> c_int {
    call(|driver| body(driver).map(|value| _ = out.write(value)))
}

/// Tells of the thread's last error, in a string that lasts as the driver's do.
#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(status: c_int, text: Out<'_, *const c_char>) -> c_int {
    let last =
        LAST_ERROR.try_with(|last| last.borrow().clone()).ok().filter(|(last, _)| *last == status);
    text.write(
        last.map_or(c"an error of the simulator".as_ptr(), |(_, message)| message.into_raw()),
    );
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(status: c_int, text: Out<'_, *const c_char>) -> c_int {
    cuGetErrorString(status, text)
}
