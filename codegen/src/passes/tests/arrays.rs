//! Local variables hold the same values once they are split, or are registers.

use super::results;
use super::writer::Writer;
use crate::llvm::{Module, Opcode};
use crate::passes::optimise::{local_arrays, pointer_words};

const PROGRAMS: u64 = 150;

/// Each of `%v0` and `%v1` has `count` elements of `stride` bytes, and then `rest` bytes of fields.
#[derive(Clone, Copy)]
struct Shape {
    count: usize,
    stride: usize,
    rest: usize,
}

impl Shape {
    fn size(self) -> usize {
        self.count * self.stride + self.rest
    }

    fn fixed(self, writer: &mut Writer, bytes: usize) -> String {
        let (variable, offset) = (writer.pick("%v0 %v1"), self.size() - bytes);
        let offset = if writer.random.bool() { offset } else { writer.random.usize(..=offset) };
        writer.value(&format!("getelementptr inbounds i8, ptr {variable}, i64 {offset}"))
    }

    /// A number below `count`, in one of the forms whose range is known.
    fn index(self, writer: &mut Writer) -> String {
        let (bits, count) = (writer.mix("1"), self.count);
        let small = writer.value(&format!("and i64 {bits}, 7"));
        let instruction = match writer.random.usize(..4) {
            0 => format!("urem i64 {bits}, {count}"),
            1 => format!("call i64 @llvm.umin.i64(i64 {small}, i64 {})", count - 1),
            2 => format!("and i64 {bits}, {}", count - 1),
            _ => {
                let coin = writer.coin();
                format!("select i1 {coin}, i64 {}, i64 0", count - 1)
            }
        };
        writer.value(&instruction)
    }

    fn element(self, writer: &mut Writer, index: &str, bytes: usize) -> String {
        let (variable, stride) = (writer.pick("%v0 %v1"), self.stride);
        let field = writer.random.usize(..=stride - bytes);
        let start = format!("getelementptr inbounds [{stride} x i8], ptr {variable}, i64 {index}");
        let start = writer.value(&start);
        writer.value(&format!("getelementptr inbounds i8, ptr {start}, i64 {field}"))
    }

    fn pointer(self, writer: &mut Writer, bytes: usize) -> String {
        match writer.random.usize(..7) {
            0..2 => self.fixed(writer, bytes),
            2..5 => {
                let index = self.index(writer);
                self.element(writer, &index, bytes)
            }
            way => {
                let (coin, [a, b]) = (writer.coin(), [(); 2].map(|()| self.fixed(writer, bytes)));
                if way == 5 {
                    return writer.value(&format!("select i1 {coin}, ptr {a}, ptr {b}"));
                }
                let [head, other, end] = [(); 3].map(|()| writer.name());
                writer.line(&format!("br label %{head}\n{head}:"));
                let [yes, no] = if writer.random.bool() { [&end, &other] } else { [&other, &end] };
                writer.line(&format!("br i1 {coin}, label %{yes}, label %{no}"));
                writer.line(&format!("{other}:\nbr label %{end}\n{end}:"));
                writer.value(&format!("phi ptr [{a}, %{head}], [{b}, %{other}]"))
            }
        }
    }

    fn statements(self, writer: &mut Writer, depth: usize) {
        for _ in 0..writer.random.usize(2..5) {
            let bytes = writer.random.usize(1..=self.stride.min(7));
            let ty = format!("i{}", 8 * bytes);
            match writer.random.usize(..if depth < 2 { 10 } else { 8 }) {
                0..3 => {
                    let pointer = self.pointer(writer, bytes);
                    read(writer, &ty, &pointer);
                }
                3..6 => {
                    let bits = writer.mix("1");
                    let value = writer.value(&format!("trunc i64 {bits} to {ty}"));
                    let pointer = self.pointer(writer, bytes);
                    writer.line(&format!("store {ty} {value}, ptr {pointer}, align 1"));
                }
                6 if self.stride.is_multiple_of(4) => {
                    let [to, from] = [(); 2].map(|()| {
                        let index = self.index(writer);
                        self.element(writer, &index, self.stride)
                    });
                    writer.line(&format!(
                        "call void @llvm.memmove.p0.p0.i64(ptr align 4 {to}, ptr align 4 {from}, \
                         i64 {}, i1 false)",
                        self.stride
                    ));
                }
                // Only a branch bounds this index.
                6..8 => {
                    let bits = writer.mix("1");
                    let index = writer.value(&format!("lshr i64 {bits}, 29"));
                    let is_inside = writer.value(&format!("icmp ult i64 {index}, {}", self.count));
                    writer.when(&is_inside, |writer| {
                        let pointer = self.element(writer, &index, bytes);
                        read(writer, &ty, &pointer);
                    });
                }
                8 => {
                    let coin = writer.coin();
                    writer.when(&coin, |writer| self.statements(writer, depth + 1));
                }
                _ => writer.repeat(depth, |writer| self.statements(writer, depth + 1)),
            }
        }
    }
}

