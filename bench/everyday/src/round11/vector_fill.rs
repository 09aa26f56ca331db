//! Paints polygons with smooth edges, by the area that they cover. Each tile has a list of commands.

use glam::{Vec2, Vec3, Vec4};

use crate::prelude::*;

const TILE: usize = 16;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Rule {
    NonZero,
    EvenOdd,
}

/// A fill paints the edges since the last one. Points are relative to the tile.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Command {
    Edge { from: Vec2, to: Vec2 },
    Solid { rule: Rule, colour: [u8; 4] },
    Radial { rule: Rule, colours: [[u8; 4]; 2], centre: Vec2 },
}

impl Rule {
    fn coverage(self, winding: f32) -> f32 {
        match self {
            Self::NonZero => winding.abs().min(1.0),
            Self::EvenOdd => (winding - 2.0 * (0.5 * winding).round()).abs(),
        }
    }
}

/// The signed area of the unit square that lies to the right of an edge.
fn area(from: Vec2, to: Vec2) -> f32 {
    let (start, end) = (from.y.clamp(0.0, 1.0), to.y.clamp(0.0, 1.0));
    if start == end {
        return 0.0;
    }
    let slope = (to.x - from.x) / (to.y - from.y);
    let [a, b] = [start, end].map(|y| from.x + (y - from.y) * slope);
    let (left, right) = (a.min(b), a.max(b));
    let share = if right <= 0.0 {
        1.0
    } else if left >= 1.0 {
        0.0
    } else if left == right {
        1.0 - left
    } else {
        let (enters, leaves) = (left.max(0.0), right.min(1.0));
        (enters - left + (leaves - enters) * (1.0 - 0.5 * (enters + leaves))) / (right - left)
    };
    share * (end - start)
}

fn unpack(colour: [u8; 4]) -> Vec4 {
    Vec4::from(colour.map(f32::from)) * (1.0 / 255.0)
}

fn paint(commands: &[Command], (x, y): (usize, usize)) -> Vec3 {
    let pixel = Vec2::new((x % TILE) as f32, (y % TILE) as f32);
    let (mut painted, mut winding) = (Vec3::ONE, 0.0);
    for &command in commands {
        let (rule, colour) = match command {
            Command::Edge { from, to } => {
                winding += area(from - pixel, to - pixel);
                continue;
            }
            Command::Solid { rule, colour } => (rule, unpack(colour)),
            Command::Radial { rule, colours: [inner, outer], centre } => {
                let share = (pixel.distance(centre) / TILE as f32).min(1.0);
                (rule, unpack(inner).lerp(unpack(outer), share))
            }
        };
        painted = painted.lerp(colour.truncate(), colour.w * rule.coverage(winding));
        winding = 0.0;
    }
    painted
}

#[kernel(block = (16, 16))]
fn vector_fill(commands: &[Command], starts: &[u32], image: DisjointTiles<[f32; 3], TILE, TILE>) {
    let across = image.width().div_ceil(TILE);
    for ((x, y), pixel) in image.elements() {
        let tile = y / TILE * across + x / TILE;
        let own = &commands[starts[tile] as usize..starts[tile + 1] as usize];
        *pixel = paint(own, (x, y)).into();
    }
}

fn random_polygon(rng: &mut Rng) -> Vec<Command> {
    let point = |rng: &mut Rng| Vec2::from(rng.array(-4.0, TILE as f32 + 4.0));
    let corners: Vec<_> = (0..rng.usize(3..9)).map(|_| point(rng)).collect();
    let rule = if rng.bool() { Rule::NonZero } else { Rule::EvenOdd };
    let colours = [rng.u32(..), rng.u32(..)].map(u32::to_le_bytes);
    let fill = match rng.u8(..4) {
        0 => Command::Radial { rule, colours, centre: point(rng) },
        _ => Command::Solid { rule, colour: colours[0] },
    };
    let edges = corners.iter().zip(corners.iter().cycle().skip(1));
    edges.map(|(&from, &to)| Command::Edge { from, to }).chain([fill]).collect()
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 22).isqrt() - 3;
    let across = side.div_ceil(TILE);
    let tiles = trial.draw(across * across, |rng, _| {
        (0..rng.usize(2..12)).flat_map(|_| random_polygon(rng)).collect::<Vec<_>>()
    });
    let (commands, starts) = trial.upload_lists(&tiles)?;
    trial.compare(Job {
        shape: Shape::new((across, across), (TILE, TILE)),
        output: (side * side, [f32::NAN; 3]),
        ours: &|device, grid, to| {
            vector_fill::launch(device, grid, &commands.buffer, &starts.buffer, to.rows_mut(side)?)
        },
        twin: &[&commands, &starts, &side, &side],
        expected: &|i| {
            let (x, y) = (i % side, i / side);
            paint(&tiles[y / TILE * across + x / TILE], (x, y)).into()
        },
        agreement: within(1e-4),
    })
}
