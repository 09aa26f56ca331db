//! The operations that differ between the CPU and a GPU.

/// An intrinsic is a function of this name, inside a function that has the intrinsic's own name.
pub const INTRINSIC_MARKER: &str = "__kernite_intrinsic";

/// Where the user's code called an intrinsic. It is the last parameter, and only the CPU reads it.
pub type Caller = &'static core::panic::Location<'static>;

/// The order of a call to `active_lanes` that nothing has numbered.
pub const UNKNOWN_ORDER: u32 = u32::MAX;

/// Hands the signature of every intrinsic to the macro `$consumer`.
///
/// The runtime gives each a body for the CPU, which the code generator replaces.
#[macro_export]
macro_rules! for_each_intrinsic {
    ($consumer:ident) => {
        $consumer! {
            /// The thread's place in its block, along x.
            fn thread_index_x() -> u32;
            /// The thread's place in its block, along y.
            fn thread_index_y() -> u32;
            /// The thread's place in its block, along z.
            fn thread_index_z() -> u32;
            /// The block's place in the grid, along x.
            fn block_index_x() -> u32;
            /// The block's place in the grid, along y.
            fn block_index_y() -> u32;
            /// The block's place in the grid, along z.
            fn block_index_z() -> u32;
            /// The threads of a block, along x.
            fn block_dim_x() -> u32;
            /// The threads of a block, along y.
            fn block_dim_y() -> u32;
            /// The threads of a block, along z.
            fn block_dim_z() -> u32;
            /// The blocks of the grid, along x.
            fn grid_dim_x() -> u32;
            /// The blocks of the grid, along y.
            fn grid_dim_y() -> u32;
            /// The blocks of the grid, along z.
            fn grid_dim_z() -> u32;

            /// The threads of the whole grid.
            fn grid_threads() -> usize;
            /// 1 if `needed` is known to be at most `available`, or else 0. Both follow from the launch.
            fn covers(available: usize, needed: usize) -> u32;
            /// Returns `index`, which must be the thread's rank in the grid.
            fn note_global_index(index: usize) -> usize;

            /// Waits for the block's other threads, and orders memory among them.
            fn barrier(at: $crate::Caller) -> ();
            /// Waits for the grid's other threads, and orders memory among them.
            fn grid_barrier(at: $crate::Caller) -> ();
            /// Orders this thread's accesses to memory, as the threads of its block see them.
            fn block_fence() -> ();
            /// Orders this thread's accesses to memory, as the threads of the whole grid see them.
            fn grid_fence() -> ();
            /// Returns `atomic`. Operations through the result need be atomic in the block only.
            fn block_scoped(atomic: *const u8) -> *const u8;

            /// The blocks of a cluster, which is a constant.
            fn cluster_size() -> u32;
            /// Waits for the cluster's other threads, and orders memory among them.
            fn cluster_barrier(at: $crate::Caller) -> ();
            /// Where the block of `rank`, which must exist, has its copy of `cells`. It is null unless
            /// they are in this block's shared memory.
            fn cluster_peer(cells: *const u8, rank: u32) -> *const u8;

            /// The lanes of a whole warp: 32 or 64.
            fn warp_size() -> u32;
            /// Waits for the warp's other lanes, and orders memory among them.
            fn warp_barrier(at: $crate::Caller) -> ();
            /// Waits for the other lanes, and returns the `value` of `lane`, which must exist.
            fn shuffle(value: u32, lane: u32, at: $crate::Caller) -> u32;
            /// As `shuffle`, from the lane whose number differs from this `lane`'s in the bits of `mask`.
            fn shuffle_xor(value: u32, lane: u32, mask: u32, at: $crate::Caller) -> u32;
            /// Waits for the other lanes, and returns a bit for each whose `vote` is not 0.
            fn ballot(vote: u32, at: $crate::Caller) -> u64;

            /// A bit for this lane, and for each that runs this call with it. The CPU runs the
            /// calls of lowest `order` first. Only a host image gives one that is not unknown.
            fn active_lanes(order: u32) -> u64;
            /// As `warp_barrier`, among the `members`, of which this lane must be one.
            fn group_barrier(members: u64, at: $crate::Caller) -> ();
            /// As `shuffle`, among the `members`, of which both lanes must be one.
            fn group_shuffle(value: u32, lane: u32, members: u64, at: $crate::Caller) -> u32;
            /// As `ballot`, among the `members`. The bits of other lanes are arbitrary.
            fn group_ballot(vote: u32, members: u64, at: $crate::Caller) -> u64;
            /// As `group_ballot`, with a bit for each lane whose `key` equals this one's.
            fn group_match(key: u32, members: u64, at: $crate::Caller) -> u64;

            /// The block's copy of an allocation, which must be a constant.
            fn shared(allocation: &'static $crate::Allocation) -> *mut u8;
            /// The start of the block's dynamic shared memory.
            fn dynamic_shared() -> *mut u8;
            /// The size of the block's dynamic shared memory.
            fn dynamic_shared_bytes() -> u32;
            /// The device's value of the `#[constant]` static that opens with `header`.
            fn constant(header: *const $crate::ConstantHeader) -> *const u8;

            /// Copies out of memory that other threads may write. The layout must be constant.
            fn read_cell(to: *mut u8, cell: *mut u8, size: usize, align: usize, at: $crate::Caller) -> ();
            /// Copies into memory that other threads may use. The layout must be constant.
            fn write_cell(cell: *mut u8, from: *const u8, size: usize, align: usize, at: $crate::Caller) -> ();
            /// Adds atomically and returns the old value. It is relaxed, and fences must surround it.
            /// Only the checker reads `ordering`, the [bits]($crate::host_image::operation) they stand for.
            fn atomic_add_f32(cell: *mut f32, value: f32, ordering: u32) -> f32;
            /// Likewise.
            fn atomic_add_f64(cell: *mut f64, value: f64, ordering: u32) -> f64;
            /// Tells the checker that these bytes, which last as long as the launch, may be atomics.
            /// A raw pointer leads to `usize::MAX` of them.
            fn note_atomics(start: *const u8, bytes: usize) -> ();

            /// The buffer at `address`, a packed argument, with a constant `align` or 0 for a raw
            /// pointer. No thread writes it.
            fn read_only_buffer(address: &usize, align: usize) -> *mut u8;
            /// Likewise. Each element belongs to one thread.
            fn disjoint_buffer(address: &usize, align: usize) -> *mut u8;
            /// Likewise. Any thread may write it.
            fn cell_buffer(address: &usize, align: usize) -> *mut u8;
            /// Returns `pointer`, which must be into a buffer, or never followed.
            fn in_buffer(pointer: *const u8) -> *const u8;
            /// Notes that the buffer at `start` has `len` elements of a constant `size`.
            fn note_extent(start: *mut u8, len: usize, size: usize) -> ();

            /// The thread's index in the grid, or `usize::MAX` if that is not at hand, as on a GPU.
            fn known_global_index() -> usize;
            /// The one index below `len` that is this thread's in a `Disjoint`, or `usize::MAX` if
            /// that is not known, as on a GPU. Every thread must make the same calls, before any waits.
            fn sole_index(len: usize) -> usize;

            /// The processor, as [`target_code`]($crate::target_code) gives it, or 0 for the CPU.
            fn target() -> u32;
            /// Runs one vendor's `operation`, a constant, on the words at `operands`.
            fn native(operation: &'static $crate::Native, operands: *mut u64) -> ();
            /// Asks for `copies`, a constant, of the body of the loop that this is in. 0 means all.
            fn unroll(copies: u32) -> ();
            /// Promises that no thread of this kernel panics.
            fn assume_no_panics() -> ();
            /// A count that grows with time.
            fn clock() -> u64;
            /// Idles for at most about twice `nanoseconds`, which is up to a million.
            fn sleep(nanoseconds: u32) -> ();
            /// Lets the block's other warps run, as this one spins on what they are to write.
            fn pause() -> ();

            /// Where the launch reports faults and printed lines.
            fn mailbox() -> *mut u8;
            /// The nonzero number by which the host knows the running kernel.
            fn kernel_tag() -> u32;
            /// Ends the thread.
            fn exit() -> !;
        }
    };
}

macro_rules! declare_symbols {
    ($($(#[$doc:meta])* fn $name:ident $parameters:tt -> $result:ty;)*) => {
        /// The symbol that each intrinsic has inside the code generator.
        #[allow(non_upper_case_globals)]
        pub mod intrinsic {
            /// Opens every such symbol.
            pub const PREFIX: &str = "kernite.";
            $($(#[$doc])* pub const $name: &str = concat!("kernite.", stringify!($name));)*

            /// All of them, in order.
            pub const ALL: &[&str] = &[$($name),*];

            /// Those that take a [`Caller`](crate::Caller).
            pub const LOCATED: &[&str] = &[
                barrier, grid_barrier, cluster_barrier, warp_barrier, shuffle, shuffle_xor, ballot,
                group_barrier, group_shuffle, group_ballot, group_match, read_cell, write_cell,
            ];
        }
    };
}

for_each_intrinsic!(declare_symbols);

macro_rules! declare_trait {
    ($($(#[$doc:meta])* fn $name:ident $parameters:tt -> $result:ty;)*) => {
        /// The bodies that the intrinsics have on the host. The CPU device supplies them.
        #[allow(clippy::unused_unit)]
        pub trait Intrinsics {$(
            $(#[$doc])*
            ///
            /// # Safety
            ///
            /// Pointers must be valid for the use that the description gives them.
            unsafe fn $name $parameters -> $result;
        )*}
    };
}

for_each_intrinsic!(declare_trait);
