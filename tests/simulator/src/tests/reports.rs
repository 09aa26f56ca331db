//! Each kind of misuse is reported.

use super::programs::{CALL_SUM, SUM};
use super::{Kernel, kernel};

#[test]
fn a_report_names_the_cause_the_thread_and_the_line() {
    let body = "mov.u32 %r0, %ctaid.x; mad.lo.u32 %r0, %r0, 64, %t; setp.eq.u32 %p0, %r0, 101;\n@%p0 ld.u32 %r1, [%out+2];";
    let message = Kernel { blocks: 2, ..kernel(64, body) }.try_run().unwrap_err().message;
    let expected = [
        "a generic load of 4 bytes at 0x2000800000102 is misaligned",
        "  kernel `test`, block [1, 0, 0], thread [37, 0, 0]",
        "  PTX line 5: `@%p0 ld.u32 %r1, [%out+2]; }`",
    ];
    assert_eq!(Vec::from_iter(message.lines()), expected);
}

#[test]
fn a_variable_has_only_the_alignment_that_it_declares() {
    for space in ["global", "const", "shared", "local"] {
        let body = |align| {
            format!(".{space} .align {align} .b8 it[64]; ld.{space}.v2.u32 {{%r0, %r1}}, [it];")
        };
        kernel(1, &body(8)).run();
        kernel(1, &body(4)).reports("misaligned");
        kernel(1, &body(1)).reports("misaligned");
    }
}

#[test]
fn one_lane_out_of_bounds_is_enough() {
    kernel(32, "st.u64 [%own+1800], 0;").reports("out of bounds of the allocation of 2048 bytes");
    kernel(1, "ld.u8 %h0, [%out+-1];").reports("out of bounds of the allocation");
    kernel(1, "mov.b64 %d0, 0; ld.u8 %h0, [%d0];").reports("in no allocation");
    kernel(1, "ld.param.u64 %d0, [out+8];").reports("offset 8 of `out`");
    for space in ["const", "shared", "local"] {
        let body = format!(
            ".{space} .b8 it[31]; mov.u32 %r0, it; add.u32 %r0, %r0, %t; ld.{space}.u8 %h0, [%r0];"
        );
        kernel(31, &body).run();
        kernel(32, &body).reports("offset 31 of `it`");
    }
}

#[test]
fn a_vector_may_end_past_its_variable_only_if_that_element_is_unused() {
    let body = |used| {
        format!(
            ".shared .align 16 .b8 it[12]; ld.shared.v4.u32 {{%r0, %r1, %r2, %r3}}, [it]; st.u32 [%own], {used};"
        )
    };
    kernel(1, &body("%r2")).run();
    kernel(1, &body("%r3")).reports("out of bounds");
}

#[test]
fn a_frame_is_gone_after_its_return() {
    let items = ".func (.param .b64 at) leak() { .local .b32 it; .reg .b64 a; mov.u64 a, it; st.param.b64 [at], a; }";
    let body =
        ".param .b64 got; call (got), leak; ld.param.b64 %d0, [got]; ld.local.u32 %r0, [%d0];";
    Kernel { items, ..kernel(1, body) }.reports("out of bounds");
}

#[test]
fn the_stack_has_a_limit() {
    Kernel { items: SUM, ..kernel(200, CALL_SUM) }.reports("overflows");
}

#[test]
fn an_access_in_the_wrong_space() {
    let items = ".shared .b32 tile; .const .b32 table;";
    for (body, phrase) in [
        ("cvta.shared.u64 %d0, tile; ld.global.u32 %r0, [%d0];", "wrong space"),
        ("ld.shared.u32 %r0, [%out];", "wrong space"),
        (
            "cvta.shared.u64 %d0, tile; cvta.to.const.u64 %d0, %d0; ld.const.u32 %r0, [%d0];",
            "wrong space",
        ),
        ("cvta.const.u64 %d0, table; st.u32 [%d0], 1;", "read-only"),
        ("cvta.param.u64 %d0, out; st.u32 [%d0], 1;", "read-only"),
        (".local .b32 it; cvta.local.u64 %d0, it; atom.add.u32 %r0, [%d0], 1;", "no atomics"),
    ] {
        Kernel { items, ..kernel(1, body) }.reports(phrase);
    }
}

