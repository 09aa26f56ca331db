//! Describes matrices to the copy engine.

use std::ffi::c_uint;
use std::ptr::without_provenance_mut;

use super::api::extra;
use crate::Result;
use crate::backend::TensorMapRequest;
use crate::backend::library::Handle;

// cudarc lacks these enums if another crate has chosen its features for CUDA 11.
const DATA_TYPE_UINT8: c_uint = 0;
const INTERLEAVE_NONE: c_uint = 0;
const L2_PROMOTION_128B: c_uint = 2;
const FLOAT_OOB_FILL_NONE: c_uint = 0;

fn swizzle(row_bytes: c_uint) -> c_uint {
    (row_bytes / 16).ilog2()
}

/// `CUtensorMap`, which cudarc aligns by its version of CUDA.
#[repr(C, align(128))]
pub struct Encoded([u64; 16]);

pub fn encode(
    &TensorMapRequest { address, sides, pitch, tile }: &TensorMapRequest,
) -> Result<[u64; 16]> {
    let (sides, strides) = (sides.map(|it| it as u64), [pitch as u64, (pitch * sides[1]) as u64]);
    let (mut map, tile) = (Encoded([0; 16]), [tile[0] as c_uint, tile[1] as c_uint, 1]);
    // SAFETY: each array has an entry for each of three axes, but the strides, which lack the first.
    unsafe {
        extra!(encode_tensor_map(
            &mut map,
            DATA_TYPE_UINT8,
            3,
            Handle(without_provenance_mut(address)),
            sides.as_ptr(),
            strides.as_ptr(),
            tile.as_ptr(),
            [1; 3].as_ptr(),
            INTERLEAVE_NONE,
            swizzle(tile[0]),
            L2_PROMOTION_128B,
            FLOAT_OOB_FILL_NONE,
        ))?;
    }
    Ok(map.0)
}

/// What the headers must agree with.
#[cfg(test)]
pub fn header_values() -> [(&'static str, i64); 7] {
    [
        ("CU_TENSOR_MAP_DATA_TYPE_UINT8", DATA_TYPE_UINT8),
        ("CU_TENSOR_MAP_INTERLEAVE_NONE", INTERLEAVE_NONE),
        ("CU_TENSOR_MAP_L2_PROMOTION_L2_128B", L2_PROMOTION_128B),
        ("CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE", FLOAT_OOB_FILL_NONE),
        ("CU_TENSOR_MAP_SWIZZLE_32B", swizzle(32)),
        ("CU_TENSOR_MAP_SWIZZLE_64B", swizzle(64)),
        ("CU_TENSOR_MAP_SWIZZLE_128B", swizzle(128)),
    ]
    .map(|(name, value)| (name, value.into()))
}
