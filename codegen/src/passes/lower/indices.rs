//! Tells LLVM the ranges of the indices and sizes, which removes most checks on shared memory.

use kernite_abi::{MAX_BLOCK_DIM, MAX_GRID_DIM, intrinsic};

use crate::llvm::{AttributeLoc, Module};
use crate::transforms::edits::mark_harmless;
use crate::transforms::edits::mark_pure;

pub fn bound(module: &Module, block: Option<[usize; 3]>) {
    for (axis, letter) in ["x", "y", "z"].into_iter().enumerate() {
        let (least, most) =
            block.map_or((1, MAX_BLOCK_DIM[axis]), |block| (block[axis], block[axis]));
        let ranges = [
            ("thread_index", 0..most),
            ("block_dim", least..most + 1),
            ("block_index", 0..MAX_GRID_DIM[axis]),
            ("grid_dim", 1..MAX_GRID_DIM[axis] + 1),
        ];
        for (name, range) in ranges {
            let name = format!("{}{name}_{letter}", intrinsic::PREFIX);
            let Some(function) = module.function(&name) else { continue };
            mark_pure(function);
            for call in function.call_sites() {
                if range.len() == 1 {
                    call.replace(call.ty().constant(range.start));
                } else {
                    call.set_result_range(range.start as u64..range.end as u64);
                }
            }
        }
    }
    let shortcuts = [intrinsic::sole_index, intrinsic::known_global_index];
    for call in shortcuts.into_iter().flat_map(|name| module.calls_to(name)) {
        call.replace(call.ty().constant(usize::MAX));
    }
    for call in module.calls_to(intrinsic::note_global_index) {
        call.set_result_range(0..1 << 63);
    }
    for call in module.calls_to(intrinsic::warp_size) {
        call.set_result_range(32..65);
    }
    let fixed = [
        intrinsic::note_global_index,
        intrinsic::grid_threads,
        intrinsic::covers,
        intrinsic::in_buffer,
        intrinsic::cluster_peer,
        intrinsic::warp_size,
        intrinsic::target,
        intrinsic::block_scoped,
        intrinsic::dynamic_shared_bytes,
        intrinsic::mailbox,
        intrinsic::kernel_tag,
    ];
    fixed.into_iter().filter_map(|name| module.function(name)).for_each(mark_pure);
}

/// Lets LLVM optimise round the notes of extents, without dropping them.
pub fn describe_extents(module: &Module) {
    if let Some(extent) = module.function(intrinsic::note_extent) {
        mark_harmless(extent);
        extent.add_attributes(AttributeLoc::Param(0), &["readnone", "captures"]);
    }
}
