//! Seeded functions in the shapes that jump threading leaves. A shuffle stands for every meeting.
//!
//! The low bits of the input differ between threads. The high bits are the same in all of a block.

use std::collections::HashSet;

use fastrand::Rng;
use kernite_abi::intrinsic;

use super::results;
use crate::llvm::Module;
use crate::passes::lower::barriers;

const THREAD_BITS: usize = 5;
const UNIFORM_BITS: usize = 3;

/// The shuffle returns a hash of all values so far, and hashes the second arguments into `@path`.
const PRELUDE: &str = r#"
@values = global i32 0
@path = global i32 0

define i32 @model(i32 %value, i32 %place) {
  %values = call i32 @mix(ptr @values, i32 %value)
  call i32 @mix(ptr @path, i32 %place)
  ret i32 %values
}

define i32 @mix(ptr %hash, i32 %value) {
  %old = load i32, ptr %hash
  %scaled = mul i32 %old, 1000003
  %new = add i32 %scaled, %value
  store i32 %new, ptr %hash
  ret i32 %new
}

define i64 @run(i64 %input) {
  store i32 1, ptr @values
  store i32 1, ptr @path
  %result = call i32 @thread(i64 %input)
  %path = load i32, ptr @path
  %low = insertelement <2 x i32> poison, i32 %result, i32 0
  %both = insertelement <2 x i32> %low, i32 %path, i32 1
  %packed = bitcast <2 x i32> %both to i64
  ret i64 %packed
}

declare i32 @kernite.shuffle(i32, i32)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}
!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "test.rs", directory: "")
!2 = distinct !DISubprogram(name: "thread", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!3 = !{i32 2, !"Debug Info Version", i32 3}
"#;

/// Writes the body of `@thread`, which threads one value through all that it does.
struct Writer {
    random: Rng,
    text: String,
    names: usize,
    block: String,
    value: String,
    /// The line of the newest shuffle. The calls that a macro makes share one.
    line: usize,
}

impl Writer {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn assign(&mut self, operation: &str) -> String {
        let name = self.name();
        self.text += &format!("  %{name} = {operation}\n");
        format!("%{name}")
    }

    fn start(&mut self, block: &str) {
        self.text += &format!("{block}:\n");
        self.block = block.into();
    }

    /// A shuffle, with a value that lives across it.
    fn shuffle(&mut self, line: usize) {
        let kept = self.assign(&format!("mul i32 {}, {}", self.value, 2 * self.names + 1));
        let place = format!("!dbg !DILocation(line: {line}, scope: !2)");
        let got = self.assign(&format!("call i32 @kernite.shuffle(i32 {kept}, i32 0), {place}"));
        self.value = self.assign(&format!("add i32 {got}, {}", self.value));
    }

    fn branch(&mut self, bit: usize, mut arm: impl FnMut(&mut Self, bool)) {
        let shifted = self.assign(&format!("lshr i64 %input, {bit}"));
        let condition = self.assign(&format!("trunc i64 {shifted} to i1"));
        let (blocks, join, before) = ([self.name(), self.name()], self.name(), self.value.clone());
        self.text += &format!("  br i1 {condition}, label %{}, label %{}\n", blocks[0], blocks[1]);
        let incoming = [0, 1].map(|side| {
            self.start(&blocks[side]);
            self.value = before.clone();
            arm(self, side == 0);
            self.text += &format!("  br label %{join}\n");
            format!("[{}, %{}]", self.value, self.block)
        });
        self.start(&join);
        self.value = self.assign(&format!("phi i32 {}", incoming.join(", ")));
    }

    /// The shuffles on `lines`, copied into each arm of `depth` nested branches of the thread's.
    fn threaded(&mut self, depth: usize, lines: &[usize]) {
        if depth == 0 {
            return lines.iter().for_each(|&line| self.shuffle(line));
        }
        let bit = self.random.usize(..THREAD_BITS);
        self.branch(bit, |writer, _| writer.threaded(depth - 1, lines));
    }

    fn two_turns(&mut self, depth: usize) {
        let [header, latch, exit, again, next] = [(); 5].map(|()| self.name());
        let (entry, first) = (self.block.clone(), self.value.clone());
        self.text += &format!("  br label %{header}\n");
        self.start(&header);
        self.text += &format!("  %{again} = phi i1 [true, %{entry}], [false, %{latch}]\n");
        self.value = self.assign(&format!("phi i32 [{first}, %{entry}], [%{next}, %{latch}]"));
        self.statements(depth);
        self.text +=
            &format!("  br label %{latch}\n{latch}:\n  %{next} = xor i32 {}, 1\n", self.value);
        self.text += &format!("  br i1 %{again}, label %{header}, label %{exit}\n");
        self.start(&exit);
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..self.random.usize(1..=3) {
            match self.random.usize(..if depth == 0 { 1 } else { 4 }) {
                2 => self.two_turns(depth - 1),
                3 => {
                    let bit = THREAD_BITS + self.random.usize(..UNIFORM_BITS);
                    self.branch(bit, |writer, taken| writer.statements_if(taken, depth - 1));
                }
                _ => {
                    let lines = (0..self.random.usize(1..=2)).map(|_| {
                        self.line += usize::from(self.random.bool());
                        self.line
                    });
                    let (lines, copies): (Vec<_>, _) = (lines.collect(), self.random.usize(..=2));
                    self.threaded(copies, &lines);
                }
            }
        }
    }

    fn statements_if(&mut self, condition: bool, depth: usize) {
        if condition {
            self.statements(depth);
        }
    }
}

fn program(seed: u64) -> String {
    let (random, text, block, value) =
        (Rng::with_seed(seed), String::new(), "entry".into(), "7".into());
    let mut writer = Writer { random, text, names: 0, block, value, line: 1 };
    writer.statements(2);
    let Writer { text, value, .. } = writer;
    format!(
        "define i32 @thread(i64 %input) !dbg !2 {{\nentry:\n{text}  ret i32 {value}\n}}\n{PRELUDE}"
    )
}

/// Has each shuffle tell the model which one it is.
fn number_shuffles(module: &Module) {
    for (place, call) in module.calls_to(intrinsic::shuffle).into_iter().enumerate() {
        call.set_operand(1, module.context.int(32).constant(place));
        call.set_callee(module.function("model").unwrap());
    }
}

/// Whether the threads of each block went through the same instructions, in the same order.
fn meet(results: &[u64]) -> bool {
    let paths =
        |block: &[u64]| block.iter().map(|result| result >> 32).collect::<HashSet<_>>().len();
    results.chunks(1 << THREAD_BITS).all(|block| paths(block) == 1)
}

#[test]
fn merging_keeps_each_result_and_makes_the_threads_meet() {
    let mut repaired = 0;
    for seed in 0..150 {
        let text = program(seed);
        let before = results(&text, number_shuffles);
        let after = results(&text, |module| {
            barriers::merge(module).unwrap();
            number_shuffles(module);
        });
        let values = |results: &[u64]| Vec::from_iter(results.iter().map(|&result| result as u32));
        assert_eq!(values(&before), values(&after), "seed {seed}:\n{text}");
        assert!(meet(&after), "seed {seed}:\n{text}");
        repaired += usize::from(!meet(&before));
    }
    assert!(repaired > 100, "only {repaired} programs had copies");
}
