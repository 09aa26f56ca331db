//! The least cost of matching tracks to detections, by the Hungarian method with shortest augmenting
//! paths. A thread has a scene.

use crate::prelude::*;

const SIZE: usize = 12;

/// A row for each track, and a column for each detection.
type Costs = [[u16; SIZE]; SIZE];

/// The row that each column gets.
fn assign(costs: &Costs) -> [Option<usize>; SIZE] {
    let (mut row_prices, mut column_prices) = ([0; SIZE], [0; SIZE]);
    let mut owners = [None; SIZE];
    for newcomer in 0..SIZE {
        let (mut distances, mut is_settled) = ([i32::MAX; SIZE], [false; SIZE]);
        let mut parents = [None; SIZE];
        let (mut row, mut via, mut reach) = (newcomer, None, 0);
        let mut column = loop {
            let (mut nearest, mut least) = (0, i32::MAX);
            for column in (0..SIZE).filter(|&column| !is_settled[column]) {
                let slack = i32::from(costs[row][column]) - row_prices[row] - column_prices[column];
                if reach + slack < distances[column] {
                    (distances[column], parents[column]) = (reach + slack, via);
                }
                if distances[column] < least {
                    (nearest, least) = (column, distances[column]);
                }
            }
            reach = least;
            let Some(owner) = owners[nearest] else { break nearest };
            is_settled[nearest] = true;
            (row, via) = (owner, Some(nearest));
        };
        row_prices[newcomer] = reach;
        for column in (0..SIZE).filter(|&column| is_settled[column]) {
            let gain = reach - distances[column];
            column_prices[column] -= gain;
            row_prices[owners[column].expect("a settled column has an owner")] += gain;
        }
        while let Some(parent) = parents[column] {
            owners[column] = owners[parent];
            column = parent;
        }
        owners[column] = Some(newcomer);
    }
    owners
}

#[kernel(block = 128)]
fn hungarian(scenes: &[Costs], totals: Disjoint<u32>) {
    for (i, total) in totals {
        let costs = &scenes[i];
        let pairs = assign(costs).into_iter().enumerate();
        *total = pairs.filter_map(|(column, row)| Some(u32::from(costs[row?][column]))).sum();
    }
}

/// By dynamic programming over the sets of columns that the first rows take.
fn least_on_host(costs: &Costs) -> u32 {
    let mut least = vec![0; 1 << SIZE];
    for set in 1..least.len() {
        let row = &costs[set.count_ones() as usize - 1];
        let members = (0..SIZE).filter(|column| set >> column & 1 == 1);
        let totals = members.map(|column| least[set ^ (1 << column)] + u32::from(row[column]));
        least[set] = totals.fold(u32::MAX, u32::min);
    }
    least[(1 << SIZE) - 1]
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 18);
    let scenes =
        trial.random(n, |rng| [(); SIZE].map(|()| [(); SIZE].map(|()| rng.u16(..1000))))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, u32::MAX),
        ours: &|device, grid, to| hungarian::launch(device, grid, &scenes.buffer, to),
        twin: &[&scenes, &n],
        expected: &|i| least_on_host(&scenes[i]),
        agreement: EXACT,
    })
}
