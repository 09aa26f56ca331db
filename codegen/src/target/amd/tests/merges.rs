//! The values that control flow merges once it is structured.

use crate::passes::tests::run_on_host;
use crate::target::Isa;
use crate::target::amd::Amd;
use crate::target::options::test_context;

/// Runs the back end's passes that bear on it, and then the result on the host.
#[test]
fn structured_control_flow_merges_the_right_values() {
    let function = "
define i64 @run(i64 %x) {
start:
  %low = trunc i64 %x to i32
  %word = mul i32 %low, 7
  %bit0 = trunc i64 %x to i1
  %mask1 = and i32 %word, 2
  %bit1 = icmp ne i32 %mask1, 0
  %mask2 = and i32 %word, 4
  %bit2 = icmp ne i32 %mask2, 0
  %mask3 = and i32 %word, 8
  %bit3 = icmp ne i32 %mask3, 0
  br i1 %bit0, label %left, label %right
left:
  br i1 %bit1, label %detour, label %early
right:
  br i1 %bit2, label %test, label %early
early:
  %extended = zext i32 %word to i64
  br label %end
detour:
  %sum = add i64 %x, 50
  br label %late
test:
  br i1 %bit3, label %late, label %end
late:
  %factor = phi i64 [ %sum, %detour ], [ %x, %test ]
  %product = mul i64 %factor, 100
  br label %end
end:
  %result = phi i64 [ %product, %late ], [ %extended, %early ], [ 7777, %test ]
  ret i64 %result
}";
    let (context, machine) = (test_context(), Amd.machine("gfx942").unwrap());
    let module = context.parse_text(function).unwrap();
    machine.adopt(&module);
    Amd.hide_miscompiles(&module);
    let passes = "require<profile-summary>,function(gvn,codegenprepare,sink,structurizecfg)";
    module.run_for(&machine, passes).unwrap();

    let text = module.to_string();
    let portable: Vec<_> = text.lines().filter(|line| !line.starts_with("target ")).collect();
    let results = |text: &str| run_on_host(context.parse_text(text).unwrap(), 0..16);
    assert_eq!(results(&portable.join("\n")), results(function));
}
