//! What can go wrong at run time.

use std::fmt;

use crate::Dim3;

/// The result of a call that uses a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refused call, a failure of the driver, or a panic in a kernel.
#[derive(Clone)]
pub struct Error(Box<Report>);

#[derive(Clone)]
struct Report {
    kind: ErrorKind,
    message: String,
    fault: Option<Fault>,
    /// Whether the device's listener has been called with it.
    is_reported: bool,
}

/// The class of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A kernel panicked. The device is still usable, and [`Error::fault`] has the details.
    Fault,
    /// The grid, the block or the shared memory does not suit the kernel or the device.
    InvalidLaunch,
    /// A range or a length does not fit a buffer or a constant.
    OutOfRange,
    /// A buffer, an event, a graph or a program belongs to another device.
    WrongDevice,
    /// The device has too little free memory.
    OutOfMemory,
    /// The program holds no image of the kernel that the device can run, or none in which the
    /// [checker](crate::Device::checker) can see its atomics.
    NoImage,
    /// The device that was asked for is unknown or absent.
    NoDevice,
    /// A call to the GPU driver failed.
    Driver,
    /// Arguments that are checked at run time do not suit the kernel, or overlap, or a variable has
    /// a value that means nothing.
    InvalidArguments,
    /// A table or a program has nothing of that name, or has not loaded it.
    NotFound,
    /// C++ source did not compile. The message has the compiler's log.
    Compile,
    /// The device, or the machine's software, cannot do this.
    Unsupported,
    /// The [checker](crate::Device::checker) found a data race, a barrier or a shuffle that only
    /// some threads reach, a read of unwritten shared memory, or an endless wait.
    Hazard,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Report { kind, message: message.into(), fault: None, is_reported: false }))
    }

    /// The same error, after what was being attempted.
    pub(crate) fn context(self, attempt: fmt::Arguments<'_>) -> Self {
        Self::new(self.kind(), format!("{attempt}: {self}"))
    }

    /// Returns true the first time.
    pub(crate) fn mark_reported(&mut self) -> bool {
        !std::mem::replace(&mut self.0.is_reported, true)
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The panic, if a kernel panicked.
    pub fn fault(&self) -> Option<&Fault> {
        self.0.fault.as_ref()
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let (kind, message) = (ErrorKind::Fault, fault.to_string());
        Self(Box::new(Report { kind, message, fault: Some(fault), is_reported: false }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

// `main` and `unwrap` show errors through `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// A panic in a kernel, such as a failed bounds check.
///
/// ```
/// # use kernite::prelude::*;
/// # let device = Device::cpu();
/// #[kernel]
/// fn check(values: &[i32]) {
///     assert!(values[thread::global_index()] > 0, "not positive");
/// }
///
/// let values = device.upload(&[5, -5])?;
/// let launched = check::launch(&device, Grid::new(1, 2), &values);
/// let error = launched.and_then(|()| device.wait()).unwrap_err();
/// let fault = error.fault().unwrap();
/// assert_eq!((fault.message(), fault.thread().x), ("not positive", 1));
/// # Ok::<(), kernite::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub(crate) kernel: &'static str,
    pub(crate) message: String,
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) block: Dim3,
    pub(crate) thread: Dim3,
}

impl Fault {
    /// The kernel's path, with its generic arguments.
    pub fn kernel(&self) -> &str {
        self.kernel
    }

    /// The panic's message. A GPU formats no values: each shows as `{}`.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The source file of the panic.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line of the panic, counted from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The column of the panic, counted from 1.
    pub fn column(&self) -> u32 {
        self.column
    }

    /// The block of the thread that panicked.
    pub fn block(&self) -> Dim3 {
        self.block
    }

    /// The place in its block of the thread that panicked.
    pub fn thread(&self) -> Dim3 {
        self.thread
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, message, file, line, column, block, thread } = self;
        write!(
            f,
            "kernel `{kernel}` panicked at {file}:{line}:{column}, \
             in thread {thread} of block {block}: {message}"
        )
    }
}

impl std::error::Error for Fault {}
