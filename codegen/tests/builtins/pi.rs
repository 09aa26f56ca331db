//! `π` and the bits of `2/π`, computed afresh so that they check the library's table.

use std::sync::LazyLock;

use crate::precise::{Precise, integer_parts};

/// A fixed-point number: the integer part, then 32 bits a word.
type Fixed = [u64; 42];
const RADIX: u64 = 1 << 32;

/// `π/2`.
pub static HALF_PI: LazyLock<Precise> = LazyLock::new(|| {
    let leading = half_pi()[..4].iter().fold(0, |sum, &word| sum << 32 | u128::from(word));
    Precise::new(false, leading, -96)
});

/// Entry `n` is `2^(n - 126) * 2/π` modulo four, with 126 bits after the binary point.
static WINDOWS: LazyLock<Vec<u128>> = LazyLock::new(|| {
    let divisor = half_pi();
    let mut remainder: Fixed = [0; _];
    remainder[0] = 1;
    let mut windows = vec![0];
    for n in 0..1024 + 126 {
        multiply(&mut remainder, 2);
        let bit = remainder >= divisor;
        if bit {
            subtract(&mut remainder, &divisor);
        }
        windows.push(windows[n] << 1 | u128::from(bit));
    }
    windows
});

/// An angle of at most one radian, and the quarter turns from it to `|x|`, modulo four.
pub fn reduce(x: f64) -> (Precise, u32) {
    if x.abs() < 1.0 {
        return (x.abs().into(), 0);
    }
    let (integer, scale) = integer_parts(x);
    let set_bits = (0..53).filter(|bit| integer >> bit & 1 != 0);
    let turns =
        set_bits.map(|bit| WINDOWS[(scale + bit + 126) as usize]).fold(0, u128::wrapping_add);
    let fraction = (turns << 2) as i128;
    let angle = Precise::new(fraction < 0, fraction.unsigned_abs(), -128) * *HALF_PI;
    (angle, (turns.wrapping_add(1 << 125) >> 126) as u32)
}

/// `1 + 1/3 (1 + 2/5 (1 + 3/7 (…)))`, which gains a bit a term.
fn half_pi() -> Fixed {
    let mut sum: Fixed = [0; _];
    for n in (1..32 * sum.len() as u64).rev() {
        multiply(&mut sum, n);
        divide(&mut sum, 2 * n + 1);
        sum[0] += 1;
    }
    sum
}

fn multiply(x: &mut Fixed, factor: u64) {
    let mut carry = 0;
    for word in x.iter_mut().rev() {
        let product = *word * factor + carry;
        (*word, carry) = (product % RADIX, product / RADIX);
    }
}

fn divide(x: &mut Fixed, divisor: u64) {
    let mut remainder = 0;
    for word in x {
        let dividend = remainder * RADIX + *word;
        (*word, remainder) = (dividend / divisor, dividend % divisor);
    }
}

fn subtract(x: &mut Fixed, y: &Fixed) {
    let mut borrow = 0;
    for (word, other) in x.iter_mut().zip(y).rev() {
        let difference = RADIX + *word - other - borrow;
        (*word, borrow) = (difference % RADIX, 1 - difference / RADIX);
    }
}
