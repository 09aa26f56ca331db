use half::{bf16, f16};
use kernite::prelude::*;
use kernite::warpgroup::{self, Accumulator, E4m3, E5m2, Fragment, Tf32};
use kernite::{Pod, SharedTile};
use kernite_tests::{on_every_device, on_every_warp_size};

use crate::small;

/// Has the block copy `values` into `tile`, by rows.
fn fill<T: Pod, const R: usize, const C: usize>(tile: &SharedTile<T, R, C>, values: &[T]) {
    (thread::rank()..R * C)
        .step_by(block::threads())
        .for_each(|i| tile[(i / C, i % C)].set(values[i]));
}

/// The 64 × `columns` sums of `left(row, k) × right(k, column)`.
fn expected(
    (depth, columns): (usize, usize),
    left: impl Fn(usize, usize) -> f64,
    right: impl Fn(usize, usize) -> f64,
) -> Vec<f64> {
    let sum = |i| (0..depth).map(|k| left(i / columns, k) * right(k, i % columns)).sum();
    (0..64 * columns).map(sum).collect()
}

/// A test of tiles `a` and `b`, in which `$product` must give what `$left` and `$right` say of their indices.
macro_rules! product {
    (
        $name:ident: $type:ty => $sum:ty, $make:expr, $value:expr;
        $a:ident $ar:literal x $ac:literal, $b:ident $br:literal x $bc:literal, $sizes:expr,
        |$group:ident| $product:expr, $left:expr, $right:expr
    ) => {
        #[test]
        fn $name() {
            #[kernel(block = 128)]
            fn $name(a: &[$type], b: &[$type], c: &[Slot<$sum>]) {
                let ($a, $b) = (shared!(SharedTile<$type, $ar, $ac>), shared!(SharedTile<$type, $br, $bc>));
                fill($a, a);
                fill($b, b);
                warpgroup::each(|$group| {
                    $product.wait().for_each(|row, column, sum| c[row * $sizes.1 + column].set(sum));
                });
            }
            let make = |len| Vec::<$type>::from_iter(small(len, 4).into_iter().map($make));
            let (a, b) = (make($ar * $ac), make($br * $bc + 1));
            let at = |all: &[$type], width: usize, (row, column): (usize, usize)| {
                f64::from($value(all[row * width + column]))
            };
            let sums = expected($sizes, |i, k| at(&a, $ac, $left(i, k)), |k, j| at(&b, $bc, $right(k, j)));
            on_every_device(|device| {
                let mut c = device.zeroed(sums.len())?;
                $name::launch(device, Grid::new(1, 128), &device.upload(&a)?, &device.upload(&b)?, &mut c)?;
                assert_eq!(Vec::from_iter(c.to_vec()?.into_iter().map(f64::from)), sums);
                Ok(())
            });
        }
    };
}

fn plain(row: usize, column: usize) -> (usize, usize) {
    (row, column)
}

fn swapped(row: usize, column: usize) -> (usize, usize) {
    (column, row)
}

product! {
    halves_in_several_panels: f16 => f32, f16::from, f16::to_f32;
    a 64 x 96, b 96 x 80, (96, 80), |group| group.multiply(a, b), plain, plain
}

product! {
    halves_that_are_both_transposed: bf16 => f32, bf16::from, bf16::to_f32;
    a 48 x 64, b 24 x 48, (48, 16),
    |group| group.multiply(a.transposed(), b.part::<16, 48>(8, 0).transposed()),
    swapped, |k, j| (8 + j, k)
}

product! {
    parts_of_larger_tiles: bf16 => f32, bf16::from, bf16::to_f32;
    a 32 x 160, b 48 x 128, (32, 32),
    |group| group.multiply(a.part::<32, 64>(0, 96).transposed(), b.part::<32, 32>(16, 64)),
    |i, k| (k, 96 + i), |k, j| (16 + k, 64 + j)
}

product! {
    tf32_drops_the_low_bits: Tf32 => f32, |it| Tf32(f32::from(it) * 1.0002), Tf32::to_f32;
    a 64 x 40, b 8 x 40, (40, 8), |group| group.multiply(a, b.transposed()), plain, swapped
}

