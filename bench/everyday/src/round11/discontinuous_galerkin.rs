//! The rate of change of a field that a flow carries over cubic triangles, with upwind fluxes in `f64`.

use std::array::from_fn;

use crate::prelude::*;

const NODES: usize = 10;
/// The nodes of each edge, anticlockwise.
const EDGES: [[usize; 4]; 3] = [[0, 1, 2, 3], [3, 6, 8, 9], [9, 7, 4, 0]];

type Values = [f64; NODES];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u16)]
enum Side {
    Shared { edge: u16, element: u32 },
    Inlet,
    Open,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Element {
    inverse_jacobian: [[f64; 2]; 2],
    velocity: [f64; 2],
    sides: [Side; 3],
}

/// One node's rows of the reference triangle's matrices.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Weights {
    derivatives: [Values; 2],
    lifts: [[f64; 4]; 3],
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn rate(weights: &[Weights], element: &Element, field: &[Values], i: usize, inflow: f64) -> Values {
    let own = &field[i];
    let [r, s] = element.inverse_jacobian.map(|row| dot(&row, &element.velocity));
    let inward_speeds = [s, -r - s, r];
    let fluxes: [[f64; 4]; 3] = from_fn(|k| {
        let speed = inward_speeds[k];
        if speed <= 0.0 {
            return [0.0; 4];
        }
        let inside = EDGES[k].map(|node| own[node]);
        let outside = match element.sides[k] {
            Side::Shared { edge, element } => {
                let mut values = EDGES[usize::from(edge)].map(|node| field[element as usize][node]);
                values.reverse();
                values
            }
            Side::Inlet => [inflow; 4],
            Side::Open => inside,
        };
        from_fn(|place| speed * (outside[place] - inside[place]))
    });
    from_fn(|node| {
        let Weights { derivatives: [along_r, along_s], lifts } = &weights[node];
        let lifted: f64 = lifts.iter().zip(&fluxes).map(|(lift, flux)| dot(lift, flux)).sum();
        lifted - r * dot(along_r, own) - s * dot(along_s, own)
    })
}

#[kernel(block = 128)]
fn discontinuous_galerkin(
    weights: &[Weights],
    elements: &[Element],
    field: &[Values],
    inflow: f64,
    rates: Disjoint<Values>,
) {
    for (i, own) in rates {
        *own = rate(weights, &elements[i], field, i, inflow);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (across, inflow) = (trial.size(1 << 20).isqrt(), 0.75_f64);
    let n = 2 * across * across;
    let weights = trial.random(NODES, |rng| Weights {
        derivatives: from_fn(|_| from_fn(|_| rng.f64() - 0.5)),
        lifts: from_fn(|_| from_fn(|_| rng.f64() - 0.5)),
    })?;
    // The second triangle of each square is the first one turned by half a circle.
    let elements = trial.upload(trial.draw(n, |rng, i| {
        let (x, y, half) = (i / 2 % across, i / 2 / across, i % 2);
        let shared =
            |edge, square: usize| Side::Shared { edge, element: (2 * square + 1 - half) as u32 };
        let (sign, level, upright) = if half == 0 {
            let below = if y > 0 { shared(0, i / 2 - across) } else { Side::Inlet };
            (1.0, below, if x > 0 { shared(2, i / 2 - 1) } else { Side::Inlet })
        } else {
            let above = if y + 1 < across { shared(0, i / 2 + across) } else { Side::Open };
            (-1.0, above, if x + 1 < across { shared(2, i / 2 + 1) } else { Side::Open })
        };
        let rows = [[sign, 0.0], [0.0, sign]];
        Element {
            inverse_jacobian: rows.map(|row| row.map(|it| it + 0.2 * rng.f64() - 0.1)),
            velocity: [0.5 - y as f64 / across as f64, x as f64 / across as f64 - 0.5],
            sides: [level, shared(1, i / 2), upright],
        }
    }))?;
    let field = trial.random(n, |rng| from_fn(|_| rng.f64()))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; NODES]),
        ours: &|device, grid, to| {
            let (weights, elements, field) = (&weights.buffer, &elements.buffer, &field.buffer);
            discontinuous_galerkin::launch(device, grid, weights, elements, field, inflow, to)
        },
        twin: &[&weights, &elements, &field, &inflow, &n],
        expected: &|i| rate(&weights, &elements[i], &field, i, inflow),
        agreement: within(1e-12),
    })
}
