//! The back end's known mistakes do not reach an image.

mod divisions;
mod merges;
mod wmma;

use super::Amd;
use crate::llvm::FileType;
use crate::target::Isa;
use crate::target::options::test_context;

/// One of each generation.
const PROCESSORS: [&str; 6] = ["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"];

/// The assembly of a `function`, which may first be optimised.
fn compile(processor: &str, function: &str, is_optimised: bool) -> String {
    let (context, machine) = (test_context(), Amd.machine(processor).unwrap());
    let module = context.parse_text(function).unwrap();
    machine.adopt(&module);
    Amd.legalise(&module, processor);
    if is_optimised {
        module.run_for(&machine, "default<O3>").unwrap();
    }
    Amd.hide_miscompiles(&module);
    module.verify().unwrap();
    String::from_utf8(machine.emit(module, FileType::Assembly).unwrap()).unwrap()
}

/// The gfx942 assembly of a kernel with `body`.
fn assembly(body: &str, is_optimised: bool) -> String {
    let head = "define amdgpu_kernel void @k(ptr addrspace(1) %to, i64 %a, i64 %b, i64 %c)";
    compile("gfx942", &format!("{head} {{{body}}}"), is_optimised)
}

/// The assembly of `body`, which makes `%r` from `%a`, `%b` and `%c`. Each lane has its own, of `ty`.
fn per_lane(processor: &str, ty: &str, body: &str) -> String {
    let function = format!("define T @f(T %a, T %b, T %c) {{\n{body}\nret T %r\n}}");
    compile(processor, &function.replace('T', ty), false)
}

#[test]
fn a_select_after_a_branch_has_its_condition() {
    let body = "
  %less = icmp ult i64 %a, %b
  %chosen = select i1 %less, i64 %a, i64 %c
  br i1 %less, label %end, label %use
use:
  store volatile i64 %chosen, ptr addrspace(1) %to
  br label %end
end:
  ret void
";
    let text = assembly(body, false);
    let (before, _) = text.split_once("s_cselect").expect(&text);
    assert!(before.contains("s_and_b64"), "{text}");
}

#[test]
fn a_nan_is_not_chosen_in_place_of_a_constant() {
    let scalars = ["half", "float", "double"].map(|ty| (ty, "i1", "2.5"));
    let vector = ("<2 x float>", "<2 x i1>", "splat (float 2.5)");
    for (ty, flag, constant) in scalars.into_iter().chain([vector]) {
        for (predicate, arms) in [("one", "T %b, T K"), ("ueq", "T K, T %b")] {
            let body = format!("%is = fcmp {predicate} T %a, K\n%r = select {flag} %is, {arms}");
            let text = per_lane("gfx942", ty, &body.replace('K', constant));
            let choice = text.lines().find(|line| line.contains("v_cndmask")).expect(&text);
            // `%a` arrives in the first register.
            assert!(!choice.contains(", v0") && !choice.contains(", v1, v3"), "{text}");
        }
    }
}

#[test]
fn a_comparison_with_zero_or_infinity_keeps_its_constant() {
    for constant in ["0.0", "0x7FF0000000000000"] {
        let body = format!("%is = fcmp one T %a, {constant}\n%r = select i1 %is, T %b, T %c");
        let text = per_lane("gfx942", "float", &body);
        assert!(!text.contains("ASMSTART"), "{text}");
    }
}

#[test]
fn a_cast_to_i16_clamps_to_a_negative_bound() {
    let body = "
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %to, i32 %lane
  %x = load float, ptr addrspace(1) %from
  %cast = call i16 @llvm.fptosi.sat.i16.f32(float %x)
  store i16 %cast, ptr addrspace(1) %from
  ret void
";
    let text = assembly(body, true);
    let has_bound = |line: &str| {
        line.contains("0xffff8000") || line.contains("s_movk_i32") && line.contains("0x8000")
    };
    assert!(text.lines().any(has_bound), "{text}");
}

