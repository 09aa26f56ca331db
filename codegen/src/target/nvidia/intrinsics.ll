; The intrinsics of `kernite_abi` and the approximations of `builtins/hardware.rs`, for NVPTX.

define i32 @kernite.thread_index_AXIS() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.tid.AXIS()
  ret i32 %value
}

define i32 @kernite.block_index_AXIS() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.AXIS()
  ret i32 %value
}

define i32 @kernite.block_dim_AXIS() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.ntid.AXIS()
  ret i32 %value
}

define i32 @kernite.grid_dim_AXIS() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.AXIS()
  ret i32 %value
}

; Seeing the whole expression, loop strength reduction would compute it several times over.
define i64 @kernite.note_global_index(i64 %index) {
  %same = call i64 asm "mov.b64 $0, $1;", "=l,l"(i64 %index) nounwind willreturn memory(none)
  ret i64 %same
}

define void @kernite.prefetch(ptr %place, i1 %wanted) {
  %global = addrspacecast ptr %place to ptr addrspace(1)
  call void asm sideeffect "@$1 prefetch.global.L2 [$0];", "l,b"(ptr addrspace(1) %global, i1 %wanted) nounwind willreturn memory(inaccessiblemem: readwrite)
  ret void
}

; Not the aligned form, which is undefined if only some threads of a warp reach it.
define void @kernite.barrier(ptr) convergent {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  ret void
}

; LLVM would cancel a cast to the global space and back.
define ptr @kernite.in_buffer(ptr %pointer) {
  %address = ptrtoint ptr %pointer to i64
  %global = inttoptr i64 %address to ptr addrspace(1)
  %generic = addrspacecast ptr addrspace(1) %global to ptr
  ret ptr %generic
}

define void @kernite.exit() {
  call void @llvm.nvvm.exit()
  unreachable
}

define double @kernite_hardware_join(i32 %low, i32 %high) {
  %result = call double @llvm.nvvm.lohi.i2d(i32 %low, i32 %high)
  ret double %result
}

define float @kernite_hardware_last_product(float %a, float %b) {
  %product = fmul contract float %a, %b
  ret float %product
}

define float @kernite_hardware_exp2(float %x) {
  %result = call float @llvm.nvvm.ex2.approx.ftz.f32(float %x)
  ret float %result
}

define float @kernite_hardware_log2(float %x) {
  %result = call float @llvm.nvvm.lg2.approx.ftz.f(float %x)
  ret float %result
}

define float @kernite_hardware_reciprocal(float %x) {
  %result = call float @llvm.nvvm.rcp.approx.ftz.f(float %x)
  ret float %result
}

define float @kernite_hardware_rsqrt(float %x) {
  %result = call float @llvm.nvvm.rsqrt.approx.ftz.f(float %x)
  ret float %result
}

define double @kernite_hardware_rsqrt_f64(double %x) {
  %result = call double @llvm.nvvm.rsqrt.approx.ftz.d(double %x)
  ret double %result
}

define double @kernite_hardware_reciprocal_f64(double %x) {
  %result = call double @llvm.nvvm.rcp.approx.ftz.d(double %x)
  ret double %result
}

define float @kernite_hardware_sin(float %x) {
  %result = call float @llvm.nvvm.sin.approx.f(float %x)
  ret float %result
}

define float @kernite_hardware_cos(float %x) {
  %result = call float @llvm.nvvm.cos.approx.f(float %x)
  ret float %result
}

define void @kernite.grid_fence() {
  fence seq_cst
  ret void
}

; One thread's release after the block's barrier covers the stores of all.
define void @kernite.finish_stores() {
  ret void
}

define void @kernite.block_fence() {
  fence syncscope("block") seq_cst
  ret void
}

define void @kernite.warp_barrier(ptr) convergent {
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  ret void
}

define i32 @kernite.shuffle(i32 %value, i32 %lane, ptr) convergent {
  %theirs = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %value, i32 %lane, i32 31)
  ret i32 %theirs
}

define i32 @kernite.shuffle_xor(i32 %value, i32 %lane, i32 %mask, ptr) convergent {
  %theirs = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %value, i32 %mask, i32 31)
  ret i32 %theirs
}

define i64 @kernite.ballot(i32 %vote, ptr) convergent {
  %yes = icmp ne i32 %vote, 0
  %votes = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %yes)
  %wide = zext i32 %votes to i64
  ret i64 %wide
}

define i64 @kernite.active_lanes(i32) convergent {
  %lanes = call i32 @llvm.nvvm.activemask()
  %wide = zext i32 %lanes to i64
  ret i64 %wide
}

define void @kernite.group_barrier(i64 %members, ptr) convergent {
  %mask = trunc i64 %members to i32
  call void @llvm.nvvm.bar.warp.sync(i32 %mask)
  ret void
}

define i32 @kernite.group_shuffle(i32 %value, i32 %lane, i64 %members, ptr) convergent {
  %mask = trunc i64 %members to i32
  %theirs = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 %mask, i32 %value, i32 %lane, i32 31)
  ret i32 %theirs
}

define i64 @kernite.group_ballot(i32 %vote, i64 %members, ptr) convergent {
  %mask = trunc i64 %members to i32
  %yes = icmp ne i32 %vote, 0
  %votes = call i32 @llvm.nvvm.vote.ballot.sync(i32 %mask, i1 %yes)
  %wide = zext i32 %votes to i64
  ret i64 %wide
}

define i64 @kernite.group_match(i32 %key, i64 %members, ptr) convergent {
  %mask = trunc i64 %members to i32
  %same = call i32 @llvm.nvvm.match.any.sync.i32(i32 %mask, i32 %key)
  %wide = zext i32 %same to i64
  ret i64 %wide
}

define void @kernite.sleep(i32 %nanoseconds) {
  call void @llvm.nvvm.nanosleep(i32 %nanoseconds)
  ret void
}

define i64 @kernite.clock() {
  %cycles = call i64 @llvm.nvvm.read.ptx.sreg.clock64()
  ret i64 %cycles
}

; `ptxas` merges the frames of all functions that do not recurse, so no variable marks the top.
define i64 @kernite.stack_top() {
  %top = call ptr @llvm.stacksave.p0()
  %address = ptrtoint ptr %top to i64
  ret i64 %address
}

define void @kernite.pause() {
  call void @llvm.nvvm.nanosleep(i32 32)
  ret void
}

define void @kernite.cluster_barrier(ptr) convergent {
  call void @llvm.nvvm.barrier.cluster.arrive()
  call void @llvm.nvvm.barrier.cluster.wait()
  ret void
}

define ptr @kernite.cluster_peer(ptr %cells, i32 %rank) {
  %is_own = call i1 @llvm.nvvm.isspacep.shared(ptr %cells)
  br i1 %is_own, label %map, label %refuse

map:
  %theirs = call ptr asm "mapa.u64 $0, $1, $2;", "=l,l,r"(ptr %cells, i32 %rank) nounwind willreturn memory(none)
  ret ptr %theirs

refuse:
  ret ptr null
}
