//! Solves small sparse systems of one pattern in `f64` by conjugate gradients with Jacobi's
//! preconditioner, with a block for each system and a thread for each row.

use std::array::from_fn;

use crate::prelude::*;

const ROWS: usize = 128;
const COUPLINGS: usize = 6;
const MOST_STEPS: usize = 100;
const TOLERANCE: f64 = 1e-10;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct System {
    diagonal: [f64; ROWS],
    couplings: [[f64; ROWS]; COUPLINGS],
    load: [f64; ROWS],
}

impl System {
    /// One row of the matrix times a vector.
    fn product(&self, row: usize, columns: &[u32; COUPLINGS], at: impl Fn(usize) -> f64) -> f64 {
        let entries = self.couplings.iter().zip(columns);
        let coupled: f64 = entries.map(|(values, &column)| values[row] * at(column as usize)).sum();
        self.diagonal[row] * at(row) + coupled
    }
}

fn dot(a: f64, b: f64) -> f64 {
    block::reduce(a * b, |sum, term| sum + term)
}

#[kernel(block = ROWS)]
fn conjugate_gradients(systems: &[System], pattern: &[[u32; COUPLINGS]], solutions: &[Slot<f64>]) {
    let directions = shared!([Slot<f64>; ROWS]);
    let (index, row) = (block::index().x, thread::rank());
    let (system, columns) = (&systems[index], &pattern[row]);
    let scale = system.diagonal[row].recip();
    let (mut solution, mut residual) = (0.0, system.load[row]);
    let mut direction = scale * residual;
    let mut energy = dot(residual, direction);
    let goal = energy * TOLERANCE * TOLERANCE;
    for _ in 0..MOST_STEPS {
        if energy <= goal {
            break;
        }
        directions[row].set(direction);
        block::sync();
        let image = system.product(row, columns, |column| directions[column].get());
        let step = energy / dot(direction, image);
        solution += step * direction;
        residual -= step * image;
        let next_energy = dot(residual, scale * residual);
        direction = scale * residual + next_energy / energy * direction;
        energy = next_energy;
    }
    solutions[index * ROWS + row].set(solution);
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 14);
    // Implicit diffusion in a periodic box: three links forwards, then the same three backwards.
    let offsets = [1, 8, 32, ROWS - 1, ROWS - 8, ROWS - 32];
    let pattern =
        trial.upload(trial.draw(ROWS, |_, row| offsets.map(|it| ((row + it) % ROWS) as u32)))?;
    let solutions = trial.draw(n, |rng, _| rng.array::<ROWS>(-1.0, 1.0).map(f64::from));
    let systems = trial.upload(trial.draw(n, |rng, i| {
        let links: [[f64; ROWS]; 3] = from_fn(|_| from_fn(|_| -0.5 - rng.f64()));
        let owner = |k: usize, row: usize| if k < 3 { row } else { pattern[row][k] as usize };
        let couplings = from_fn(|k| from_fn(|row| links[k % 3][owner(k, row)]));
        let mut system = System { diagonal: [0.0; ROWS], couplings, load: [0.0; ROWS] };
        for row in 0..ROWS {
            let outflow: f64 = couplings.iter().map(|values| -values[row]).sum();
            system.diagonal[row] = outflow + 1.0 + 2.0 * rng.f64();
            system.load[row] = system.product(row, &pattern[row], |column| solutions[i][column]);
        }
        system
    }))?;
    trial.compare(Job {
        shape: Shape::new(n, ROWS),
        output: (n * ROWS, f64::NAN),
        ours: &|device, grid, to| {
            conjugate_gradients::launch(device, grid, &systems.buffer, &pattern.buffer, to)
        },
        twin: &[&systems, &pattern],
        expected: &|i| solutions[i / ROWS][i % ROWS],
        agreement: within(1e-8),
    })
}
