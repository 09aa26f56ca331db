//! Describes matrices to the copy engine.

use std::ffi::{c_uint, c_void};
use std::ptr::without_provenance_mut;

use cudarc::driver::sys::{
    CUtensorMapDataType, CUtensorMapFloatOOBfill, CUtensorMapInterleave, CUtensorMapL2promotion,
    CUtensorMapSwizzle,
};

use super::api::extra;
use crate::Result;
use crate::backend::TensorMapRequest;

/// `CUtensorMap`, which cudarc aligns by its version of CUDA.
#[repr(C, align(128))]
pub struct Encoded([u64; 16]);

pub fn encode(
    &TensorMapRequest { address, sides, pitch, tile }: &TensorMapRequest,
) -> Result<[u64; 16]> {
    let swizzle = match tile[0] {
        32 => CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_32B,
        64 => CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_64B,
        _ => CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_128B,
    };
    let (sides, strides) = (sides.map(|it| it as u64), [pitch as u64, (pitch * sides[1]) as u64]);
    let (mut map, tile) = (Encoded([0; 16]), [tile[0] as c_uint, tile[1] as c_uint, 1]);
    // SAFETY: each array has an entry for each of three axes, but the strides, which lack the first.
    unsafe {
        extra!(encode_tensor_map(
            &mut map,
            CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_UINT8 as c_uint,
            3,
            without_provenance_mut::<c_void>(address),
            sides.as_ptr(),
            strides.as_ptr(),
            tile.as_ptr(),
            [1; 3].as_ptr(),
            CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE as c_uint,
            swizzle as c_uint,
            CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_L2_128B as c_uint,
            CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE as c_uint,
        ))?;
    }
    Ok(map.0)
}
