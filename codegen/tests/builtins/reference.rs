//! The true values of the `f64` functions, from Taylor series and identities.
//!
//! Arguments are finite and inside the function's domain. Nothing is shared with the library.

use std::sync::LazyLock;

use crate::pi;
use crate::precise::Precise;

const ONE: Precise = Precise::ONE;
pub static LN_2: LazyLock<Precise> = LazyLock::new(|| ln_1p_series(ONE));
pub static LN_10: LazyLock<Precise> = LazyLock::new(|| ln(10.0.into()));

/// Adds terms until they are negligible. `next` makes term `n` from the one before.
fn series(first: Precise, next: impl Fn(Precise, u32) -> Precise) -> Precise {
    let (mut sum, mut term) = (first, first);
    for n in 1.. {
        term = next(term, n);
        if term.exponent() < (first.exponent() - 90).max(-100_000) {
            break;
        }
        sum = sum + term;
    }
    sum
}

pub fn exp(x: Precise) -> Precise {
    // Past this limit every caller overflows, underflows or saturates.
    if x.to_f64().abs() > 2000.0 {
        return ONE.scale(3000_f64.copysign(x.to_f64()) as i32);
    }
    let count = (x.to_f64() / LN_2.to_f64()).round();
    (ONE + exp_m1(x - *LN_2 * count.into())).scale(count as i32)
}

pub fn exp_m1(x: Precise) -> Precise {
    if x.exponent() < -1 { series(x, |term, n| (term * x).over(n + 1)) } else { exp(x) - ONE }
}

pub fn ln(x: Precise) -> Precise {
    let count = (x * 1.4.into()).exponent();
    *LN_2 * f64::from(count).into() + ln_1p_series(x.scale(-count) - ONE)
}

pub fn ln_1p(x: Precise) -> Precise {
    if x.exponent() < -2 { ln_1p_series(x) } else { ln(ONE + x) }
}

/// `2 atanh(x / (2 + x))`.
fn ln_1p_series(x: Precise) -> Precise {
    let ratio = x / (ONE.scale(1) + x);
    let square = ratio * ratio;
    let odd = |n: u32| Precise::new(false, (2 * n - 1).into(), 0);
    series(ratio, |term, n| (term * square * odd(n)).over(2 * n + 1)).scale(1)
}

pub fn pow(x: Precise, y: Precise) -> Precise {
    let magnitude = exp(y * ln(x.abs()));
    if x.to_f64() < 0.0 && y.to_f64() % 2.0 != 0.0 { -magnitude } else { magnitude }
}

pub fn cbrt(x: Precise) -> Precise {
    odd(x, |x| exp(ln(x).over(3)))
}

/// `sin(x + quarter_turns * π/2)`, for `x` that is not negative.
fn shifted_sin(x: Precise, quarter_turns: u32) -> Precise {
    let (angle, quadrant) = pi::reduce(x.to_f64());
    let quadrant = quadrant + quarter_turns;
    let factor = -(angle * angle);
    let value = if quadrant & 1 == 0 {
        series(angle, |term, n| (term * factor).over(2 * n * (2 * n + 1)))
    } else {
        series(ONE, |term, n| (term * factor).over(2 * n * (2 * n - 1)))
    };
    if quadrant & 2 == 0 { value } else { -value }
}

pub fn sin(x: Precise) -> Precise {
    odd(x, |x| shifted_sin(x, 0))
}

pub fn cos(x: Precise) -> Precise {
    shifted_sin(x.abs(), 1)
}

/// The host's angle, plus what is left of it after the point is turned back by that much.
pub fn atan2(y: Precise, x: Precise) -> Precise {
    let guess = Precise::from(y.to_f64().atan2(x.to_f64()));
    let (sine, cosine) = (sin(guess), cos(guess));
    guess + (y * cosine - x * sine) / (x * cosine + y * sine)
}

pub fn asin(x: Precise) -> Precise {
    atan2(x, (ONE - x * x).sqrt())
}

pub fn acos(x: Precise) -> Precise {
    atan2((ONE - x * x).sqrt(), x)
}

pub fn sinh(x: Precise) -> Precise {
    (exp_m1(x) - exp_m1(-x)).scale(-1)
}

pub fn cosh(x: Precise) -> Precise {
    (exp(x) + exp(-x)).scale(-1)
}

pub fn tanh(x: Precise) -> Precise {
    let growth = exp_m1(x.scale(1));
    growth / (growth + ONE.scale(1))
}

pub fn asinh(x: Precise) -> Precise {
    odd(x, |x| ln_1p(x + x * x / (ONE + (ONE + x * x).sqrt())))
}

pub fn acosh(x: Precise) -> Precise {
    ln_1p(x - ONE + (x * x - ONE).sqrt())
}

pub fn atanh(x: Precise) -> Precise {
    (ln_1p(x) - ln_1p(-x)).scale(-1)
}

/// Extends a function of positive numbers to an odd one.
fn odd(x: Precise, function: impl Fn(Precise) -> Precise) -> Precise {
    if x.to_f64() < 0.0 { -function(-x) } else { function(x) }
}
