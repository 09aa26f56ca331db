//! Tensor maps.

use std::array;
use std::ffi::{c_int, c_uint};

use super::{Out, Status, answer, current};
use crate::tensor_map::{MAX_AXES, TensorMap};

/// By `CUtensorMapDataType`.
const ELEMENT_BYTES: [u64; 13] = [1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4];
/// From this type on, a copy rounds its elements to `tf32`.
const FIRST_ROUNDED_TYPE: c_uint = 11;

/// # Safety
///
/// Each array must have an entry for each axis, but `strides`, which lacks the first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuTensorMapEncodeTiled(
    encoded: Out<'_, [u64; 16]>,
    element: c_uint,
    axes: c_uint,
    address: u64,
    sides: *const u64,
    strides: *const u64,
    tile: *const u32,
    steps: *const u32,
    interleave: c_uint,
    swizzle: c_uint,
    promotion: c_uint,
    fill: c_uint,
) -> c_int {
    let (place, axes) = (encoded.as_ptr().addr(), axes as usize);
    answer(encoded, |driver| {
        if driver.device(current()?)?.processor.capability < 90 {
            return Err(Status::NotSupported.because("tensor maps need sm_90"));
        }
        let refuse = |why| Err(Status::InvalidValue.because(format!("a tensor map needs {why}")));
        let (Some(&size), 1..=MAX_AXES, 0..=2, 0..=3, 0..=3, 0..=1) =
            (ELEMENT_BYTES.get(element as usize), axes, interleave, swizzle, promotion, fill)
        else {
            return refuse("one to five axes, and options that exist");
        };
        // SAFETY: the caller vouches for the entries.
        let (sides, strides, tile, steps) = unsafe {
            let stride = |axis| if axis == 0 { size } else { *strides.add(axis - 1) };
            (
                by_axis(axes, |axis| *sides.add(axis)),
                by_axis(axes, stride),
                by_axis(axes, |axis| (*tile.add(axis)).into()),
                by_axis(axes, |axis| (*steps.add(axis)).into()),
            )
        };
        let is_up_to =
            |values: [u64; MAX_AXES], most| values.iter().all(|it| (1..=most).contains(it));
        let (row, span) = (tile[0] * size, 16 << swizzle);
        let rules = [
            (place.is_multiple_of(64), "a place at a multiple of 64 bytes"),
            (address.is_multiple_of(16), "an address that is a multiple of 16"),
            (is_up_to(sides, 1 << 32), "sides from 1 to 2^32"),
            (
                strides[1..axes].iter().all(|&it| it.is_multiple_of(16) && it < 1 << 40),
                "strides that are multiples of 16, and below 2^40",
            ),
            (is_up_to(tile, 256), "a box with sides from 1 to 256"),
            (is_up_to(steps, 8), "element strides from 1 to 8"),
            (row.is_multiple_of(16), "a box whose rows are multiples of 16 bytes"),
            (swizzle == 0 || row <= span, "a box whose rows fit the swizzle"),
        ];
        if let Some(&(_, rule)) = rules.iter().find(|(holds, _)| !holds) {
            return refuse(rule);
        }
        let is_plain = (interleave, fill, steps) == (0, 0, [1; MAX_AXES]);
        if !is_plain || element >= FIRST_ROUNDED_TYPE || swizzle != 0 && row < span {
            return Err(
                Status::NotSupported.reported("the simulator lacks this kind of tensor map")
            );
        }
        let tile = tile.map(|side| side as u16);
        Ok(TensorMap { address, axes, strides, sides, tile, span }.encode())
    })
}

fn by_axis(axes: usize, value: impl Fn(usize) -> u64) -> [u64; MAX_AXES] {
    array::from_fn(|axis| if axis < axes { value(axis) } else { 1 })
}
