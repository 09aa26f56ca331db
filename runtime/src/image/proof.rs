//! Decides whether a launch may use a kernel's proved entry point.

use std::cell::Cell;
use std::collections::HashMap;
use std::mem::MaybeUninit;

use kernite_abi::proof::{self, Interval, Operation, Reciprocals, Step};
use smallvec::SmallVec;

use super::registry::Compiled;
use super::unproved::{Check, Unproved};
use crate::dim::Shape;

/// The most launches whose verdicts a proof remembers.
const REMEMBERED: usize = 1024;

thread_local! {
    static REFUSES_PROOFS: Cell<bool> = const { Cell::new(false) };
}

/// Gives this thread's launches in `work` their general entry points, for a benchmark to time.
pub fn with_general_entries<T>(work: impl FnOnce() -> T) -> T {
    let before = REFUSES_PROOFS.replace(true);
    let result = work();
    REFUSES_PROOFS.set(before);
    result
}

/// Most launches repeat the sizes of the one before, which then need only comparing.
#[derive(Clone)]
pub(crate) struct Proof {
    /// The proved entry point can need more registers than the one that a shape is checked against.
    max_block_threads: usize,
    /// The last launch's shape, and its reciprocals if the proof held.
    verdict: Option<(Shape, Option<Reciprocals>)>,
    /// What the proof reads of the arguments, as the last launch had it.
    arguments: SmallVec<[Argument; 8]>,
    /// Others take turns among a few sizes, and an evaluation can take longer than their kernel.
    earlier: HashMap<(Shape, SmallVec<[u64; 8]>), Option<Reciprocals>>,
    steps: Vec<Step>,
    /// The step that claims that a check passes, and that check's site.
    sites: Vec<[u32; 2]>,
}

#[derive(Clone)]
struct Argument {
    /// Its offset and its bytes.
    place: [u32; 2],
    value: u64,
}

impl Proof {
    pub fn new(proof: &[u8], max_block_threads: usize) -> Self {
        let steps = proof.as_chunks().0.iter().copied().map(Step::from_bytes);
        let (sites, steps): (Vec<_>, Vec<_>) =
            steps.partition(|it| it.operation == Operation::Site);
        let sites = sites.into_iter().map(|step| step.fields).collect();
        let reads = steps.iter().filter(|step| step.operation == Operation::Argument);
        let arguments = reads.map(|step| Argument { place: step.fields, value: 0 }).collect();
        Self { max_block_threads, verdict: None, arguments, earlier: HashMap::new(), steps, sites }
    }

    /// What the proved entry point needs of a launch, if that may use it.
    ///
    /// # Safety
    ///
    /// `packed` must be the kernel's arguments.
    #[inline]
    pub unsafe fn accepts(&mut self, shape: Shape, packed: *const u8) -> Option<Reciprocals> {
        if REFUSES_PROOFS.get() {
            return None;
        }
        let mut is_same = true;
        for Argument { place: [offset, bytes], value } in &mut self.arguments {
            // SAFETY: the code generator names only bytes that are among the arguments.
            let own = unsafe { read(packed.add(*offset as usize), *bytes as usize) };
            is_same &= std::mem::replace(value, own) == own;
        }
        match self.verdict {
            Some((last, verdict)) if is_same && last == shape => verdict,
            _ => self.decide(shape),
        }
    }

    fn decide(&mut self, shape: Shape) -> Option<Reciprocals> {
        let launch = (shape, self.arguments.iter().map(|it| it.value).collect());
        let verdict = self.earlier.get(&launch).copied().unwrap_or_else(|| {
            let threads = shape.threads.iter().product::<u32>() as usize;
            let verdict = proof::reciprocals(&self.steps, &self.bounds(shape))
                .filter(|_| threads <= self.max_block_threads);
            if self.earlier.len() == REMEMBERED {
                self.earlier.clear();
            }
            self.earlier.insert(launch, verdict);
            verdict
        });
        self.verdict = Some((shape, verdict));
        verdict
    }

