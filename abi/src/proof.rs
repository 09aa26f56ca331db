//! What must hold of a launch for it to use a kernel's proved entry point.
//!
//! That entry point lacks some checks, and computes indices in 32 bits. A proof is a list of steps,
//! each of which bounds one of the kernel's integers over all threads, given the launch's grid and
//! arguments. A bound is an [`Interval`] of whole numbers, one of which equals the integer modulo
//! 2 to the power of its width. So sums and products need no width.

pub use crate::interval::Interval;

/// A proved entry point's symbol is the general one's, followed by one of these. The first is the faster.
pub const SYMBOL_SUFFIXES: [&str; 2] = ["proved", "also_proved"];

/// The [site](Operation::Site) of a claim that the grid covers a buffer, or that something is aligned.
pub const FIT: u32 = u32::MAX;

/// The [`reciprocal`] of each [divisor](Operation::Divisor), which a launch passes on.
pub type Reciprocals = [u64; MAX_DIVISORS];

/// The most divisors of one proof.
pub const MAX_DIVISORS: usize = 4;

/// The bits of a [`reciprocal`] that are after the point.
pub const RECIPROCAL_BITS: u32 = 63;

/// The passes in which what the loops carry must stop growing.
const MAX_WIDENINGS: usize = 16;

/// Each pass over the steps can tighten the bounds on one more level of loops.
const MAX_PASSES: usize = 8;

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What a step computes from its two fields. `a` and `b` are the results of those steps.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Operation {
            $($(#[$doc])* $name,)*
        }

        const OPERATIONS: &[Operation] = &[$(Operation::$name),*];
    };
}

operations! {
    /// Any value.
    Any,
    /// The `i64` whose low and high halves are the fields.
    Constant,
    /// The packed arguments' bytes from the first field on, as many as the second.
    Argument,
    /// The threads of a block along the axis in the first field.
    BlockDim,
    /// The blocks of the grid along the axis in the first field.
    GridDim,
    /// The bytes of dynamic shared memory.
    SharedBytes,
    /// `a`, as an unsigned integer with as many bits as the second field.
    Unsigned,
    /// Likewise, as a signed one.
    Signed,
    /// `a`, which may be a later step: what a loop carries to its next turn.
    Carried,
    /// `a + b`.
    Add,
    /// `a - b`.
    Subtract,
    /// `a * b`.
    Multiply,
    /// `a / b`, both unsigned.
    Divide,
    /// `a % b`, both unsigned.
    Remainder,
    /// `a & b`, both unsigned.
    And,
    /// `a | b`, both unsigned.
    Or,
    /// The smaller of `a` and `b`.
    Min,
    /// The larger of `a` and `b`.
    Max,
    /// 1 if `a < b`, or else 0.
    Less,
    /// 1 if `a == b`, or else 0.
    Equal,
    /// `a` or `b`.
    Either,
    /// `a`, given that `a <= b`.
    AtMost,
    /// `a`, given that `a >= b`.
    AtLeast,
    /// `a`, given that `a != b`.
    Unlike,
    /// `a`, given that `b` is not 0.
    When,
    /// 1 if every value of `a` is one of `b`. The proof holds if all of these are 1.
    Claim,
    /// `a`, which is claimed to be one number below 2³¹. The second field is its place among the [`Reciprocals`].
    Divisor,
    /// `a`, which claims that the check passes whose site is the second field. These come last,
    /// and only explain a proof that does not hold.
    Site,
}

/// One step of a proof.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Step {
    /// What it computes.
    pub operation: Operation,
    /// The numbers of other steps, as many as [`operands`](Self::operands), and then literals.
    pub fields: [u32; 2],
}

/// A step as a program holds it.
pub type StepBytes = [u8; 9];

impl Step {
    /// How many of the fields name steps.
    pub fn operands(self) -> usize {
        use Operation::*;
        match self.operation {
            Any | Constant | Argument | BlockDim | GridDim | SharedBytes => 0,
            Unsigned | Signed | Carried | Divisor | Site => 1,
            _ => 2,
        }
    }

    /// Whether the launch gives its value.
    pub fn is_input(self) -> bool {
        use Operation::*;
        matches!(self.operation, Argument | BlockDim | GridDim | SharedBytes)
    }