#[test]
fn a_product_of_24_bit_factors_is_masked() {
    let body = "
  %x = and T %a, 16777215
  %y = and T %b, 16777215
  %product = mul T %x, %y
  %r = add T %product, %c";
    for processor in ["gfx90a", "gfx942", "gfx950"] {
        let text = per_lane(processor, "i64", body);
        assert!(text.contains("u32_u24") || text.contains("0xffffff"), "{text}");
    }
}

#[test]
fn a_mask_between_products_of_bytes_is_kept() {
    let body = "
  %a0 = and T %a, 255
  %b0 = and T %b, 255
  %a3 = lshr T %a, 24
  %b3 = lshr T %b, 24
  %first = mul T %a0, %b0
  %second = mul T %a3, %b3
  %masked = and T %first, %c
  %r = add T %masked, %second";
    for processor in PROCESSORS {
        let text = per_lane(processor, "i32", body);
        assert!(!text.contains("v_dot4"), "{text}");
    }
}

#[test]
fn logic_that_uses_an_operand_twice_has_no_wrong_table() {
    let body = "
  %not_c = xor T %c, -1
  %left = or T %b, %not_c
  %both = and T %b, %a
  %not_both = xor T %both, -1
  %right = or T %c, %not_both
  %r = and T %right, %left";
    let text = per_lane("gfx950", "i32", body);
    assert!(!text.contains("v_bitop3"), "{text}");
}

#[test]
fn a_wrapping_sum_is_not_folded_into_an_addition_whose_carry_is_used() {
    let word = "
  %not_c = xor T %c, -1
  %carry = icmp ugt T %a, %not_c
  %flag = zext i1 %carry to T
  %wrapped = add T %a, %b
  %sum = add T %wrapped, %flag
  %overflows = icmp ult T %sum, %wrapped
  %r = select i1 %overflows, T %c, T %sum";
    let upper_word = "
  %wrapped = add T %a, 21474836480
  %low = and T %b, 4294967295
  %r = call T @llvm.uadd.sat(T %wrapped, T %low)";
    for (ty, body) in [("i32", word), ("i64", upper_word)] {
        let text = per_lane("gfx942", ty, body);
        assert!(text.contains("v_add_u32"), "{text}");
    }
}

#[test]
fn leading_zeros_of_a_byte_are_counted_from_its_top() {
    let body = "
  %count = call T @llvm.ctlz.i8(T %a, i1 true)
  %is_zero = icmp eq T %a, 0
  %r = select i1 %is_zero, T -1, T %count";
    let text = per_lane("gfx942", "i8", body);
    let (before, _) = text.split_once("v_ffbh").expect(&text);
    assert!(before.contains("v_lshl"), "{text}");
}

#[test]
fn copies_of_a_sign_are_not_permuted_away() {
    let body = "%x = ashr T %a, 8\n%y = shl T %b, 24\n%r = or T %x, %y";
    for processor in PROCESSORS {
        let text = per_lane(processor, "i32", body);
        assert!(text.contains("v_ashrrev"), "{text}");
    }
}

#[test]
fn a_product_is_converted_to_f16_with_the_sign_of_its_zero() {
    let body = "
  %product = fmul T %a, %b
  %narrow = fptrunc T %product to half
  %r = fpext half %narrow to T";
    let text = per_lane("gfx942", "float", body);
    assert!(!text.lines().any(|it| it.contains("mixlo") && it.ends_with(", 0")), "{text}");
}

#[test]
fn products_of_f16_keep_their_subnormals() {
    let body = "
  %left = bitcast T %a to <2 x half>
  %right = bitcast T %b to <2 x half>
  %a0 = extractelement <2 x half> %left, i32 0
  %a1 = extractelement <2 x half> %left, i32 1
  %b0 = extractelement <2 x half> %right, i32 0
  %b1 = extractelement <2 x half> %right, i32 1
  %x0 = fpext half %a0 to T
  %x1 = fpext half %a1 to T
  %y0 = fpext half %b0 to T
  %y1 = fpext half %b1 to T
  %first = call contract T @llvm.fma.f32(T %x0, T %y0, T %c)
  %r = call contract T @llvm.fma.f32(T %x1, T %y1, T %first)";
    let text = per_lane("gfx90a", "float", body);
    assert!(!text.contains("v_dot2"), "{text}");
}

