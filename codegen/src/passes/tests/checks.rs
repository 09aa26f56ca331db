//! Merged checks report the fault that the first failing one would have.

use super::calls::{FAULT, return_faults};
use super::results;
use crate::kernel;
use crate::passes::emit::merge_checks;
use crate::transforms::checks::Check;

/// `@run`, from `lines` in which `check <condition>` faults unless the condition holds.
fn program(lines: &str) -> String {
    let line = |(site, line): (usize, &str)| match line.trim().strip_prefix("check ") {
        Some(condition) => format!(
            "%passes{site} = {condition}
             br i1 %passes{site}, label %next{site}, label %fault{site}
             fault{site}:
               call void @kernite.fault(i32 {site})
               unreachable
             next{site}:\n"
        ),
        None => format!("{line}\n"),
    };
    let body: String = (1..).zip(lines.lines()).map(line).collect();
    format!("{FAULT}@cell = global i64 0\ndefine i64 @run(i64 %input) {{\n{body}ret i64 0\n}}")
}

/// Asserts that each check of `lines` fails first for some input, and that `branches` are left.
fn assert_merges_into(branches: usize, lines: &str) {
    let text = program(lines);
    let before = results(&text, return_faults);
    let sites = (1..).zip(lines.lines()).filter(|(_, line)| line.trim().starts_with("check "));
    for site in sites.map(|(site, _)| site).chain([0]) {
        assert!(before.contains(&site), "no input ends at {site}");
    }
    let after = results(&text, |module| {
        merge_checks::merge(module, None).unwrap();
        let left = Check::all_in(module.function("run").unwrap(), kernel::fault(module));
        assert_eq!(left.len(), branches, "{}", module.to_string());
        return_faults(module);
    });
    assert_eq!(before, after);
}

#[test]
fn checks_pass_a_store_and_keep_their_order() {
    assert_merges_into(
        1,
        "check icmp ult i64 %input, 200
         store i64 %input, ptr @cell
         %rest = urem i64 %input, 7
         check icmp ne i64 %rest, 3
         %less = sub nuw i64 199, %input
         check icmp ugt i64 %less, 20",
    );
}

#[test]
fn a_run_of_offsets_finds_the_first_outside_even_where_indices_wrap() {
    // The base is within 8 of zero on either side, and so is the length.
    assert_merges_into(
        1,
        "%low = and i64 %input, 15
         %high = lshr i64 %input, 4
         %base = sub i64 %low, 8
         %len = sub i64 %high, 8
         check icmp ult i64 %base, %len
         %second = add i64 %base, 2
         check icmp ult i64 %second, %len
         %third = add i64 %base, 4
         check icmp ugt i64 %len, %third
         %fourth = add i64 %base, 6
         check icmp ult i64 %fourth, %len",
    );
}

#[test]
fn a_check_stays_behind_what_it_reads_and_behind_an_atomic() {
    assert_merges_into(
        3,
        "check icmp ult i64 %input, 200
         store volatile i64 %input, ptr @cell
         %read = load volatile i64, ptr @cell
         check icmp ult i64 %read, 150
         check icmp ult i64 %input, 140
         %old = atomicrmw add ptr @cell, i64 1 monotonic
         check icmp ult i64 %input, 100",
    );
}

#[test]
fn a_division_stays_behind_the_check_of_its_divisor() {
    assert_merges_into(
        2,
        "check icmp ne i64 %input, 0
         %quotient = udiv i64 1000, %input
         check icmp ult i64 %quotient, 100",
    );
}