#[test]
fn a_misused_barrier_or_shuffle() {
    for (code, phrase) in [
        ("shfl.sync.idx.b32 %r0, %t, 0, 31, 0xffff;", "not in its own member mask"),
        ("@%p0 shfl.sync.idx.b32 %r0, %t, 20, 31, 0xffff;", "reads lane 20"),
        ("@%p0 ret; shfl.sync.idx.b32 %r0, %t, 3, 31, -1;", "reads lane 3"),
        ("@%p0 bar.warp.sync -1; barrier.sync 0;", "deadlock"),
        ("@%p0 shfl.sync.up.b32 %r0, %t, 1, 0, -1; @!%p0 bar.warp.sync -1;", "deadlock"),
        ("@%p0 bar.sync 0; @!%p0 bar.sync 0;", "aligned"),
        ("@%p0 barrier.sync 0; @!%p0 barrier.sync 1;", "another number"),
        ("barrier.sync 0, 96;", "too few threads reach barrier 0"),
        ("barrier.sync 0, 40;", "whole warps"),
        ("@%p0 ret; ldmatrix.sync.aligned.m8n8.x1.b16 {%r0}, [%out];", "all 32 lanes"),
    ] {
        kernel(32, &format!("setp.lt.u32 %p0, %t, 16; {code}")).reports(phrase);
    }
}

#[test]
fn only_a_panic_excuses_a_thread_of_a_rust_kernel() {
    for meeting in [
        "barrier.sync 0;",
        "vote.sync.ballot.b32 %r0, %p0, -1;",
        "shfl.sync.idx.b32 %r0, %t, 3, 31, -1;",
    ] {
        let body =
            |tag| format!("setp.lt.u32 %p0, %t, 5; @%p0 st.u32 [%out], {tag}; @%p0 ret; {meeting}");
        Kernel { is_rust: true, ..kernel(40, &body(0)) }.reports("have returned");
        Kernel { is_rust: true, ..kernel(40, &body(1)) }.run();
    }
}

#[test]
fn a_panic_after_a_skipped_barrier_excuses_it_too() {
    let body = |rest| format!("setp.lt.u32 %p0, %t, 5; @%p0 ret; barrier.sync 0; {rest}");
    Kernel { is_rust: true, ..kernel(40, &body("st.u32 [%out], 1;")) }.run();
    Kernel { is_rust: true, ..kernel(40, &body("trap;")) }.reports("have returned");
}

#[test]
fn a_kernel_that_cannot_go_on() {
    kernel(1, "spin: ld.volatile.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;")
        .reports("deadlock");
    kernel(3, "table: .branchtargets end, end; brx.idx %t, table; end: ret;")
        .reports("no target 2");
    kernel(1, "trap;").reports("traps");
}

#[test]
fn what_cannot_load_is_named() {
    for (target, body, phrase) in [
        ("sm_90", "wgmma.fence.sync.aligned;", "needs the target sm_90a"),
        ("sm_90", "brkpt;", "lacks the instruction `brkpt`"),
        ("sm_90", "add.strange.u32 %r0, 1, 2;", "lacks the instruction `add.strange.u32`"),
        ("sm_90", "min.f32 %r0, %r1, %r2, %r3;", "lacks the instruction `min.f32`"),
        ("sm_90", "add.u64 %d0, %r1, 2;", "32 bits is used for 64"),
        ("sm_90", "add.u32 %r0, %r9, 2;", "`%r9` is not declared"),
        ("sm_90", "atom.local.add.u32 %r0, [%d0], 1;", "local memory has no atomics"),
        ("sm_90", "ld.relaxed.gpu.local.u32 %r0, [%d0];", "no ordered access"),
        ("sm_90", "st.const.u32 [%d0], 1;", "read-only"),
        ("sm_90", "add.u32 %r0 1;", "line 4: expected `,`"),
        ("sm_75", "cp.async.wait_all;", "needs sm_80"),
        ("sm_100", "", "the device is sm_90"),
    ] {
        Kernel { target, ..kernel(1, body) }.reports(phrase);
    }
}
