//! What no run of an image shows without the card, or without x86's wider vectors.

use super::{extremes, guarded_shifts, widened_shifts};
use crate::llvm::{self, Context, Output};
use crate::target::Vendor;

/// The `sm_90` PTX of `ir`, after the workarounds for shifts and for maxima.
fn ptx(ir: &str) -> String {
    llvm::configure(&[], |reason| panic!("{reason}"));
    let (context, machine) = (Context::new(), super::Nvidia.machine("sm_90").unwrap());
    let module = context.parse_text(ir).unwrap();
    machine.adopt(&module);
    guarded_shifts::hide_wide_amounts(&module);
    widened_shifts::allow_signed_wrap(&module);
    module.verify().unwrap();
    let text = String::from_utf8(machine.emit(module, Output::Assembly).unwrap()).unwrap();
    extremes::shield_negations(&text)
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
