//! Which way a division takes.

use super::{PROCESSORS, per_lane};

/// The assembly of a division whose operands are both made by `narrowing` from `%in` to `%out`.
fn division(processor: &str, ty: &str, operation: &str, narrowing: &str) -> String {
    let operand = |name| narrowing.replace("%in", name).replace("%out", &format!("{name}.narrow"));
    let (a, b) = (operand("%a"), operand("%b"));
    per_lane(processor, ty, &format!("{a}\n{b}\n%r = {operation} T %a.narrow, %b.narrow"))
}

/// Whether it takes the short way. The general one scales its reciprocal to just under 2³².
fn divides_floats(assembly: &str) -> bool {
    assembly.contains("cvt_f32_") && !assembly.contains("0x4f7ffffe")
}

#[test]
fn a_dividend_of_23_or_24_bits_is_not_divided_as_a_float() {
    let assumed = "%in.fits = icmp ult T %in, 8388608
        call void @llvm.assume(i1 %in.fits)
        %out = add T %in, 0";
    let extended = "%in.low = trunc T %in to i24\n%out = sext i24 %in.low to T";
    let cases = [
        ("i32", "udiv", "%out = and T %in, 16777215"),
        ("i32", "urem", "%out = lshr T %in, 9"),
        ("i32", "sdiv", "%out = ashr T %in, 8"),
        ("i32", "srem", extended),
        ("i32", "udiv", assumed),
        ("i24", "udiv", "%out = add T %in, 0"),
        ("i64", "urem", "%out = lshr T %in, 40"),
        ("i64", "sdiv", extended),
        // These must still test at run time whether 32 bits are enough.
        ("i64", "udiv", "%out = and T %in, -4286578689"),
        ("i64", "udiv", extended),
        ("<2 x i32>", "udiv", "%out = lshr T %in, splat (i32 8)"),
    ];
    for processor in PROCESSORS {
        for (ty, operation, narrowing) in cases {
            let text = division(processor, ty, operation, narrowing);
            assert!(!divides_floats(&text), "{operation} {ty} of `{narrowing}`: {text}");
        }
        let by_power = "%x = ashr T %a, 8\n%n = and T %b, 15\n%y = shl T 1, %n\n%r = sdiv T %x, %y";
        let by_constant = "%x = lshr T %a, 40\n%r = udiv T %x, 3";
        for (ty, body) in [("i32", by_power), ("i64", by_constant)] {
            let text = per_lane(processor, ty, body);
            assert!(!divides_floats(&text), "{text}");
        }
    }
}

#[test]
fn exact_divisions_keep_their_fast_code() {
    for (ty, operation, narrowing) in [
        ("i32", "udiv", "%out = lshr T %in, 10"),
        ("i32", "sdiv", "%out = ashr T %in, 10"),
        ("i64", "srem", "%out = ashr T %in, 48"),
        ("i16", "urem", "%out = add T %in, 0"),
    ] {
        let text = division("gfx942", ty, operation, narrowing);
        assert!(divides_floats(&text), "{operation} {ty} of `{narrowing}`: {text}");
    }
    for (ty, body) in [("i32", "%r = sdiv T %a, 7"), ("i64", "%r = srem T %a, 8")] {
        let text = per_lane("gfx942", ty, body);
        assert!(!text.contains("v_rcp") && !text.contains("ASMSTART"), "{text}");
    }
    let words = division("gfx942", "i64", "udiv", "%out = lshr T %in, 32");
    assert!(!words.contains("v_mad_u64"), "{words}");
}

#[test]
fn a_signed_quotient_has_room_for_the_lowest_number_negated() {
    let bytes = division("gfx942", "i32", "sdiv", "%out = ashr T %in, 24");
    let (_, after) = bytes.split_once("v_rcp").expect(&bytes);
    assert!(!after.lines().any(|it| it.contains("v_bfe_i32") && it.ends_with(", 8")), "{bytes}");

    let words = division("gfx942", "i64", "sdiv", "%out = ashr T %in, 32");
    assert!(words.contains("v_mad_u64"), "{words}");
}