#[test]
fn no_instruction_chooses_bytes_of_its_operands() {
    let text = per_lane("gfx942", "i32", "%x = lshr T %a, 16\n%r = add T %x, %b");
    assert!(!text.contains("_sdwa"), "{text}");
}

#[test]
fn only_atomic_additions_of_integers_are_summed_across_a_wave() {
    for (addition, is_summed) in
        [("add P, i32 1", true), ("fadd P, float 1.0", false), ("fadd P, double 1.0", false)]
    {
        let addition = addition.replace('P', "ptr addrspace(1) %to");
        let body =
            format!("%old = atomicrmw {addition} syncscope(\"agent\") monotonic\nret void\n");
        let text = assembly(&body, false);
        assert!(text.contains("global_atomic_add"), "{text}");
        assert_eq!(text.contains("s_bcnt1"), is_summed, "{text}");
    }
}

#[test]
fn a_recursive_call_does_not_return_the_callers_argument() {
    let text = "
define internal { ptr, ptr } @last(ptr %found, ptr %other, ptr %next, i64 %left) noinline {
start:
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %end, label %more
more:
  %value = load i32, ptr %next
  %is_better = icmp ugt i32 %value, 7
  %better = select i1 %is_better, ptr %next, ptr %found
  %rest = getelementptr inbounds i32, ptr %next, i64 1
  %fewer = add i64 %left, -1
  %inner = call { ptr, ptr } @last(ptr %better, ptr %next, ptr %rest, i64 %fewer)
  %first = extractvalue { ptr, ptr } %inner, 0
  %second = extractvalue { ptr, ptr } %inner, 1
  br label %end
end:
  %result = phi ptr [ %found, %start ], [ %first, %more ]
  %extra = phi ptr [ %other, %start ], [ %second, %more ]
  %half = insertvalue { ptr, ptr } poison, ptr %result, 0
  %whole = insertvalue { ptr, ptr } %half, ptr %extra, 1
  ret { ptr, ptr } %whole
}

define amdgpu_kernel void @k(ptr %found, ptr %next, i64 %left, ptr %to) {
  %pair = call { ptr, ptr } @last(ptr %found, ptr %next, ptr %next, i64 %left)
  %result = extractvalue { ptr, ptr } %pair, 0
  %value = load i32, ptr %result
  store i32 %value, ptr %to
  ret void
}";
    let (context, machine) = (test_context(), Amd.machine("gfx942").unwrap());
    let module = context.parse_text(text).unwrap();
    machine.adopt(&module);
    module.run_for(&machine, "default<O3>").unwrap();
    super::inputs::infer(&module, &machine).unwrap();
    let text = module.to_string();
    assert!(text.contains("poison, ptr %result, 0"), "{text}");
    assert!(text.contains("amdgpu-no-hostcall-ptr"), "{text}");
}

/// Once this fails, `needs_own_image` can go.
#[test]
fn generic_code_waits_too_little_for_a_product_on_gfx950() {
    let function = "define <4 x double> @f(double %a, <4 x double> %c) {
        %sum = call <4 x double> @llvm.amdgcn.mfma.f64.16x16x4f64(double %a, double %a, <4 x double> %c, i32 0, i32 0, i32 0)
        %twice = fadd <4 x double> %sum, %sum
        ret <4 x double> %twice
    }";
    let [generic, own] = ["gfx9-4-generic", "gfx950"].map(|processor| {
        let text = compile(processor, function, false);
        let pauses = text.lines().filter_map(|line| line.trim().strip_prefix("s_nop "));
        pauses.map(|count| count.parse::<u32>().unwrap() + 1).sum::<u32>()
    });
    assert!(generic < own, "{generic} and {own}");
}
