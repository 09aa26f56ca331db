//! Spells 16-bit arithmetic in ways that NVIDIA's compiler gets right.
//!
//! ptxas 13 widens `neg.s16`, `abs.s16` and a `sub.s16` from zero to 32 bits and never narrows the
//! result, so -32768 becomes +32768. Where one half of an `add.s16x2` is unused, ptxas 12.9 and 13.0
//! add zero in place of a constant. No release of LLVM avoids these. The back end makes them
//! itself, so the text is rewritten.

use super::text::{instruction, rewrite_lines};

pub fn avoid(ptx: &str) -> String {
    // These comments count the calls of all kernels that this thread's machine has emitted.
    rewrite_lines(ptx, |line| {
        line.split_once(" // callseq ").map(|it| it.0.into()).or_else(|| rewrite(line))
    })
}

fn rewrite(line: &str) -> Option<String> {
    let (operation, operands) = instruction(line)?;
    match (operation, &operands[..]) {
        ("neg.s16", [to, a]) => Some(format!("\tmul.lo.s16 \t{to}, {a}, -1;")),
        ("sub.s16", [to, a, b]) => Some(format!("\tmad.lo.s16 \t{to}, {b}, -1, {a};")),
        ("abs.s16", [to, a]) => Some(format!(
            "\t{{ .reg .b32 wide; cvt.s32.s16 wide, {a}; abs.s32 wide, wide; cvt.u16.u32 {to}, wide; }}"
        )),
        ("add.s16x2", [to, a, b]) => Some(format!(
            "\t{{ .reg .b16 a0, a1, b0, b1; mov.b32 {{a0, a1}}, {a}; mov.b32 {{b0, b1}}, {b}; \
             add.s16 a0, a0, b0; add.s16 a1, a1, b1; mov.b32 {to}, {{a0, a1}}; }}"
        )),
        _ => None,
    }
}
