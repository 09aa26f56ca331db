; The operations that the runtime names, for NVPTX. Each is called only where the processor has it.

declare i32 @kernite.target()

; A generic address would cost the assembler registers and moves. The test folds once it is known.
define i32 @kernite.native.load_streaming_4(ptr %from) {
  %is_global = call i1 @llvm.nvvm.isspacep.global(ptr %from)
  br i1 %is_global, label %global, label %other
global:
  %address = addrspacecast ptr %from to ptr addrspace(1)
  %value = call i32 asm "ld.global.cs.b32 $0, [$1];", "=r,l,~{memory}"(ptr addrspace(1) %address) nounwind willreturn memory(argmem: read)
  ret i32 %value
other:
  %plain = load i32, ptr %from, align 4
  ret i32 %plain
}

define void @kernite.native.store_streaming_4(ptr %to, i32 %value) {
  call void asm sideeffect "st.cs.b32 [$0], $1;", "l,r,~{memory}"(ptr %to, i32 %value) nounwind willreturn memory(argmem: write)
  ret void
}

define i64 @kernite.native.load_streaming_8(ptr %from) {
  %is_global = call i1 @llvm.nvvm.isspacep.global(ptr %from)
  br i1 %is_global, label %global, label %other
global:
  %address = addrspacecast ptr %from to ptr addrspace(1)
  %value = call i64 asm "ld.global.cs.b64 $0, [$1];", "=l,l,~{memory}"(ptr addrspace(1) %address) nounwind willreturn memory(argmem: read)
  ret i64 %value
other:
  %plain = load i64, ptr %from, align 8
  ret i64 %plain
}

define void @kernite.native.store_streaming_8(ptr %to, i64 %value) {
  call void asm sideeffect "st.cs.b64 [$0], $1;", "l,l,~{memory}"(ptr %to, i64 %value) nounwind willreturn memory(argmem: write)
  ret void
}

define { i32, i32, i32, i32 } @kernite.native.load_streaming_16(ptr %from) {
  %value = call { i32, i32, i32, i32 } asm "ld.cs.v4.b32 {$0, $1, $2, $3}, [$4];", "=r,=r,=r,=r,l,~{memory}"(ptr %from) nounwind willreturn memory(argmem: read)
  ret { i32, i32, i32, i32 } %value
}

define void @kernite.native.store_streaming_16(ptr %to, i32 %a, i32 %b, i32 %c, i32 %d) {
  call void asm sideeffect "st.cs.v4.b32 [$0], {$1, $2, $3, $4};", "l,r,r,r,r,~{memory}"(ptr %to, i32 %a, i32 %b, i32 %c, i32 %d) nounwind willreturn memory(argmem: write)
  ret void
}

define void @kernite.native.prefetch(ptr %place) {
  call void asm sideeffect "prefetch.L2 [$0];", "l"(ptr %place) nounwind willreturn memory(inaccessiblemem: readwrite)
  ret void
}

define i32 @kernite.native.copy_async_4(ptr %to, ptr %from) {
  %to_shared = call i1 @llvm.nvvm.isspacep.shared(ptr %to)
  %from_global = call i1 @llvm.nvvm.isspacep.global(ptr %from)
  %possible = and i1 %to_shared, %from_global
  br i1 %possible, label %copy, label %decline

copy:
  %shared = addrspacecast ptr %to to ptr addrspace(3)
  %global = addrspacecast ptr %from to ptr addrspace(1)
  call void @llvm.nvvm.cp.async.ca.shared.global.4(ptr addrspace(3) %shared, ptr addrspace(1) %global)
  ret i32 1

decline:
  ret i32 0
}

