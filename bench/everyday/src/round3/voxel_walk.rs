//! The first solid voxel along each ray, by stepping from one face of the grid to the next.

use glam::Vec3;

use crate::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Ray {
    origin: [f32; 3],
    direction: [f32; 3],
}

/// The ray starts inside the cube.
fn first_solid(voxels: &[u8], side: usize, Ray { origin, direction }: Ray) -> Option<usize> {
    let mut cell = origin.map(|it| it as usize);
    let spacing = direction.map(|it| 1.0 / it.abs());
    let mut crossing: [f32; 3] = std::array::from_fn(|axis| {
        let within = origin[axis].fract();
        spacing[axis] * if direction[axis] > 0.0 { 1.0 - within } else { within }
    });
    loop {
        let index = (cell[2] * side + cell[1]) * side + cell[0];
        if voxels[index] != 0 {
            return Some(index);
        }
        let axis = match crossing {
            [x, y, z] if x < y && x < z => 0,
            [_, y, z] if y < z => 1,
            _ => 2,
        };
        let step = if direction[axis] > 0.0 { 1 } else { -1 };
        cell[axis] = cell[axis].checked_add_signed(step).filter(|&it| it < side)?;
        crossing[axis] += spacing[axis];
    }
}

#[kernel(block = 128)]
fn voxel_walk(voxels: &[u8], side: usize, rays: &[Ray], hits: Disjoint<i32>) {
    for (i, hit) in hits {
        *hit = first_solid(voxels, side, rays[i]).map_or(-1, |index| index as i32);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (side, pixels) = ((trial.size(1 << 24) as f64).cbrt().round(), trial.size(1 << 20).isqrt());
    let (side, length) = (side as usize, side as f32);
    // Hills, with some dust above them.
    let voxels = trial.upload(trial.draw(side.pow(3), |rng, i| {
        let [x, y, z] = [i % side, i / side % side, i / side / side].map(|it| it as f32 / length);
        u8::from(y < 0.25 + 0.15 * (17.0 * x).sin() * (11.0 * z).cos() || rng.u32(..1000) == 0)
    }))?;
    let rays = trial.upload(trial.draw(pixels * pixels, |rng, i| {
        let [x, y] = [i % pixels, i / pixels].map(|it| (it as f32 + rng.f32()) / pixels as f32);
        let origin = Vec3::new(0.51, 0.62, 0.03) * length;
        Ray { origin: origin.into(), direction: [x - 0.5, 0.2 - y, 1.0] }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(rays.len(), 128),
        output: (rays.len(), -2),
        ours: &|device, grid, hits| {
            voxel_walk::launch(device, grid, &voxels.buffer, side, &rays.buffer, hits)
        },
        twin: &[&voxels, &side, &rays, &rays.len()],
        expected: &|i| first_solid(&voxels, side, rays[i]).map_or(-1, |index| index as i32),
        agreement: EXACT.but_for(0.001),
    })
}
