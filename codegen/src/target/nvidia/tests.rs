//! What no run of an image shows without the card, or without x86's wider vectors.

use super::Nvidia;
use crate::support::folders::Tools;
use crate::target::Isa;
use crate::target::options::test_context;

/// The `sm_90` PTX of `ir`, with the workarounds.
fn ptx(ir: &str) -> String {
    let (context, machine) = (test_context(), Nvidia.machine("sm_90").unwrap());
    let module = context.parse_text(ir).unwrap();
    machine.adopt(&module);
    Nvidia.hide_miscompiles(&module);
    module.verify().unwrap();
    let tools = Tools { linker: Default::default(), scratch: Default::default() };
    String::from_utf8(Nvidia.emit(module, &machine, &tools).unwrap()).unwrap()
}

#[test]
fn each_element_of_a_vector_keeps_its_guard() {
    let text = ptx("
define <2 x i64> @f(<2 x i64> %x, <2 x i64> %n) {
  %fits = icmp ult <2 x i64> %n, splat (i64 64)
  %shifted = shl <2 x i64> %x, %n
  %result = select <2 x i1> %fits, <2 x i64> %shifted, <2 x i64> zeroinitializer
  ret <2 x i64> %result
}");
    assert_eq!(text.matches("selp.b64").count(), 2, "{text}");
}

#[test]
fn a_narrow_amount_needs_no_guard() {
    let text = ptx("
define i64 @f(i64 %x, i32 %n) {
  %fits = icmp ult i32 %n, 64
  %amount = zext i32 %n to i64
  %shifted = shl i64 %x, %amount
  %result = select i1 %fits, i64 %shifted, i64 0
  ret i64 %result
}");
    assert!(text.contains("shl.b64") && !text.contains("selp"), "{text}");
}

#[test]
fn a_vector_that_is_shifted_into_its_signs_is_not_multiplied() {
    let text = ptx("
define <4 x i64> @f(<4 x i32> %x) {
  %shifted = shl nsw <4 x i32> %x, splat (i32 31)
  %wide = sext <4 x i32> %shifted to <4 x i64>
  ret <4 x i64> %wide
}");
    assert!(text.contains("shl.b32") && !text.contains("mul.wide"), "{text}");
}

#[test]
fn only_a_negation_that_reaches_a_maximum_is_shielded() {
    let shields = |negation: &str, combine: &str| {
        let text = ptx(&format!(
            "
define i32 @f(i32 %a, i32 %b) {{
  %minus = {negation}
  %result = call i32 @llvm.{combine}.i32(i32 %minus, i32 %b)
  ret i32 %result
}}"
        ));
        text.matches("0x3210U").count()
    };
    assert_eq!(shields("sub i32 0, %a", "smax"), 1);
    assert_eq!(shields("mul i32 %a, -4", "smin"), 1);
    assert_eq!(shields("sub i32 %b, %a", "smax"), 0);
    assert_eq!(shields("sub i32 0, %a", "umax"), 0);
}

#[test]
fn a_packed_sum_is_taken_apart() {
    let text = ptx("
define <2 x i16> @f(<2 x i16> %x) {
  %sum = add <2 x i16> %x, <i16 5, i16 3>
  ret <2 x i16> %sum
}");
    assert!(text.matches("add.s16 ").count() == 2 && !text.contains("16x2"), "{text}");
}

#[test]
fn only_a_negation_whose_bits_show_is_bitwise() {
    let text = ptx("
define float @f(float %x, ptr %to) {
  %minus = fneg float %x
  store float %minus, ptr %to
  %size = call float @llvm.fabs.f32(float %x)
  %root = call float @llvm.sqrt.f32(float %size)
  ret float %root
}");
    assert!(text.contains("xor.b32") && !text.contains("neg.f32"), "{text}");
    assert!(text.contains("abs.f32"), "{text}");
}

#[test]
fn only_a_minimum_of_one_under_a_maximum_of_zero_is_shielded() {
    let shields = |[first, second]: [&str; 2], [a, b]: [f32; 2]| {
        let text = ptx(&format!(
            "
define float @f(float %x) {{
  %half = call float @llvm.{first}num.f32(float %x, float {a:?})
  %whole = call float @llvm.{second}num.f32(float %half, float {b:?})
  ret float %whole
}}"
        ));
        text.matches("0x3210U").count()
    };
    assert_eq!(shields(["min", "max"], [1.0, 0.0]), 1);
    assert_eq!(shields(["max", "min"], [0.0, 1.0]), 0);
    assert_eq!(shields(["min", "max"], [2.0, 0.0]), 0);
}

#[test]
fn a_bound_in_a_register_counts_unless_it_can_only_be_another_number() {
    let shields = |bound: &str| {
        let text = format!(
            "ld.global.b32 %r1, [%rd1];\nsetp.lt.f32 %p1, %r1, %r1;\n{bound}\n\
             min.f32 %r4, %r1, %r2;\nmax.f32 %r5, %r4, 0f00000000;"
        );
        super::shields::insert(&text).matches("0x3210U").count()
    };
    for bound in [
        "mov.b32 %r2, 0f3F800000;",
        "mov.b32 %r2, 1065353216;",
        "mov.b32 %r3, 0f3F800000;\nselp.f32 %r2, %r1, %r3, %p1;",
        "mov.b32 %r3, 0f3F000000;\nadd.f32 %r2, %r3, %r3;",
        "mov.b32 %r3, 0fBF800000;\nneg.f32 %r2, %r3;",
        "ld.local.b32 %r2, [%rd2];",
    ] {
        assert_eq!(shields(bound), 1, "{bound}");
    }
    assert_eq!(shields("mov.b32 %r3, 0f7F800000;\nselp.f32 %r2, %r1, %r3, %p1;"), 0);
}

#[test]
fn only_shifts_that_add_up_to_a_rotation_are_shielded() {
    let shields = |amount: u32| {
        let text = ptx(&format!(
            "
define i64 @f(i64 %x) {{
  %left = shl i64 %x, 5
  %right = lshr i64 %x, {amount}
  %result = sub i64 %left, %right
  ret i64 %result
}}"
        ));
        text.matches("0x3210U").count()
    };
    assert_eq!([shields(59), shields(58)], [1, 0]);
}

#[test]
fn a_local_array_is_cleared_in_wide_words() {
    let (context, machine) = (test_context(), Nvidia.machine("sm_90").unwrap());
    for len in [64, 68, 104, 128, 400] {
        let text = format!(
            "define i32 @f(i32 %index) \"no-builtins\" {{
               %array = alloca [{len} x i8], align 4
               call void @llvm.memset.p0.i64(ptr align 4 %array, i8 0, i64 {len}, i1 false)
               %element = getelementptr i32, ptr %array, i32 %index
               %value = load volatile i32, ptr %element
               ret i32 %value
             }}"
        );
        let module = context.parse_text(&text).unwrap();
        Nvidia.legalise(&module, "sm_70");
        module.run_for(&machine, "default<O3>").unwrap();
        let text = ptx(&module.to_string());
        assert!(text.contains("st.local.") && !text.contains("st.local.b8"), "{len}: {text}");
    }
}

/// What `redux` leaves of rounds of `operation` with these `masks`: its own uses, and the shuffles.
fn fused(operation: &str, masks: &[usize]) -> [usize; 2] {
    let mut text = "declare i32 @kernite.shuffle_xor(i32, i32, i32, ptr) convergent
        define i32 @f(i32 %v0, i32 %lane) {\n"
        .to_owned();
    for (round, mask) in masks.iter().enumerate() {
        text += &format!(
            "%s{round} = call i32 @kernite.shuffle_xor(i32 %v{round}, i32 %lane, i32 {mask}, ptr null)
             %v{} = {operation} i32 %v{round}, %s{round}\n",
            round + 1
        );
    }
    let context = test_context();
    let module = context.parse_text(&format!("{text}ret i32 %v{}\n}}", masks.len())).unwrap();
    Nvidia.legalise(&module, "sm_90");
    let text = module.to_string();
    ["call i32 @llvm.nvvm.redux", "call i32 @kernite.shuffle"].map(|it| text.matches(it).count())
}

#[test]
fn only_all_five_rounds_are_a_reduction() {
    for operation in ["add", "xor", "and", "or"] {
        assert_eq!(fused(operation, &[1, 2, 4, 8, 16]), [1, 0], "{operation}");
        for masks in [&[16][..], &[4, 8, 16], &[1, 2, 4, 8], &[2, 2, 4, 8, 16]] {
            assert_eq!(fused(operation, masks), [0, masks.len()], "{operation}");
        }
    }
    assert_eq!(fused("mul", &[1, 2, 4, 8, 16]), [0, 5]);
}

#[test]
fn a_move_of_any_length_between_two_spaces_is_kept() {
    for len in [8, 64, 65, 72, 127, 128, 200] {
        let text = ptx(&format!(
            "define void @f(ptr addrspace(1) %to, ptr addrspace(3) %from) {{
               call void @llvm.memmove.p1.p3.i64(ptr addrspace(1) %to, ptr addrspace(3) %from, i64 {len}, i1 false)
               ret void
             }}"
        ));
        assert!(text.split_whitespace().any(|it| it.starts_with("st.")), "{len} bytes: {text}");
    }
}

#[test]
fn only_a_bare_return_from_a_loop_with_a_branch_is_set_apart() {
    let is_set_apart = |branch: &str, after: &str| {
        let text = ptx(&format!(
            "
define void @f(ptr %p) {{
  br label %turn
turn:
  %is_odd = load volatile i1, ptr %p
  br {branch} label %odd{}
odd:
  store volatile i32 1, ptr %p
  br label %meeting
meeting:
  %is_done = load volatile i1, ptr %p
  br i1 %is_done, label %end, label %turn
end:
  {after}
  ret void
}}",
            if branch.is_empty() { "" } else { ", label %meeting" }
        ));
        text.contains("pmevent")
    };
    assert!(is_set_apart("i1 %is_odd,", ""));
    assert!(!is_set_apart("", ""));
    assert!(!is_set_apart("i1 %is_odd,", "store i32 2, ptr %p"));
}

#[test]
fn a_narrow_store_reads_a_copy() {
    let copies = |line| super::narrow_stores::copy_sources(line).matches("mov.b").count();
    assert_eq!(copies("\tst.global.v2.b8 \t[%rd1+4], {%r1, %rs2};"), 2);
    assert_eq!(copies("\tst.shared.b32 \t[%r1], %rd2;"), 1);
    assert_eq!(copies("\tst.global.b32 \t[%rd1], %r2;"), 0);
    assert_eq!(copies("\tst.global.b8 \t[%rd1], 7;"), 0);
}

#[test]
fn only_an_address_whose_register_has_changed_since_a_branch_is_shielded() {
    let shields = |[before, between, after]: [&str; 3]| {
        let lines = format!(
            "ld.global.b32 %r1, [%rd1];|$turn:|{before}|add.s32 %r2, %r1, -1;|{between}|\
             shl.b32 %r3, %r2, 2;|add.s32 %r4, %r9, %r3;|ld.shared.b32 %r5, [%r4];|{after}|\
             @%p1 bra $turn;|$end:|ret;"
        );
        super::shields::insert(&lines.replace('|', "\n")).matches("prmt.b32 \t%r4").count()
    };
    let (pop, check) = ("add.s32 %r1, %r1, -2;", "@%p2 bra $end;");
    assert_eq!(shields(["", &format!("{pop}|{check}"), ""]), 1);
    assert_eq!(shields(["", &format!("{check}|@%p3 mov.b32 %r1, %r8;|{check}"), ""]), 1);
    assert_eq!(shields([pop, check, ""]), 1);
    assert_eq!(shields(["", pop, ""]), 0);
    assert_eq!(shields(["", check, pop]), 0);
}
