//! Where its proof holds, a random kernel's proved entry does what the general one does.

use fastrand::Rng;
use kernite_abi::intrinsic;
use kernite_abi::proof::{self, Interval, MAX_DIVISORS, Operation, Reciprocals, Step};

use super::writer::Writer;
use super::{INPUTS, results};
use crate::kernel;
use crate::llvm::{Builder, Module};
use crate::passes::optimise::proof::{Signature, specialise};
use crate::target::options::test_context;

const KERNELS: u64 = 400;
const VARIABLES: usize = 5;
const THREADS: usize = 4;

/// Two arguments, a length, the number of blocks, and the reciprocals.
type Launch = [u64; 8];

/// Runs each thread of launch `%input`, and returns a hash of the addresses, turns and faults.
const DRIVER: &str = "
@trace = global i64 0
@rank = global i32 0
@launch = global ptr null
@table = global [4096 x i32] zeroinitializer, align 16

declare i32 @kernite.covers(i64, i64)

define void @note(i64 %value) {
  %old = load i64, ptr @trace
  %mixed = mul i64 %old, 1099511628211
  %new = add i64 %mixed, %value
  store i64 %new, ptr @trace
  ret void
}

define void @kernite.fault(i32 %site) {
  %wide = zext i32 %site to i64
  call void @note(i64 %wide)
  ret void
}

define i32 @kernite.thread_index_x() {
  %rank = load i32, ptr @rank
  %index = and i32 %rank, 3
  ret i32 %index
}

define i32 @kernite.block_index_x() {
  %rank = load i32, ptr @rank
  %index = lshr i32 %rank, 2
  ret i32 %index
}

define i32 @kernite.reciprocal(i32 %word) {
  %launch = load ptr, ptr @launch
  %at = getelementptr [8 x i32], ptr %launch, i32 1, i32 %word
  %value = load i32, ptr %at
  ret i32 %value
}

define i64 @run(i64 %input) {
start:
  store i64 0, ptr @trace
  %launch = getelementptr [8 x i64], ptr @launches, i64 %input
  store ptr %launch, ptr @launch
  %blocks = getelementptr i64, ptr %launch, i64 3
  %count = load i64, ptr %blocks
  %threads = shl i64 %count, 2
  br label %thread
thread:
  %rank = phi i64 [0, %start], [%next, %thread]
  %word = trunc i64 %rank to i32
  store i32 %word, ptr @rank
  call void @kernite.entry(ptr %launch, i32 0, i64 %threads)
  %next = add i64 %rank, 1
  %more = icmp ult i64 %next, %threads
  br i1 %more, label %thread, label %end
end:
  %trace = load i64, ptr @trace
  ret i64 %trace
}

