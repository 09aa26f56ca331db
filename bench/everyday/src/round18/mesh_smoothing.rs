//! Moves each vertex of a mesh to better the worst of its triangles, by a compass search in `f64`.

use glam::DVec2;

use crate::prelude::*;

const ROUNDS: usize = 8;

/// A vertex between two materials must stay on their interface.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(u8)]
enum Freedom {
    Fixed,
    AlongX,
    AlongY,
    Free,
}

/// One for an equilateral triangle, and negative for one that is inside out.
fn quality(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    let squares = a.distance_squared(b) + b.distance_squared(c) + c.distance_squared(a);
    12.0_f64.sqrt() * (b - a).perp_dot(c - a) / squares
}

/// The `ring` of neighbours runs anticlockwise.
fn improve(mut place: DVec2, freedom: Freedom, ring: &[u32], places: &[[f64; 2]]) -> DVec2 {
    let directions: &[DVec2] = match freedom {
        Freedom::Fixed => return place,
        Freedom::AlongX => &[DVec2::X, DVec2::NEG_X],
        Freedom::AlongY => &[DVec2::Y, DVec2::NEG_Y],
        Freedom::Free => &[DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y],
    };
    let neighbours = || ring.iter().map(|&vertex| DVec2::from(places[vertex as usize]));
    let worst_at = |centre: DVec2| {
        let far_sides = neighbours().zip(neighbours().cycle().skip(1));
        far_sides.map(|(from, to)| quality(centre, from, to)).fold(1.0, f64::min)
    };
    let nearest = neighbours().map(|it| it.distance_squared(place)).fold(f64::INFINITY, f64::min);
    let (mut step, mut worst) = (0.25 * nearest.sqrt(), worst_at(place));
    for _ in 0..ROUNDS {
        let better = directions
            .iter()
            .map(|&direction| place + step * direction)
            .map(|moved| (moved, worst_at(moved)))
            .find(|&(_, quality)| quality > worst);
        match better {
            Some(found) => (place, worst) = found,
            None => step *= 0.5,
        }
    }
    place
}

#[kernel(block = 128)]
fn mesh_smoothing(
    places: &[[f64; 2]],
    freedoms: &[Freedom],
    rings: &[u32],
    starts: &[u32],
    moved: Disjoint<[f64; 2]>,
) {
    for (i, moved) in moved {
        let ring = &rings[starts[i] as usize..starts[i + 1] as usize];
        *moved = improve(places[i].into(), freedoms[i], ring, places).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 20).isqrt();
    let n = side * side;
    let places = trial.upload(
        trial.draw(n, |rng, i| [i % side, i / side].map(|it| it as f64 + 0.6 * rng.f64())),
    )?;
    let freedoms = trial.upload(trial.draw(n, |_, i| match [i % side, i / side] {
        place if place.contains(&0) || place.contains(&(side - 1)) => Freedom::Fixed,
        [_, y] if y.is_multiple_of(19) => Freedom::AlongX,
        [x, _] if x.is_multiple_of(23) => Freedom::AlongY,
        _ => Freedom::Free,
    }))?;
    // Each square of the grid is cut by one diagonal or the other.
    let rises = trial.draw(n, |rng, _| rng.bool());
    let lists = trial.draw(n, |_, i| {
        if matches!(freedoms[i], Freedom::Fixed) {
            return Vec::new();
        }
        let around = [
            Some(i + 1),
            rises[i].then_some(i + side + 1),
            Some(i + side),
            (!rises[i - 1]).then_some(i + side - 1),
            Some(i - 1),
            rises[i - side - 1].then_some(i - side - 1),
            Some(i - side),
            (!rises[i - side]).then_some(i - side + 1),
        ];
        around.into_iter().flatten().map(|vertex| vertex as u32).collect()
    });
    let (rings, starts) = trial.upload_lists(&lists)?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; 2]),
        ours: &|device, grid, to| {
            let (places, freedoms) = (&places.buffer, &freedoms.buffer);
            mesh_smoothing::launch(
                device,
                grid,
                places,
                freedoms,
                &rings.buffer,
                &starts.buffer,
                to,
            )
        },
        twin: &[&places, &freedoms, &rings, &starts, &n],
        expected: &|i| improve(places[i].into(), freedoms[i], &lists[i], &places).into(),
        agreement: within(1e-12),
    })
}
