//! The residuals of bundle adjustment and their Jacobians in `f64`, by forward differentiation.

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

use crate::prelude::*;

/// A rotation vector, a translation, the focal length and two terms of radial distortion.
const CAMERA: usize = 9;
const UNKNOWNS: usize = CAMERA + 3;
/// A residual and then its slopes.
const ROW: usize = 1 + UNKNOWNS;

#[derive(Clone, Copy)]
struct Dual<const N: usize> {
    value: f64,
    slopes: [f64; N],
}

impl<const N: usize> Dual<N> {
    fn variable(value: f64, index: usize) -> Self {
        Self { value, slopes: from_fn(|k| f64::from(k == index)) }
    }

    /// Applies a function, given its value and its slope here.
    fn chain(self, value: f64, slope: f64) -> Self {
        Self { value, slopes: self.slopes.map(|it| it * slope) }
    }

    fn recip(self) -> Self {
        let inverse = self.value.recip();
        self.chain(inverse, -inverse * inverse)
    }

    fn sqrt(self) -> Self {
        let root = self.value.sqrt();
        self.chain(root, 0.5 / root)
    }

    fn sin_cos(self) -> (Self, Self) {
        let (sine, cosine) = self.value.sin_cos();
        (self.chain(sine, cosine), self.chain(cosine, -sine))
    }
}

impl<const N: usize> Add for Dual<N> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let slopes = from_fn(|k| self.slopes[k] + other.slopes[k]);
        Self { value: self.value + other.value, slopes }
    }
}

impl<const N: usize> Sub for Dual<N> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let slopes = from_fn(|k| self.slopes[k] - other.slopes[k]);
        Self { value: self.value - other.value, slopes }
    }
}

impl<const N: usize> Mul for Dual<N> {
    type Output = Self;

    #[expect(clippy::suspicious_arithmetic_impl, reason = "the product rule has a sum")]
    fn mul(self, other: Self) -> Self {
        let slopes = from_fn(|k| self.slopes[k] * other.value + self.value * other.slopes[k]);
        Self { value: self.value * other.value, slopes }
    }
}

type Vector<const N: usize> = [Dual<N>; 3];

fn dot<const N: usize>(a: Vector<N>, b: Vector<N>) -> Dual<N> {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross<const N: usize>(a: Vector<N>, b: Vector<N>) -> Vector<N> {
    from_fn(|k| a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3])
}

/// Rodrigues's formula. The rotation is not zero.
fn rotate<const N: usize>(rotation: Vector<N>, point: Vector<N>) -> Vector<N> {
    let angle = dot(rotation, rotation).sqrt();
    let ((sine, cosine), scale) = (angle.sin_cos(), angle.recip());
    let axis = rotation.map(|it| it * scale);
    let (sideways, along) = (cross(axis, point), dot(axis, point));
    let kept = along - along * cosine;
    from_fn(|k| point[k] * cosine + sideways[k] * sine + axis[k] * kept)
}

fn project<const N: usize>(camera: [Dual<N>; CAMERA], point: Vector<N>) -> [Dual<N>; 2] {
    let [rx, ry, rz, tx, ty, tz, focal, k1, k2] = camera;
    let [x, y, z] = rotate([rx, ry, rz], point);
    let scale = (z + tz).recip();
    let (u, v) = ((x + tx) * scale, (y + ty) * scale);
    let squared = u * u + v * v;
    let zoom = focal + focal * squared * (k1 + k2 * squared);
    [zoom * u, zoom * v]
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Sighting {
    camera: u32,
    point: u32,
    pixel: [f64; 2],
}

/// Each entry of a sighting's two rows has a plane.
#[kernel(block = 128)]
fn dual_numbers(
    cameras: &[[f64; CAMERA]],
    points: &[[f64; 3]],
    sightings: &[Sighting],
    rows: DisjointColumns<f64>,
) {
    for (i, mut entries) in rows.columns() {
        let sighting = &sightings[i];
        let (camera, point) =
            (&cameras[sighting.camera as usize], &points[sighting.point as usize]);
        let projected: [Dual<UNKNOWNS>; 2] = project(
            from_fn(|k| Dual::variable(camera[k], k)),
            from_fn(|k| Dual::variable(point[k], CAMERA + k)),
        );
        for (axis, coordinate) in projected.iter().enumerate() {
            entries[axis * ROW] = coordinate.value - sighting.pixel[axis];
            for (k, &slope) in coordinate.slopes.iter().enumerate() {
                entries[axis * ROW + 1 + k] = slope;
            }
        }
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 21);
    let cameras = trial.random(500, |rng| -> [f64; CAMERA] {
        let typical = [0.0, 0.0, 0.6, 0.0, 0.0, 6.0, 20.0, 0.0, 0.0];
        typical.map(|it| it + rng.f64() - 0.5)
    })?;
    let points = trial.random(n / 4, |rng| rng.array::<3>(-2.0, 2.0).map(f64::from))?;
    let sightings = trial.upload(trial.draw(n, |rng, i| Sighting {
        camera: rng.u32(..cameras.len() as u32),
        point: i as u32 / 4,
        pixel: rng.array(-8.0, 8.0).map(f64::from),
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n * 2 * ROW, f64::NAN),
        ours: &|device, grid, to| {
            let (cameras, points) = (&cameras.buffer, &points.buffer);
            dual_numbers::launch(device, grid, cameras, points, &sightings.buffer, to.rows_mut(n)?)
        },
        twin: &[&cameras, &points, &sightings, &n],
        expected: &|i| {
            let (Sighting { camera, point, pixel }, axis) = (sightings[i % n], i / n / ROW);
            let moved = |unknown: usize, step: f64| {
                let plain =
                    |value, k| Dual { value: value + step * f64::from(k == unknown), slopes: [] };
                let camera = from_fn(|k| plain(cameras[camera as usize][k], k));
                project(camera, from_fn(|k| plain(points[point as usize][k], CAMERA + k)))[axis]
                    .value
            };
            match i / n % ROW {
                0 => moved(0, 0.0) - pixel[axis],
                entry => (moved(entry - 1, 1e-6) - moved(entry - 1, -1e-6)) / 2e-6,
            }
        },
        // The host's slopes are central differences.
        agreement: within(1e-6),
    })
}
