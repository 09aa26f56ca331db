//! Reads the PTX that the back end wrote.

/// The operation and the operands of a line that is one instruction.
pub fn instruction(line: &str) -> Option<(&str, Vec<&str>)> {
    let (operation, operands) = line.trim().strip_suffix(';')?.split_once(char::is_whitespace)?;
    Some((operation, operands.split(',').map(str::trim).collect()))
}