define i32 @kernite.native.copy_async_8(ptr %to, ptr %from) {
  %to_shared = call i1 @llvm.nvvm.isspacep.shared(ptr %to)
  %from_global = call i1 @llvm.nvvm.isspacep.global(ptr %from)
  %possible = and i1 %to_shared, %from_global
  br i1 %possible, label %copy, label %decline

copy:
  %shared = addrspacecast ptr %to to ptr addrspace(3)
  %global = addrspacecast ptr %from to ptr addrspace(1)
  call void @llvm.nvvm.cp.async.ca.shared.global.8(ptr addrspace(3) %shared, ptr addrspace(1) %global)
  ret i32 1

decline:
  ret i32 0
}

define i32 @kernite.native.copy_async_16(ptr %to, ptr %from) {
  %to_shared = call i1 @llvm.nvvm.isspacep.shared(ptr %to)
  %from_global = call i1 @llvm.nvvm.isspacep.global(ptr %from)
  %possible = and i1 %to_shared, %from_global
  br i1 %possible, label %copy, label %decline

copy:
  %shared = addrspacecast ptr %to to ptr addrspace(3)
  %global = addrspacecast ptr %from to ptr addrspace(1)
  call void @llvm.nvvm.cp.async.cg.shared.global.16(ptr addrspace(3) %shared, ptr addrspace(1) %global)
  ret i32 1

decline:
  ret i32 0
}

define void @kernite.native.commit_copies() {
  call void @llvm.nvvm.cp.async.commit.group()
  ret void
}

; The instruction takes a literal. Waiting for more groups than were asked for is also right.
define void @kernite.native.wait_for_copies(i32 %pending) {
  switch i32 %pending, label %allow4 [i32 0, label %allow0 i32 1, label %allow1 i32 2, label %allow2 i32 3, label %allow3]

allow0:
  call void @llvm.nvvm.cp.async.wait.group(i32 0)
  ret void

allow1:
  call void @llvm.nvvm.cp.async.wait.group(i32 1)
  ret void

allow2:
  call void @llvm.nvvm.cp.async.wait.group(i32 2)
  ret void

allow3:
  call void @llvm.nvvm.cp.async.wait.group(i32 3)
  ret void

allow4:
  call void @llvm.nvvm.cp.async.wait.group(i32 4)
  ret void
}

define i32 @kernite.native.is_shared(ptr %cells) {
  %yes = call i1 @llvm.nvvm.isspacep.shared(ptr %cells)
  %number = zext i1 %yes to i32
  ret i32 %number
}

define { i32, i32, i32, i32 } @kernite.native.load_matrix(ptr %row) convergent {
  %shared = addrspacecast ptr %row to ptr addrspace(3)
  %matrix = call { i32, i32, i32, i32 } @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16.p3(ptr addrspace(3) %shared)
  ret { i32, i32, i32, i32 } %matrix
}

define { i32, i32, i32, i32 } @kernite.native.load_matrix_transposed(ptr %row) convergent {
  %shared = addrspacecast ptr %row to ptr addrspace(3)
  %matrix = call { i32, i32, i32, i32 } @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.trans.b16.p3(ptr addrspace(3) %shared)
  ret { i32, i32, i32, i32 } %matrix
}

define float @kernite.native.pure.rough_tanh(float %x) {
  %result = call float asm "tanh.approx.f32 $0, $1;", "=f,f"(float %x) nounwind willreturn memory(none)
  ret float %result
}

define i32 @kernite.native.pure.dot_u8(i32 %a, i32 %b, i32 %sum) {
  %result = call i32 @llvm.nvvm.idp4a.u.u(i32 %a, i32 %b, i32 %sum)
  ret i32 %result
}

define i32 @kernite.native.pure.dot_i8(i32 %a, i32 %b, i32 %sum) {
  %result = call i32 @llvm.nvvm.idp4a.s.s(i32 %a, i32 %b, i32 %sum)
  ret i32 %result
}

define i32 @kernite.native.pure.permute(i32 %low, i32 %high, i32 %nibbles) {
  %result = call i32 @llvm.nvvm.prmt(i32 %low, i32 %high, i32 %nibbles)
  ret i32 %result
}

