//! A kernel's inputs, which the host keeps for its check.

use std::ops::Deref;

use fastrand::Rng;
use kernite::Buffer;

/// The same values on both sides. It dereferences to the host's.
pub struct Input<T> {
    pub host: Vec<T>,
    pub buffer: Buffer<T>,
}

impl<T> Deref for Input<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.host
    }
}

/// An argument of a twin, in the low bits of a word. A `usize` thus serves for an `int`.
pub trait Word {
    fn word(&self) -> usize;
}

impl<T> Word for Input<T> {
    fn word(&self) -> usize {
        self.buffer.as_ptr().addr()
    }
}

impl Word for usize {
    fn word(&self) -> usize {
        *self
    }
}

impl Word for u32 {
    fn word(&self) -> usize {
        *self as usize
    }
}

impl Word for f32 {
    fn word(&self) -> usize {
        self.to_bits() as usize
    }
}

impl Word for f64 {
    fn word(&self) -> usize {
        self.to_bits() as usize
    }
}

/// Floats that are spread evenly from `low` to `high`.
pub trait Uniform {
    fn between(&mut self, low: f32, high: f32) -> f32;

    fn array<const N: usize>(&mut self, low: f32, high: f32) -> [f32; N] {
        std::array::from_fn(|_| self.between(low, high))
    }
}

impl Uniform for Rng {
    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + self.f32() * (high - low)
    }
}
