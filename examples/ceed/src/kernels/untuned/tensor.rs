//! Taking a line of nodes to a column of points, and back, by sum factorisation.
//!
//! The whole block calls [`Sizes::columns`] and [`Sizes::columns_transpose`], and a thread that has
//! no such line passes or gets `None`.

use std::array;
use std::ops::Range;

use kernite::hint::unroll;
use kernite::prelude::*;

use super::super::MAX_SIZE;
use super::super::field::Field;
use super::super::real::Real;
use super::sizes::{Sizes, X, Y};
use super::span::Span;

/// A field at the points of all axes but the last, where it is still at the nodes: its derivative
/// along each of those axes, and then its value.
pub type Columns<T, const DIM: usize, const MOST: usize> = [[T; MOST]; DIM];

impl<const DIM: usize, const LEAST: usize, const MOST: usize> Sizes<DIM, LEAST, MOST> {
    /// Copies `b`, and `g` if it is given, to shared memory. They are there after a barrier.
    pub fn load_matrices<T: Real>(self, b: &[T], g: Option<&[T]>) {
        let mut place = thread::index().x as u32;
        while place < self.q() * MOST as u32 {
            unroll::<1>();
            let (point, node) = (place / MOST as u32, place % MOST as u32);
            let entry = (point * self.p() + node.min(self.p() - 1)) as usize;
            let entries = [Some(b[entry]), g.map(|g| g[entry])];
            for (matrix, entry) in Self::matrices().iter().zip(entries) {
                if let Some(entry) = entry {
                    let cell = &matrix[point as usize % MAX_SIZE][node as usize];
                    cell.set(if node < self.p() { entry } else { T::zero() });
                }
            }
            place += block::dim().x as u32;
        }
    }

    /// Waits for the block, and contracts all axes but the last.
    ///
    /// A gradient's columns go together if each has a tile, and otherwise take turns with one.
    pub fn columns<T: Real, F: Field<T, DIM>>(
        self,
        nodes: Option<[T; MOST]>,
    ) -> Columns<T, DIM, MOST> {
        let zeros = [T::zero(); MOST];
        if const { DIM == 1 } {
            block::sync();
            return [nodes.unwrap_or(zeros); DIM];
        }
        if const { F::HAS_GRADIENT && Self::HAS_THREE_TILES } {
            block::sync();
            self.spread(Y, nodes.map(|u| [u, u]), [(1, true), (2, false)]);
            let lines = self.read::<T, 2>(X, [1, 2]).map(|[dy, u]| [u, dy, u]);
            self.spread(X, lines, [(0, true), (1, false), (2, false)]);
            return self.read(Self::LAST, array::from_fn(|tile| tile)).unwrap_or([zeros; DIM]);
        }
        array::from_fn(|column| {
            if !Self::needed::<T, F>().contains(&column) {
                return zeros;
            }
            block::sync();
            self.spread(Self::FIRST, nodes.map(|u| [u]), [(0, column == Self::FIRST)]);
            if const { DIM == 3 } {
                self.spread(X, self.read::<T, 1>(X, [0]), [(0, column == X)]);
            }
            self.read(Self::LAST, [0]).map_or(zeros, |[column]| column)
        })
    }

    /// The transpose of [`columns`](Self::columns). It needs no barrier after that.
    pub fn columns_transpose<T: Real, F: Field<T, DIM>>(
        self,
        columns: Columns<T, DIM, MOST>,
    ) -> [T; MOST] {
        if const { DIM == 1 } {
            return columns[0];
        }
        let zeros = [T::zero(); MOST];
        if const { F::HAS_GRADIENT && Self::HAS_THREE_TILES } {
            self.write(Self::LAST, array::from_fn(|tile| tile), columns);
            let lines = self.collect(X, [(0, true, 1), (1, false, 0), (2, false, 1)], [zeros; 2]);
            self.write(X, [1, 2], lines);
            return self.collect(Y, [(1, true, 0), (2, false, 0)], [zeros])[0];
        }
        Self::needed::<T, F>().fold(zeros, |sums, column| {
            if column > Self::needed::<T, F>().start {
                block::sync();
            }
            self.write(Self::LAST, [0], [columns[column]]);
            if const { DIM == 3 } {
                self.write(X, [0], self.collect(X, [(0, column == X, 0)], [zeros]));
            }
            self.collect(Self::FIRST, [(0, column == Self::FIRST, 0)], [sums])[0]
        })
    }

    /// The field at the columns' point in `layer`.
    pub fn evaluate<T: Real, F: Field<T, DIM>>(
        self,
        columns: &Columns<T, DIM, MOST>,
        layer: u32,
    ) -> F {
        let derivative = |axis| {
            if F::HAS_GRADIENT {
                Self::dot(axis == Self::LAST, layer, columns[axis])
            } else {
                T::zero()
            }
        };
        F::from_parts(Self::dot(false, layer, columns[Self::LAST]), array::from_fn(derivative))
    }