; Nothing writes a texture during a launch. LLVM's own intrinsics count as writes of all memory.
define { float, float, float, float } @kernite.native.steady.sample_1d(i64 %texture, float %x) {
  %sample = call { float, float, float, float } asm "tex.1d.v4.f32.f32 {$0, $1, $2, $3}, [$4, {$5}];", "=f,=f,=f,=f,l,f"(i64 %texture, float %x) nounwind willreturn memory(none)
  ret { float, float, float, float } %sample
}

define { float, float, float, float } @kernite.native.steady.sample_2d(i64 %texture, float %x, float %y) {
  %sample = call { float, float, float, float } asm "tex.2d.v4.f32.f32 {$0, $1, $2, $3}, [$4, {$5, $6}];", "=f,=f,=f,=f,l,f,f"(i64 %texture, float %x, float %y) nounwind willreturn memory(none)
  ret { float, float, float, float } %sample
}

define { float, float, float, float } @kernite.native.steady.sample_3d(i64 %texture, float %x, float %y, float %z) {
  %sample = call { float, float, float, float } asm "tex.3d.v4.f32.f32 {$0, $1, $2, $3}, [$4, {$5, $6, $7, $7}];", "=f,=f,=f,=f,l,f,f,f"(i64 %texture, float %x, float %y, float %z) nounwind willreturn memory(none)
  ret { float, float, float, float } %sample
}

define i32 @kernite.native.fma_f16_pair(i32 %a, i32 %b, i32 %c) {
  %a.pair = bitcast i32 %a to <2 x half>
  %b.pair = bitcast i32 %b to <2 x half>
  %c.pair = bitcast i32 %c to <2 x half>
  %pair = call <2 x half> @llvm.fma.v2f16(<2 x half> %a.pair, <2 x half> %b.pair, <2 x half> %c.pair)
  %bits = bitcast <2 x half> %pair to i32
  ret i32 %bits
}

define i32 @kernite.native.fma_bf16_pair(i32 %a, i32 %b, i32 %c) {
  %a.pair = bitcast i32 %a to <2 x bfloat>
  %b.pair = bitcast i32 %b to <2 x bfloat>
  %c.pair = bitcast i32 %c to <2 x bfloat>
  %pair = call <2 x bfloat> @llvm.fma.v2bf16(<2 x bfloat> %a.pair, <2 x bfloat> %b.pair, <2 x bfloat> %c.pair)
  %bits = bitcast <2 x bfloat> %pair to i32
  ret i32 %bits
}

define { float, float, float, float } @kernite.native.mma_f16(i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %b0, i32 %b1, float %c, float %d, float %e, float %f) convergent {
  %a0.pair = bitcast i32 %a0 to <2 x half>
  %a1.pair = bitcast i32 %a1 to <2 x half>
  %a2.pair = bitcast i32 %a2 to <2 x half>
  %a3.pair = bitcast i32 %a3 to <2 x half>
  %b0.pair = bitcast i32 %b0 to <2 x half>
  %b1.pair = bitcast i32 %b1 to <2 x half>
  %target = call i32 @kernite.target()
  %is_sm_75 = icmp eq i32 %target, u0x1004b
  br i1 %is_sm_75, label %in_halves, label %at_once

; Its instruction is half as deep.
in_halves:
  %near = call { float, float, float, float } @llvm.nvvm.mma.m16n8k8.row.col.f32.f32(<2 x half> %a0.pair, <2 x half> %a1.pair, <2 x half> %b0.pair, float %c, float %d, float %e, float %f)
  %near.0 = extractvalue { float, float, float, float } %near, 0
  %near.1 = extractvalue { float, float, float, float } %near, 1
  %near.2 = extractvalue { float, float, float, float } %near, 2
  %near.3 = extractvalue { float, float, float, float } %near, 3
  %both = call { float, float, float, float } @llvm.nvvm.mma.m16n8k8.row.col.f32.f32(<2 x half> %a2.pair, <2 x half> %a3.pair, <2 x half> %b1.pair, float %near.0, float %near.1, float %near.2, float %near.3)
  ret { float, float, float, float } %both

at_once:
  %sum = call { float, float, float, float } @llvm.nvvm.mma.m16n8k16.row.col.f32.f32(<2 x half> %a0.pair, <2 x half> %a1.pair, <2 x half> %a2.pair, <2 x half> %a3.pair, <2 x half> %b0.pair, <2 x half> %b1.pair, float %c, float %d, float %e, float %f)
  ret { float, float, float, float } %sum
}

