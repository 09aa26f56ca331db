//! Counts White's legal moves in positions of chess on bitboards, but for castling and en passant.

use std::iter::from_fn;

use crate::prelude::*;

const A_FILE: u64 = 0x0101_0101_0101_0101;
const THIRD_RANK: u64 = 0xff << 16;
const LAST_RANK: u64 = 0xff << 56;
/// Files and ranks. The first two of each four lead to higher squares.
const STEPS: [(i32, i32); 8] =
    [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

#[derive(Clone, Copy)]
enum Piece {
    Pawn,
    Knight,
    Bishop,
    Rook,
    Queen,
    King,
}

use Piece::*;

/// What a square reaches on an empty board.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Reach {
    straight: [u64; 4],
    diagonal: [u64; 4],
    knight: u64,
    king: u64,
}

#[derive(Clone, Copy, Default, DeviceCopy)]
#[repr(C)]
struct Position {
    white: u64,
    black: u64,
    pieces: [u64; 6],
}

fn squares(mut set: u64) -> impl Iterator<Item = usize> {
    from_fn(move || {
        let square = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(square)
    })
}

/// Each ray ends with the first piece on it.
fn slide(rays: &[u64; 4], occupied: u64) -> u64 {
    let up = |ray: u64| ray & ((ray & occupied) ^ (ray & occupied).wrapping_sub(1));
    let down = |ray: u64| ray & u64::MAX << (ray & occupied | 1).ilog2();
    up(rays[0]) | up(rays[1]) | down(rays[2]) | down(rays[3])
}

fn pawn_captures(pawn: u64) -> u64 {
    (pawn & !A_FILE) << 7 | (pawn << 9) & !A_FILE
}

impl Position {
    fn all(&self, piece: Piece) -> u64 {
        self.pieces[piece as usize]
    }

    fn targets(&self, piece: Piece, from: usize, reach: &Reach) -> u64 {
        let occupied = self.white | self.black;
        let reached = match piece {
            Pawn => {
                let step = 1 << from << 8 & !occupied;
                step | (step & THIRD_RANK) << 8 & !occupied | pawn_captures(1 << from) & self.black
            }
            Knight => reach.knight,
            Bishop => slide(&reach.diagonal, occupied),
            Rook => slide(&reach.straight, occupied),
            Queen => slide(&reach.diagonal, occupied) | slide(&reach.straight, occupied),
            King => reach.king,
        };
        reached & !self.white
    }

    fn is_check_after(&self, from: usize, to: usize, king: usize, reach: &Reach) -> bool {
        let occupied = (self.white | self.black) & !(1 << from) | 1 << to;
        let attackers = pawn_captures(1 << king) & self.all(Pawn)
            | reach.knight & self.all(Knight)
            | reach.king & self.all(King)
            | slide(&reach.diagonal, occupied) & (self.all(Bishop) | self.all(Queen))
            | slide(&reach.straight, occupied) & (self.all(Rook) | self.all(Queen));
        attackers & self.black & !(1 << to) != 0
    }

    fn legal_moves(&self, reaches: &[Reach]) -> u32 {
        let home = (self.white & self.all(King)).trailing_zeros() as usize;
        let mut count = 0;
        for piece in [Pawn, Knight, Bishop, Rook, Queen, King] {
            for from in squares(self.white & self.all(piece)) {
                for to in squares(self.targets(piece, from, &reaches[from])) {
                    let king = if matches!(piece, King) { to } else { home };
                    if !self.is_check_after(from, to, king, &reaches[king]) {
                        let promotes = matches!(piece, Pawn) && LAST_RANK >> to & 1 == 1;
                        count += if promotes { 4 } else { 1 };
                    }
                }
            }
        }
        count
    }
}

#[kernel(block = 128)]
fn chess_moves(reaches: &[Reach], positions: &[Position], counts: Disjoint<u32>) {
    for (i, count) in counts {
        *count = positions[i].legal_moves(reaches);
    }
}

fn reach_of(square: i32) -> Reach {
    let bit = |(right, up): (i32, i32)| {
        let (file, rank) = (square % 8 + right, square / 8 + up);
        if (0..8).contains(&file) && (0..8).contains(&rank) { 1 << (8 * rank + file) } else { 0 }
    };
    let rays = STEPS.map(|(right, up)| (1..8).map(|k| bit((k * right, k * up))).sum::<u64>());
    Reach {
        straight: std::array::from_fn(|k| rays[k]),
        diagonal: std::array::from_fn(|k| rays[4 + k]),
        knight: STEPS[4..].iter().map(|&(x, y)| bit((2 * x, y)) | bit((x, 2 * y))).sum(),
        king: STEPS.into_iter().map(bit).sum(),
    }
}

fn random_position(rng: &mut Rng) -> Position {
    let (mut position, mut sides) = (Position::default(), [0; 2]);
    for (piece, most) in [(King, 1), (Queen, 1), (Rook, 2), (Bishop, 2), (Knight, 2), (Pawn, 8)] {
        for side in [0, 1].repeat(most) {
            let ranks = if matches!(piece, Pawn) { 8..56 } else { 0..64 };
            let mut places = std::iter::repeat_with(|| 1_u64 << rng.u32(ranks.clone()));
            let place = places.find(|it| it & (sides[0] | sides[1]) == 0).expect("it has no end");
            if matches!(piece, King) || rng.u8(..4) > 0 {
                sides[side] |= place;
                position.pieces[piece as usize] |= place;
            }
        }
    }
    Position { white: sides[0], black: sides[1], ..position }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 19);
    let reaches = trial.upload((0..64).map(reach_of).collect())?;
    let positions = trial.random(n, random_position)?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, u32::MAX),
        ours: &|device, grid, to| {
            chess_moves::launch(device, grid, &reaches.buffer, &positions.buffer, to)
        },
        twin: &[&reaches, &positions, &n],
        expected: &|i| positions[i].legal_moves(&reaches),
        agreement: EXACT,
    })
}
