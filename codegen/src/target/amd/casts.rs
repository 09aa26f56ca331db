//! Makes `x as i16`, for an `f32`, a cast to `i32` and a clamp.
//!
//! Before gfx11, LLVM 23.1 clamps to +32768 where it means -32768: llvm/llvm-project#211703.
//! Needless from LLVM 24.

use crate::llvm::Module;
use crate::transforms::libraries::inline_from;

const REPLACEMENT: &str = "
define i16 @kernite.f32_to_i16(float %x) {
  %wide = call i32 @llvm.fptosi.sat.i32.f32(float %x)
  %above = call i32 @llvm.smax.i32(i32 %wide, i32 -32768)
  %within = call i32 @llvm.smin.i32(i32 %above, i32 32767)
  %narrow = trunc i32 %within to i16
  ret i16 %narrow
}";

pub fn widen(module: &Module) {
    if let Some(cast) = module.function("llvm.fptosi.sat.i16.f32") {
        cast.replace(module.declare("kernite.f32_to_i16", cast.value_type()));
        inline_from(module, REPLACEMENT).expect("the text is valid");
    }
}