define { float, float, float, float } @kernite.native.mma_bf16(i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %b0, i32 %b1, float %c, float %d, float %e, float %f) convergent {
  %sum = call { float, float, float, float } @llvm.nvvm.mma.m16n8k16.row.col.bf16(i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %b0, i32 %b1, float %c, float %d, float %e, float %f)
  ret { float, float, float, float } %sum
}

define { double, double } @kernite.native.mma_f64(double %a, double %b, double %c, double %d) convergent {
  %sum = call { double, double } @llvm.nvvm.mma.m8n8k4.row.col.f64(double %a, double %b, double %c, double %d)
  ret { double, double } %sum
}

define { double, double, double, double } @kernite.native.mma_f64_deep(double %a0, double %a1, double %a2, double %a3, double %a4, double %a5, double %a6, double %a7, double %b0, double %b1, double %b2, double %b3, double %c, double %d, double %e, double %f) convergent {
  %sum = call { double, double, double, double } asm "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {$0, $1, $2, $3}, {$4, $5, $6, $7, $8, $9, $10, $11}, {$12, $13, $14, $15}, {$16, $17, $18, $19};", "=d,=d,=d,=d,d,d,d,d,d,d,d,d,d,d,d,d,d,d,d,d"(double %a0, double %a1, double %a2, double %a3, double %a4, double %a5, double %a6, double %a7, double %b0, double %b1, double %b2, double %b3, double %c, double %d, double %e, double %f) convergent nounwind memory(none)
  ret { double, double, double, double } %sum
}

define i32 @kernite.native.pure.to_f16_pair(float %low, float %high) {
  %pair = call i32 asm "cvt.rn.f16x2.f32 $0, $2, $1;", "=r,f,f"(float %low, float %high) nounwind willreturn memory(none)
  ret i32 %pair
}

define i32 @kernite.native.pure.to_bf16_pair(float %low, float %high) {
  %pair = call i32 asm "cvt.rn.bf16x2.f32 $0, $2, $1;", "=r,f,f"(float %low, float %high) nounwind willreturn memory(none)
  ret i32 %pair
}

define i32 @kernite.native.pure.shared_address(ptr %cells) {
  %shared = addrspacecast ptr %cells to ptr addrspace(3)
  %address = ptrtoint ptr addrspace(3) %shared to i32
  ret i32 %address
}

; Not the aligned form, as a lane that has faulted votes from another place.
define i32 @kernite.native.warpgroup_vote(i32 %barrier, i32 %vote) convergent {
  %yes = icmp ne i32 %vote, 0
  %votes = call i32 asm sideeffect "barrier.red.popc.u32 $0, $1, 128, $2;", "=r,r,b,~{memory}"(i32 %barrier, i1 %yes) convergent nounwind
  ret i32 %votes
}

define void @kernite.native.fence_async() {
  call void asm sideeffect "fence.proxy.async.shared::cta;", "~{memory}"() nounwind
  ret void
}

define void @kernite.native.barrier_open(i32 %barrier, i32 %arrivals) {
  call void asm sideeffect "mbarrier.init.shared.b64 [$0], $1;", "r,r,~{memory}"(i32 %barrier, i32 %arrivals) nounwind
  ret void
}

define void @kernite.native.barrier_close(i32 %barrier) {
  call void asm sideeffect "mbarrier.inval.shared.b64 [$0];", "r,~{memory}"(i32 %barrier) nounwind
  ret void
}