    /// The bound of each step, with the last launch's arguments.
    fn bounds(&self, shape: Shape) -> Vec<Interval> {
        let input = |Step { operation, fields }| match operation {
            Operation::BlockDim => shape.threads[fields[0] as usize].into(),
            Operation::GridDim => shape.blocks[fields[0] as usize].into(),
            Operation::SharedBytes => shape.shared_bytes as u64,
            _ => {
                self.arguments.iter().find(|it| it.place == fields).expect("each was listed").value
            }
        };
        let mut bounds = vec![Interval::ANY; self.steps.len()];
        proof::evaluate(&self.steps, input, &mut bounds);
        bounds
    }

    /// Why it did not hold for the last launch of `kernel`, if it did not.
    pub fn explain(&self, kernel: &Compiled) -> Option<Unproved> {
        let (shape, None) = self.verdict? else { return None };
        if shape.threads.iter().product::<u32>() as usize > self.max_block_threads {
            return Some(Unproved::BlockThreads(self.max_block_threads));
        }
        let bounds = self.bounds(shape);
        let fails = |at: u32| !proof::holds(&[self.steps[at as usize]], &[bounds[at as usize]]);
        // Only a claim fails, and only one about the shape is made of an input itself.
        let is_about_shape =
            |(at, step): (u32, &Step)| fails(at) && self.steps[step.fields[0] as usize].is_input();
        if (0..).zip(&self.steps).any(is_about_shape) {
            return Some(Unproved::Shape);
        }
        let failed = self.sites.iter().filter(|&&[claim, _]| fails(claim));
        if failed.clone().any(|&[_, site]| site == proof::FIT) {
            return Some(Unproved::Fit);
        }
        let checks = Check::all(kernel, failed.map(|&[_, site]| site));
        Some(if checks.is_empty() { Unproved::WideIndex } else { Unproved::Checks(checks) })
    }
}

/// The integer in up to 8 `bytes`, which need not be initialised: they may be another variant's.
///
/// # Safety
///
/// The bytes must be readable.
#[inline]
unsafe fn read(start: *const u8, bytes: usize) -> u64 {
    let mut word = MaybeUninit::<u64>::zeroed();
    // SAFETY: both places hold that many bytes. For all that Rust knows, the assembly writes `word`.
    unsafe {
        if bytes == size_of::<u64>() {
            word = start.cast::<MaybeUninit<u64>>().read_unaligned();
        } else {
            word.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(start, bytes);
        }
        std::arch::asm!("/* {} */", in(reg) word.as_mut_ptr(), options(nostack, preserves_flags));
        word.assume_init()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_lasts_only_as_long_as_what_it_read() {
        use Operation::*;
        // The blocks are from 1 to the `u16` at offset 2.
        let steps = [
            (GridDim, [0, 0]),
            (Constant, [1, 0]),
            (Argument, [2, 2]),
            (Either, [1, 2]),
            (Claim, [0, 3]),
        ];
        let proof = steps.map(|(operation, fields)| Step { operation, fields }.to_bytes());
        let mut proved = Proof::new(proof.as_flattened(), 64);
        let launches = [
            (5, 64, 5, true),
            (5, 64, 4, false),
            (5, 64, 5, true),
            (6, 64, 5, false),
            (5, 65, 5, false),
        ];
        for (blocks, threads, limit, expected) in launches.into_iter().flat_map(|it| [it; 2]) {
            let shape = Shape {
                blocks: [blocks, 1, 1],
                threads: [threads, 1, 1],
                shared_bytes: 0,
                is_cooperative: false,
            };
            let packed = [u16::MAX, limit, u16::MAX];
            // SAFETY: the proof reads the second of these numbers.
            let reciprocals = unsafe { proved.accepts(shape, packed.as_ptr().cast()) };
            assert_eq!(reciprocals.is_some(), expected);
        }
        let kernel = Compiled {
            id: [0; _],
            name: "",
            source: "",
            symbol: "",
            signature: [0; _],
            buffer_offsets: &[],
            constants: &[],
            shared_bytes: 0,
            stack_bytes: 0,
            recursion_bytes: 0,
            atomics: 0,
            sites: &[],
            callers: &[],
            images: &[],
            misfits: &[],
            host_image: None,
        };
        assert_eq!(proved.explain(&kernel), Some(Unproved::BlockThreads(64)));
    }
}
