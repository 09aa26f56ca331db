//! The host's side of a stream's mailbox in GPU memory.

use std::mem::{MaybeUninit, offset_of};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use kernite_abi::GRID_BARRIER_OFFSET;

use super::api::{PINNED_MAPPED, PINNED_PORTABLE};
use super::context::{Context, call};
use crate::backend::library::Handle;
use crate::image::print;
use crate::image::registry::Site;
use crate::kernel::mailbox::{Header, Mailbox, PRINT_WORDS};
use crate::{Dim3, Error, ErrorKind, Fault, Result};

/// The name and the sites of each kernel, by its tag less one.
pub type Senders = [(&'static str, &'static [Site])];

/// The mailbox, and after it the word of a grid's barrier.
const BYTES: usize = GRID_BARRIER_OFFSET + size_of::<u64>();
const _: () = assert!(size_of::<Mailbox>() <= GRID_BARRIER_OFFSET);

#[derive(Clone, Copy, Default)]
pub struct DeviceMailbox {
    pub address: usize,
}

impl DeviceMailbox {
    pub fn new(context: &Context, stream: Handle) -> Result<Self> {
        let mut mailbox = Self { address: 0 };
        // SAFETY: the pointer is valid.
        unsafe { call!(context, allocate(&mut mailbox.address, BYTES))? };
        mailbox
            .clear(context, stream, size_of::<Mailbox>())
            .inspect_err(|_| mailbox.free(context))?;
        Ok(mailbox)
    }

    /// Makes one in the host's memory, where a look costs nothing. It has no room for a barrier.
    pub fn pinned(context: &Context, stream: Handle) -> Result<Self> {
        let (mut mailbox, bytes) = (Self { address: 0 }, size_of::<Mailbox>());
        let flags = PINNED_PORTABLE | PINNED_MAPPED | context.vendor.facts().pinned_flags;
        // SAFETY: the pointer is valid.
        unsafe { call!(context, allocate_pinned(&mut mailbox.address, bytes, flags))? };
        mailbox.clear(context, stream, bytes).inspect_err(|_| mailbox.free_pinned(context))?;
        Ok(mailbox)
    }

    /// Like `has_mail`.
    ///
    /// # Safety
    ///
    /// `pinned` must have made the mailbox.
    pub unsafe fn pinned_has_mail(self) -> bool {
        // SAFETY: the host can reach the header, which holds only atomics.
        let header: &Header = unsafe { &*std::ptr::with_exposed_provenance(self.address) };
        header.faulted.load(Relaxed) != 0 || header.printed_words.load(Relaxed) != 0
    }

    /// Readies the word of a grid's barrier for the stream's next launch.
    pub fn reset_barrier(self, context: &Context, stream: Handle) -> Result<()> {
        let (word, zero) = (self.address + GRID_BARRIER_OFFSET, MaybeUninit::new(0));
        // SAFETY: the range is within the allocation.
        unsafe { call!(context, fill_32(word, zero, 2, stream)) }
    }

    /// Whether a kernel has left something. Kernels may be running meanwhile.
    pub fn has_mail(self, context: &Context, stream: Handle) -> Result<bool> {
        let header = self.header(context, stream)?;
        Ok(header.faulted.into_inner() != 0 || header.printed_words.into_inner() != 0)
    }

    /// Empties the mailbox of an idle stream: prints its lines and returns its fault.
    pub fn collect(self, context: &Context, stream: Handle, senders: &Senders) -> Result<()> {
        let header = self.header(context, stream)?;
        let (tag, claimed) = (header.faulted.into_inner(), header.printed_words.into_inner());
        let mut words = vec![0_u64; PRINT_WORDS.min(claimed as usize)];
        let start = offset_of!(Mailbox, lines);
        if !words.is_empty() {
            // SAFETY: the range is within the mailbox.
            unsafe { context.read(&mut *words, self.address + start, stream)? };
        }
        self.clear(context, stream, start + size_of_val(&*words))?;
        print::flush(&words, claimed);

        let Some(index) = tag.checked_sub(1) else { return Ok(()) };
        let site = header.site.into_inner() as usize;
        let sender = senders.get(index as usize);
        let Some((kernel, site)) = sender.and_then(|(name, sites)| Some((name, sites.get(site)?)))
        else {
            let message = "a stray write by unsafe code has damaged the device's fault record";
            return Err(Error::new(ErrorKind::Driver, message));
        };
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

    fn header(self, context: &Context, stream: Handle) -> Result<Header> {
        let mut header = Header::default();
        // SAFETY: the mailbox opens with a header, for which any bits are valid.
        unsafe { context.read(&mut header, self.address, stream)? };
        Ok(header)
    }

    /// Waits, so that `has_mail` on another stream never sees what was cleared.
    fn clear(self, context: &Context, stream: Handle, bytes: usize) -> Result<()> {
        // SAFETY: the range is within the mailbox.
        unsafe { call!(context, fill_8(self.address, MaybeUninit::new(0), bytes, stream))? };
        context.synchronize(stream)
    }

    /// Frees the mailbox of a stream that is gone.
    pub(super) fn free(self, context: &Context) {
        // SAFETY: this is the allocation that `new` made. A failure means a broken context.
        let _ = unsafe { call!(context, free(self.address)) };
    }

    pub(super) fn free_pinned(self, context: &Context) {
        // SAFETY: this is the allocation that `pinned` made. A failure means a broken context.
        let _ = unsafe { call!(context, free_pinned(self.address)) };
    }
}
