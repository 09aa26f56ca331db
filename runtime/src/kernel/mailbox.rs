//! The device memory through which kernels report to the host.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};

use super::intrinsics;

/// The room for printed lines between two waits, in words: 1 MiB.
pub const PRINT_WORDS: usize = 1 << 17;

/// All zeros is an empty mailbox.
#[repr(C)]
pub struct Mailbox {
    pub header: Header,
    pub lines: [AtomicU64; PRINT_WORDS],
}

/// The part that the host reads at every wait.
#[repr(C)]
#[derive(Default)]
pub struct Header {
    /// The tag of the first kernel that faulted, or 0.
    pub faulted: AtomicU32,
    pub site: AtomicU32,
    pub block: [AtomicU32; 3],
    pub thread: [AtomicU32; 3],
    /// The words that threads have claimed in `lines`, which can be more than fit.
    pub printed_words: AtomicU64,
}

/// The mailbox of the running launch.
#[inline(always)]
#[allow(clippy::transmute_ptr_to_ref)]
pub fn current() -> &'static Mailbox {
    // SAFETY: a launch has a live mailbox. A dereference would give debug builds an alignment
    // check, and `fault` must not be able to panic.
    unsafe { core::mem::transmute::<*mut u8, &Mailbox>(intrinsics::mailbox()) }
}

/// What a panic becomes on a GPU. A trap would instead poison the whole context.
///
/// # Safety
///
/// Only the code generator may call this.
#[inline]
pub unsafe fn fault(site: u32) -> ! {
    let header = &current().header;
    // SAFETY: these intrinsics take no pointers.
    unsafe {
        // The load spares later threads an atomic, which is slow if the mailbox is in host memory.
        if header.faulted.load(Relaxed) == 0
            && header
                .faulted
                .compare_exchange(0, intrinsics::kernel_tag(), Relaxed, Relaxed)
                .is_ok()
        {
            header.site.store(site, Relaxed);
            header.block[0].store(intrinsics::block_index_x(), Relaxed);
            header.block[1].store(intrinsics::block_index_y(), Relaxed);
            header.block[2].store(intrinsics::block_index_z(), Relaxed);
            header.thread[0].store(intrinsics::thread_index_x(), Relaxed);
            header.thread[1].store(intrinsics::thread_index_y(), Relaxed);
            header.thread[2].store(intrinsics::thread_index_z(), Relaxed);
        }
        intrinsics::exit()
    }
}
