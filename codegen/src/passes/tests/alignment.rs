//! What is taken to be aligned changes no value.

use super::results;
use crate::llvm::Module;
use crate::passes::optimise::proof::{Buffer, Signature, specialise};

/// The arguments are a multiple of 4 with 128 bits, and the address of `@pairs`.
const DRIVER: &str = "
@pairs = global [4 x [2 x i32]] [[2 x i32] [i32 1, i32 2], [2 x i32] [i32 3, i32 4],
  [2 x i32] [i32 5, i32 6], [2 x i32] [i32 7, i32 8]], align 16
@addresses = global [2 x ptr] [ptr @pairs, ptr @cells], align 16
@cells = global [2 x i32] zeroinitializer, align 16
@result = global i64 0

define void @kernite.fault(i32 %site) {
  ret void
}

define i64 @run(i64 %input) {
  %arguments = alloca [4 x i64], align 16
  store i128 u0x50000000000000004, ptr %arguments
  store i64 0, ptr @cells
  call void @kernite.entry(ptr %arguments, ptr BUFFER, i64 %input, i32 0, i64 1)
  %result = load i64, ptr @result
  ret i64 %result
}

define void @kernite.entry(ptr %arguments, ptr %buffer, i64 %input, i32 %shared, i64 %threads) {
start:
";

/// The fitted entry function whose `body` reads the `buffer`, whose elements have `element_bytes`.
#[track_caller]
fn fitted(buffer: &str, element_bytes: usize, body: &str) -> String {
    let text =
        DRIVER.replace("BUFFER", buffer) + body + "\nstore i64 %result, ptr @result\nret void\n}";
    let buffers = vec![Buffer { address: 16, length: None, element_bytes, is_read_only: true }];
    let signature = Signature {
        block: None,
        argument_bytes: 24,
        buffers,
        lengths: Vec::new(),
        wraps_pointers: false,
        divisors: 0,
    };
    let mut rewritten = String::new();
    let after = results(&text, |module: &Module| {
        specialise(module, &signature, true).unwrap().unwrap();
        rewritten = module.to_string();
    });
    assert_eq!(results(&text, |_| ()), after, "{rewritten}");
    rewritten
}

/// Loads the first field of `%pair`, and the second only for some inputs.
const FIELDS: &str = "
  %index = and i64 %input, 3
  %pair = getelementptr [2 x i32], ptr %buffer, i64 %index
  %tag = load i32, ptr %pair
  %is_low = icmp ult i64 %input, 100
  br i1 %is_low, label %more, label %end
more:
  %place = getelementptr i8, ptr %pair, i64 4
  %field = load i32, ptr %place
  br label %end
end:
  %word = phi i32 [%tag, %start], [%field, %more]
  %own = zext i32 %word to i64
";

#[test]
fn a_load_moves_up_only_within_its_element() {
    let is_moved = |element_bytes| {
        let text = fitted("@pairs", element_bytes, &format!("{FIELDS}%result = add i64 %own, 0"));
        !text.split_once("more:").unwrap().1.contains("load")
    };
    assert_eq!([4, 8].map(is_moved), [false, true]);
}

#[test]
fn a_load_that_may_be_from_other_memory_stays_behind_a_store() {
    let rest = "
  %other = select i1 %is_low, ptr %pair, ptr @cells
  %first = load i32, ptr %other
  store i64 -1, ptr @cells
  %second.at = getelementptr i8, ptr %other, i64 4
  %second = load i32, ptr %second.at
  %wide = zext i32 %second to i64
  %result = add i64 %own, %wide";
    fitted("@pairs", 8, &format!("{FIELDS}{rest}"));
}

#[test]
fn a_load_that_moves_may_give_an_address() {
    let body = "
  %first = load ptr, ptr %buffer
  %second.at = getelementptr i8, ptr %buffer, i64 8
  %second = load ptr, ptr %second.at
  %a = load i64, ptr %first
  %b = load i64, ptr %second
  %result = add i64 %a, %b";
    fitted("@addresses", 16, body);
}

#[test]
fn a_wide_argument_keeps_its_upper_half() {
    let rest = "
  %number = load i128, ptr %arguments
  %row = trunc i128 %number to i64
  %a.at = getelementptr i32, ptr %buffer, i64 %row
  %a = load i32, ptr %a.at
  %b.at = getelementptr i8, ptr %a.at, i64 4
  %b = load i32, ptr %b.at
  %upper = lshr i128 %number, 64
  %result = trunc i128 %upper to i64";
    fitted("@pairs", 4, &format!("{FIELDS}{rest}"));
}
