//! Deals the tiles of a product out to blocks that stay on the device until all are done.

use std::ops::RangeInclusive;

use kernite::prelude::*;
use kernite::{Matrix, cluster};

/// The tiles that run at once lie in a band of so many rows of tiles, so that they share factors in the cache.
const BAND: usize = 16;

/// The rows, the columns and the depth of a product, which must have `len` elements.
pub fn sizes<T>([a, b]: [Matrix<T>; 2], len: usize) -> [usize; 3] {
    assert_eq!([a.count(), b.count()], [1, 1], "each factor must be one matrix");
    assert_eq!(a.columns(), b.rows(), "the factors must have the same depth");
    assert_eq!(
        len,
        a.rows() * b.columns(),
        "the product must have the rows of `a` and the columns of `b`"
    );
    [a.rows(), b.columns(), a.columns()]
}

/// The most `stages` whose `bytes` fit beside a pipeline's own barriers. If none do, the launch will say so.
pub fn fitting_stages(
    device: &Device,
    stages: RangeInclusive<usize>,
    bytes: impl Fn(usize) -> usize,
) -> usize {
    let fits = |&stages: &usize| bytes(stages) + 1024 <= device.info().max_shared_bytes();
    stages.clone().rfind(fits).unwrap_or(*stages.start())
}

/// A grid with a block for each multiprocessor, or fewer if those are done as soon.
pub fn persistent_grid(
    device: &Device,
    [down, across]: [usize; 2],
    cluster: usize,
    threads: usize,
) -> Grid {
    let (units, most) =
        (down.div_ceil(cluster) * across, device.info().multiprocessors() / cluster);
    let turns = units.div_ceil(most.max(1));
    Grid::new(units.div_ceil(turns) * cluster, threads)
}

/// The row and the column of each tile of this block. Those of a cluster are above each other.
#[inline(always)]
pub fn own_tiles([down, across]: [usize; 2]) -> impl Iterator<Item = (usize, usize)> + Clone {
    let (size, band) = (cluster::size(), BAND / cluster::size());
    let down = down.div_ceil(size);
    (block::index().x / size..down * across).step_by(grid::dim().x / size).map(move |unit| {
        let (top, within) = (unit / (band * across) * band, unit % (band * across));
        let height = band.min(down - top).max(1);
        ((top + within % height) * size + cluster::rank(), within / height)
    })
}
