//! The methods of `f32` and `f64` that have one right result, and the contracts of the others.

use std::time::Duration;

use kernite_tests::samples::{self, pairs};

use crate::inputs::{integer, random};

macro_rules! float_tests {
    ($module:ident, $float:ident, $special:ident) => {
        mod $module {
            use std::$float::consts::{FRAC_PI_2, PI};

            use super::*;

            type F = $float;

            fn inputs() -> Vec<(F, F, i32)> {
                let exponents = [0, 1, 2, 3, -1, -2, 7, 31, -40, 1000, i32::MAX, i32::MIN];
                let edges = pairs(samples::$special()).into_iter().zip(exponents.iter().cycle());
                let value = |rng: &mut fastrand::Rng| match rng.u8(..5) {
                    // The sum quiets a signalling NaN, on which the host's own functions differ.
                    0 => F::from_bits(rng.u64(..) as _) + 0.0,
                    1 => integer(rng, 128) as F,
                    2 => (integer(rng, 128) as i128 as F).next_down(),
                    3 => integer(rng, 32) as i32 as F / 2.0,
                    _ => rng.f64() as F * 8.0 - 4.0,
                };
                let others = random(600, |rng| (value(rng), value(rng), rng.i32(-20..20)));
                edges.map(|((x, y), &n)| (x, y, n)).chain(others).collect()
            }

            #[test]
            fn exact_methods() {
                table! { |(x, y, n) = (F, F, i32)| [
                    x + y, x - y, x * y, x / y, x % y, -x, x * y + y, x.mul_add(y, n as F),
                    x / 3.0, x / 4.0, x % 1.0, x % 2.5, x * 2.0, x + 0.0, 0.0 - x, x * 0.0,
                    x.div_euclid(y), x.rem_euclid(y), x.recip(), x.sqrt(), x.sqrt().recip(),
                    x.powi(n), x.powi(2), x.powi(-3), x.midpoint(y), x.to_degrees(), x.to_radians(),
                    x.floor(), x.ceil(), x.round(), x.round_ties_even(), x.trunc(), x.fract(),
                    x.abs(), -x.abs(), x.signum(), x.copysign(y), F::copysign(1.0, x),
                    x.next_up(), x.next_down(), x.classify() as u8,
                    x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(), x.is_subnormal(),
                    x.is_sign_positive(), x.is_sign_negative(),
                    x == y, x != y, x < y, x <= y, x.partial_cmp(&y), x.total_cmp(&y),
                    // Rust leaves open which zero `min` and `max` return.
                    x.min(y) + 0.0, x.max(y) + 0.0, x.min(1.0).max(0.0) + 0.0,
                    x.max(0.0).min(1.0) + 0.0, x.max(y).max(n as F) + 0.0,
                    if x < y { x } else { y }, if x >= y { x } else { y },
                    if x > 0.0 { x } else { 0.0 }, if x < 0.0 { -x } else { x },
                    x.clamp(y, n as F), x.clamp(0.0, 1.0), x.clamp(-1.0, 2.0),
                    x.to_bits(), x.to_be_bytes(), x.to_le_bytes(), x.to_ne_bytes(),
                    F::from_bits(x.to_bits() ^ y.to_bits()), F::from_be_bytes(x.to_le_bytes()),
                    [x, y, n as F].iter().sum::<F>(), [x, y, n as F].iter().product::<F>(),
                ]}
                .conforms(&inputs());
            }

            #[test]
            fn casts() {
                table! { |(x, y, _) = (F, F, i32)| [
                    x as u8, x as u16, x as u32, x as u64, x as u128, x as usize,
                    x as i8, x as i16, x as i32, x as i64, x as i128, x as isize,
                    x as f32, x as f64, x as f32 as f64, (x as f64 * y as f64) as f32,
                    x as u8 as F, x as i16 as F, x as i32 as F, x as u64 as F,
                    x.floor() as i32, x.ceil() as u32, x.round() as i64, x.round_ties_even() as i16,
                    x.clamp(0.0, 255.0) as u8, (x as i32).clamp(0, 255), F::from(x < y),
                    Duration::try_from_secs_f32(x as f32).ok(),
                    Duration::try_from_secs_f64(x as f64).ok(),
                ]}
                .conforms(&inputs());
            }

            // `tests/conformance` bounds their errors, which alone would let these fail.
            #[test]
            fn inexact_methods_keep_their_ranges() {
                let mut inputs = inputs();
                inputs.retain(|(x, y, _)| x.is_finite() && y.is_finite());
                table! { |(x, y, n) = (F, F, i32)|
                    let (unit, small) = (x.clamp(-1.0, 1.0), n % 100);
                [
                    x.sin().abs() <= 1.0, x.cos().abs() <= 1.0, x.sin_cos() == (x.sin(), x.cos()),
                    unit.asin().abs() <= FRAC_PI_2, (0.0..=PI).contains(&unit.acos()),
                    x.atan().abs() <= FRAC_PI_2, x.atan2(y).abs() <= PI,
                    x.cosh() >= 1.0, x.tanh().abs() <= 1.0, x.exp_m1() >= -1.0,
                    (0.0..=1.0).contains(&(-x.abs()).exp()), x.abs().exp() >= 1.0,
                    (x.abs().ln() < 0.0) == (x.abs() < 1.0), x.hypot(y) >= x.abs().max(y.abs()),
                    (small as F).exp2() == F::powi(2.0, small),
                    F::powi(2.0, small).log2() == small as F,
                    (small.pow(3) as F).cbrt() == small as F,
                    (0.0..=1.0).contains(&unit.abs().powf(y.abs())),
                ]}
                .holds(&inputs);
            }
        }
    };
}

float_tests!(on_f32, f32, special_f32);
float_tests!(on_f64, f64, special_f64);

#[test]
fn durations() {
    let time = |rng: &mut fastrand::Rng| (integer(rng, 64) as u64, integer(rng, 32) as u32 >> 2);
    let inputs = random(200, |rng| (time(rng), time(rng), rng.f64() * 4.0 - 0.5));
    table! { |((s, n), (t, m), x) = ((u64, u32), (u64, u32), f64)|
        let (a, b) = (Duration::new(s, n), Duration::new(t, m));
    [
        Duration::from_millis(s), Duration::from_micros(s), Duration::from_nanos(s),
        Duration::from_mins(s), Duration::from_hours(s),
        Duration::from_nanos_u128(a.as_nanos() * 3),
        a.as_millis(), a.as_micros(), a.subsec_millis(), a.subsec_micros(), a.is_zero(), a.cmp(&b),
        a + b, a.checked_add(b), a.saturating_add(b), a - b, a.checked_sub(b), a.saturating_sub(b),
        a.abs_diff(b), a.checked_mul(m), a.saturating_mul(m), a.checked_div(m),
        a.as_secs_f32(), a.as_secs_f64(), a.div_duration_f32(b), a.div_duration_f64(b),
        a.mul_f32(x as f32), a.mul_f64(x), a.div_f32(x as f32), a.div_f64(x),
    ]}
    .conforms(&inputs);
}