; These two take a condition, as LLVM would tangle their branches with those of a neighbour.
define void @kernite.native.barrier_arrive(i32 %barrier, i32 %condition) {
  %holds = icmp ne i32 %condition, 0
  call void asm sideeffect "@$1 mbarrier.arrive.shared.b64 _, [$0];", "r,b,~{memory}"(i32 %barrier, i1 %holds) nounwind
  ret void
}

define void @kernite.native.barrier_arrive_in(i32 %barrier, i32 %rank, i32 %condition) {
  %holds = icmp ne i32 %condition, 0
  %theirs = call i32 asm "mapa.shared::cluster.u32 $0, $1, $2;", "=r,r,r"(i32 %barrier, i32 %rank) nounwind willreturn memory(none)
  call void asm sideeffect "@$1 mbarrier.arrive.shared::cluster.b64 _, [$0];", "r,b,~{memory}"(i32 %theirs, i1 %holds) nounwind
  ret void
}

; True, in a warp's first lane. Behind this `ptxas` knows that one lane runs, and starts a copy with no loop.
define i32 @kernite.native.elect_first() {
  %is_first = call i1 asm sideeffect "elect.sync _|$0, 1;", "=b"() nounwind
  %number = zext i1 %is_first to i32
  ret i32 %number
}

define void @kernite.native.barrier_expect(i32 %barrier, i32 %bytes) {
  call void asm sideeffect "mbarrier.arrive.expect_tx.shared.b64 _, [$0], $1;", "r,r,~{memory}"(i32 %barrier, i32 %bytes) nounwind
  ret void
}

define i32 @kernite.native.barrier_test(i32 %barrier, i32 %parity) {
  %has_ended = call i1 asm sideeffect "mbarrier.try_wait.parity.shared.b64 $0, [$1], $2;", "=b,r,r,~{memory}"(i32 %barrier, i32 %parity) nounwind
  %number = zext i1 %has_ended to i32
  ret i32 %number
}

define void @kernite.native.load_tile(i32 %to, ptr %map, i32 %x, i32 %y, i32 %z, i32 %barrier) {
  call void asm sideeffect "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$1, {$2, $3, $4}], [$5];", "r,l,r,r,r,r,~{memory}"(i32 %to, ptr %map, i32 %x, i32 %y, i32 %z, i32 %barrier) nounwind
  ret void
}

define void @kernite.native.multicast_tile(i32 %to, ptr %map, i32 %x, i32 %y, i32 %z, i32 %barrier, i16 %blocks) {
  call void asm sideeffect "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [$0], [$1, {$2, $3, $4}], [$5], $6;", "r,l,r,r,r,r,h,~{memory}"(i32 %to, ptr %map, i32 %x, i32 %y, i32 %z, i32 %barrier, i16 %blocks) nounwind
  ret void
}

define void @kernite.native.store_tile(ptr %map, i32 %x, i32 %y, i32 %z, i32 %from) {
  call void asm sideeffect "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [$0, {$1, $2, $3}], [$4];", "l,r,r,r,r,~{memory}"(ptr %map, i32 %x, i32 %y, i32 %z, i32 %from) nounwind
  ret void
}

define void @kernite.native.commit_stores() {
  call void asm sideeffect "cp.async.bulk.commit_group;", "~{memory}"() nounwind
  ret void
}

; As `wait_for_copies`.
define void @kernite.native.wait_for_stores(i32 %pending) {
  switch i32 %pending, label %allow3 [i32 0, label %allow0 i32 1, label %allow1 i32 2, label %allow1]

allow0:
  call void asm sideeffect "cp.async.bulk.wait_group.read 0;", "~{memory}"() nounwind
  ret void

allow1:
  call void asm sideeffect "cp.async.bulk.wait_group.read 1;", "~{memory}"() nounwind
  ret void

allow3:
  call void asm sideeffect "cp.async.bulk.wait_group.read 3;", "~{memory}"() nounwind
  ret void
}

define void @kernite.native.finish_products() convergent {
  call void asm sideeffect "wgmma.wait_group.sync.aligned 0;", "~{memory}"() convergent nounwind
  ret void
}
