//! Sizes that a constant's assertion refuses. Its error depends on `rust-src`, so these are no UI tests.

use crate::project::{Project, fails};

const PROGRAM: &str = "
use kernite::{SharedTile as Tile, pipeline::Stage, prelude::*, warpgroup};

#[kernel(block = 128)]
pub fn wrong(_plane: DisjointTiles<u8, 0, 4>) {
    BODY;
}

fn main() {
    std::hint::black_box(wrong::kernel());
}
";

#[test]
fn the_error_names_the_users_line() {
    let project = Project::new("sizes", "");
    for (body, cause) in [
        ("shared!([Tile<i8, 60, 32>; 2])", "8 to 256 rows"),
        ("block::carve_shared::<(Slot<u8>, Stage<i8, 64, 24>)>([1, 2])", "multiple of 32 bytes"),
        ("block::carve_shared::<([Slot<u8>; 0],)>([1])", "cannot be empty"),
        ("shared!(Tile<i8, 64, 32>).part::<128, 32>(0, 0)", "larger than its tile"),
        ("shared!(Tile<f32, 64, 32>).packet::<8>(0, 0)", "a packet of a tile has 16 bytes"),
        ("warpgroup::Fragment::<i8, 1024>::from_fn(|_, _| 1)", "at most 512 bytes"),
        ("warpgroup::Accumulator::<f32, 24>::from_fn(|_, _| 1.0)", "a product has 8 columns"),
        (
            "let tile = shared!(Tile<i8, 64, 32>); let part = || tile.part::<64, 16>(0, 0); \
             warpgroup::each(|group| _ = group.multiply(part(), part().transposed()).wait())",
            "the depth of a product",
        ),
        ("_plane.elements().count()", "a tile's sides"),
    ] {
        project.write("src/main.rs", &PROGRAM.replace("BODY", body));
        fails(&mut project.cargo("build"), &[cause, "--> src/main.rs:6:"]);
    }
}
