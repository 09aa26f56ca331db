//! Tensor maps, and the copies that use them.

use std::mem::MaybeUninit;

use super::clusters::pairs;
use super::{Kernel, kernel};
use crate::driver::Status;
use crate::driver::devices::cuCtxSetCurrent;
use crate::driver::tensor_maps::cuTensorMapEncodeTiled;
use crate::tensor_map::TensorMap;

/// A matrix of 7 rows of 5 words, which are 6 apart, starts at this word of the buffer.
const MATRIX: usize = 128;
const WAIT: &str = "spin: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @!%p0 bra spin;";
const LOAD: &str = "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes";

/// For one thread. `%d8` is the matrix's map, with boxes of 8 rows, and `%r7` is 128 past a multiple of 1024.
fn with_map(span: u64, rest: &str) -> String {
    let (strides, sides, tile) =
        ([1, 48, 48 * 7, 1, 1], [40, 7, 1, 1, 1], [span as u16, 8, 1, 1, 1]);
    let words = TensorMap { address: 0, axes: 3, strides, sides, tile, span }.encode();
    let words = words.map(|it| it.to_string()).join(", ");
    format!(
        ".global .align 64 .b64 map[16] = {{{words}}}; .shared .align 1024 .b8 tile[1152]; .shared .b64 full;
        mov.u64 %d8, map; add.u64 %d0, %out, {}; st.u64 [%d8+8], %d0; mov.u32 %r7, tile+128;
        mbarrier.init.shared.b64 [full], 1; mbarrier.arrive.expect_tx.shared.b64 _, [full], {}; {rest}",
        8 * MATRIX,
        8 * span
    )
}

fn each_word(count: u64, code: impl Fn(u64) -> String) -> String {
    (0..count).map(code).collect()
}

/// Each word of the matrix is one more than its number.
fn fill_matrix() -> String {
    each_word(42, |n| format!("st.u64 [%d0+{}], {};", 8 * n, n + 1))
}

fn show_tile(words: u64) -> String {
    each_word(words, |n| format!("ld.shared.u64 %d1, [%r7+{0}]; st.u64 [%out+{0}], %d1;", 8 * n))
}

/// The tile with the corner at row -1 and word 2.
fn expected_tile(span: u64) -> Vec<u64> {
    let word = |n: u64| {
        let line = n / 16 + 1;
        let n = n ^ (line % (span / 16) * 2);
        let (row, column) = (n / (span / 8), n % (span / 8) + 2);
        if row > 0 && column < 5 { (row - 1) * 6 + column + 1 } else { 0 }
    };
    (0..span).map(word).collect()
}

#[test]
fn a_load_swizzles_by_address_and_fills_with_zeros_once_it_is_awaited() {
    for span in [16, 32, 64, 128] {
        let run = |wait| {
            let (fill, show) = (fill_matrix(), show_tile(span));
            let rest = format!("{fill} {LOAD} [%r7], [%d8, {{16, -1, 0}}], [full]; {wait} {show}");
            kernel(1, &with_map(span, &rest)).run()[..span as usize].to_vec()
        };
        assert_eq!(run(WAIT), expected_tile(span));
        assert_ne!(run(""), expected_tile(span));
    }
}

#[test]
fn a_multicast_reaches_each_block_of_its_mask() {
    let rest = format!(
        "{} barrier.cluster.arrive; barrier.cluster.wait;
        @%p8 {LOAD}.multicast::cluster [%r7], [%d8, {{16, -1, 0}}], [full], 3; {WAIT} @%p8 ret; {}",
        fill_matrix(),
        show_tile(32)
    );
    pairs(1, &with_map(32, &rest), |it| assert_eq!(it.run()[..32], expected_tile(32)));
}

fn store(corner: &str) -> String {
    format!("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%d8, {{{corner}}}], [%r7];")
}

#[test]
fn a_store_is_clipped_and_reads_its_source_late() {
    let fill = |value| each_word(32, |n| format!("st.shared.u64 [%r7+{}], {value};", 8 * n));
    for (pending, value) in [(0, 1), (1, 2)] {
        let (before, store, after) = (fill(1), store("16, 5, 0"), fill(2));
        let rest = format!(
            "{before} {store} cp.async.bulk.commit_group; cp.async.bulk.wait_group.read {pending}; {after}"
        );
        let is_inside = |n| (5..7).contains(&(n / 6)) && (2..5).contains(&(n % 6));
        let expected = Vec::from_iter((0..128).map(|n| if is_inside(n) { value } else { 0 }));
        assert_eq!(kernel(1, &with_map(32, &rest)).run()[MATRIX..], expected);
    }
}

#[test]
fn a_misused_copy() {
    let load = |to, map, x| format!("{LOAD} [{to}], [{map}, {{{x}, 0, 0}}], [full];");
    for (rest, phrase) in [
        (load("%r7", "%d8", 8), "no multiple of 16"),
        (load("%r7+64", "%d8", 0), "misaligned"),
        (load("%r7+896", "%d8", 0), "out of bounds"),
        (load("%r7", "%out", 0), "no tensor map"),
        (load("%r7", "%d8", 0) + "mbarrier.inval.shared.b64 [full];", "a copy in flight"),
        (store("0, -1, 0"), "negative coordinate"),
        (
            format!("add.u64 %d0, %out, 2032; st.u64 [%d8+8], %d0; {}", store("0, 0, 0")),
            "out of bounds",
        ),
    ] {
        kernel(1, &with_map(32, &rest)).reports(phrase);
    }
    Kernel { target: "sm_80", ..kernel(1, "cp.async.bulk.commit_group;") }.reports("needs sm_90");
}

#[test]
fn the_driver_checks_a_tensor_map() {
    #[repr(align(64))]
    struct Place(MaybeUninit<[u64; 16]>);

    let encode = |address, sides: [u64; 2], stride: u64, tile: [u32; 2]| {
        let (place, steps) = (&mut Place(MaybeUninit::uninit()).0, [1; 2]);
        let (sides, tile, steps) = (sides.as_ptr(), tile.as_ptr(), steps.as_ptr());
        // SAFETY: there are two axes.
        unsafe {
            cuTensorMapEncodeTiled(
                place,
                1,
                2,
                address,
                sides,
                &raw const stride,
                tile,
                steps,
                0,
                1,
                0,
                0,
            )
        }
    };
    assert_eq!(cuCtxSetCurrent(1), 0);
    assert_eq!(encode(32, [9, 9], 48, [16, 256]), 0);
    let refused = [
        encode(8, [9, 9], 48, [16, 8]),
        encode(32, [9, 0], 48, [16, 8]),
        encode(32, [9, 9], 40, [16, 8]),
        encode(32, [9, 9], 1 << 40, [16, 8]),
        encode(32, [9, 9], 48, [16, 257]),
        encode(32, [9, 9], 48, [12, 8]),
        encode(32, [9, 9], 48, [24, 8]),
    ];
    assert_eq!(refused, [Status::InvalidValue as i32; 7]);
}
