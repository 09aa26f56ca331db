//! Keeps a store of a float's low bits, as in `*byte = (x + y).to_bits() as u8`, from converting it.
//!
//! A `st` of fewer bits than its register has should store the low ones. If arithmetic on floats set
//! the register, ptxas 12.9 and 13.0 store the number as an integer instead. A copy of the register
//! has no type. The back end makes such stores itself, so the text is rewritten.

use super::text::{instruction, is_register, register_bits, rewrite_lines};

pub fn copy_sources(ptx: &str) -> String {
    rewrite_lines(ptx, rewrite)
}

fn rewrite(line: &str) -> Option<String> {
    let (operation, operands) = instruction(line).filter(|it| it.0.starts_with("st."))?;
    let stored: u32 = operation.rsplit('.').next()?.get(1..)?.parse().ok()?;
    let (mut copies, mut operands) =
        (String::new(), Vec::from_iter(operands.into_iter().map(String::from)));
    for (index, operand) in operands.iter_mut().enumerate().skip(1) {
        let register = operand.trim_matches(['{', '}']);
        let bits = register_bits(register);
        if is_register(register) && bits > stored {
            copies += &format!(".reg .b{bits} bits{index}; mov.b{bits} bits{index}, {register}; ");
            *operand = operand.replace(register, &format!("bits{index}"));
        }
    }
    (!copies.is_empty()).then(|| format!("\t{{ {copies}{operation} {}; }}", operands.join(", ")))
}
