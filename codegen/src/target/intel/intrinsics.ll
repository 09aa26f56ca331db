; The intrinsics of `kernite_abi` and the approximations of `builtins/hardware.rs`, for SPIR-V.
; The writer has an instruction or a parameter for each `@spirv` function.

declare i32 @spirv.thread_index(i32) memory(none) nounwind speculatable willreturn
declare i32 @spirv.block_index(i32) memory(none) nounwind speculatable willreturn
declare i32 @spirv.block_dim(i32) memory(none) nounwind speculatable willreturn
declare i32 @spirv.grid_dim(i32) memory(none) nounwind speculatable willreturn
declare void @spirv.barrier() convergent nounwind
declare void @spirv.pause() convergent nounwind
declare void @spirv.warp_barrier() convergent nounwind
declare i32 @spirv.shuffle(i32, i32) convergent memory(inaccessiblemem: readwrite) nounwind
declare i32 @spirv.ballot(i1) convergent memory(inaccessiblemem: readwrite) nounwind
declare i64 @spirv.clock() memory(inaccessiblemem: readwrite) nounwind willreturn
declare i64 @spirv.stack_top() memory(inaccessiblemem: readwrite) nounwind willreturn
declare void @spirv.exit() noreturn nounwind

define i32 @kernite.thread_index_AXIS() {
  %value = call range(i32 0, 1024) i32 @spirv.thread_index(i32 NUMBER)
  ret i32 %value
}

define i32 @kernite.block_index_AXIS() {
  %value = call range(i32 0, 2147483647) i32 @spirv.block_index(i32 NUMBER)
  ret i32 %value
}

define i32 @kernite.block_dim_AXIS() {
  %value = call range(i32 1, 1025) i32 @spirv.block_dim(i32 NUMBER)
  ret i32 %value
}

define i32 @kernite.grid_dim_AXIS() {
  %value = call range(i32 1, -2147483648) i32 @spirv.grid_dim(i32 NUMBER)
  ret i32 %value
}

define void @kernite.barrier(ptr) convergent {
  call void @spirv.barrier()
  ret void
}

define i64 @kernite.note_global_index(i64 %index) {
  ret i64 %index
}

; LLVM would cancel a cast to the global space and back.
define ptr @kernite.in_buffer(ptr %pointer) {
  %address = ptrtoint ptr %pointer to i64
  %global = inttoptr i64 %address to ptr addrspace(1)
  %generic = addrspacecast ptr addrspace(1) %global to ptr
  ret ptr %generic
}

define void @kernite.exit() {
  call void @spirv.exit()
  unreachable
}

define double @kernite_hardware_join(i32 %low, i32 %high) {
  %half = insertelement <2 x i32> poison, i32 %low, i32 0
  %both = insertelement <2 x i32> %half, i32 %high, i32 1
  %result = bitcast <2 x i32> %both to double
  ret double %result
}

define float @kernite_hardware_last_product(float %a, float %b) {
  %product = fmul contract float %a, %b
  ret float %product
}

; OpenCL states no bound for its `native_` functions, so these are the ordinary ones.
define float @kernite_hardware_exp2(float %x) {
  %result = call float @llvm.exp2.f32(float %x)
  ret float %result
}

define float @kernite_hardware_log2(float %x) {
  %result = call float @llvm.log2.f32(float %x)
  ret float %result
}

define float @kernite_hardware_sin(float %x) {
  %result = call float @llvm.sin.f32(float %x)
  ret float %result
}

define float @kernite_hardware_cos(float %x) {
  %result = call float @llvm.cos.f32(float %x)
  ret float %result
}

define float @kernite_hardware_reciprocal(float %x) {
  %result = fdiv float 1.0, %x
  ret float %result
}

define float @kernite_hardware_rsqrt(float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  %result = fdiv float 1.0, %root
  ret float %result
}

define double @kernite_hardware_rsqrt_f64(double %x) {
  %root = call double @llvm.sqrt.f64(double %x)
  %result = fdiv double 1.0, %root
  ret double %result
}

define double @kernite_hardware_reciprocal_f64(double %x) {
  %result = fdiv double 1.0, %x
  ret double %result
}

define void @kernite.grid_fence() {
  fence seq_cst
  ret void
}

; A grid that has a barrier is one block here.
define void @kernite.finish_stores() {
  ret void
}

define void @kernite.block_fence() {
  fence syncscope("workgroup") seq_cst
  ret void
}

define void @kernite.warp_barrier(ptr) convergent {
  call void @spirv.warp_barrier()
  ret void
}

define i32 @kernite.shuffle(i32 %value, i32 %lane, ptr) convergent {
  %theirs = call i32 @spirv.shuffle(i32 %value, i32 %lane)
  ret i32 %theirs
}

define i32 @kernite.shuffle_xor(i32 %value, i32 %lane, i32 %mask, ptr) convergent {
  %other = xor i32 %lane, %mask
  %theirs = call i32 @spirv.shuffle(i32 %value, i32 %other)
  ret i32 %theirs
}

define i64 @kernite.ballot(i32 %vote, ptr) convergent {
  %yes = icmp ne i32 %vote, 0
  %votes = call i32 @spirv.ballot(i1 %yes)
  %wide = zext i32 %votes to i64
  ret i64 %wide
}

; A sub-group's barrier needs all its lanes. The vote keeps the members together.
define void @kernite.group_barrier(i64 %members, ptr) convergent {
  fence syncscope("workgroup") release
  call i32 @spirv.ballot(i1 true)
  fence syncscope("workgroup") acquire
  ret void
}

; SPIR-V has no way to sleep.
define void @kernite.sleep(i32 %nanoseconds) {
  ret void
}

define i64 @kernite.clock() {
  %cycles = call i64 @spirv.clock()
  ret i64 %cycles
}

define i64 @kernite.stack_top() {
  %address = call i64 @spirv.stack_top()
  ret i64 %address
}

define void @kernite.pause() convergent {
  call void @spirv.pause()
  ret void
}
