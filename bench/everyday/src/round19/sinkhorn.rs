//! The cost of transport between pairs of clouds by Sinkhorn's scaling, with a block for each pair.

use std::array::from_fn;

use glam::Vec3;

use crate::prelude::*;

const POINTS: usize = 64;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Point {
    position: [f32; 3],
    mass: f32,
}

/// Its masses add up to one.
type Cloud = [Point; POINTS];

impl Point {
    fn cost(&self, other: &Self) -> f32 {
        Vec3::from(self.position).distance_squared(other.position.into())
    }

    fn affinity(&self, other: &Self, blur: f32) -> f32 {
        (-self.cost(other) * blur.recip()).exp()
    }
}

#[kernel(block = POINTS)]
fn sinkhorn(pairs: &[[Cloud; 2]], blur: f32, rounds: usize, costs: &[Slot<f32>]) {
    // The spare column puts the rows in different banks.
    let affinities = shared!([[Slot<f32>; POINTS + 1]; POINTS]);
    let row_scales = shared!([Slot<f32>; POINTS]);
    let column_scales = shared!([Slot<f32>; POINTS]);
    let (pair, rank) = (block::index().x, thread::rank());
    let [sources, targets] = &pairs[pair];
    let (source, own_row) = (sources[rank], &affinities[rank]);
    for (affinity, target) in own_row.iter().zip(targets) {
        affinity.set(source.affinity(target, blur));
    }
    column_scales[rank].set(1.0);
    block::sync();
    for _ in 0..rounds {
        let sent: f32 =
            own_row.iter().zip(column_scales).map(|(it, scale)| it.get() * scale.get()).sum();
        row_scales[rank].set(source.mass / sent);
        block::sync();
        let received: f32 = affinities
            .iter()
            .zip(row_scales)
            .map(|(row, scale)| row[rank].get() * scale.get())
            .sum();
        column_scales[rank].set(targets[rank].mass / received);
        block::sync();
    }
    let own_cost: f32 = (0..POINTS)
        .map(|j| own_row[j].get() * column_scales[j].get() * source.cost(&targets[j]))
        .sum();
    let cost = block::reduce(row_scales[rank].get() * own_cost, |a, b| a + b);
    if rank == 0 {
        costs[pair].set(cost);
    }
}

/// The host scales the plan itself.
fn cost_on_host([sources, targets]: &[Cloud; 2], blur: f32, rounds: usize) -> f32 {
    let mut plan = sources.map(|source| targets.map(|it| f64::from(source.affinity(&it, blur))));
    for _ in 0..rounds {
        for (row, source) in plan.iter_mut().zip(sources) {
            let scale = f64::from(source.mass) / row.iter().sum::<f64>();
            row.iter_mut().for_each(|it| *it *= scale);
        }
        for (j, target) in targets.iter().enumerate() {
            let scale = f64::from(target.mass) / plan.iter().map(|row| row[j]).sum::<f64>();
            plan.iter_mut().for_each(|row| row[j] *= scale);
        }
    }
    let costs = sources.iter().flat_map(|source| targets.map(|it| f64::from(source.cost(&it))));
    plan.as_flattened().iter().zip(costs).map(|(mass, cost)| mass * cost).sum::<f64>() as f32
}

fn random_cloud(rng: &mut Rng) -> Cloud {
    let masses: [f32; POINTS] = rng.array(0.5, 1.5);
    let total: f32 = masses.iter().sum();
    from_fn(|i| Point { position: rng.array(0.0, 3.0), mass: masses[i] / total })
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, blur, rounds) = (trial.size(1 << 13), 0.6_f32, 20);
    let pairs = trial.random(n, |rng| [random_cloud(rng), random_cloud(rng)])?;
    trial.compare(Job {
        shape: Shape::new(n, POINTS),
        output: (n, f32::NAN),
        ours: &|device, grid, to| sinkhorn::launch(device, grid, &pairs.buffer, blur, rounds, to),
        twin: &[&pairs, &blur, &rounds],
        expected: &|i| cost_on_host(&pairs[i], blur, rounds),
        agreement: within(2e-5),
    })
}
