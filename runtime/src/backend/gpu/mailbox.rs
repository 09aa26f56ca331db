//! The host's side of a mailbox in GPU memory.

use std::mem::offset_of;
use std::sync::atomic::AtomicU32;

use crate::backend::Memory;
use crate::host::print;
use crate::host::registry::Site;
use crate::kernel::mailbox::{Header, Mailbox, PRINT_WORDS};
use crate::{Dim3, Fault, Result};

pub struct DeviceMailbox {
    address: usize,
    /// The name and the sites of each kernel, by its tag less one.
    kernels: Vec<(&'static str, &'static [Site])>,
    /// Whether a launch has had the address since the last collection.
    lent: bool,
}

impl DeviceMailbox {
    pub fn new(memory: &dyn Memory) -> Result<Self> {
        let bytes = size_of::<Mailbox>();
        let address = memory.allocate(bytes)?;
        // SAFETY: the allocation is new and has this size.
        unsafe { memory.zero(address, bytes).inspect_err(|_| memory.free(address, bytes))? };
        Ok(Self { address, kernels: Vec::new(), lent: false })
    }

    /// Returns the tag under which a kernel reports its faults.
    pub fn register(&mut self, name: &'static str, sites: &'static [Site]) -> u32 {
        self.kernels.push((name, sites));
        self.kernels.len() as u32
    }

    /// The address, for a launch.
    pub fn lend(&mut self) -> usize {
        self.lent = true;
        self.address
    }

    /// Empties the mailbox: prints its lines and returns its fault.
    pub fn collect(&mut self, memory: &dyn Memory) -> Result<()> {
        if !std::mem::take(&mut self.lent) {
            return Ok(());
        }
        let mut header = Header::default();
        // SAFETY: the mailbox opens with a header, for which any bits are valid.
        unsafe { memory.download((&raw mut header).cast(), self.address, size_of::<Header>())? };
        let (tag, claimed) = (header.faulted.into_inner(), header.printed_words.into_inner());
        if tag == 0 && claimed == 0 {
            return Ok(());
        }

        let mut words = vec![0_u64; PRINT_WORDS.min(claimed as usize)];
        let (start, bytes) = (offset_of!(Mailbox, lines), size_of_val(&*words));
        // SAFETY: both ranges are within the mailbox.
        unsafe {
            memory.download(words.as_mut_ptr().cast(), self.address + start, bytes)?;
            memory.zero(self.address, start + bytes)?;
        }
        print::flush(&words, claimed);

        let Some(index) = tag.checked_sub(1) else { return Ok(()) };
        let (kernel, sites) = self.kernels[index as usize];
        let site = &sites[header.site.into_inner() as usize];
        let fault = Fault {
            kernel,
            message: site.message.into(),
            file: site.file.into(),
            line: site.line,
            column: site.column,
            block: Dim3::from_u32(header.block.map(AtomicU32::into_inner)),
            thread: Dim3::from_u32(header.thread.map(AtomicU32::into_inner)),
        };
        Err(fault.into())
    }

    /// # Safety
    ///
    /// The mailbox must not be used again.
    pub unsafe fn free(&mut self, memory: &dyn Memory) {
        // SAFETY: this is the allocation that `new` made.
        unsafe { memory.free(self.address, size_of::<Mailbox>()) }
    }
}
