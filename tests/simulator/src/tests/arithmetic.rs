//! Instructions at the edges of their definitions.

use super::kernel;

/// Each case leaves a result in `%h0`, `%r0` or `%d0`. One thread and a warp take different loops.
#[track_caller]
fn check(cases: &[(&str, u64)]) {
    for &(code, expected) in cases {
        let last = code.rsplit(';').next().unwrap();
        let (register, bits) = [("%h0", 16), ("%r0", 32), ("%d0", 64)]
            .into_iter()
            .find(|(it, _)| last.contains(it))
            .unwrap();
        for threads in [1, 7, 32] {
            kernel(threads, &format!("{code}; st.b{bits} [%own], {register};")).gives(|_| expected);
        }
    }
}

#[test]
fn shift_amounts_have_32_bits_and_clamp() {
    check(&[
        ("shl.b32 %r0, 5, 32", 0),
        ("shl.b64 %d0, 5, 257", 0),
        ("mov.b64 %d1, 0x100000001; cvt.u32.u64 %r1, %d1; shl.b64 %d0, 5, %r1", 10),
        ("shr.u16 %h0, -1, 12", 15),
        ("shr.s32 %r0, 0x80000000, 99", 0xffff_ffff),
        ("shr.s16 %h0, 0x7000, 16", 0),
        ("shf.l.wrap.b32 %r0, 0x80000000, 1, 33", 3),
        ("shf.l.clamp.b32 %r0, 7, 9, 33", 7),
        ("shf.r.clamp.b32 %r0, 7, 9, 33", 9),
    ]);
}

#[test]
fn products_and_carries() {
    check(&[
        ("mul.wide.s32 %d0, -1, 0x80000000", 1 << 31),
        ("mul.wide.u16 %r0, -1, -1", 0xfffe_0001),
        ("mul.hi.s16 %h0, -2, 3", 0xffff),
        ("mul.hi.u64 %d0, -1, -1", u64::MAX - 1),
        ("mul.hi.s64 %d0, -1, 5", u64::MAX),
        ("mul24.hi.s32 %r0, 0x800000, 0x10000", 0xff80_0000),
        ("mad.hi.sat.s32 %r0, 0x7fffffff, 8, 0x7fffffff", 0x7fff_ffff),
        ("add.cc.u32 %r1, -1, 1; addc.cc.u32 %r1, -1, 0; addc.u32 %r0, 4, 0", 5),
        ("sub.cc.s64 %d1, 0, 1; subc.cc.s64 %d1, 5, 5; subc.s64 %d0, 9, 0", 8),
        ("sub.cc.u32 %r1, 1, 1; subc.u32 %r0, 9, 0", 9),
        ("mad.lo.cc.u32 %r1, -1, 1, 1; madc.hi.u32 %r0, -1, 4, 10", 14),
        ("sub.sat.s32 %r0, -2, 0x7fffffff", 0x8000_0000),
        ("rem.s16 %h0, -7, 2", 0xffff),
        ("div.u32 %r0, -1, 2", 0x7fff_ffff),
        ("max.s16x2 %r0, 0x8000ffff, 0x00010000", 0x0001_0000),
        ("dp4a.s32.u32 %r0, 0x000002ff, 0x0000ff03, 1", 508),
    ]);
}

#[test]
fn fields_of_bits() {
    check(&[
        ("bfe.s32 %r0, 0x00000f00, 8, 4", 0xffff_ffff),
        ("bfe.s32 %r0, 0x80000000, 40, 4", 0xffff_ffff),
        ("bfe.s32 %r0, -1, 3, 0", 0),
        ("bfe.u32 %r0, -1, 28, 8", 15),
        ("bfe.u64 %d0, -1, 0x100, 64", u64::MAX),
        ("bfi.b32 %r0, 0xabc, 0x11111111, 24, 12", 0xbc11_1111),
        ("prmt.b32 %r0, 0x33221180, 0x77665544, 0x8741", 0xff77_4411),
        ("prmt.b32.f4e %r0, 0x33221100, 0x77665544, 3", 0x6655_4433),
        ("lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x1a", 0x1a),
        ("bfind.s32 %r0, -1", 0xffff_ffff),
        ("bfind.shiftamt.u64 %r0, 2", 62),
        ("clz.b32 %r0, 0", 32),
        ("brev.b32 %r0, 6", 0x6000_0000),
        ("bmsk.clamp.b32 %r0, 28, 40", 0xf000_0000),
        ("szext.wrap.s32 %r0, 0x18, 36", 0xffff_fff8),
        (
            "mov.b64 {_, %r1}, 0x1122334455667788; mov.b32 {%h1, %h2}, %r1; mov.b32 %r0, {%h2, %h1}",
            0x3344_1122,
        ),
        (".reg .b128 q; mov.b128 q, {3, 4}; mov.b128 {%d1, %d0}, q", 4),
    ]);
}