    /// The inverse of [`from_bytes`](Self::from_bytes).
    pub fn to_bytes(self) -> StepBytes {
        let [[a, b, c, d], [e, f, g, h]] = self.fields.map(u32::to_ne_bytes);
        [self.operation as u8, a, b, c, d, e, f, g, h]
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes([operation, a, b, c, d, e, f, g, h]: StepBytes) -> Self {
        let fields = [[a, b, c, d], [e, f, g, h]].map(u32::from_ne_bytes);
        Self { operation: OPERATIONS[usize::from(operation)], fields }
    }
}

/// Fills in the bound of each step. `input` gives the value of each that [is one](Step::is_input).
pub fn evaluate(steps: &[Step], input: impl Fn(Step) -> u64, bounds: &mut [Interval]) {
    // The pass in which each bound last changed. Most steps are outside the loops, and change once.
    let (mut changed, mut number) = (alloc::vec![0_u8; steps.len()], 0);
    let mut pass =
        |bounds: &mut [Interval], carry: fn(Interval, Interval) -> Interval, is_first: bool| {
            number += 1;
            for (index, &step) in steps.iter().enumerate() {
                let is_stale =
                    step.fields[..step.operands()].iter().any(|&it| changed[it as usize] == number);
                let new = match step.operation {
                    Operation::Carried => carry(bounds[index], bound(step, bounds)),
                    _ if !is_first && !is_stale => continue,
                    _ if step.is_input() => Interval::only(input(step).into()),
                    _ => bound(step, bounds),
                };
                if core::mem::replace(&mut bounds[index], new) != new {
                    changed[index] = number;
                }
            }
            let is_settled = |(&step, &own): (&Step, &Interval)| {
                step.operation != Operation::Carried || carry(own, bound(step, bounds)) == own
            };
            steps.iter().zip(&*bounds).all(is_settled)
        };
    // By induction, bounds are true if each turn of a loop leaves what it carries within them.
    bounds.fill(Interval::EMPTY);
    let is_bounded = (0..MAX_WIDENINGS).any(|turn| pass(bounds, Interval::widened, turn == 0));
    if !is_bounded {
        bounds.fill(Interval::ANY);
    } else if steps.iter().all(|step| step.operation != Operation::Carried) {
        return;
    }
    // A pass that starts from true bounds gives true bounds, so it may stop at any time.
    _ = (0..MAX_PASSES).any(|turn| pass(bounds, |_, new| new, turn == 0 && !is_bounded));
}

/// Whether every claim among `steps` is true, by the `bounds` that [`evaluate`] left.
pub fn holds(steps: &[Step], bounds: &[Interval]) -> bool {
    steps.iter().zip(bounds).all(|(step, &bound)| match step.operation {
        Operation::Claim => bound == Interval::only(1),
        Operation::Divisor => reciprocal(bound).is_some(),
        _ => true,
    })
}

/// What the proved entry point needs of a launch, by the same `bounds`, if its proof [`holds`].
pub fn reciprocals(steps: &[Step], bounds: &[Interval]) -> Option<Reciprocals> {
    let mut all = Reciprocals::default();
    for (step, &bound) in steps.iter().zip(bounds) {
        if step.operation == Operation::Divisor {
            all[step.fields[1] as usize] = reciprocal(bound)?;
        }
    }
    holds(steps, bounds).then_some(all)
}

/// One over `divisor`, rounded up. Its product with any `u32` rounds down to their quotient.
///
/// No thread divides by one that is empty or 0.
pub fn reciprocal(divisor: Interval) -> Option<u64> {
    let value = if divisor.is_empty() { 0 } else { divisor.value()? };
    (0..1 << 31).contains(&value).then(|| (1_u64 << RECIPROCAL_BITS).div_ceil(value.max(1) as u64))
}

fn bound(Step { operation, fields: [first, second] }: Step, bounds: &[Interval]) -> Interval {
    use Operation::*;
    let operand = |field: u32| bounds[field as usize];
    let (a, b) = match operation {
        Any | Argument | BlockDim | GridDim | SharedBytes => return Interval::ANY,
        Constant => return Interval::only((i64::from(second) << 32 | i64::from(first)).into()),
        Unsigned => return operand(first).wrapped(0, second),
        Signed => return operand(first).wrapped(-1 << (second - 1), second),
        Carried | Divisor | Site => return operand(first),
        _ => (operand(first), operand(second)),
    };
    let truth = |never: bool, always: bool| Interval::new(always.into(), (!never).into());
    match operation {
        Claim => Interval::only((a.is_empty() || b.low <= a.low && a.high <= b.high).into()),
        Either => a.hull(b),
        _ if a.is_empty() || b.is_empty() => Interval::EMPTY,
        Add => Interval::new(a.low + b.low, a.high + b.high),
        Subtract => Interval::new(a.low - b.high, a.high - b.low),
        Multiply => a.times(b),
        Divide => Interval::new(a.low / b.high.max(1), a.high / b.low.max(1)),
        Remainder => a.remainder(b),
        And => a.and(b),
        Or => a.or(b),
        Min => Interval::new(a.low.min(b.low), a.high.min(b.high)),
        Max => Interval::new(a.low.max(b.low), a.high.max(b.high)),
        Less => truth(a.low >= b.high, a.high < b.low),
        Equal => truth(a.high < b.low || b.high < a.low, a.value().is_some() && a == b),
        AtMost => Interval::new(a.low, a.high.min(b.high)),
        AtLeast => Interval::new(a.low.max(b.low), a.high),
        Unlike => a.without(b),
        When if b.value() == Some(0) => Interval::EMPTY,
        _ => a,
    }
}
