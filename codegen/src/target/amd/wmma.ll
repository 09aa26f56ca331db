; Products of 16-bit matrices on the WMMA units of gfx11 and gfx12. It follows `native.ll`.
;
; A lane of the runtime's holds parts of two lines of a matrix, and a unit wants part of one, so the
; lanes trade words before and after. Another layout in the runtime would cost NVIDIA's images registers.

define { float, float, float, float, float, float, float, float } @kernite.native.wmma_f16(i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %b0, i32 %b1, i32 %b2, i32 %b3) convergent {
  %product = call { float, float, float, float, float, float, float, float } @product(i1 false, i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %b0, i32 %b1, i32 %b2, i32 %b3)
  ret { float, float, float, float, float, float, float, float } %product
}

define { float, float, float, float, float, float, float, float } @kernite.native.wmma_bf16(i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %b0, i32 %b1, i32 %b2, i32 %b3) convergent {
  %product = call { float, float, float, float, float, float, float, float } @product(i1 true, i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %b0, i32 %b1, i32 %b2, i32 %b3)
  ret { float, float, float, float, float, float, float, float } %product
}

define { float, float, float, float, float, float, float, float } @product(i1 %is_bf16, i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %b0, i32 %b1, i32 %b2, i32 %b3) convergent {
  %target = call i32 @kernite.target()
  %is_gfx11 = icmp ult i32 %target, u0x21200
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %place = and i32 %lane, 15

  ; The results for a place go to one half of the wave, in one register. That decides its column.
  %low_bit = and i32 %place, 1
  %high_bits = lshr i32 %place, 1
  %high_bit = lshr i32 %place, 3
  %low_bits = and i32 %place, 7
  %half = select i1 %is_gfx11, i32 %low_bit, i32 %high_bit
  %register = select i1 %is_gfx11, i32 %high_bits, i32 %low_bits
  %far = and i32 %register, 4
  %half_columns = shl i32 %half, 2
  %nearer = add i32 %half_columns, %register
  %column = add i32 %nearer, %far

  ; The factors change sides, so that a lane gets entries of one row.
  %right = call <8 x i32> @line(i1 %is_gfx11, i32 %lane, i32 %column, i32 %b0, i32 %b2, i32 %b1, i32 %b3)
  %left = call <8 x i32> @line(i1 %is_gfx11, i32 %lane, i32 %place, i32 %a0, i32 %a1, i32 %a2, i32 %a3)
  %sums = call <8 x float> @unit(i1 %is_gfx11, i1 %is_bf16, <8 x i32> %right, <8 x i32> %left)

  %rows.0 = call <2 x float> @rows(i32 %lane, <8 x float> %sums, i32 0)
  %rows.1 = call <2 x float> @rows(i32 %lane, <8 x float> %sums, i32 1)
  %rows.4 = call <2 x float> @rows(i32 %lane, <8 x float> %sums, i32 4)
  %rows.5 = call <2 x float> @rows(i32 %lane, <8 x float> %sums, i32 5)
  %part.0 = extractelement <2 x float> %rows.0, i32 0
  %parts.0 = insertvalue { float, float, float, float, float, float, float, float } poison, float %part.0, 0
  %part.1 = extractelement <2 x float> %rows.1, i32 0
  %parts.1 = insertvalue { float, float, float, float, float, float, float, float } %parts.0, float %part.1, 1
  %part.2 = extractelement <2 x float> %rows.0, i32 1
  %parts.2 = insertvalue { float, float, float, float, float, float, float, float } %parts.1, float %part.2, 2
  %part.3 = extractelement <2 x float> %rows.1, i32 1
  %parts.3 = insertvalue { float, float, float, float, float, float, float, float } %parts.2, float %part.3, 3
  %part.4 = extractelement <2 x float> %rows.4, i32 0
  %parts.4 = insertvalue { float, float, float, float, float, float, float, float } %parts.3, float %part.4, 4
  %part.5 = extractelement <2 x float> %rows.5, i32 0
  %parts.5 = insertvalue { float, float, float, float, float, float, float, float } %parts.4, float %part.5, 5
  %part.6 = extractelement <2 x float> %rows.4, i32 1
  %parts.6 = insertvalue { float, float, float, float, float, float, float, float } %parts.5, float %part.6, 6
  %part.7 = extractelement <2 x float> %rows.5, i32 1
  %parts.7 = insertvalue { float, float, float, float, float, float, float, float } %parts.6, float %part.7, 7
  ret { float, float, float, float, float, float, float, float } %parts.7
}

; What the unit takes of a factor's line: all 8 words on gfx11, and 4 from each half of the wave on gfx12.
define <8 x i32> @line(i1 %is_gfx11, i32 %lane, i32 %line, i32 %w0, i32 %w1, i32 %w2, i32 %w3) convergent {
  %own_half = lshr i32 %lane, 4
  %half = select i1 %is_gfx11, i32 0, i32 %own_half
  %first = call <4 x i32> @half_line(i32 %lane, i32 %line, i32 %half, i32 %w0, i32 %w1, i32 %w2, i32 %w3)
  %second = call <4 x i32> @half_line(i32 %lane, i32 %line, i32 1, i32 %w0, i32 %w1, i32 %w2, i32 %w3)
  %both = shufflevector <4 x i32> %first, <4 x i32> %second, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  ret <8 x i32> %both
}