#[test]
fn conversions_round_and_saturate() {
    check(&[
        ("cvt.s32.s8 %r0, 0x180", 0xffff_ff80),
        ("cvt.s8.s32 %h0, 0x180", 0xff80),
        ("cvt.sat.u8.s32 %h0, -5", 0),
        ("cvt.rni.s32.f32 %r0, 2.5", 2),
        ("cvt.rmi.s16.f64 %h0, -1e9", 0x8000),
        ("cvt.rzi.u64.f32 %d0, 1e30", u64::MAX),
        ("cvt.rzi.u32.f32 %r0, -3.0", 0),
        ("cvt.rzi.s32.f32 %r0, 0f7FC00000", 0),
        ("cvt.rzi.u32.f64 %r0, 0d7FF8000000000000", 1 << 31),
        ("cvt.rzi.s64.f32 %d0, 0f7FC00000", 1 << 63),
        ("cvt.rn.f32.u64 %r0, 0x1000001000000001", 0x5d80_0001),
        ("cvt.rz.f32.u32 %r0, -1", 0x4f7f_ffff),
        ("cvt.rm.f32.f64 %r0, -1e-60", 0x8000_0001),
        ("cvt.rn.f16.f64 %h0, 0d3FF0020000000001", 0x3c01),
        ("cvt.rn.bf16x2.f32 %r0, 1.0, -2.0", 0x3f80_c000),
        ("cvt.f32.f16 %r0, 0x8001", 0xb380_0000),
        ("cvt.f32.f16 %r0, 0xfc00", 0xff80_0000),
        ("cvt.sat.f32.f32 %r0, 0f7FC00000", 0),
        ("cvt.rpi.ftz.f32.f32 %r0, 0f00000001", 0),
        ("st.b8 [%own], 0x80; ld.s8 %d0, [%own]", -128_i64 as u64),
    ]);
}

#[test]
fn floats_follow_their_modifiers() {
    check(&[
        ("add.rp.f32 %r0, 1.0, 1e-30", 0x3f80_0001),
        ("sub.rm.f64 %d0, 1.0, 1.0", 1 << 63),
        ("mul.rz.f32 %r0, 1e30, 1e30", 0x7f7f_ffff),
        ("sqrt.rz.f64 %d0, 2.0", 0x3ff6_a09e_667f_3bcc),
        ("sqrt.rp.f32 %r0, 2.0", 0x3fb5_04f4),
        ("mul.ftz.f32 %r0, 0f80400000, 8.0", 0x8000_0000),
        ("add.sat.f32 %r0, 0.75, 0.75", 0x3f80_0000),
        ("add.f32 %r0, 0fFFC00001, 1.0", 0x7fff_ffff),
        ("fma.rn.f16x2 %r0, 0x40003c00, 0x42004200, 0x3c003c00", 0x4700_4400),
        ("min.f32 %r0, 0f7FC00000, 1.0", 0x3f80_0000),
        ("min.NaN.f32 %r0, 0f7FC00000, 1.0", 0x7fff_ffff),
        ("min.f64 %d0, 0.0, -0.0", 1 << 63),
        ("copysign.f32 %r0, -2.0, 1.0", 0xbf80_0000),
        ("div.approx.f32 %r0, 1e38, 1e38", 0),
        ("rcp.approx.ftz.f64 %d0, 3.0", 0x3fd5_5555 << 32),
        ("setp.ne.f32 %p0, 0f7FC00000, 1.0; selp.b32 %r0, 1, 2, %p0", 2),
        ("setp.geu.f32 %p0, 0f7FC00000, 1.0; selp.b32 %r0, 1, 2, %p0", 1),
        (
            "setp.le.s16 %p0, 0x8000, 1; setp.lo.and.u32 %p1|%p2, 2, 1, %p0; selp.b32 %r0, 1, 2, %p2",
            1,
        ),
    ]);
}

#[test]
fn only_a_product_and_a_sum_without_rounding_modifiers_fuse() {
    // 0.7 × 10 is 7 - 2⁻²³, which rounds to 7.
    check(&[
        ("mul.f32 %r1, 0.7, 10.0; sub.f32 %r0, %r1, 7.0", 0xb400_0000),
        ("mul.f32 %r1, 0.7, 10.0; sub.f32 %r0, %r1, %r1", 0xb400_0000),
        ("mul.f32 %r1, 0.7, 10.0; neg.f32 %r2, %r1; add.f32 %r0, 7.0, %r2", 0x3400_0000),
        (
            "mov.f32 %r2, 0.7; mul.f32 %r1, %r2, 10.0; mov.f32 %r2, 7.0; sub.f32 %r0, %r2, %r1",
            0x3400_0000,
        ),
        ("mul.rn.f32 %r1, 0.7, 10.0; sub.f32 %r0, %r1, 7.0", 0),
        ("mul.f32 %r1, 0.7, 10.0; sub.rn.f32 %r0, %r1, 7.0", 0),
    ]);
}

#[test]
fn null_in_a_window_is_not_the_generic_null() {
    check(&[
        ("cvta.shared.u64 %d1, 0; setp.eq.u64 %p0, %d1, 0; selp.b32 %r0, 1, 2, %p0", 2),
        ("cvta.local.u64 %d1, 8; cvta.to.local.u64 %d0, %d1", 8),
        ("cvta.const.u64 %d1, 0; isspacep.const %p0, %d1; selp.b32 %r0, 1, 2, %p0", 1),
        ("isspacep.shared %p0, %out; selp.b32 %r0, 1, 2, %p0", 2),
    ]);
}
