; The intrinsics of `kernite_abi` and the approximations of `builtins/hardware.rs`, for AMDGPU.

define i32 @kernite.thread_index_x() {
  %value = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %value
}

define i32 @kernite.thread_index_y() {
  %value = call i32 @llvm.amdgcn.workitem.id.y()
  ret i32 %value
}

define i32 @kernite.thread_index_z() {
  %value = call i32 @llvm.amdgcn.workitem.id.z()
  ret i32 %value
}

define i32 @kernite.block_index_x() {
  %value = call i32 @llvm.amdgcn.workgroup.id.x()
  ret i32 %value
}

define i32 @kernite.block_index_y() {
  %value = call i32 @llvm.amdgcn.workgroup.id.y()
  ret i32 %value
}

define i32 @kernite.block_index_z() {
  %value = call i32 @llvm.amdgcn.workgroup.id.z()
  ret i32 %value
}

; The hidden arguments open with the grid in three words, and the block in three half words.
define ptr addrspace(4) @hidden(i64 %offset) {
  %start = call align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %field = getelementptr inbounds i8, ptr addrspace(4) %start, i64 %offset
  ret ptr addrspace(4) %field
}

define i32 @kernite.grid_dim_x() {
  %field = call ptr addrspace(4) @hidden(i64 0)
  %value = load i32, ptr addrspace(4) %field, align 4, !invariant.load !0
  ret i32 %value
}

define i32 @kernite.grid_dim_y() {
  %field = call ptr addrspace(4) @hidden(i64 4)
  %value = load i32, ptr addrspace(4) %field, align 4, !invariant.load !0
  ret i32 %value
}

define i32 @kernite.grid_dim_z() {
  %field = call ptr addrspace(4) @hidden(i64 8)
  %value = load i32, ptr addrspace(4) %field, align 4, !invariant.load !0
  ret i32 %value
}

define i32 @kernite.block_dim_x() {
  %field = call ptr addrspace(4) @hidden(i64 12)
  %half = load i16, ptr addrspace(4) %field, align 2, !invariant.load !0
  %value = zext i16 %half to i32
  ret i32 %value
}

define i32 @kernite.block_dim_y() {
  %field = call ptr addrspace(4) @hidden(i64 14)
  %half = load i16, ptr addrspace(4) %field, align 2, !invariant.load !0
  %value = zext i16 %half to i32
  ret i32 %value
}

define i32 @kernite.block_dim_z() {
  %field = call ptr addrspace(4) @hidden(i64 16)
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

define void @kernite.exit() {
  call void @llvm.amdgcn.endpgm()
  unreachable
}

; Buffers are in the GPU's own memory. Without that promise these would be loops.
define float @kernite.atomic_add_f32(ptr %cell, float %value) {
  %old = atomicrmw fadd ptr %cell, float %value monotonic, align 4, !amdgpu.no.fine.grained.memory !0, !amdgpu.ignore.denormal.mode !0
  ret float %old
}

define double @kernite.atomic_add_f64(ptr %cell, double %value) {
  %old = atomicrmw fadd ptr %cell, double %value monotonic, align 8, !amdgpu.no.fine.grained.memory !0
  ret double %old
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

!0 = !{}
