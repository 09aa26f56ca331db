//! What the kernels read: edge values, numbers near a kernel's own constants, and arbitrary ones.

use std::array::from_fn;

use fastrand::Rng;
use kernite::DeviceCopy;
use kernite_tests::samples::{special_f32, special_f64};

/// The elements that each thread owns in a buffer or in shared memory.
pub const ROW: usize = 6;
/// Kernels index `probe` below this.
pub const PROBE_LEN: usize = 64;

pub struct Sampler {
    random: Rng,
    constants: &'static [i128],
}

impl Sampler {
    pub fn new(constants: &'static [i128]) -> Self {
        Self { random: Rng::with_seed(1), constants }
    }

    pub fn many<T: Sample>(&mut self, count: usize) -> Vec<T> {
        (0..count).map(|_| T::sample(self)).collect()
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn integer(&mut self) -> i128 {
        let power = 1_i128 << self.pick(&[7, 8, 15, 16, 24, 31, 32, 32, 53, 63, 64, 127]);
        let (step, sign) = (self.random.i128(-2..=2), self.pick(&[1, 1, -1]));
        match self.random.u8(..8) {
            0 | 1 => self.pick(self.constants).wrapping_add(step / 2),
            // A comparison that drops high bits takes this for the constant.
            2 => self.pick(self.constants).wrapping_add(step / 2).wrapping_add(power),
            3 | 4 => power.wrapping_mul(sign).wrapping_add(step),
            5 => step,
            6 => self.random.i128(0..70),
            _ => self.random.i128(..) >> self.random.u32(..128),
        }
    }
}

pub trait Sample: DeviceCopy {
    fn sample(sampler: &mut Sampler) -> Self;
}

impl<T: Sample, const N: usize> Sample for [T; N] {
    fn sample(sampler: &mut Sampler) -> Self {
        from_fn(|_| T::sample(sampler))
    }
}

macro_rules! inputs {
    ($($integer:ident)*; $($float:ident: $special:ident),*) => {
        /// The values of one thread's variables at its start.
        #[derive(Clone, Copy, Debug, DeviceCopy)]
        #[allow(dead_code)]
        pub struct Inputs {
            $(pub $integer: [$integer; 2],)*
            $(pub $float: [$float; 2],)*
        }

        impl Sample for Inputs {
            fn sample(sampler: &mut Sampler) -> Self {
                Self { $($integer: Sample::sample(sampler),)* $($float: Sample::sample(sampler),)* }
            }
        }

        $(impl Sample for $integer {
            fn sample(sampler: &mut Sampler) -> Self {
                sampler.integer() as Self
            }
        })*

        $(impl Sample for $float {
            fn sample(sampler: &mut Sampler) -> Self {
                match sampler.random.u8(..4) {
                    0 => sampler.pick(&$special()),
                    1 => sampler.integer() as Self,
                    _ => sampler.random.i32(..) as Self / 1e7,
                }
            }
        })*
    };
}

inputs!(u8 i8 u16 i16 u32 i32 u64 i64 u128 i128 usize; f32: special_f32, f64: special_f64);
