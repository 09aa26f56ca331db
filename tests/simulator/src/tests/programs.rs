//! Variables, calls, and threads that wait for each other.

use super::{Kernel, kernel};

#[test]
fn initialisers_hold_addresses_and_bytes_of_them() {
    let items = "
        .const .align 4 .u32 numbers[3] = {7, 8};
        .global .align 8 .u64 whole[1] = {generic(numbers)+4};
        .global .align 8 .u8 bytes[8] = {0xFF(whole), 0xFF00(whole), 0xFF0000(whole),
            0xFF000000(whole), 0xFF00000000(whole), 0xFF0000000000(whole),
            0xFF000000000000(whole), 0xFF00000000000000(whole)};";
    let body = "ld.global.u64 %d0, [bytes]; ld.global.u64 %d1, [%d0]; ld.u32 %r0, [%d1];
        ld.const.u32 %r1, [numbers+8]; st.v2.u32 [%own], {%r0, %r1};";
    Kernel { items, ..kernel(2, body) }.gives(|_| 8);
}

#[test]
fn an_odd_seed_puts_a_variable_at_zero() {
    let (items, body) = (".shared .b32 tile;", "mov.u64 %d0, tile; st.u64 [%own], %d0;");
    let address = |seed| Kernel { items, seed, ..kernel(1, body) }.run()[0];
    assert_eq!((address(0) % 8, address(1)), (4, 0));
}

#[test]
fn what_is_unwritten_depends_on_the_seed() {
    for body in [
        "st.u64 [%own], %d5;",
        ".local .b64 it; ld.local.u64 %d0, [it]; st.u64 [%own], %d0;",
        ".shared .b64 it; ld.shared.u64 %d0, [it]; st.u64 [%own], %d0;",
    ] {
        let [first, again, other] =
            [2, 2, 4].map(|seed| Kernel { seed, ..kernel(1, body) }.run()[0]);
        assert!(first == again && first != other, "{body}");
    }
}

/// Sums 1 to n, through an argument whose address it takes.
pub const SUM: &str = "
    .func (.param .b32 result) sum(.param .align 4 .b8 n[12]) {
        .reg .pred p; .reg .b32 r<3>; .reg .b64 a;
        mov.b64 a, n; ld.local.u32 r0, [a+8]; mov.b32 r2, 0;
        setp.eq.u32 p, r0, 0; @p bra done;
        { .param .align 4 .b8 inner[12]; .param .b32 got; sub.u32 r1, r0, 1;
          st.param.b32 [inner+8], r1; call (got), sum, (inner); ld.param.b32 r2, [got]; }
        done: ld.param.u32 r0, [n+8]; add.u32 r2, r2, r0; st.param.b32 [result], r2;
    }";

pub const CALL_SUM: &str = "{ .param .align 4 .b8 n[12]; .param .b32 got;
    st.param.b32 [n+8], %t; call (got), sum, (n); ld.param.b32 %r0, [got]; } st.u32 [%own], %r0;";

#[test]
fn lanes_recurse_to_different_depths() {
    Kernel { items: SUM, ..kernel(35, CALL_SUM) }.gives(|n| n * (n + 1) / 2);
}

#[test]
fn lanes_that_took_different_targets_come_together() {
    let body = "rem.u32 %r0, %t, 3; table: .branchtargets c, a, b; brx.idx %r0, table;
        a: mov.b32 %r1, 10; bra end; b: mov.b32 %r1, 20; bra end; c: mov.b32 %r1, 0;
        end: activemask.b32 %r2; st.v2.u32 [%own], {%r1, %r2};";
    kernel(32, body).gives(|lane| (0xffff_ffff << 32) + lane % 3 * 10);
}

#[test]
fn a_thread_can_spin_on_another_lane_warp_or_block() {
    // Each waits until the counter is down to its number, so the last must go first.
    let body = "mov.u32 %r0, %ctaid.x; mad.lo.u32 %r0, %r0, 40, %t; sub.u32 %r0, 119, %r0;
        spin: ld.relaxed.gpu.u32 %r1, [%out]; setp.ne.u32 %p0, %r1, %r0; @%p0 bra spin;
        red.add.u32 [%out], 1;";
    assert_eq!(Kernel { blocks: 3, ..kernel(40, body) }.run()[0], 120);
}

#[test]
fn atomics_wrap_and_compare_as_defined() {
    let body = "atom.global.inc.u32 %r0, [%out], 4; sub.s32 %r1, %t, 9; red.min.s32 [%out+8], %r1;
        atom.cas.b64 %d0, [%out+16], 0, 7; red.add.f32 [%out+24], 0f00000001;";
    assert_eq!(kernel(33, body).run()[..4], [33 % 5, -9_i32 as u32 as u64, 7, 0]);
}

#[test]
fn an_asynchronous_copy_lands_at_the_wait_for_its_group() {
    let body = ".shared .align 8 .b8 tile[16]; st.u64 [%out], 5;
        cp.async.ca.shared.global [tile], [%out], 8; cp.async.commit_group;
        cp.async.ca.shared.global [tile+8], [%out], 8; cp.async.commit_group;
        cp.async.wait_group 1; ld.shared.u64 %d0, [tile]; ld.shared.u64 %d1, [tile+8];
        cp.async.wait_all; ld.shared.u64 %d2, [tile+8];
        st.v2.u64 [%out], {%d0, %d1}; st.u64 [%out+16], %d2;";
    assert_eq!(
        Vec::from_iter(kernel(1, body).run()[..3].iter().map(|&it| it == 5)),
        [true, false, true]
    );
}

#[test]
fn line_tables_are_passed_over() {
    let items = ".section .debug_macinfo { }\n.file 1 \"a; b.rs\"\n";
    let body = ".local .b64 it;\n.loc\t1 6 21\nmov.u64 %d0, 7; st.u64 [%own], %d0;";
    Kernel { items, ..kernel(1, body) }.gives(|_| 7);
}
