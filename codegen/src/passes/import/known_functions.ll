; The functions of other crates that are one instruction on a GPU.

define float @kernite.known.sqrt_f32(float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  ret float %root
}

define float @kernite.known.fma_f32(float %a, float %b, float %c) {
  %result = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %result
}

define double @kernite.known.sqrt_f64(double %x) {
  %root = call double @llvm.sqrt.f64(double %x)
  ret double %root
}

define double @kernite.known.fma_f64(double %a, double %b, double %c) {
  %result = call double @llvm.fma.f64(double %a, double %b, double %c)
  ret double %result
}

define i16 @kernite.known.to_f16(float %x) {
  %narrow = fptrunc float %x to half
  %bits = bitcast half %narrow to i16
  ret i16 %bits
}

define i16 @kernite.known.to_bf16(float %x) {
  %narrow = fptrunc float %x to bfloat
  %bits = bitcast bfloat %narrow to i16
  ret i16 %bits
}

define float @kernite.known.from_f16(i16 %bits) {
  %narrow = bitcast i16 %bits to half
  %x = fpext half %narrow to float
  ret float %x
}

define i16 @kernite.known.add_f16(i16 %a, i16 %b) {
  %x = bitcast i16 %a to half
  %y = bitcast i16 %b to half
  %result = fadd half %x, %y
  %bits = bitcast half %result to i16
  ret i16 %bits
}

define i16 @kernite.known.sub_f16(i16 %a, i16 %b) {
  %x = bitcast i16 %a to half
  %y = bitcast i16 %b to half
  %result = fsub half %x, %y
  %bits = bitcast half %result to i16
  ret i16 %bits
}

define i16 @kernite.known.mul_f16(i16 %a, i16 %b) {
  %x = bitcast i16 %a to half
  %y = bitcast i16 %b to half
  %result = fmul half %x, %y
  %bits = bitcast half %result to i16
  ret i16 %bits
}

define i1 @kernite.known.is_detected() {
  ret i1 false
}
