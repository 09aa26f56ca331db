//! Spells 16-bit negation in ways that NVIDIA's compiler gets right.
//!
//! ptxas 13 widens `neg.s16`, `abs.s16` and a `sub.s16` from zero to 32 bits and never narrows the
//! result, so -32768 becomes +32768. The back end makes these itself, so the text is rewritten.

pub fn avoid_16_bit_forms(ptx: &str) -> String {
    ptx.lines().map(|line| rewrite(line).unwrap_or_else(|| line.into()) + "\n").collect()
}

fn rewrite(line: &str) -> Option<String> {
    let (operation, operands) = line.trim().strip_suffix(';')?.split_once(char::is_whitespace)?;
    let operands: Vec<_> = operands.split(',').map(str::trim).collect();
    match (operation, &operands[..]) {
        ("neg.s16", [to, a]) => Some(format!("\tmul.lo.s16 \t{to}, {a}, -1;")),
        ("sub.s16", [to, a, b]) => Some(format!("\tmad.lo.s16 \t{to}, {b}, -1, {a};")),
        ("abs.s16", [to, a]) => Some(format!(
            "\t{{ .reg .b32 wide; cvt.s32.s16 wide, {a}; abs.s32 wide, wide; cvt.u16.u32 {to}, wide; }}"
        )),
        _ => None,
    }
}
