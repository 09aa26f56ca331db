//! Recovers the literal part of a panic's message from the call that starts it.
//!
//! This reads `core`'s private formats. If they change, a message gets vaguer and nothing breaks.

use crate::llvm::{Module, Opcode, Value};
use crate::support::names;

/// The message of a call to the panic function `path`. Each formatted value shows as `{}`.
pub fn describe<'c>(module: &Module<'c>, path: &str, arguments: &[Value<'c>]) -> String {
    // Where two declarations of one function meet, LLVM numbers the second.
    let path =
        path.rsplit_once('.').filter(|it| it.1.parse::<u32>().is_ok()).map_or(path, |it| it.0);
    let name = names::last(path);
    let text = || plain_text(module, *arguments.first()?, arguments.get(1)?.as_int()?);
    let formatted = |at: usize| format(module, *arguments.get(at)?, *arguments.get(at + 1)?);
    let known = match &*name {
        "panic_fmt" | "panic_nounwind_fmt" => formatted(0),
        "assert_failed" => {
            let operator = if arguments[0].is_null() { "==" } else { "!=" };
            let reason = formatted(3).map(|reason| format!(": {reason}")).unwrap_or_default();
            Some(format!("assertion `left {operator} right` failed{reason}"))
        }
        "unwrap_failed" if path.contains("::result::") => text().map(|text| text + ": {}"),
        _ if path.starts_with("core::num::overflow_panic::") => Some(arithmetic(&name)),
        _ => fixed(&name).map(String::from).or_else(text),
    };
    known.unwrap_or_else(|| match name.strip_prefix("panic_const_") {
        Some(operation) => arithmetic(operation),
        None => name.trim_start_matches("panic_").replace('_', " "),
    })
}

fn fixed(function: &str) -> Option<&'static str> {
    Some(match function {
        "panic_bounds_check" => "index out of bounds: the len is {} but the index is {}",
        "unwrap_failed" => "called `Option::unwrap()` on a `None` value",
        "slice_index_fail" => "range out of bounds for a slice",
        "slice_error_fail" => "range out of bounds for a string, or not on a char boundary",
        "len_mismatch_fail" => {
            "copy_from_slice: source slice length ({}) does not match destination slice length ({})"
        }
        "panic_for_nonpositive_argument" => "argument of integer logarithm must be positive",
        "panic_for_negative_argument" => "argument of integer square root cannot be negative",
        "from_ascii_radix_panic" => {
            "from_ascii_radix: radix must lie in the range `[2, 36]` - found {}"
        }
        "panic_on_ord_violation" => {
            "user-provided comparison function does not correctly implement a total order"
        }
        "panic_already_borrowed" => "RefCell already borrowed",
        "panic_already_mutably_borrowed" => "RefCell already mutably borrowed",
        "panic_display" | "panic_str_2015" => "{}",
        "unreachable_display" => "internal error: entered unreachable code: {}",
        "llvm.trap" | "llvm.debugtrap" | "abort" => "aborted",
        _ => return None,
    })
}

fn arithmetic(operation: &str) -> String {
    let verb = match operation.split('_').next().unwrap_or_default() {
        "add" => "add",
        "sub" => "subtract",
        "mul" => "multiply",
        "div" => "divide",
        "rem" => "calculate the remainder",
        "neg" => "negate",
        "shl" => "shift left",
        "shr" => "shift right",
        _ => return operation.replace('_', " "),
    };
    match operation {
        "div_by_zero" => format!("attempt to {verb} by zero"),
        "rem_by_zero" => format!("attempt to {verb} with a divisor of zero"),
        _ => format!("attempt to {verb} with overflow"),
    }
}

fn plain_text<'c>(module: &Module<'c>, start: Value<'c>, len: usize) -> Option<String> {
    String::from_utf8(module.bytes_at(start)?.get(..len)?.to_vec()).ok()
}

/// The two words of a `fmt::Arguments`: a text and its doubled length plus one, or a template.
fn format<'c>(module: &Module<'c>, start: Value<'c>, second: Value<'c>) -> Option<String> {
    let number =
        (second.opcode() == Opcode::IntToPtr).then(|| second.operand(0).as_int()).flatten();
    match number {
        Some(tagged) if tagged % 2 == 1 => plain_text(module, start, tagged / 2),
        _ => read_template(&module.bytes_at(start)?),
    }
}

fn read_template(mut template: &[u8]) -> Option<String> {
    let mut text = String::new();
    loop {
        let len = match *template.split_off_first()? {
            0 => return Some(text),
            len @ ..0x80 => usize::from(len),
            0x80 => usize::from(u16::from_le_bytes(*template.split_off(..2)?.first_chunk()?)),
            placeholder => {
                // Flags, a width, a precision and an index follow, where their bits are set.
                let fields = [4, 2, 2, 2].into_iter().enumerate();
                let present = fields.filter(|(bit, _)| placeholder >> bit & 1 == 1);
                template.split_off(..present.map(|(_, bytes)| bytes).sum::<usize>())?;
                text += "{}";
                0
            }
        };
        text += str::from_utf8(template.split_off(..len)?).ok()?;
    }
}
