//! Interpolation and gradient in three dimensions, one axis at a time.
//!
//! A thread owns a whole line of an element, so all threads read the same matrix entry at once,
//! which is what constant memory is fast at. The z axis comes last, so that the stores coalesce.

use std::array;

use kernite::prelude::*;

/// The most nodes or points along an axis.
pub const MAX_POINTS: usize = 16;

type Matrix = [f64; MAX_POINTS * MAX_POINTS];

/// The value of basis function `p` at point `q`, at `q * P + p`.
#[constant]
pub static C_B: Matrix = [0.0; _];

/// Its derivative there.
#[constant]
pub static C_G: Matrix = [0.0; _];

/// Applies [`C_B`] along each axis. It uses one [`Tile`].
#[kernel(block = Tile::<P, Q>::THREADS)]
pub fn interp<const P: usize, const Q: usize>(u: &[f64], v: &[Slot<f64>]) {
    let [tile] = Tile::<P, Q>::several();
    if let Some((line, values)) = tile.load_y_line(u) {
        line.set(apply(&C_B, values));
    }
    block::sync();
    if let Some(line) = tile.x_line() {
        line.set(apply(&C_B, line.get()));
    }
    block::sync();
    if let Some(line) = tile.z_line() {
        tile.store_z_line(v, apply(&C_B, line.get()));
    }
}

/// Applies [`C_G`] along one axis and [`C_B`] along the others, for each axis. It uses three tiles.
#[kernel(block = Tile::<P, Q>::THREADS)]
pub fn grad<const P: usize, const Q: usize>(
    u: &[f64],
    dx: &[Slot<f64>],
    dy: &[Slot<f64>],
    dz: &[Slot<f64>],
) {
    let [plain, along_x, along_y] = Tile::<P, Q>::several();
    if let (Some((line, values)), Some(line_y)) = (plain.load_y_line(u), along_y.y_line()) {
        line.set(apply(&C_B, values));
        line_y.set(apply(&C_G, values));
    }
    block::sync();
    if let [Some(line), Some(line_x), Some(line_y)] = [plain, along_x, along_y].map(Tile::x_line) {
        let values = line.get();
        line.set(apply(&C_B, values));
        line_x.set(apply(&C_G, values));
        line_y.set(apply(&C_B, line_y.get()));
    }
    block::sync();
    if let [Some(line), Some(line_x), Some(line_y)] = [plain, along_x, along_y].map(Tile::z_line) {
        plain.store_z_line(dx, apply(&C_B, line_x.get()));
        plain.store_z_line(dy, apply(&C_B, line_y.get()));
        plain.store_z_line(dz, apply(&C_G, line.get()));
    }
}

/// Multiplies the values at `P` nodes by a `Q × P` matrix.
fn apply<const P: usize, const Q: usize>(matrix: &Matrix, nodes: [f64; P]) -> [f64; Q] {
    array::from_fn(|q| (0..P).map(|p| matrix[q * P + p] * nodes[p]).sum())
}

/// A block's elements in shared memory, as `P` slabs each of `Q` rows.
#[derive(Clone, Copy)]
pub struct Tile<const P: usize, const Q: usize>(&'static [Slot<f64>]);

impl<const P: usize, const Q: usize> Tile<P, Q> {
    const SIDE: usize = if P > Q { P } else { Q };
    /// Odd, so that threads with a row each meet in no bank.
    const ROW: usize = Self::SIDE | 1;
    const SLAB: usize = Q * Self::ROW;
    /// The elements of one block.
    pub const ELEMENTS: usize = 256 / (Self::SIDE * Self::SIDE);
    /// The threads of one block.
    pub const THREADS: usize = Self::ELEMENTS * Self::SIDE * Self::SIDE;
    const LEN: usize = Self::ELEMENTS * P * Self::SLAB;

    /// The grid for `elements`, if the kernel uses this many `tiles`.
    pub fn grid(elements: usize, tiles: usize) -> Grid {
        let grid = Grid::new(elements.div_ceil(Self::ELEMENTS), Self::THREADS);
        grid.shared_bytes(tiles * Self::LEN * size_of::<f64>())
    }

    fn several<const N: usize>() -> [Self; N] {
        let cells = &block::dynamic_shared()[..N * Self::LEN];
        array::from_fn(|n| Self(&cells[n * Self::LEN..][..Self::LEN]))
    }

    /// This thread's slab and column, while the x axis still has nodes.
    fn y_line(self) -> Option<Line<P, Q>> {
        let (slab, x) = (thread::index().x / P, thread::index().x % P);
        (slab < Self::ELEMENTS * P).then(|| self.line(slab * Self::SLAB + x, Self::ROW))
    }

    fn x_line(self) -> Option<Line<P, Q>> {
        let row = thread::index().x;
        (row < Self::ELEMENTS * P * Q).then(|| self.line(row * Self::ROW, 1))
    }

    fn z_line(self) -> Option<Line<P, Q>> {
        let (element, y, x) = Self::z_place();
        let start = element * P * Self::SLAB + y * Self::ROW + x;
        (element < Self::ELEMENTS).then(|| self.line(start, Self::SLAB))
    }

    fn z_place() -> (usize, usize, usize) {
        let thread = thread::index().x;
        (thread / (Q * Q), thread / Q % Q, thread % Q)
    }

    fn line(self, start: usize, stride: usize) -> Line<P, Q> {
        Line { cells: self.0, start, stride }
    }

    /// This thread's y line with its values in `u`. Past its end the last slab stands in.
    fn load_y_line(self, u: &[f64]) -> Option<(Line<P, Q>, [f64; P])> {
        let (line, thread) = (self.y_line()?, thread::index().x);
        let slabs = u.as_chunks::<P>().0.as_chunks::<P>().0;
        let wanted = block::index().x * Self::ELEMENTS * P + thread / P;
        let slab = &slabs[wanted.min(slabs.len().checked_sub(1)?)];
        Some((line, array::from_fn(|y| slab[y][thread % P])))
    }

    /// Writes this thread's z line to `v`, unless that has ended.
    fn store_z_line(self, v: &[Slot<f64>], values: [f64; Q]) {
        let (element, y, x) = Self::z_place();
        let elements = v.as_chunks::<Q>().0.as_chunks::<Q>().0.as_chunks::<Q>().0;
        if let Some(element) = elements.get(block::index().x * Self::ELEMENTS + element) {
            element.iter().zip(values).for_each(|(slab, value)| slab[y][x].set(value));
        }
    }
}

/// Cells at even steps through a tile. They hold `P` values before a contraction and `Q` after.
#[derive(Clone, Copy)]
struct Line<const P: usize, const Q: usize> {
    cells: &'static [Slot<f64>],
    start: usize,
    stride: usize,
}

impl<const P: usize, const Q: usize> Line<P, Q> {
    fn get(self) -> [f64; P] {
        array::from_fn(|n| self.cells[self.start + n * self.stride].get())
    }

    fn set(self, values: [f64; Q]) {
        for (n, value) in values.into_iter().enumerate() {
            self.cells[self.start + n * self.stride].set(value);
        }
    }
}
