//! `num-complex`, and `libm` and `half`, which ask the host's CPU what it can do.

use half::{bf16, f16};
use kernite_tests::samples::{special_f32, special_f64, spread_f32, spread_f64};
use kernite_tests::{conforms, map_on, on_every_device};
use num_complex::{Complex, Complex64};

use crate::float_arrays;

#[test]
fn complex_arithmetic() {
    conforms(float_arrays::<4>(50), |[a, b, c, d]| {
        let (x, y) = (Complex::new(a, b), Complex::new(c, d));
        let orbit = std::iter::successors(Some(x / 4.0), |z| Some(z * z + y / 4.0));
        let escape = orbit.take(50).position(|z| z.norm_sqr() > 4.0);
        ([x * y, x / y, x.powu(5), x.inv() - y.conj()].map(|z| (z.re, z.im)), escape)
    });
}

#[test]
fn complex_functions() {
    let functions = |[re, im]: [f32; 2]| {
        let z = Complex64::new(re.into(), im.into());
        [z.exp(), z.ln(), z.sqrt(), z.sin(), z.powf(1.5)].map(|z| [z.re, z.im])
    };
    on_every_device(|device| {
        let inputs = Vec::from_iter(float_arrays(50));
        for (&input, results) in inputs.iter().zip(map_on(device, &inputs, functions)?) {
            for ([re, im], [host_re, host_im]) in results.into_iter().zip(functions(input)) {
                let error = (re - host_re).hypot(im - host_im) / host_re.hypot(host_im);
                assert!(error < 1e-14, "{re} + {im}i is not {host_re} + {host_im}i");
            }
        }
        Ok(())
    });
}

#[test]
fn libm_f64() {
    conforms([special_f64(), spread_f64(200)].concat(), |x| {
        let special = [libm::erf(x), libm::tgamma(x), libm::j0(x)];
        (
            special,
            [libm::sin(x), libm::exp(x), libm::pow(x, 2.5), libm::sqrt(x), libm::fma(x, x, -1.0)],
        )
    });
}

#[test]
fn libm_f32() {
    conforms([special_f32(), spread_f32(200)].concat(), |x| {
        [
            libm::cosf(x),
            libm::logf(x),
            libm::erfcf(x),
            libm::floorf(x),
            libm::sqrtf(x),
            libm::fmaf(x, x, 1.0),
        ]
    });
}

#[test]
fn half_floats() {
    conforms([special_f32(), spread_f32(300)].concat(), |x| {
        let (half, brain) = (f16::from_f32(x), bf16::from_f32(x));
        let results = [half, half * half + f16::ONE, f16::from_f64(x.into())];
        (results.map(f16::to_f32), (brain / bf16::PI).to_f64(), half < f16::E)
    });
}