; Of each lane's words, %w0 and %w2 are in its upper line, and the others in the one 8 below.
define <4 x i32> @half_line(i32 %lane, i32 %line, i32 %half, i32 %w0, i32 %w1, i32 %w2, i32 %w3) convergent {
  %is_odd = trunc i32 %lane to i1
  %is_lower = icmp uge i32 %line, 8
  %upper = and i32 %line, 7
  %quartet = shl i32 %upper, 2
  %pair = shl i32 %half, 1
  %holder = add i32 %quartet, %pair
  %near = call <2 x i32> @trade(i32 %w0, i32 %w1, i1 %is_odd, i1 %is_lower, i32 %holder, i32 1)
  %far = call <2 x i32> @trade(i32 %w2, i32 %w3, i1 %is_odd, i1 %is_lower, i32 %holder, i32 1)
  %both = shufflevector <2 x i32> %near, <2 x i32> %far, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %both
}

; The lane's entry %index of the product, and the one 8 rows below.
define <2 x float> @rows(i32 %lane, <8 x float> %sums, i32 %index) convergent {
  %words = bitcast <8 x float> %sums to <8 x i32>
  %next = add i32 %index, 2
  %for_even = extractelement <8 x i32> %words, i32 %index
  %for_odd = extractelement <8 x i32> %words, i32 %next
  %is_odd = trunc i32 %lane to i1
  %eighth = lshr i32 %lane, 3
  %is_lower = trunc i32 %eighth to i1
  %row = lshr i32 %lane, 2
  %pair = and i32 %lane, 2
  %half = shl i32 %pair, 3
  %holder = add i32 %row, %half
  %both = call <2 x i32> @trade(i32 %for_even, i32 %for_odd, i1 %is_lower, i1 %is_odd, i32 %holder, i32 8)
  %entries = bitcast <2 x i32> %both to <2 x float>
  ret <2 x float> %entries
}

; A word from %holder and one from the lane %step later. A lane offers %x and %y, in the other order
; if it %swaps, and one that is %crossed asks the later lane first.
define <2 x i32> @trade(i32 %x, i32 %y, i1 %swaps, i1 %crossed, i32 %holder, i32 %step) convergent {
  %offer.0 = select i1 %swaps, i32 %y, i32 %x
  %offer.1 = select i1 %swaps, i32 %x, i32 %y
  %later = add i32 %holder, %step
  %lane.0 = select i1 %crossed, i32 %later, i32 %holder
  %lane.1 = select i1 %crossed, i32 %holder, i32 %later
  %address.0 = shl i32 %lane.0, 2
  %address.1 = shl i32 %lane.1, 2
  %got.0 = call i32 @llvm.amdgcn.ds.bpermute(i32 %address.0, i32 %offer.0)
  %got.1 = call i32 @llvm.amdgcn.ds.bpermute(i32 %address.1, i32 %offer.1)
  %word.0 = select i1 %crossed, i32 %got.1, i32 %got.0
  %word.1 = select i1 %crossed, i32 %got.0, i32 %got.1
  %one = insertelement <2 x i32> poison, i32 %word.0, i32 0
  %both = insertelement <2 x i32> %one, i32 %word.1, i32 1
  ret <2 x i32> %both
}

define <8 x float> @unit(i1 %is_gfx11, i1 %is_bf16, <8 x i32> %a, <8 x i32> %b) convergent {
  %a.16.bf16 = bitcast <8 x i32> %a to <16 x i16>
  %a.16.f16 = bitcast <8 x i32> %a to <16 x half>
  %a.half = shufflevector <8 x i32> %a, <8 x i32> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %a.8.bf16 = bitcast <4 x i32> %a.half to <8 x i16>
  %a.8.f16 = bitcast <4 x i32> %a.half to <8 x half>
  %b.16.bf16 = bitcast <8 x i32> %b to <16 x i16>
  %b.16.f16 = bitcast <8 x i32> %b to <16 x half>
  %b.half = shufflevector <8 x i32> %b, <8 x i32> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %b.8.bf16 = bitcast <4 x i32> %b.half to <8 x i16>
  %b.8.f16 = bitcast <4 x i32> %b.half to <8 x half>
  br i1 %is_gfx11, label %gfx11, label %gfx12

gfx11:
  br i1 %is_bf16, label %gfx11.bf16, label %gfx11.f16

gfx11.f16:
  %sums.16.f16 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16(<16 x half> %a.16.f16, <16 x half> %b.16.f16, <8 x float> zeroinitializer)
  ret <8 x float> %sums.16.f16

gfx11.bf16:
  %sums.16.bf16 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.bf16.v8f32.v16i16(<16 x i16> %a.16.bf16, <16 x i16> %b.16.bf16, <8 x float> zeroinitializer)
  ret <8 x float> %sums.16.bf16

gfx12:
  br i1 %is_bf16, label %gfx12.bf16, label %gfx12.f16

gfx12.f16:
  %sums.8.f16 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half> %a.8.f16, <8 x half> %b.8.f16, <8 x float> zeroinitializer)
  ret <8 x float> %sums.8.f16

gfx12.bf16:
  %sums.8.bf16 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.bf16.v8f32.v8i16(<8 x i16> %a.8.bf16, <8 x i16> %b.8.bf16, <8 x float> zeroinitializer)
  ret <8 x float> %sums.8.bf16
}