product! {
    e4m3_from_registers: E4m3 => f32, |it| E4m3::from_f32(it.into()), E4m3::to_f32;
    a 64 x 64, b 16 x 64, (64, 16),
    |group| group.multiply(Fragment::from_fn(|i, k| a[(i, k)].get()), b.transposed()), plain, swapped
}

product! {
    e5m2_in_two_steps: E5m2 => f32, |it| E5m2::from_f32(it.into()), E5m2::to_f32;
    a 64 x 96, b 16 x 96, (64, 16),
    |group| group
        .multiply(a.part::<64, 32>(0, 0), b.part::<16, 32>(0, 0).transposed())
        .then(a.part::<64, 32>(0, 32), b.part(0, 32).transposed()),
    plain, swapped
}

product! {
    signed_bytes: i8 => i32, |it| it * 31, i32::from;
    a 64 x 256, b 32 x 256, (256, 32),
    |group| group.multiply_add(a, b.transposed(), Accumulator::zero()), plain, swapped
}

product! {
    unsigned_bytes: u8 => i32, i8::cast_unsigned, i32::from;
    a 64 x 32, b 8 x 32, (32, 8), |group| group.multiply(a, b.transposed()), plain, swapped
}

#[test]
fn sums_become_factors_by_rows_and_through_a_tile() {
    #[kernel(block = 256)]
    fn chain(b: &[f16], c: &[Slot<f32>], greatest: &[Slot<f32>]) {
        let (tile, own) = (shared!(SharedTile<f16, 32, 32>), shared!([SharedTile<f16, 64, 32>; 2]));
        fill(tile, b);
        warpgroup::each(|group| {
            let (own, top) = (&own[group.index()], 64 * group.index());
            let first =
                Accumulator::<_, 32>::from_fn(|row, column| ((top + row) * column % 7) as f32);
            let most = first.reduce_rows(f32::max);
            let first = first.map_rows(most, |sum, most| sum - most);
            first.store(own);
            group.sync();
            let (sums, rest) =
                group.multiply(own, tile).wait_behind(first.to_fragment::<f16>(), tile, first);
            let sums = group.multiply_add(own, tile, sums).wait();
            sums.for_each(|row, column, sum| c[(top + row) * 32 + column].set(sum));
            rest.wait()
                .for_each(|row, column, sum| c[(top + row) * 32 + column].update(|it| it + sum));
            if group.rank() % 4 == 0 {
                (0..2).for_each(|n| greatest[top + group.rows()[n]].set(most[n]));
            }
        });
    }

    let b = small(32 * 32, 3);
    let most = |row: usize| (0..32).map(|column| row * column % 7).max().unwrap() as f32;
    let first = |row: usize, column: usize| (row * column % 7) as f32 - most(row);
    let product =
        |i: usize| (0..32).map(|k| first(i / 32, k) * f32::from(b[k * 32 + i % 32])).sum::<f32>();
    on_every_warp_size(|device| {
        let (mut c, mut greatest) = (device.zeroed(128 * 32)?, device.zeroed(128)?);
        let b = device.upload(&Vec::from_iter(b.iter().map(|&it| f16::from(it))))?;
        chain::launch(device, Grid::new(1, 256), &b, &mut c, &mut greatest)?;
        assert_eq!(
            c.to_vec()?,
            Vec::from_iter((0..128 * 32).map(|i| 3.0 * product(i) + first(i / 32, i % 32)))
        );
        assert_eq!(greatest.to_vec()?, Vec::from_iter((0..128).map(most)));
        Ok(())
    });
}

#[test]
fn only_a_kernel_with_products_or_roles_has_an_image_for_sm_90a() {
    let has = |name: &str, target: &str| {
        let kernel = kernite::kernels().into_iter().find(|it| it.name().ends_with(name));
        kernel.unwrap().images().any(|it| it.target() == target)
    };
    // A build may name `sm_90a` in place of `sm_90`, or neither.
    assert_eq!(
        has("::signed_bytes", "sm_90a"),
        has("::gather", "sm_90") != has("::gather", "sm_90a")
    );
}