define void @kernite.entry(ptr %arguments, i32 %shared_bytes, i64 %threads) {
  %a = load i64, ptr %arguments
  %b.at = getelementptr i8, ptr %arguments, i64 8
  %b = load i64, ptr %b.at
  %len.at = getelementptr i8, ptr %arguments, i64 16
  %len = load i64, ptr %len.at
  %thread.word = call i32 @kernite.thread_index_x()
  %thread = zext i32 %thread.word to i64
  %block.word = call i32 @kernite.block_index_x()
  %block = zext i32 %block.word to i64
";

impl Writer {
    fn operand(&mut self) -> String {
        match self.random.usize(..VARIABLES + 4) {
            variable @ ..VARIABLES => self.value(&format!("load i64, ptr %v{variable}")),
            VARIABLES => self.pick("%a %b %threads").into(),
            _ => self.pick("%thread %block -2 -1 0 1 2 3 7 12 64").into(),
        }
    }

    fn condition(&mut self) -> String {
        let (a, b) = (self.operand(), self.operand());
        let predicate = self.pick("ult ult ult ule ugt uge eq ne slt sle sgt sge");
        let own = self.value(&format!("icmp {predicate} i64 {a}, {b}"));
        if self.random.usize(..4) > 0 {
            return own;
        }
        let (other, logic) = (self.condition(), self.pick("and or xor"));
        self.value(&format!("{logic} i1 {own}, {other}"))
    }

    fn expression(&mut self) -> String {
        let (a, b) = (self.operand(), self.operand());
        let instruction = match self.random.usize(..20) {
            0..4 => format!("{} i64 {a}, {b}", self.pick("add add sub mul")),
            4 => format!("{} i64 {a}, {b}", self.pick("and or xor")),
            5 => {
                format!(
                    "{} i64 {a}, {}",
                    self.pick("shl lshr ashr udiv urem sdiv srem"),
                    self.pick("1 3 5 31 33 63")
                )
            }
            6 => {
                let divisor = self.value(&format!("or i64 {b}, 1"));
                let kind = self.pick("udiv urem sdiv srem");
                // The least number over -1 would trap.
                let a = if kind.starts_with('s') {
                    self.value(&format!("call i64 @llvm.smax.i64(i64 {a}, i64 {})", -i64::MAX))
                } else {
                    a
                };
                format!("{kind} i64 {a}, {divisor}")
            }
            7 => {
                let name = self.pick("umin umax smin smax usub.sat uadd.sat");
                format!("call i64 @llvm.{name}.i64(i64 {a}, i64 {b})")
            }
            8 => {
                let ty = self.pick("i8 i32");
                let cut = self.value(&format!("trunc i64 {a} to {ty}"));
                format!("{} {ty} {cut} to i64", self.pick("zext sext"))
            }
            9 => {
                let name = self.pick("uadd umul");
                let call =
                    format!("call {{i64, i1}} @llvm.{name}.with.overflow.i64(i64 {a}, i64 {b})");
                let pair = self.value(&call);
                let overflows = self.value(&format!("extractvalue {{i64, i1}} {pair}, 1"));
                let fits = self.value(&format!("xor i1 {overflows}, true"));
                self.check(&fits);
                format!("extractvalue {{i64, i1}} {pair}, 0")
            }
            10 => {
                let fits = self.value(&format!("icmp uge i64 {a}, {b}"));
                self.check(&fits);
                let difference = self.value(&format!("sub nuw i64 {a}, {b}"));
                format!("add i64 {difference}, {}", self.pick("0 -1"))
            }
            // Any `u32`, as if it were loaded.
            11 => {
                let product = self.value(&format!("mul i64 {a}, 2654435761"));
                let word = self.value(&format!("trunc i64 {product} to i32"));
                format!("zext i32 {} to i64", self.value(&format!("freeze i32 {word}")))
            }
            12 => format!("call i64 @llvm.abs.i64(i64 {a}, i1 false)"),
            13 => {
                let mask = self.pick("3 31 63");
                let amount = self.value(&format!("and i64 {b}, {mask}"));
                format!("{} i64 {a}, {amount}", self.pick("shl lshr ashr"))
            }
            14 => {
                let (test, limit) = (self.pick("slt uge sge"), self.pick("0 %a %b"));
                let is_outside = self.value(&format!("icmp {test} i64 {a}, {limit}"));
                let term = self.value(&format!("select i1 {is_outside}, i64 {b}, i64 0"));
                format!("{} i64 {a}, {term}", self.pick("add sub"))
            }
            15 => {
                let kind = self.pick("lshr udiv urem");
                let part = self.value(&format!("{kind} i64 {a}, 2"));
                format!("sub i64 {a}, {part}")
            }
            16 | 17 => {
                let (float, sign) = (self.float(3), self.pick("ui si"));
                let whole =
                    self.value(&format!("call i64 @llvm.fpto{sign}.sat.i64.f32(float {float})"));
                match self.pick("umin smin smax none") {
                    "none" => format!("add i64 {whole}, 0"),
                    extreme => format!("call i64 @llvm.{extreme}.i64(i64 {whole}, i64 {b})"),
                }
            }
            _ => format!("select i1 {}, i64 {a}, i64 {b}", self.condition()),
        };
        self.value(&instruction)
    }

    /// It may be a NaN, or far outside any integer.
    fn float(&mut self, depth: usize) -> String {
        let instruction = match self.random.usize(..if depth > 0 { 9 } else { 4 }) {
            0 => return self.pick("0.0 -1.5 2.5 64.0 4294967296.0 0x7FF8000000000000").into(),
            1 | 2 => format!("{} i64 {} to float", self.pick("uitofp sitofp"), self.operand()),
            3 => {
                let (a, factor) =
                    (self.operand(), self.pick("0.75 -3.0 4294967296.0 0x7FF0000000000000"));
                format!("fmul float {}, {factor}", self.value(&format!("sitofp i64 {a} to float")))
            }
            4 => format!("fadd float {}, {}", self.float(0), self.pick("-1.0 0.5 -1.25")),
            5 => format!(
                "call float @llvm.{}.f32(float {})",
                self.pick("floor ceil"),
                self.float(depth - 1)
            ),
            kind => {
                let (a, b) = (self.float(depth - 1), self.float(0));
                if kind == 6 {
                    format!(
                        "call float @llvm.{}.f32(float {a}, float {b})",
                        self.pick("minnum maxnum")
                    )
                } else {
                    let test = self.pick("olt ogt ole uge ult oeq");
                    let holds = self.value(&format!("fcmp {test} float {a}, {b}"));
                    format!("select i1 {holds}, float {b}, float {a}")
                }
            }
        };
        self.value(&instruction)
    }

    fn check(&mut self, condition: &str) {
        let (next, fault, site) = (self.name(), self.name(), self.names);
        self.line(&format!("br i1 {condition}, label %{next}, label %{fault}\n{fault}:"));
        self.line(&format!("call void @kernite.fault(i32 {site})\nunreachable\n{next}:"));
    }

    /// Something that a fitted entry takes for granted.
    fn fit(&mut self) {
        if self.random.bool() {
            let (step, end) = (self.pick("%threads %len"), self.operand());
            let answer = self.value(&format!("call i32 @kernite.covers(i64 {step}, i64 {end})"));
            let is_short = self.value(&format!("icmp ult i64 {step}, {end}"));
            let lie = self.value(&format!("select i1 {is_short}, i32 {answer}, i32 0"));
            let lie = self.value(&format!("zext i32 {lie} to i64"));
            return self.line(&format!("call void @note(i64 {lie})"));
        }
        let width = self.pick("%a %b");
        let start = self.value(&format!("mul i64 %thread, {width}"));
        let is_inside = self.value(&format!("icmp ult i64 {start}, 4095"));
        self.check(&is_inside);
        let first = self.value(&format!("getelementptr i32, ptr @table, i64 {start}"));
        let second = self.value(&format!("getelementptr i8, ptr {first}, i64 4"));
        self.line(&format!("store i32 1, ptr {first}\nstore i32 2, ptr {second}"));
        self.line(&format!("call void @note(i64 {start})"));
    }

    /// Takes steps from a rounded number until it is zero, which a wrong step passes.
    fn count_down(&mut self, variable: usize) {
        let [head, body, end] = [(); 3].map(|()| self.name());
        let (start, mask, step) = (self.operand(), self.pick("-1 -4 -4"), self.pick("-1 -4 -4 -8"));
        let rounded = self.value(&format!("and i64 {start}, {mask}"));
        self.line(&format!("store i64 {rounded}, ptr %counter\nstore i64 0, ptr %turns0"));
        self.line(&format!("br label %{head}\n{head}:"));
        let [left, turns] =
            ["counter", "turns0"].map(|it| self.value(&format!("load i64, ptr %{it}")));
        let has_more = self.value(&format!("icmp ne i64 {left}, 0"));
        let has_turns = self.value(&format!("icmp ult i64 {turns}, 5"));
        let again = self.value(&format!("and i1 {has_more}, {has_turns}"));
        self.line(&format!("br i1 {again}, label %{body}, label %{end}\n{body}:"));
        let [left, turns] = [(left, step), (turns, "1")]
            .map(|(old, step)| self.value(&format!("add i64 {old}, {step}")));
        self.line(&format!("store i64 {left}, ptr %counter\nstore i64 {turns}, ptr %turns0"));
        self.line(&format!("store i64 {left}, ptr %v{variable}"));
        self.access(&left);
        self.statements(1);
        self.line(&format!("br label %{head}\n{end}:"));
    }

    /// Takes more turns than a proof has passes.
    fn count_up(&mut self) {
        let [head, body, end] = [(); 3].map(|()| self.name());
        let (limit, step) = (self.pick("%a %b 30"), self.pick("1 1 3"));
        let limit = self.value(&format!("call i64 @llvm.umin.i64(i64 {limit}, i64 40)"));
        self.line(&format!("store i64 0, ptr %counter\nbr label %{head}\n{head}:"));
        let index = self.value("load i64, ptr %counter");
        let again = self.value(&format!("icmp ult i64 {index}, {limit}"));
        self.line(&format!("br i1 {again}, label %{body}, label %{end}\n{body}:"));
        self.access(&index);
        let next = self.value(&format!("add i64 {index}, {step}"));
        self.line(&format!("store i64 {next}, ptr %counter\nbr label %{head}\n{end}:"));
    }

    /// Steps a flat index if one of its coordinates passes a test, as a stencil does.
    fn neighbour(&mut self) {
        let [body, end] = [(); 2].map(|()| self.name());
        let first = self.value("shl i64 %block, 2");
        let cell = self.value(&format!("add i64 {first}, %thread"));
        let [width, height] =
            ["%a", "%b"].map(|it| self.value(&format!("call i64 @llvm.umax.i64(i64 {it}, i64 1)")));
        let row = self.value(&format!("udiv i64 {cell}, {width}"));
        let (x, y) = (
            self.value(&format!("urem i64 {cell}, {width}")),
            self.value(&format!("urem i64 {row}, {height}")),
        );
        let mut place = [x, y, row][self.random.usize(..3)].clone();
        if self.random.bool() {
            let (flag, step) =
                if self.random.bool() { ("nuw", "1") } else { ("", self.pick("2 -1")) };
            place = self.value(&format!("add {flag} i64 {place}, {step}"));
        }
        let (predicate, limit) = (self.pick("ult ult ugt ne eq"), self.pick("%a %b 0 1 2"));
        let condition = self.value(&format!("icmp {predicate} i64 {place}, {limit}"));
        self.line(&format!("br i1 {condition}, label %{body}, label %{end}\n{body}:"));
        let (direction, stride) = (self.pick("add sub"), self.pick("1 1 2 %a %a"));
        let index = self.value(&format!("{direction} i64 {cell}, {stride}"));
        self.access(&index);
        self.line(&format!("br label %{end}\n{end}:"));
    }

    fn access(&mut self, index: &str) {
        let is_inside = self.value(&format!("icmp ult i64 {index}, %len"));
        self.check(&is_inside);
        let address = self.value(&format!("getelementptr i32, ptr null, i64 {index}"));
        let number = self.value(&format!("ptrtoint ptr {address} to i64"));
        self.line(&format!("call void @note(i64 {number})"));
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..self.random.usize(2..5) {
            let (variable, body, end) = (self.random.usize(..VARIABLES), self.name(), self.name());
            match self.random.usize(..if depth < 2 { 10 } else { 7 }) {
                0..3 => {
                    let value = self.expression();
                    self.line(&format!("store i64 {value}, ptr %v{variable}"));
                }
                3..5 => {
                    let index = self.expression();
                    self.access(&index);
                }
                5 if self.random.bool() => self.neighbour(),
                5 => self.fit(),
                6 => {
                    let (value, cast) = (self.expression(), self.pick("uitofp sitofp"));
                    let float = self.value(&format!("{cast} i64 {value} to double"));
                    let bits = self.value(&format!("bitcast double {float} to i64"));
                    self.line(&format!("call void @note(i64 {bits})"));
                }
                7 if depth == 0 => self.count_down(variable),
                8 if depth == 0 => self.count_up(),
                7 | 8 => {
                    let condition = self.condition();
                    self.line(&format!("br i1 {condition}, label %{body}, label %{end}\n{body}:"));
                    self.line(&format!("call void @llvm.assume(i1 {condition})"));
                    self.statements(depth + 1);
                    self.line(&format!("call void @note(i64 1)\nbr label %{end}\n{end}:"));
                }
                _ => {
                    self.line(&format!(
                        "store i64 0, ptr %turns{depth}\nbr label %{body}\n{body}:"
                    ));
                    self.statements(depth + 1);
                    let (step, limit) = (self.operand(), self.operand());
                    let [more, has_turns] = [
                        (format!("v{variable}"), &*step, &*limit),
                        (format!("turns{depth}"), "1", "5"),
                    ]
                    .map(|(counter, step, limit)| {
                        let old = self.value(&format!("load i64, ptr %{counter}"));
                        let new = self.value(&format!("add i64 {old}, {step}"));
                        self.line(&format!("store i64 {new}, ptr %{counter}"));
                        self.value(&format!("icmp ult i64 {new}, {limit}"))
                    });
                    let again = self.value(&format!("and i1 {more}, {has_turns}"));
                    self.line(&format!("br i1 {again}, label %{body}, label %{end}\n{end}:"));
                }
            }
        }
    }
}

fn program(seed: u64, launches: &[Launch]) -> String {
    let mut writer = Writer::new(seed, DRIVER);
    writer.line("%turns0 = alloca i64\n%turns1 = alloca i64\n%counter = alloca i64");
    for (variable, start) in (0..VARIABLES).zip(["%a", "%b", "%thread", "%block", "0"]) {
        writer.line(&format!("%v{variable} = alloca i64\nstore i64 {start}, ptr %v{variable}"));
    }
    (0..2).for_each(|_| writer.statements(0));
    let words =
        Vec::from_iter(launches.as_flattened().iter().map(|&word| format!("i64 {}", word as i64)));
    writer.text
        + &format!(
            "ret void\n}}\n@launches = constant [{} x i64] [{}]",
            words.len(),
            words.join(", ")
        )
}

/// Mostly small numbers, where checks are about to fail, and some at the edges of 32 and 64 bits.
fn launches(random: &mut Rng) -> Vec<Launch> {
    let mut number = |limit: u64| match random.usize(..6) {
        0 => random
            .choice([1 << 16, 1 << 31, 1 << 32, 1 << 63, 0_u64])
            .unwrap()
            .wrapping_add_signed(random.i64(-3..3)),
        _ => random.u64(..limit),
    };
    (0..INPUTS)
        .map(|input| [number(20), number(20), number(4 << (input % 12)), 1 + input % 3, 0, 0, 0, 0])
        .collect()
}

/// Also gives the general entry's answer to each question that is left.
fn end_threads_at_faults(module: &Module) {
    module.calls_to(intrinsic::covers).into_iter().for_each(|call| call.replace(call.ty().zero()));
    for call in kernel::fault(module).call_sites() {
        call.block().terminator().erase();
        Builder::at_end(call.block()).ret(None);
    }
}

fn reciprocals(steps: &[Step], launch: Launch) -> Option<Reciprocals> {
    let input = |step| match step {
        Step { operation: Operation::Argument, fields: [offset, 8] } => launch[offset as usize / 8],
        Step { operation: Operation::Argument, fields: [offset, 1] } => {
            launch[offset as usize / 8] % 256
        }
        Step { operation: Operation::GridDim, fields: [0, _] } => launch[3],
        _ => 1,
    };
    let mut bounds = vec![Interval::ANY; steps.len()];
    proof::evaluate(steps, input, &mut bounds);
    proof::reciprocals(steps, &bounds)
}

#[test]
fn a_proof_holds_only_where_the_proved_entry_is_right() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..KERNELS {
        let mut launches = launches(&mut Rng::with_seed(seed));
        let rewrite = |module: &Module| {
            // Half of the kernels get the forms and the flags that LLVM leaves.
            let passes = ["sroa", "sroa,instcombine<no-verify-fixpoint>,correlated-propagation"];
            module.run_on(kernel::entry(module), passes[seed as usize % 2]).unwrap();
            let (block, lengths) = (Some([THREADS, 1, 1]), vec![16]);
            let signature = Signature {
                block,
                argument_bytes: 24,
                buffers: Vec::new(),
                lengths,
                wraps_pointers: false,
                divisors: MAX_DIVISORS,
            };
            let steps = specialise(module, &signature, seed % 3 == 0).unwrap().ok();
            end_threads_at_faults(module);
            steps
        };
        let context = test_context();
        let Some(steps) = rewrite(&context.parse_text(&program(seed, &launches)).unwrap()) else {
            continue;
        };

        // A refused launch may divide by zero in the proved entry, so accepted ones take its place.
        launches.retain_mut(|launch| {
            reciprocals(&steps, *launch).map(|it| launch[4..].copy_from_slice(&it)).is_some()
        });
        accepted += launches.len() as u64;
        refused += INPUTS - launches.len() as u64;
        if !launches.is_empty() {
            let text =
                program(seed, &Vec::from_iter(launches.into_iter().cycle().take(INPUTS as usize)));
            let proved = results(&text, |module| _ = rewrite(module));
            assert_eq!(results(&text, end_threads_at_faults), proved, "seed {seed}");
        }
    }
    assert!(accepted.min(refused) > KERNELS * INPUTS / 10, "{accepted} against {refused}");
}
