//! `wgmma`, `setmaxnreg`, and the deepest `mma`.

use super::{Kernel, driver, kernel};

const FINISH: &str = "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;";
const SUMS: &str = "{%r0, %r1, %r2, %r3}";

fn hopper(threads: u32, body: &str) -> Kernel<'_> {
    Kernel {
        items: ".shared .align 1024 .b8 tile[8192];",
        target: "sm_90a",
        ..kernel(threads, body)
    }
}

/// Fills the tile with a word, and leaves in `%d8` a descriptor with only its address.
fn filled(word: u32) -> String {
    format!(
        "mov.u32 %r8, tile; mad.lo.u32 %r7, %t, 64, %r8; {} bar.sync 0; cvt.u64.u32 %d8, %r8; shr.u64 %d8, %d8, 4;",
        String::from_iter((0..16).map(|n| format!("st.shared.u32 [%r7+{}], {word};", 4 * n)))
    )
}

fn product(types: &str, operands: &str) -> String {
    format!("wgmma.mma_async.sync.aligned.m64n8{types} {SUMS}, {operands};")
}

fn single(value: f32) -> u64 {
    value.to_bits().into()
}

#[test]
fn each_type_has_its_values() {
    for (types, word, flags, expected) in [
        ("k16.f32.f16.f16", 0x4200_3c00, ", 1, -1, 0, 0", single(-80.0)),
        ("k16.f32.bf16.bf16", 0x4040_3f80, ", 1, 1, 0, 0", single(80.0)),
        ("k8.f32.tf32.tf32", 0x4040_1fff, ", 1, 1", single(72.0)),
        ("k32.f32.e4m3.e4m3", 0x7e00_0000, ", 1, 1", single(8.0 * 448.0 * 448.0)),
        ("k32.f32.e4m3.e5m2", 0x0000_0001, ", 1, 1", single(8.0 / 512.0 / 65536.0)),
        ("k32.s32.s8.u8", 0x0000_00ff, "", u64::from((-8 * 255_i32) as u32)),
    ] {
        let product = product(types, &format!("%d8, %d8, 0{flags}"));
        hopper(128, &format!("{} {product} {FINISH} st.u32 [%own], %r3;", filled(word)))
            .gives(|_| expected);
    }
}

#[test]
fn a_descriptor_gives_the_layouts_of_the_manual() {
    // With the offsets 2048 and 256, the place of the element at row 43 and depth 9.
    for (mode, is_transposed, place) in [
        (0, 0, 5 * 256 + 3 * 16 + 2048 + 2),
        (3, 0, 5 * 256 + 3 * 32 + 18),
        (2, 0, (5 * 256 + 3 * 64 + 18) ^ 48),
        (1, 0, (5 * 256 + 3 * 128 + 18) ^ 80),
        (0, 1, 5 * 256 + 6 + 16 + 2048),
        (3, 1, 2 * 2048 + 16 + 6 + 32 + 256),
        (2, 1, (2048 + 16 + 6 + 64 + 256) ^ 32),
        (1, 1, (5 * 16 + 6 + 128 + 256) ^ 48),
    ] {
        // The right factor is apart, and has a 2 at depth 9 of column 4.
        let body = format!(
            "{} st.shared.u16 [tile+{place}], 0x3c00; st.shared.u16 [tile+{}], 0x4000; bar.sync 0;
            add.u64 %d0, %d8, {}; add.u64 %d1, %d8, {}; {} {FINISH} st.u32 [%own], %r2;",
            filled(0),
            7680 + 4 * 16 + 128 + 2,
            mode << 62 | 16_u64 << 32 | 128 << 16,
            8 << 16 | (7680 / 16),
            product("k16.f32.f16.f16", &format!("%d0, %d1, 0, 1, 1, {is_transposed}, 0")),
        );
        assert_eq!(hopper(128, &body).run()[64 + 3 * 4 + 2], single(2.0), "{mode} {is_transposed}");
    }
}

