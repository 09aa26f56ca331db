//! Hides results from the patterns that `ptxas` matches wrongly.
//!
//! The back end makes such patterns itself, so the text is rewritten: each result passes through a
//! `prmt` that changes nothing, which `ptxas` does not look through. The user's driver chooses the
//! version of `ptxas`, so no release of LLVM makes this needless.

use std::collections::HashMap;

use super::text::{Function, register_bits};
use super::{negations, rotations, saturations, stale_indices};

pub fn insert(ptx: &str) -> String {
    // Each function numbers its own registers.
    ptx.split_inclusive("\n}\n").map(insert_in_function).collect()
}

fn insert_in_function(text: &str) -> String {
    let function = &Function::read(text);
    let exposed = [
        negations::folded(function),
        rotations::summed_right_shifts(function),
        saturations::minima_under_maxima(function),
        stale_indices::addresses(function, text),
    ];
    let shields: HashMap<_, _> =
        exposed.into_iter().flatten().map(|it| (it.line, shield(it.results[0]))).collect();
    let lines = text.lines().enumerate();
    lines.flat_map(|(index, line)| [line, shields.get(&index).map_or("", |it| it), "\n"]).collect()
}

fn shield(register: &str) -> String {
    let hide = |word| format!("prmt.b32 \t{word}, {word}, 0, 0x3210U;");
    let around = |take: String, put: String| {
        format!("\n\t{{ .reg .b32 low, high; {take}; {} {put}; }}", hide("low"))
    };
    match register_bits(register) {
        64 => around(
            format!("mov.b64 {{low, high}}, {register}"),
            format!("mov.b64 {register}, {{low, high}}"),
        ),
        16 => {
            around(format!("cvt.u32.u16 low, {register}"), format!("cvt.u16.u32 {register}, low"))
        }
        _ => format!("\n\t{}", hide(register)),
    }
}
