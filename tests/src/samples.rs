//! Inputs for the comparisons: the awkward values, and then seeded ones.

/// The same endless sequence on every run.
pub fn words() -> impl Iterator<Item = u64> {
    let mut random = fastrand::Rng::with_seed(1);
    std::iter::repeat_with(move || random.u64(..))
}

/// Arrays of `N` numbers below `limit`.
pub fn arrays<const N: usize>(count: usize, limit: u32) -> Vec<[u32; N]> {
    let mut numbers = words().map(|word| word as u32 % limit);
    (0..count).map(|_| std::array::from_fn(|_| numbers.next().unwrap())).collect()
}

/// Numbers whose low `bits` bits are at the edges of the signed and the unsigned type, or anywhere.
pub fn integers(bits: u32) -> Vec<u128> {
    let (top, half) = (1_u128 << (bits - 1), 1 << (bits / 2));
    let edges = [0, 1, 2, 7, bits.into(), half - 1, half, top - 1, top, top + 1, !2, !0];
    let wide =
        words().zip(words().skip(9)).map(|(high, low)| u128::from(high) << 64 | u128::from(low));
    edges.into_iter().chain(wide.take(4)).collect()
}

/// Every ordered pair of `values`.
pub fn pairs<T: Copy>(values: impl IntoIterator<Item = T>) -> Vec<(T, T)> {
    let values = Vec::from_iter(values);
    values.iter().flat_map(|&left| values.iter().map(move |&right| (left, right))).collect()
}

macro_rules! floats {
    ($special:ident, $spread:ident, $float:ident, $bits:ty) => {
        /// Zeros, subnormals, halves, limits, infinities and NaN, with both signs.
        pub fn $special() -> Vec<$float> {
            let whole = 1.0 / $float::EPSILON;
            let tiny =
                [0.0, $float::from_bits(1), $float::MIN_POSITIVE / 3.0, $float::MIN_POSITIVE];
            let usual = [0.1, (0.5 as $float).next_down(), 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 100.25];
            let huge = [whole - 0.5, whole + 1.0, 1e20, $float::MAX, $float::INFINITY];
            let magnitudes = tiny.into_iter().chain(usual).chain(huge);
            magnitudes.flat_map(|x| [x, -x]).chain([$float::NAN]).collect()
        }

        /// Numbers of every size, and as many again near zero, near one and up to overflow of `exp`.
        pub fn $spread(count: usize) -> Vec<$float> {
            let sample = |(n, word): (usize, u64)| {
                let unit = word as i64 as $float / i64::MAX as $float;
                match n % 5 {
                    0 => unit,
                    1 => unit * 10.0,
                    2 => unit * $float::MAX.ln() * 1.2,
                    3 => 1.0 + unit / 16.0,
                    // Signalling NaNs are left out: the host's own functions differ on them.
                    _ => $float::from_bits(word as $bits) + 0.0,
                }
            };
            words().enumerate().map(sample).take(count).collect()
        }
    };
}

floats!(special_f32, spread_f32, f32, u32);
floats!(special_f64, spread_f64, f64, u64);
