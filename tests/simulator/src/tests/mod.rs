//! Small kernels in PTX, with results that follow from the manual.

mod arithmetic;
mod bulk;
mod clusters;
mod order;
mod products;
mod programs;
mod reports;
mod textures;
mod warps;

use parking_lot::Mutex;

use crate::driver::launches::Request;
use crate::driver::scheduler::finish;
use crate::driver::{Driver, Handle, Result};
use crate::machine::MAILBOX_BYTES;
use crate::memory::Origin;
use crate::settings::Settings;

const WORDS: usize = 256;

/// A kernel's body starts with a buffer of zeros in `%out`, its `%tid.x` in `%t`, and the address of
/// that word of the buffer in `%own`.
const PROLOGUE: &str = "
    .reg .pred %p<9>; .reg .b16 %h<9>; .reg .b32 %r<9>, %t; .reg .b64 %d<9>, %out, %own;
    ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mad.wide.u32 %own, %t, 8, %out;";

struct Kernel<'a> {
    items: &'a str,
    /// What stands between the parameters and the body.
    directives: &'a str,
    body: &'a str,
    blocks: u32,
    threads: u32,
    target: &'a str,
    seed: u64,
    /// Whether the buffer is a mailbox, as with a Rust kernel.
    is_rust: bool,
}

fn kernel(threads: u32, body: &str) -> Kernel<'_> {
    Kernel {
        items: "",
        directives: "",
        body,
        blocks: 1,
        threads,
        target: "sm_90",
        seed: 0,
        is_rust: false,
    }
}

fn driver(devices: &[&str], seed: u64) -> Driver {
    let devices = devices.iter().map(|name| name.parse().unwrap()).collect();
    Driver::new(Settings { devices, seed, patience: 100 })
}

fn buffer(driver: &mut Driver, device: usize) -> u64 {
    buffer_of(driver, device, 8 * WORDS)
}

fn buffer_of(driver: &mut Driver, device: usize, bytes: usize) -> u64 {
    let address = driver.allocate(device, Origin::Device, bytes).unwrap();
    driver.memory.bytes(address, 8 * WORDS).unwrap().fill(0);
    address
}

fn words(driver: &mut Driver, buffer: u64) -> Vec<u64> {
    let bytes = driver.memory.bytes(buffer, 8 * WORDS).unwrap();
    bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
}

impl Kernel<'_> {
    /// Launches it on the first device.
    fn enqueue(&self, driver: &mut Driver, stream: Handle, buffer: u64) -> Result {
        let Self { items, directives, body, target, .. } = self;
        let head = format!(".version 8.3 .target {target} .address_size 64 {items}");
        let text =
            format!("{head} .entry test(.param .u64 out) {directives} {{ {PROLOGUE}\n{body} }}");
        let module = driver.load(0, &text)?;
        let request = Request {
            function: driver.function(module, "test")?,
            blocks: [self.blocks, 1, 1],
            threads: [self.threads, 1, 1],
            shared_bytes: 0,
            parameters: &(&raw const buffer).cast(),
        };
        // SAFETY: the kernel takes one address.
        let launch = unsafe { driver.prepare(&request)? };
        driver.launch(launch, stream)
    }

    fn try_run(&self) -> Result<Vec<u64>> {
        let driver = Mutex::new(driver(&["sm_90"], self.seed));
        let driver = &mut driver.lock();
        let bytes = if self.is_rust { MAILBOX_BYTES } else { 8 * WORDS };
        let (stream, buffer) = (driver.create_stream(0), buffer_of(driver, 0, bytes));
        self.enqueue(driver, stream, buffer)?;
        finish(driver, stream).map(|()| words(driver, buffer))
    }

    #[track_caller]
    fn run(&self) -> Vec<u64> {
        self.try_run().unwrap_or_else(|error| panic!("{}", error.message))
    }

    /// Asserts that each thread leaves `expected(thread)` in its word.
    #[track_caller]
    fn gives(&self, expected: impl Fn(u64) -> u64) {
        let expected = Vec::from_iter((0..self.threads.into()).map(expected));
        assert_eq!(self.run()[..expected.len()], expected, "{}", self.body);
    }

    #[track_caller]
    fn reports(&self, phrase: &str) {
        let Err(error) = self.try_run() else { panic!("no report for: {}", self.body) };
        assert!(error.message.contains(phrase), "`{phrase}` is not in: {}", error.message);
    }
}
