//! A loop of the source stays one loop.

use crate::analysis::flow::Flow;
use crate::passes::optimise::loops::latches;
use crate::target::options::test_context;

/// Only one of the two ways back changes `%best`, from which LLVM infers a nest.
const WALK: &str = "
define i32 @walk(ptr %nodes, i32 %first) {
entry:
  br label %header
header:
  %at = phi i32 [%first, %entry], [%next, %visit], [%next, %improve]
  %best = phi i32 [0, %entry], [%best, %visit], [%better, %improve]
  %is_done = icmp eq i32 %at, 0
  br i1 %is_done, label %exit, label %visit
visit:
  %node = getelementptr i32, ptr %nodes, i32 %at
  %next = load i32, ptr %node
  %skips = icmp ult i32 %next, %best
  br i1 %skips, label %header, label %improve
improve:
  %better = load volatile i32, ptr %nodes
  br label %header
exit:
  ret i32 %best
}";

#[test]
fn a_continue_makes_no_nest() {
    let context = test_context();
    let depths = [false, true].map(|joins| {
        let module = context.parse_text(WALK).unwrap();
        if joins {
            latches::join(&module).unwrap();
        }
        module.run("default<O3>").unwrap();
        let flow = Flow::new(module.function("walk").unwrap());
        flow.order.iter().map(|&block| flow.headers(block).len()).max()
    });
    assert_eq!(depths, [Some(2), Some(1)]);
}