#[test]
fn sums_are_noise_until_a_wait_covers_all_their_products() {
    let add =
        product("k32.s32.u8.u8", "{%t, 0, %t, 0}, %d8, 1") + "wgmma.commit_group.sync.aligned;";
    let body = |pending| {
        format!(
            "{} mov.u32 %r0, 5; {add} {add} wgmma.wait_group.sync.aligned {pending}; st.u32 [%own], %r0;",
            filled(1)
        )
    };
    let expected = |thread: u64| 5 + 4 * (thread / 4 * 16 + 6);
    hopper(128, &body(0)).gives(expected);
    let early = hopper(128, &body(1)).run();
    assert!(early[..128].iter().all(|&sum| sum > expected(127)));
}

#[test]
fn a_product_reads_shared_memory_late() {
    let product = product("k32.s32.u8.u8", "%d8, %d8, 0");
    let body =
        format!("{} {product} bar.sync 0; {} {FINISH} st.u32 [%own], %r0;", filled(1), filled(3));
    hopper(128, &body).gives(|_| 8 * 9);
}

#[test]
fn a_product_needs_each_warp_but_not_each_lane() {
    let product = product("k32.s32.u8.u8", "%d8, %d8, 0");
    let body = |count, rest| format!("{} setp.lt.u32 %p0, %t, {count}; {rest}", filled(1));
    let rest = format!(
        "@%p0 ret; {product} {FINISH} barrier.red.popc.u32 %r1, 1, 128, 1; st.v2.u32 [%own], {{%r0, %r1}};"
    );
    hopper(128, &body(31, &*rest)).gives(|thread| if thread < 31 { 0 } else { 97 << 32 | 8 });
    hopper(128, &body(32, &rest)).reports("too few threads reach barrier 1");
    let alone = format!("@!%p0 {product}");
    hopper(128, &body(32, &alone)).reports("has missed a product");
    hopper(128, &body(5, "@%p0 wgmma.wait_group.sync.aligned 0; barrier.sync 0;"))
        .reports("only some lanes");
    let beyond = format!("add.u64 %d8, %d8, 510; {product}");
    hopper(128, &body(0, &beyond)).reports("out of bounds");
}

#[test]
fn a_group_can_take_only_the_registers_that_others_give() {
    let body = |less, more| {
        format!(
            "setp.lt.u32 %p0, %t, 128; @%p0 setmaxnreg.dec.sync.aligned.u32 {less};
            @!%p0 setmaxnreg.inc.sync.aligned.u32 {more}; st.u32 [%own], 1;"
        )
    };
    let directives = ".maxnreg 128";
    Kernel { directives, ..hopper(256, &body(40, 216)) }.gives(|_| 1);
    Kernel { directives, ..hopper(256, &body(40, 224)) }.reports("too few registers");
    Kernel { directives, ..hopper(256, &body(136, 128)) }.reports("the other way");
    hopper(256, &body(40, 216)).reports("`.maxnreg`");
}

#[test]
fn a_specific_target_loads_on_its_own_processor_only() {
    let loads = |target| {
        driver(&["sm_90"], 0)
            .load(0, &format!(".version 8.0 .target {target} .address_size 64"))
            .is_ok()
    };
    assert_eq!(["sm_80", "sm_80a", "sm_90a"].map(loads), [true, false, true]);
}

#[test]
fn a_deep_product_of_doubles() {
    // The left factor has the lane in rows 8 to 15 at depths 12 to 15, and the right one has ones there.
    let (zero, one) = ("0d0000000000000000", "0d3ff0000000000000");
    let zeros = |count| vec![zero; count].join(", ");
    let body = format!(
        "cvt.rn.f64.u32 %d4, %t; mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {{%d0, %d1, %d2, %d3}},
        {{{}, %d4}}, {{{2}, {one}}}, {{{}, {one}}}; st.f64 [%own], %d3;",
        zeros(7), zeros(3), zeros(3)
    );
    kernel(32, &body).gives(|lane| ((lane / 4 * 16 + 7) as f64).to_bits());
}