pub fn read(writer: &mut Writer, ty: &str, pointer: &str) {
    let value = writer.value(&format!("load {ty}, ptr {pointer}, align 1"));
    let wide = writer.value(&format!("zext {ty} {value} to i64"));
    writer.mix(&wide);
}

fn program(writer: &mut Writer) {
    let random = &mut writer.random;
    let (count, rest) = (random.choice([2, 3, 4, 5, 12]).unwrap(), 4 * random.usize(..3));
    let shape = Shape { count, stride: random.choice([1, 3, 4, 6, 8, 12]).unwrap(), rest };
    let size = shape.size();
    writer
        .line(&format!("%v0 = alloca [{size} x i8], align 4\n%v1 = alloca [{size} x i8], align 4"));
    for (variable, start) in [("%v0", 0), ("%v1", 100)] {
        let from = writer.value(&format!("getelementptr i8, ptr @bytes, i64 {start}"));
        writer.line(&format!(
            "call void @llvm.memcpy.p0.p0.i64(ptr {variable}, ptr {from}, i64 {size}, i1 false)"
        ));
    }
    (0..2).for_each(|_| shape.statements(writer, 0));
}

/// The number of local variables that `@run` in `text` is left with. Its results must stay the same.
#[track_caller]
fn variables_after_shrinking(text: &str) -> usize {
    let mut left = 0;
    let after = results(text, |module| {
        module.run("function(sroa<preserve-cfg>)").unwrap();
        local_arrays::shrink(module).unwrap();
        left = count(module, Opcode::Alloca);
    });
    assert_eq!(results(text, |_| ()), after, "{text}");
    left
}

fn count(module: &Module, opcode: Opcode) -> usize {
    module.instructions().into_iter().filter(|it| it.opcode() == opcode).count()
}

#[test]
fn random_accesses_read_what_they_did() {
    let bytes = Vec::from_iter((0..=255).map(|byte| format!("i8 {byte}"))).join(", ");
    let text =
        |seed| Writer::hashing(seed, program) + &format!("@bytes = global [256 x i8] [{bytes}]");
    let freed = (0..PROGRAMS).filter(|&seed| variables_after_shrinking(&text(seed)) == 0).count();
    assert!(freed as u64 > PROGRAMS / 6, "only {freed} have no variable left");
}

#[test]
fn an_element_may_be_the_index_of_another() {
    let text = "
@next = global [4 x i64] [i64 2, i64 0, i64 3, i64 1]
define i64 @run(i64 %input) {
start:
  %next = alloca [4 x i64]
  call void @llvm.memcpy.p0.p0.i64(ptr %next, ptr @next, i64 32, i1 false)
  %first = and i64 %input, 3
  br label %one
two:
  %b = getelementptr inbounds i64, ptr %next, i64 %second
  %third = load i64, ptr %b
  br label %three
one:
  %a = getelementptr inbounds i64, ptr %next, i64 %first
  %second = load i64, ptr %a
  br label %two
three:
  %c = getelementptr inbounds i64, ptr %next, i64 %third
  %fourth = load i64, ptr %c
  ret i64 %fourth
}";
    assert_eq!(variables_after_shrinking(text), 0);
}