    /// Adds to `columns` the transpose of [`evaluate`](Self::evaluate).
    pub fn integrate<T: Real, F: Field<T, DIM>>(
        self,
        field: F,
        layer: u32,
        columns: &mut Columns<T, DIM, MOST>,
    ) {
        let (value, gradient) = field.into_parts();
        if F::HAS_VALUE {
            Self::add_row(false, layer, value, &mut columns[Self::LAST]);
        }
        if F::HAS_GRADIENT {
            for (axis, column) in columns.iter_mut().enumerate() {
                Self::add_row(axis == Self::LAST, layer, gradient[axis], column);
            }
        }
    }

    /// The points along an axis, for a loop that must not unroll, as that would slow the build.
    pub fn steps(self) -> impl Iterator<Item = u32> {
        (0..self.q()).inspect(|_| unroll::<1>())
    }

    fn needed<T: Real, F: Field<T, DIM>>() -> Range<usize> {
        (if F::HAS_GRADIENT { 0 } else { Self::LAST })..DIM
    }

    /// Writes the points of `lines` along `axis`, and waits for the block.
    ///
    /// Each line has a term: its tile, and whether it is differentiated.
    fn spread<T: Real, const K: usize>(
        self,
        axis: usize,
        lines: Option<[[T; MOST]; K]>,
        terms: [(usize, bool); K],
    ) {
        if let Some((lines, cells)) = lines.zip(self.tiles(axis, terms.map(|it| it.0), self.q())) {
            for point in self.steps() {
                let values: [T; K] = array::from_fn(|k| Self::dot(terms[k].1, point, lines[k]));
                (0..K).for_each(|k| cells[k](point).set(values[k]));
            }
        }
        block::sync();
    }

    /// The transpose of [`spread`](Self::spread). A term also says which of the `sums` it adds to.
    fn collect<T: Real, const K: usize, const SUMS: usize>(
        self,
        axis: usize,
        terms: [(usize, bool, usize); K],
        mut sums: [[T; MOST]; SUMS],
    ) -> [[T; MOST]; SUMS] {
        if let Some(cells) = self.tiles(axis, terms.map(|it| it.0), self.q()) {
            for point in self.steps() {
                for (k, (_, is_derivative, sum)) in terms.into_iter().enumerate() {
                    Self::add_row(is_derivative, point, cells[k](point).get(), &mut sums[sum]);
                }
            }
        }
        sums
    }

    fn read<T: Real, const K: usize>(
        self,
        axis: usize,
        tiles: [usize; K],
    ) -> Option<[[T; MOST]; K]> {
        let cells = self.tiles(axis, tiles, MOST as u32)?;
        Some(cells.map(|cell| self.each_node(T::zero(), |node| cell(node).get())))
    }

    /// Writes `lines` of nodes along `axis` to their `tiles`, and waits for the block.
    fn write<T: Real, const K: usize>(self, axis: usize, tiles: [usize; K], lines: [[T; MOST]; K]) {
        if let Some(cells) = self.tiles(axis, tiles, MOST as u32) {
            (0..K).for_each(|k| {
                self.for_each_node(lines[k], |node, value| cells[k](node).set(value))
            });
        }
        block::sync();
    }

    /// The first `len` cells of this thread's line along `axis`, in each of the `tiles`.
    fn tiles<T: Real, const K: usize>(
        self,
        axis: usize,
        tiles: [usize; K],
        len: u32,
    ) -> Option<[impl Fn(u32) -> &'static Slot<T>; K]> {
        let span = self.cells(axis, len)?;
        let start = |tile| span.start + tile * self.tile_cells() as usize;
        Some(tiles.map(|tile| Span { start: start(tile), ..span }.of(block::dynamic_shared())))
    }

    /// B and G, with zeros after each row. Constant memory is slow where the row is not a constant.
    fn matrices<T: Real>() -> &'static [[[Slot<T>; MOST]; MAX_SIZE]; 2] {
        shared!([[[Slot<T>; MOST]; MAX_SIZE]; 2])
    }

    fn row<T: Real>(is_derivative: bool, point: u32) -> [T; MOST] {
        let row = &Self::matrices()[usize::from(is_derivative)][point as usize % MAX_SIZE];
        array::from_fn(|node| row[node].get())
    }

    fn dot<T: Real>(is_derivative: bool, point: u32, nodes: [T; MOST]) -> T {
        let row = Self::row::<T>(is_derivative, point);
        (1..MOST).fold(row[0] * nodes[0], |sum, node| sum + row[node] * nodes[node])
    }

    fn add_row<T: Real>(is_derivative: bool, point: u32, factor: T, sums: &mut [T; MOST]) {
        let row = Self::row::<T>(is_derivative, point);
        *sums = array::from_fn(|node| sums[node] + row[node] * factor);
    }
}
