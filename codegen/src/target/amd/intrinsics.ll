; The intrinsics of `kernite_abi` and the approximations of `builtins/hardware.rs`, for AMDGPU.

define i32 @kernite.thread_index_AXIS() {
  %value = call i32 @llvm.amdgcn.workitem.id.AXIS()
  ret i32 %value
}

define i32 @kernite.block_index_AXIS() {
  %value = call i32 @llvm.amdgcn.workgroup.id.AXIS()
  ret i32 %value
}

; The hidden arguments open with the grid in three words, and the block in three half words.
define i32 @kernite.grid_dim_AXIS() {
  %hidden = call align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %field = getelementptr inbounds i32, ptr addrspace(4) %hidden, i64 NUMBER
  %value = load i32, ptr addrspace(4) %field, align 4, !invariant.load !0
  ret i32 %value
}

define i32 @kernite.block_dim_AXIS() {
  %hidden = call align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %field = getelementptr inbounds [6 x i16], ptr addrspace(4) %hidden, i64 1, i64 NUMBER
  %half = load i16, ptr addrspace(4) %field, align 2, !invariant.load !0
  %value = zext i16 %half to i32
  ret i32 %value
}

define void @kernite.barrier(ptr) convergent {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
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
  call void @llvm.amdgcn.endpgm()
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

define float @kernite_hardware_exp2(float %x) {
  %result = call float @llvm.amdgcn.exp2.f32(float %x)
  ret float %result
}

define float @kernite_hardware_log2(float %x) {
  %result = call float @llvm.amdgcn.log.f32(float %x)
  ret float %result
}

define float @kernite_hardware_reciprocal(float %x) {
  %result = call float @llvm.amdgcn.rcp.f32(float %x)
  ret float %result
}

define float @kernite_hardware_rsqrt(float %x) {
  %result = call float @llvm.amdgcn.rsq.f32(float %x)
  ret float %result
}

define double @kernite_hardware_rsqrt_f64(double %x) {
  %result = call double @llvm.amdgcn.rsq.f64(double %x)
  ret double %result
}

define double @kernite_hardware_reciprocal_f64(double %x) {
  %result = call double @llvm.amdgcn.rcp.f64(double %x)
  ret double %result
}

; The back end turns these into the instructions, with the reduction that each processor needs.
define float @kernite_hardware_sin(float %x) {
  %result = call float @llvm.sin.f32(float %x)
  ret float %result
}

define float @kernite_hardware_cos(float %x) {
  %result = call float @llvm.cos.f32(float %x)
  ret float %result
}

define void @kernite.grid_fence() {
  fence seq_cst
  ret void
}

; A wave passes the block's barrier with stores in flight, for which another wave's release does not wait.
define void @kernite.finish_stores() {
  fence release
  ret void
}

define void @kernite.block_fence() {
  fence syncscope("workgroup") seq_cst
  ret void
}

define void @kernite.warp_barrier(ptr) convergent {
  fence syncscope("wavefront") release
  call void @llvm.amdgcn.wave.barrier()
  fence syncscope("wavefront") acquire
  ret void
}

define i32 @kernite.shuffle(i32 %value, i32 %lane, ptr) convergent {
  %address = shl i32 %lane, 2
  %theirs = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %value)
  ret i32 %theirs
}

define i32 @kernite.shuffle_xor(i32 %value, i32 %lane, i32 %mask, ptr %at) convergent {
  %other = xor i32 %lane, %mask
  %theirs = call i32 @kernite.shuffle(i32 %value, i32 %other, ptr %at)
  ret i32 %theirs
}

define i64 @kernite.ballot(i32 %vote, ptr) convergent {
  %yes = icmp ne i32 %vote, 0
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %yes)
  ret i64 %votes
}

define void @kernite.group_barrier(i64 %members, ptr) convergent {
  call void @kernite.warp_barrier(ptr null)
  ret void
}

; The instruction takes a constant. This one sleeps for 65 to 128 cycles.
define void @kernite.sleep(i32 %nanoseconds) {
start:
  br label %test

test:
  %slept = phi i32 [ 64, %start ], [ %longer, %sleep ]
  %is_over = icmp ugt i32 %slept, %nanoseconds
  br i1 %is_over, label %done, label %sleep

sleep:
  call void @llvm.amdgcn.s.sleep(i32 2)
  %longer = add i32 %slept, 64
  br label %test

done:
  ret void
}

define i64 @kernite.clock() {
  %cycles = call i64 @llvm.readcyclecounter()
  ret i64 %cycles
}

; A frame of its own lies past its caller's.
define i64 @kernite.stack_top() noinline nounwind {
  %variable = alloca i8
  %address = ptrtoint ptr %variable to i64
  ret i64 %address
}

!0 = !{}

define void @kernite.pause() convergent {
  call void @llvm.amdgcn.wave.barrier()
  call void @llvm.amdgcn.s.sleep(i32 1)
  ret void
}
