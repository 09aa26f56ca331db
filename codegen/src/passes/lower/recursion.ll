; The check at the start of a recursive function. Stacks grow up on one vendor and down on another.

declare i64 @kernite.stack_base()
declare void @kernite.fault(i32)

define void @kernite.check_stack(i64 %limit, i32 %site) {
  %variable = alloca i8
  %here = ptrtoint ptr %variable to i64
  %base = call i64 @kernite.stack_base()
  %distance = sub i64 %here, %base
  %used = call i64 @llvm.abs.i64(i64 %distance, i1 false)
  %overflows = icmp ugt i64 %used, %limit
  br i1 %overflows, label %fault, label %fine

fault:
  call void @kernite.fault(i32 %site)
  unreachable

fine:
  ret void
}
