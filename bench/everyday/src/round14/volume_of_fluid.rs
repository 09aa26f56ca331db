//! The plane that parts two fluids in each mixed cell in `f64`: Youngs's normal, and the offset that
//! cuts off the cell's fraction by Scardovelli and Zaleski's formulas.

use glam::DVec3;

use crate::prelude::*;

const SQRT_3: f64 = 1.732_050_807_568_877_2;

type Cell = (usize, usize, usize);

/// It points out of the fluid, and the sizes of its components add up to one.
fn normal(fractions: &View3<f64>, cell: Cell) -> Option<DVec3> {
    let mut slope = DVec3::ZERO;
    for z in -1..=1 {
        for y in -1..=1 {
            for x in -1..=1 {
                let offset = DVec3::new(x as f64, y as f64, z as f64);
                let weight = (2.0 - offset.abs()).element_product();
                slope += offset * weight * fractions.clamped(cell, (x, y, z));
            }
        }
    }
    let size = slope.abs().element_sum();
    (size > 0.0).then(|| slope * -size.recip())
}

/// The middle root of `t³ - 3pt - 2q`.
fn middle_root(p: f64, q: f64) -> f64 {
    let radius = p.sqrt();
    let (sine, cosine) = ((q / (p * radius)).clamp(-1.0, 1.0).acos() / 3.0).sin_cos();
    radius * (SQRT_3 * sine - cosine)
}

/// The components ascend from zero or more, and the volume is at most a half.
fn corner_offset([a, b, c]: [f64; 3], volume: f64) -> f64 {
    let (sum, product) = (a + b, (6.0 * a * b * c).max(1e-50));
    let tetrahedron = a.powi(3) / product;
    if volume < tetrahedron {
        (product * volume).cbrt()
    } else if volume < tetrahedron + (b - a) / (2.0 * c) {
        0.5 * (a + (a * a + 8.0 * b * c * (volume - tetrahedron)).sqrt())
    } else if sum <= c && 2.0 * c * volume >= sum {
        c * volume + 0.5 * sum
    } else if sum <= c || product * volume < c.powi(3) - (c - a).powi(3) - (c - b).powi(3) {
        sum + middle_root(2.0 * a * b, 1.5 * a * b * (sum - 2.0 * c * volume))
    } else {
        0.5 + middle_root(a * b + sum * c - 0.25, 1.5 * a * b * c * (0.5 - volume))
    }
}

/// The fluid is where `normal.dot(point)` is less than this, in a unit cube.
fn plane_offset(normal: DVec3, fraction: f64) -> f64 {
    let mut sizes = normal.abs().to_array();
    sizes.sort_unstable_by(f64::total_cmp);
    let offset = corner_offset(sizes, fraction.min(1.0 - fraction));
    normal.min(DVec3::ZERO).element_sum() + if fraction > 0.5 { 1.0 - offset } else { offset }
}

/// Zeros stand for no plane.
fn plane(fractions: &View3<f64>, i: usize, offset: impl Fn(DVec3, f64) -> f64) -> [f64; 4] {
    let [width, height, _] = fractions.shape();
    let cell = (i % width, i / width % height, i / width / height);
    let fraction = fractions[cell];
    if fraction <= 0.0 || fraction >= 1.0 {
        return [0.0; 4];
    }
    normal(fractions, cell).map_or([0.0; 4], |it| it.extend(offset(it, fraction)).into())
}

#[kernel(block = 128)]
fn volume_of_fluid(fractions: View3<f64>, planes: Disjoint<[f64; 4]>) {
    for (i, own) in planes {
        *own = plane(&fractions, i, plane_offset);
    }
}

/// The volume under a plane is a sum of tetrahedra at the cube's corners, with alternating signs.
fn offset_by_bisection(normal: DVec3, fraction: f64) -> f64 {
    let volume = |offset: f64| {
        let tetrahedra = (0..8_u32).map(|k| {
            let corner = DVec3::from([k & 1, k >> 1 & 1, k >> 2].map(f64::from));
            (offset - normal.dot(corner)).max(0.0).powi(3) * (-1.0_f64).powi(k.count_ones() as i32)
        });
        tetrahedra.sum::<f64>() / (6.0 * normal.element_product())
    };
    (0..50).fold(-1.0, |low, k| {
        let middle = low + 0.5_f64.powi(k);
        if volume(middle) < fraction { middle } else { low }
    })
}

pub fn run(trial: &Trial) -> Outcome {
    let side = (trial.size(12 << 20) as f64).cbrt() as usize;
    let (n, sides) = (side.pow(3), (side, side, side));
    let fractions = trial.upload(trial.draw(n, |rng, i| {
        let [x, y, z] = [i % side, i / side % side, i / side / side].map(|it| 0.2 * it as f64);
        let gyroid = x.sin() * y.cos() + y.sin() * z.cos() + z.sin() * x.cos();
        (0.45 + 1.5 * gyroid + 0.1 * rng.f64()).clamp(0.0, 1.0)
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; 4]),
        ours: &|device, grid, to| {
            volume_of_fluid::launch(device, grid, fractions.buffer.shaped(sides)?, to)
        },
        twin: &[&fractions, &side, &side, &side],
        expected: &|i| plane(&View3::new(&fractions.host, sides), i, offset_by_bisection),
        // The host's sum cancels if a normal is nearly along an axis.
        agreement: within(1e-7).but_for(0.001),
    })
}
