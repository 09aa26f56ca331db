; What needs no call to the runtime in an image for the host.

define i32 @kernite.target() {
  ret i32 0
}

define i64 @kernite.note_global_index(i64 %index) {
  ret i64 %index
}

define i32 @kernite.covers(i64 %available, i64 %needed) {
  ret i32 0
}

define ptr @kernite.in_buffer(ptr %pointer) {
  ret ptr %pointer
}

define ptr @kernite.read_only_buffer(ptr %address, i64 %align) {
  %start = load ptr, ptr %address
  ret ptr %start
}

define ptr @kernite.disjoint_buffer(ptr %address, i64 %align) {
  %start = load ptr, ptr %address
  ret ptr %start
}

define ptr @kernite.cell_buffer(ptr %address, i64 %align) {
  %start = load ptr, ptr %address
  ret ptr %start
}

define void @kernite.note_extent(ptr %start, i64 %len, i64 %size) {
  ret void
}

define void @kernite.unroll(i32 %copies) {
  ret void
}

define void @kernite.assume_no_panics() {
  ret void
}

; Rust's builtins have no conversion to `bfloat` for the back end to call.
define i16 @kernite.known.to_bf16(float %x) {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %half = add i32 %odd, 32767
  %sum = add i32 %bits, %half
  %nearest = lshr i32 %sum, 16
  %quiet = or i32 %high, 64
  %is_nan = fcmp uno float %x, %x
  %wide = select i1 %is_nan, i32 %quiet, i32 %nearest
  %narrow = trunc i32 %wide to i16
  ret i16 %narrow
}
