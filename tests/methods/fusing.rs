//! In a default kernel `x * y + z` may round once, but a value has one rounding in all its uses.
//!
//! A method must so treat a product as it treats any other number.

use std::array::from_fn;
use std::time::Duration;

use crate::inputs::random;

macro_rules! fusing_tests {
    ($module:ident, $float:ident, $from_secs:ident) => {
        mod $module {
            use super::*;

            type F = $float;

            /// Factors whose product is near a multiple of a half, and a term that may cancel it.
            fn inputs() -> Vec<(F, F, F)> {
                random(400, |rng| {
                    let y = [10.0, 100.0, 3.0, 0.1, 1.0 + rng.f64() as F][rng.usize(..5)];
                    let x = rng.i32(-60..200) as F / 2.0 / y;
                    (x, y, [1.0, 0.5, x * y, -x * y, rng.f64() as F][rng.usize(..5)])
                })
            }

            #[test]
            fn methods_of_a_product_give_the_hosts_bits() {
                table! { |(x, y, z) = (F, F, F)| [
                    (x * y).fract(), (x * 10.0).fract(), (-(x * y)).fract(), (x * y).abs().fract(),
                    x.powi(2).fract(), [x, y].iter().product::<F>().fract(),
                    x.to_radians().to_degrees().fract(), (x * y).to_degrees(),
                    (x * y).floor(), (x * y).ceil(), (x * y).round(), (x * y).round_ties_even(),
                    (x * y) % z, (x * y).rem_euclid(z),
                    (x * y).rem_euclid(1.0), z.rem_euclid(x * y),
                    (x * y).div_euclid(z), z.div_euclid(x * y), (x * y).clamp(-z.abs(), z.abs()),
                    (x * y).midpoint(z), z.midpoint(x * y), (x * y).midpoint(y * z),
                    (x * y).next_up(), (x * y).sqrt(), (x * y).recip(), (x * y).total_cmp(&z),
                    x.mul_add(y, -(x * y)), (x * y).mul_add(1.0, z), z.mul_add(1.0, x * y),
                    (x * y) as i32, (x * y) as u128, Duration::$from_secs(x * y),
                    { let product = x * y; product - product.floor() },
                    { let product = x * y; product - product.round() },
                    { let product = x * y; product - (product as i32) as F },
                    { let product = x * y; (product, product - z) },
                    { let product = x * y; if product > z { product - z } else { 0.0 } },
                ]}
                .conforms_when_fusing(&inputs());
            }

            #[test]
            fn inexact_methods_see_the_rounded_product() {
                let inputs = inputs().into_iter().map(|(x, y, _)| (x.abs(), y, x.abs() * y));
                table! { |(x, y, product) = (F, F, F)| [
                    (x * y).sin() == product.sin(), (x * y).exp() == product.exp(),
                    (x * y).exp2() == product.exp2(), (x * y).exp_m1() == product.exp_m1(),
                    (x * y).ln_1p() == product.ln_1p(), (x * y).tanh() == product.tanh(),
                    (x * y).hypot(y) == product.hypot(y), (x * y).asinh() == product.asinh(),
                    (x * y).atanh().is_nan() == (product > 1.0),
                    (x * y).acosh().is_nan() == (product < 1.0),
                ]}
                .holds(&Vec::from_iter(inputs));
            }

            #[test]
            fn methods_of_a_sum_keep_their_contracts() {
                table! { |(x, y, z) = (F, F, F)| let sum = x * y + z; [
                    (0.0..1.0).contains(&sum.abs().fract()), sum.trunc() + sum.fract() == sum,
                    (sum.floor()..=sum.ceil()).contains(&sum), (sum - sum.round()).abs() <= 0.5,
                    (0.0..=y).contains(&sum.rem_euclid(y)), sum.div_euclid(y).fract() == 0.0,
                    (0.0..=1.0).contains(&sum.clamp(0.0, 1.0)), sum.next_down() < sum,
                    (sum.min(z)..=sum.max(z)).contains(&sum.midpoint(z)), sum.midpoint(sum) == sum,
                    sum.abs() * sum.signum() == sum, (sum > z) == (sum - z > 0.0),
                    Duration::$from_secs(sum.abs()).as_secs().abs_diff(sum.abs() as u64) <= 1,
                ]}
                .holds(&inputs());
            }
        }
    };
}

fusing_tests!(on_f32, f32, from_secs_f32);
fusing_tests!(on_f64, f64, from_secs_f64);

// Mirrored points have equal keys unless a square fuses, so each call must fuse the same one.
#[test]
fn a_computed_key_orders_points_consistently() {
    let inputs = random(32, |rng| {
        let points: [[f32; 2]; 12] = from_fn(|_| [rng.f32(), rng.f32()]);
        let mirrored: [_; 24] = from_fn(|i| [points[i / 2][i % 2], points[i / 2][1 - i % 2]]);
        (mirrored, rng.usize(18..=24))
    });
    table! { |(mut points, len) = ([[f32; 2]; 24], usize)|
        let (v, key) = (&mut points[..len], |&[x, y]: &[f32; 2]| x * x + y * y);
    [
        { v.sort_unstable_by(|a, b| key(a).total_cmp(&key(b))); v.is_sorted_by_key(key) },
        {
            let key = |[x, y]: &[f32; 2]| x * x + y * y;
            v.sort_unstable_by(|a, b| key(b).total_cmp(&key(a)));
            v.is_sorted_by(|a, b| key(a) >= key(b))
        },
        {
            let key = |p: &[f32; 2]| p.iter().map(|it| it * it).sum::<f32>();
            v.sort_unstable_by(|a, b| key(a).total_cmp(&key(b)));
            v.is_sorted_by_key(key)
        },
        { let most = v.iter().map(key).fold(0.0, f32::max); v.iter().any(|p| key(p) == most) },
    ]}
    .holds(&inputs);
}
