//! Gravity in a plane by the Barnes-Hut method, which walks a quadtree with a stack.

use glam::Vec2;

use crate::prelude::*;

const SOFTENING: f32 = 1e-4;
const NONE: u32 = u32::MAX;

/// A body is a cell of no size.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Cell {
    centre: [f32; 2],
    mass: f32,
    size: f32,
    children: [u32; 4],
}

struct Stack<T, const N: usize> {
    items: [T; N],
    len: usize,
}

impl<T: Copy, const N: usize> Stack<T, N> {
    fn of(first: T) -> Self {
        Self { items: [first; N], len: 1 }
    }

    fn push(&mut self, item: T) {
        self.items[self.len] = item;
        self.len += 1;
    }

    fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        Some(self.items[self.len])
    }
}

/// The root is the last cell.
fn pull(cells: &[Cell], opening: f32, body: Vec2) -> Vec2 {
    let (mut pending, mut total) = (Stack::<u32, 64>::of(cells.len() as u32 - 1), Vec2::ZERO);
    while let Some(index) = pending.pop() {
        let cell = &cells[index as usize];
        let apart = Vec2::from(cell.centre) - body;
        let squared = apart.length_squared() + SOFTENING;
        if cell.size * cell.size < opening * opening * squared {
            total += apart * (cell.mass / (squared * squared.sqrt()));
        } else {
            cell.children.iter().filter(|&&it| it != NONE).for_each(|&it| pending.push(it));
        }
    }
    total
}

#[kernel(block = 128)]
fn barnes_hut(cells: &[Cell], opening: f32, bodies: &[[f32; 2]], pulls: Disjoint<[f32; 2]>) {
    for (i, result) in pulls {
        *result = pull(cells, opening, bodies[i].into()).into();
    }
}

/// Adds the tree of some `bodies` in a square, and sorts them into its order. Returns its root.
fn build(
    cells: &mut Vec<Cell>,
    bodies: &mut [[f32; 2]],
    mass: f32,
    corner: Vec2,
    size: f32,
) -> u32 {
    let count = bodies.len() as f32;
    let centre = (bodies.iter().map(|&it| Vec2::from(it)).sum::<Vec2>() / count).into();
    let mut cell = Cell { centre, mass: mass * count, size: 0.0, children: [NONE; 4] };
    if bodies.len() > 1 && size > 1e-5 {
        let middle = corner + size / 2.0;
        let quarter = |&body: &[f32; 2]| Vec2::from(body).cmpge(middle);
        bodies.sort_unstable_by_key(|it| quarter(it).bitmask());
        for part in bodies.chunk_by_mut(|a, b| quarter(a) == quarter(b)) {
            let upper = quarter(&part[0]);
            let child = build(cells, part, mass, Vec2::select(upper, middle, corner), size / 2.0);
            cell.children[upper.bitmask() as usize] = child;
        }
        cell.size = size;
    }
    cells.push(cell);
    cells.len() as u32 - 1
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, opening, mut cells) = (trial.size(1 << 18), 0.6, Vec::new());
    let mut bodies = trial.draw(n, |rng, _| [(); 2].map(|()| (rng.f32() + rng.f32()) / 2.0));
    build(&mut cells, &mut bodies, 1.0 / n as f32, Vec2::ZERO, 1.0);
    let (cells, bodies) = (trial.upload(cells)?, trial.upload(bodies)?);
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f32::NAN; 2]),
        ours: &|device, grid, pulls| {
            barnes_hut::launch(device, grid, &cells.buffer, opening, &bodies.buffer, pulls)
        },
        twin: &[&cells, &cells.len(), &opening, &bodies, &n],
        expected: &|i| pull(&cells, opening, bodies[i].into()).into(),
        agreement: within(1e-4).but_for(0.002),
    })
}
