//! Indirect calls, and the exits at which a thread faults.

use super::results;
use crate::kernel;
use crate::llvm::{Builder, Module, Value};
use crate::passes::lower::indirect_calls;
use crate::passes::lower::panics::Sites;
use crate::transforms::fault_exits;

pub const FAULT: &str = "
@site = global i64 0

define void @kernite.fault(i32 %site) {
  store i32 %site, ptr @site
  ret void
}
";

#[test]
fn a_switch_calls_what_the_pointer_named() {
    let text = FAULT.to_owned()
        + "
@table = constant <{ ptr, ptr, ptr, ptr }> <{ ptr @double, ptr @square, ptr @again, ptr @double }>

define i64 @double(i64 %x) {
  %result = shl i64 %x, 1
  ret i64 %result
}

define i64 @square(i64 %x) {
  %result = mul i64 %x, %x
  ret i64 %result
}

define i64 @again(i64 %x) {
  %rest = lshr i64 %x, 2
  %result = call i64 @run(i64 %rest)
  ret i64 %result
}

define i64 @apply(ptr %function, i64 %x) {
  %result = call i64 %function(i64 %x)
  ret i64 %result
}

define i64 @run(i64 %input) {
  %index = and i64 %input, 3
  %entry = getelementptr ptr, ptr @table, i64 %index
  %function = load ptr, ptr %entry
  %chosen = call i64 %function(i64 %input)
  %is_square = icmp eq ptr %function, @square
  %fixed = select i1 %is_square, ptr @double, ptr @square
  %result = call i64 @apply(ptr %fixed, i64 %chosen)
  ret i64 %result
}";
    let resolved = results(&text, |module| {
        assert!(indirect_calls::resolve(module, &mut Sites::default()));
        let mut calls = module.definitions().into_iter().flat_map(Value::calls);
        assert!(!calls.any(Value::is_indirect_call));
        assert!(!module.functions().into_iter().any(Value::is_address_taken));
    });
    assert_eq!(resolved, results(&text, |_| {}));
}

/// Has `@run` return the site of its fault, as the host would read it.
pub fn return_faults(module: &Module) {
    let (site, long) = (module.variable("site").unwrap(), module.context.int(64));
    for call in kernel::fault(module).call_sites() {
        call.block().terminator().erase();
        let builder = Builder::at_end(call.block());
        builder.ret(Some(builder.load(long, site, 4)));
    }
}

#[test]
fn one_exit_reports_the_site_of_each() {
    let checks = (1..=6).map(|site| {
        format!(
            "  %rest{site} = urem i64 %input, {}
               %fails{site} = icmp eq i64 %rest{site}, 1
               br i1 %fails{site}, label %fault{site}, label %next{site}
             fault{site}:
               call void @kernite.fault(i32 {site})
               unreachable
             next{site}:\n",
            17 - 2 * site
        )
    });
    let text = format!(
        "{FAULT}define i64 @run(i64 %input) {{\n{}  ret i64 0\n}}",
        String::from_iter(checks)
    );

    let before = results(&text, return_faults);
    assert!((0..=6).all(|site| before.contains(&site)));
    let after = results(&text, |module| {
        fault_exits::merge_calls(module.function("run").unwrap(), kernel::fault(module));
        assert_eq!(kernel::fault(module).call_sites().len(), 1);
        return_faults(module);
    });
    assert_eq!(before, after);
}
