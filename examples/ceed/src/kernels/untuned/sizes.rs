//! Which line of which element a thread owns, and where that line lies in a vector or in the tile.

use std::array;

use kernite::prelude::*;

use super::span::Span;

pub const X: usize = 0;
pub const Y: usize = 1;

/// Elements with `p` nodes and `q` points along each of `DIM` axes, where `p` is from `LEAST` to `MOST`.
#[derive(Clone, Copy, DeviceCopy)]
pub struct Sizes<const DIM: usize, const LEAST: usize, const MOST: usize> {
    p: Divisor,
    q: Divisor,
    /// The greater of the two.
    side: u32,
    per_block: u32,
    elements: usize,
}

impl<const DIM: usize, const LEAST: usize, const MOST: usize> Sizes<DIM, LEAST, MOST> {
    /// The axis that is contracted first. In 3D that is y, so that neighbours load neighbours.
    pub const FIRST: usize = if DIM == 3 { Y } else { X };
    /// The slowest axis comes last, so that the accesses to points coalesce.
    pub const LAST: usize = DIM - 1;
    /// Whether a tile for each direction of a gradient fits in 64 KiB, whatever `q` is.
    pub const HAS_THREE_TILES: bool = DIM == 3 && MOST <= 8;
    /// A tile has a row for each line along the last axis. Odd rows meet in no bank.
    const ROW: u32 = MOST as u32 | 1;

    pub fn new(p: usize, q: usize, elements: usize) -> Self {
        assert!((LEAST..=MOST).contains(&p));
        let (p, q) = (p as u32, q as u32);
        let (side, per_block) = (p.max(q), (128 / Self::face(p.max(q))).max(1));
        Self { p: Divisor::new(p), q: Divisor::new(q), side, per_block, elements }
    }

    /// The grid of a kernel that takes values only, or one that `has_gradient`.
    pub fn grid<T>(self, has_gradient: bool) -> Grid {
        let threads = self.per_block * Self::face(self.side);
        let tiles = if has_gradient && Self::HAS_THREE_TILES { 3 } else { 1 };
        // The padding of the last line along x is never used, but must exist.
        let cells = tiles * self.tile_cells() + Self::ROW * Self::ROW;
        Grid::new(self.elements.div_ceil(self.per_block as usize), threads as usize)
            .shared_bytes(cells as usize * size_of::<T>())
    }

    pub fn tile_cells(self) -> u32 {
        self.per_block * [0, self.side, self.q() * self.side][DIM - 1] * Self::ROW
    }

    pub fn p(self) -> u32 {
        self.p.value
    }

    pub fn q(self) -> u32 {
        self.q.value
    }

    /// This thread's line of nodes, in a vector of whole elements.
    pub fn nodes(self) -> Option<Span> {
        let (p, lines) = (self.p.value, Self::face(self.p.value));
        let ((group, place), step) =
            if DIM == 3 { (self.p.divide(thread()), p) } else { ((thread(), 0), 1) };
        let start = self.first() * (lines * p) as usize + (group * p * step + place) as usize;
        self.owns_one_of(lines).then_some(Span { start, step, len: p })
    }

    /// This thread's line of points, which goes on through the `arrays` that each element has.
    pub fn points(self, arrays: usize) -> Option<Span> {
        let (step, len) = (Self::face(self.q()), arrays as u32 * self.q());
        let element = (1..DIM).fold(thread(), |rest, _| self.q.divide(rest).0);
        let within = element * len * step + (thread() - element * step);
        let start = self.first() * (len * step) as usize + within as usize;
        self.owns_one_of(step).then_some(Span { start, step, len })
    }

    /// This thread's line along `axis` in the first tile, to its `len`th cell. The axes before it have
    /// points, and those after it nodes.
    pub fn cells(self, axis: usize, len: u32) -> Option<Span> {
        let (p, q, slab) = (self.p.value, self.q(), self.side * Self::ROW);
        let (lines, start, step) = if axis == Self::LAST {
            let (group, x) = self.q.divide(thread());
            (Self::face(q), group * slab + x * Self::ROW, 1)
        } else if axis == X {
            let (group, last) = self.p.divide(thread());
            (if DIM == 3 { p * q } else { p }, group * slab + last, Self::ROW)
        } else {
            let (group, x) = self.p.divide(thread());
            let (element, z) = self.p.divide(group);
            (p * p, element * q * slab + x * Self::ROW + z, slab)
        };
        self.owns_one_of(lines).then_some(Span { start: start as usize, step, len })
    }

    /// What `value` gives for each node of a line, and then `padding`.
    pub fn each_node<V: Copy>(self, padding: V, value: impl Fn(u32) -> V) -> [V; MOST] {
        array::from_fn(|node| if self.has(node) { value(node as u32) } else { padding })
    }

    pub fn for_each_node<V>(self, line: [V; MOST], visit: impl Fn(u32, V)) {
        for (node, value) in line.into_iter().enumerate() {
            if self.has(node) {
                visit(node as u32, value);
            }
        }
    }

    /// The first test is of constants, and spares most nodes the second.
    fn has(self, node: usize) -> bool {
        node < LEAST || (node as u32) < self.p.value
    }

    /// The first element of this block.
    fn first(self) -> usize {
        block::index().x * self.per_block as usize
    }

    /// Whether this thread has a line, where each element has this many.
    fn owns_one_of(self, lines: u32) -> bool {
        thread() < (self.elements - self.first()).min(self.per_block as usize) as u32 * lines
    }

    fn face(side: u32) -> u32 {
        [1, side, side * side][DIM - 1]
    }
}

#[inline]
fn thread() -> u32 {
    thread::index().x as u32
}

/// Divides the number of a thread by multiplying, as a GPU has no instruction that divides.
#[derive(Clone, Copy, DeviceCopy)]
struct Divisor {
    value: u32,
    /// In units of 2⁻¹⁶.
    reciprocal: u32,
}

impl Divisor {
    #[inline]
    fn new(value: u32) -> Self {
        Self { value, reciprocal: (1_u32 << 16).div_ceil(value) }
    }

    /// The quotient and the remainder, where `number` times the divisor is below 2¹⁶.
    #[inline]
    fn divide(self, number: u32) -> (u32, u32) {
        let quotient = (number * self.reciprocal) >> 16;
        (quotient, number - quotient * self.value)
    }
}
