//! The length and first bearing of the shortest way between places on the Earth's ellipsoid in `f64`,
//! by Vincenty's iteration.

use crate::prelude::*;

const FLATTENING: f64 = 1.0 / 298.257_223_563;
const POLAR_RADIUS: f64 = 6_356_752.314_245;
const SECOND_ECCENTRICITY_SQUARED: f64 = 0.006_739_496_742_276_434;
const MOST_STEPS: usize = 24;
const UNKNOWN: Leg = Leg { length: -1.0, bearing: 0.0 };

/// In degrees.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Place {
    latitude: f64,
    longitude: f64,
}

/// In metres and degrees.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[repr(C)]
struct Leg {
    length: f64,
    bearing: f64,
}

impl Value for Leg {
    fn agrees(self, expected: Self, tolerance: f64) -> bool {
        [self.length, self.bearing].agrees([expected.length, expected.bearing], tolerance)
    }
}

impl Place {
    /// The sine and cosine of its latitude on the auxiliary sphere.
    fn reduced(&self) -> (f64, f64) {
        let tangent = (1.0 - FLATTENING) * self.latitude.to_radians().tan();
        let cosine = 1.0 / (1.0 + tangent * tangent).sqrt();
        (tangent * cosine, cosine)
    }
}

/// The iteration fails for places that are nearly opposite.
fn geodesic(from: &Place, to: &Place) -> Option<Leg> {
    let ((sin_from, cos_from), (sin_to, cos_to)) = (from.reduced(), to.reduced());
    let apart = (to.longitude - from.longitude).to_radians();
    let mut longitude = apart;
    for _ in 0..MOST_STEPS {
        let (sin, cos) = longitude.sin_cos();
        let (east, north) = (cos_to * sin, cos_from * sin_to - sin_from * cos_to * cos);
        let sin_arc = (east * east + north * north).sqrt();
        if sin_arc == 0.0 {
            return Some(Leg::default());
        }
        let cos_arc = sin_from * sin_to + cos_from * cos_to * cos;
        let (arc, sin_azimuth) = (sin_arc.atan2(cos_arc), cos_from * east / sin_arc);
        let tilt = 1.0 - sin_azimuth * sin_azimuth;
        let middle = if tilt > 0.0 { cos_arc - 2.0 * sin_from * sin_to / tilt } else { 0.0 };
        let double = cos_arc * (2.0 * middle * middle - 1.0);
        let c = FLATTENING / 16.0 * tilt * (4.0 + FLATTENING * (4.0 - 3.0 * tilt));
        let lag =
            (1.0 - c) * FLATTENING * sin_azimuth * (arc + c * sin_arc * (middle + c * double));
        if (apart + lag - longitude).abs() < 1e-12 {
            let u = tilt * SECOND_ECCENTRICITY_SQUARED;
            let a = 1.0 + u / 16384.0 * (4096.0 + u * (u * (320.0 - 175.0 * u) - 768.0));
            let b = u / 1024.0 * (256.0 + u * (u * (74.0 - 47.0 * u) - 128.0));
            let triple = middle * (4.0 * sin_arc * sin_arc - 3.0) * (4.0 * middle * middle - 3.0);
            let excess = b * sin_arc * (middle + b / 4.0 * (double - b / 6.0 * triple));
            let length = POLAR_RADIUS * a * (arc - excess);
            return Some(Leg { length, bearing: east.atan2(north).to_degrees() });
        }
        longitude = apart + lag;
    }
    None
}

#[kernel(block = 128)]
fn geodesics(places: &[Place], legs: Disjoint<Leg>) {
    for (i, leg) in legs {
        *leg = geodesic(&places[i], &places[i + 1]).unwrap_or(UNKNOWN);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 22);
    let places = trial.random(n + 1, |rng| Place {
        latitude: 160.0 * rng.f64() - 80.0,
        longitude: 360.0 * rng.f64() - 180.0,
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, Leg { length: f64::NAN, bearing: f64::NAN }),
        ours: &|device, grid, to| geodesics::launch(device, grid, &places.buffer, to),
        twin: &[&places, &n],
        expected: &|i| geodesic(&places[i], &places[i + 1]).unwrap_or(UNKNOWN),
        agreement: within(1e-8),
    })
}