#[test]
fn integers_that_overlap_become_registers() {
    let text = "
define i64 @run(i64 %input) {
  %hit = alloca [12 x i8], align 8
  %mixed = mul i64 %input, 81985529216486895
  %last = trunc i64 %input to i32
  %middle = getelementptr i8, ptr %hit, i64 4
  %end = getelementptr i8, ptr %hit, i64 8
  store i64 %mixed, ptr %hit
  store i32 %last, ptr %end
  %result = load i64, ptr %middle
  ret i64 %result
}";
    assert_eq!(variables_after_shrinking(text), 0);
}

#[test]
fn a_field_that_no_index_reaches_becomes_a_register() {
    let text = "
define i64 @run(i64 %input) {
  %stack = alloca [71 x i64]
  call void @llvm.memset.p0.i64(ptr %stack, i8 1, i64 568, i1 false)
  %len = getelementptr inbounds i8, ptr %stack, i64 560
  store i64 %input, ptr %len
  %index = urem i64 %input, COUNT
  %item = getelementptr inbounds i64, ptr %stack, i64 %index
  store i64 7, ptr %item
  %result = load i64, ptr %len
  ret i64 %result
}";
    assert_eq!(
        ["70", "71"].map(|it| variables_after_shrinking(&text.replace("COUNT", it))),
        [0, 1]
    );
}

#[test]
fn a_chosen_store_stays_behind_an_atomic() {
    let text = "
define i64 @run(i64 %input) {
start:
  %a = alloca i64
  %b = alloca i64
  store i64 1, ptr %a
  store i64 2, ptr %b
  %is_odd = trunc i64 %input to i1
  br i1 %is_odd, label %other, label %end
other:
  br label %end
end:
  %chosen = phi ptr [%a, %start], [%b, %other]
  %old = atomicrmw add ptr %a, i64 5 monotonic
  store i64 %input, ptr %chosen
  ret i64 %old
}";
    variables_after_shrinking(text);
}

/// The back end gives one place to variables that never live at once.
#[test]
fn no_store_goes_to_a_variable_outside_its_life() {
    let text = "
define i64 @run(i64 %input) {
start:
  %a = alloca i64
  %b = alloca i64
  %is_odd = trunc i64 %input to i1
  br i1 %is_odd, label %left, label %right
left:
  call void @llvm.lifetime.start.p0(ptr %a)
  store volatile i64 1, ptr %a
  br label %end
right:
  call void @llvm.lifetime.start.p0(ptr %b)
  store volatile i64 2, ptr %b
  br label %end
end:
  %chosen = phi ptr [%a, %left], [%b, %right]
  %old = load i64, ptr %chosen
  %new = add i64 %old, %input
  store i64 %new, ptr %chosen
  %result = load volatile i64, ptr %chosen
  ret i64 %result
}";
    let after = results(text, |module| {
        local_arrays::shrink(module).unwrap();
        assert!(!module.to_string().contains("call void @llvm.lifetime"), "{}", module.to_string());
    });
    assert_eq!(results(text, |_| ()), after);
}

#[test]
fn swapped_addresses_stay_pointers() {
    let text = "
@a = global i64 3
@b = global i64 4
define i64 @run(i64 %input) {
start:
  %a = ptrtoint ptr @a to i64
  %b = SECOND
  br label %turn
turn:
  %front = phi i64 [%a, %start], [%back, %turn]
  %back = phi i64 [%b, %start], [%front, %turn]
  %left = phi i64 [%input, %start], [%fewer, %turn]
  %fewer = lshr i64 %left, 1
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %end, label %turn
end:
  %pointer = inttoptr i64 %front to ptr
  %result = load i64, ptr %pointer
  ret i64 %result
}";
    for (second, casts) in
        [("ptrtoint ptr @b to i64", 0), ("add i64 ptrtoint (ptr @b to i64), 0", 1)]
    {
        let text = text.replace("SECOND", second);
        let after = results(&text, |module| {
            pointer_words::restore(module);
            assert_eq!(count(module, Opcode::IntToPtr), casts);
        });
        assert_eq!(results(&text, |_| ()), after);
    }
}
