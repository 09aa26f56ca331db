//! How like each name is to the next few of a list by Jaro and Winkler's measure, to find duplicates.

use crate::prelude::*;

const LONGEST: usize = 32;
const NEIGHBOURS: usize = 8;

fn jaro(first: &[u8], second: &[u8]) -> f32 {
    let reach = (first.len().max(second.len()) / 2).saturating_sub(1);
    let (mut common, mut count, mut taken) = ([0; LONGEST], 0, 0_u32);
    for (i, &letter) in first.iter().enumerate() {
        let mut window = i.saturating_sub(reach)..second.len().min(i + reach + 1);
        if let Some(j) = window.find(|&j| second[j] == letter && taken & (1 << j) == 0) {
            taken |= 1 << j;
            common[count] = letter;
            count += 1;
        }
    }
    if count == 0 {
        return 0.0;
    }
    let partners = second.iter().enumerate().filter(|(j, _)| taken & (1 << j) != 0);
    let misplaced = partners.zip(&common).filter(|((_, a), b)| a != b).count();
    let share = |part: usize, whole: usize| part as f32 / whole as f32;
    let in_order = share(count - misplaced / 2, count);
    (share(count, first.len()) + share(count, second.len()) + in_order) / 3.0
}

fn similarity(letters: &[u8], starts: &[u32], pair: usize) -> f32 {
    let name = |i: usize| &letters[starts[i] as usize..starts[i + 1] as usize];
    let own = pair / NEIGHBOURS;
    let (first, second) = (name(own), name(own + 1 + pair % NEIGHBOURS));
    let plain = jaro(first, second);
    if plain <= 0.7 {
        return plain;
    }
    let prefix = first.iter().zip(second).take(4).take_while(|(a, b)| a == b).count();
    plain + 0.1 * prefix as f32 * (1.0 - plain)
}

#[kernel(block = 128)]
fn jaro_winkler(letters: &[u8], starts: &[u32], scores: Disjoint<f32>) {
    for (pair, score) in scores {
        *score = similarity(letters, starts, pair);
    }
}

fn misspelt_name(rng: &mut Rng, person: usize) -> Vec<u8> {
    let letter = |rng: &mut Rng| rng.u8(b'a'..=b'z');
    let mut right = Rng::with_seed(person as u64);
    let mut name: Vec<_> = (0..right.usize(8..24)).map(|_| letter(&mut right)).collect();
    for _ in 0..rng.usize(..4) {
        let place = rng.usize(1..name.len());
        match rng.u8(..4) {
            0 => name.swap(place - 1, place),
            1 => name.insert(place, letter(rng)),
            2 => name[place] = letter(rng),
            _ => _ = name.remove(place),
        }
    }
    name
}

pub fn run(trial: &Trial) -> Outcome {
    let count = trial.size(1 << 19);
    let names = trial.draw(count + NEIGHBOURS, |rng, i| misspelt_name(rng, i / 5));
    let ((letters, starts), n) = (trial.upload_lists(&names)?, count * NEIGHBOURS);
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, f32::NAN),
        ours: &|device, grid, to| {
            jaro_winkler::launch(device, grid, &letters.buffer, &starts.buffer, to)
        },
        twin: &[&letters, &starts, &n],
        expected: &|pair| similarity(&letters, &starts, pair),
        // No product comes before the threshold, so all devices pass it alike.
        agreement: within(1e-6),
    })
}
