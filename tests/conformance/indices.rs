//! Indices that follow from a launch's sizes, which a release build bounds, narrows and divides on the host.

use kernite::prelude::*;
use kernite_tests::{catch_panic, fault_of, on_every_device};

const THREADS: usize = 70;

/// Each thread gets a table, two sizes and its own number.
trait Case: Fn(&[u32], [usize; 2], usize) -> u64 + Copy + Send + Sync + 'static {}

impl<F: Fn(&[u32], [usize; 2], usize) -> u64 + Copy + Send + Sync + 'static> Case for F {}

#[kernel(exact)]
fn each(
    case: impl Fn(&[u32], [usize; 2], usize) -> u64,
    table: &[u32],
    sizes: [usize; 2],
    results: Disjoint<u64>,
) {
    for (i, result) in results {
        *result = case(table, sizes, i);
    }
}

/// Asserts that the threads get the host's results, also in a graph, or that they fault if it panics.
#[track_caller]
fn agrees(all_sizes: &[[usize; 2]], case: impl Case) {
    let table = Vec::from_iter((0..THREADS as u32).map(|i| i.wrapping_mul(0x9e37_79b1)));
    on_every_device(|device| {
        let (input, mut results) = (device.upload(&table)?, device.zeroed(THREADS)?);
        for &sizes in all_sizes {
            let on_host =
                catch_panic(|| Vec::from_iter((0..THREADS).map(|i| case(&table, sizes, i))));
            let grid = Grid::cover(THREADS);
            let launched = each::launch(device, grid, case, &input, sizes, &mut results);
            let Ok(expected) = on_host else {
                fault_of(device, launched);
                continue;
            };
            launched?;
            assert_eq!(results.to_vec()?, expected, "for {sizes:?}");
            results.fill(0)?;
            device
                .capture(|graph| each::launch(graph, grid, case, &input, sizes, &mut results))?
                .launch(device)?;
            assert_eq!(results.to_vec()?, expected, "in a graph, for {sizes:?}");
        }
        Ok(())
    });
}

fn mix(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, |hash, it| (hash ^ it).wrapping_mul(0x100_0000_01b3))
}

/// The last two have more cells than the table.
const GRIDS: [[usize; 2]; 7] = [[10, 7], [7, 10], [1, 70], [70, 1], [2, 3], [9, 8], [1 << 33, 1]];

#[test]
fn quotients_by_a_size() {
    let edges = [0, 1, 2, 3, 7, 64, 641, (1 << 31) - 1, 1 << 31, (1 << 32) - 1, (1 << 32) + 5];
    agrees(&edges.map(|it| [it, it / 2 + 3]), |table, [a, b], i| {
        let (word, signed) = (table[i], table[i] as i32);
        let of_index = [i / a, i / a % b, i / (a + b), word as usize % a, i % (a + 1), i / (b + 2)];
        let of_words = [word / b as u32, (signed / b as i32) as u32, (signed % b as i32) as u32];
        mix(of_index.map(|it| it as u64).into_iter().chain(of_words.map(u64::from)))
    });
}

#[test]
fn neighbours_across_periodic_and_mirrored_edges() {
    agrees(&GRIDS, |table, [width, height], i| {
        let (x, y) = ((i % width) as isize, (i / width % height) as isize);
        let periodic = |at: isize, len: usize| at.rem_euclid(len as isize) as usize;
        let mirrored = |at: isize, len: usize| at.unsigned_abs().min(len - 1);
        mix([-3, -1, 2].map(|step| {
            let far = table[periodic(y + step, height) * width + mirrored(x + step, width)];
            u64::from(far ^ table[((x + step) >> 1).max(0) as usize])
        }))
    });
}

#[test]
fn cells_that_come_from_floats() {
    agrees(&GRIDS, |table, [width, height], i| {
        let floats = [f32::NAN, -0.5, 6.99, 7.0, 5e9, -5e9, f32::INFINITY, table[i] as f32 / 4e8];
        let (x, y) = (floats[i % 8], floats[i / 8 % 8]);
        let clamped = x.clamp(0.0, (width - 1) as f32) as usize;
        let limited = (y as usize).min(height - 1);
        let floored = (x.floor() as isize).clamp(0, width as isize - 1) as usize;
        let guarded = if (0.0..height as f32).contains(&y) { y as usize } else { 0 };
        let tested = table.get((x * y) as usize).copied().unwrap_or(1);
        let cells = [limited * width + clamped, guarded * width + floored];
        mix(cells.map(|it| table[it]).into_iter().chain([tested]).map(u64::from))
    });
}

#[test]
fn remainders_of_products_in_a_loop() {
    let moduli = [0, 1, 2, 1_000_000_007, (1 << 32) + 15, 1 << 63, usize::MAX - 58, usize::MAX];
    agrees(&moduli.map(|it| [it, 9]), |table, [modulus, turns], i| {
        let (modulus, mut power, mut quotients) = (modulus as u64, u64::MAX - i as u64, 0);
        for _ in 0..turns.min(i) {
            let product = power.wrapping_mul(table[i].into()) ^ quotients;
            (power, quotients) = (product % modulus, product / modulus);
        }
        mix([power, quotients])
    });
}

#[test]
fn counts_of_tuples_in_order_and_of_classes() {
    agrees(&[[5, 1], [70, 2]], |table, [len, step], i| {
        let key = |it: u32| (it & 1, it >> 4 & 3, it >> 9);
        let class = |it: u32| match it as u8 {
            b'a'..=b'z' | 200.. => 1,
            b'0'..=b'9' => 2,
            7 | 11 | 130 => it >> 30,
            _ => 0,
        };
        let others = || table[..len].iter().step_by(step);
        let earlier = others().map(|&it| u32::from(key(it) < key(table[i]))).sum::<u32>();
        let classes =
            others().fold(0, |all, &it| all << 2 ^ u64::from(class(it.wrapping_add(i as u32))));
        mix([earlier.into(), classes, table[i].trailing_zeros().into()])
    });
}

#[test]
fn a_struct_with_two_arrays_and_a_total() {
    #[derive(Default)]
    struct Scales {
        left: [u32; 12],
        right: [u32; 12],
        total: u32,
    }

    agrees(&[[12, 30], [13, 70]], |table, [places, turns], i| {
        let mut scales = Scales::default();
        for &word in &table[..turns] {
            let place = ((word >> 8) as usize + i) % places;
            *if word & 2 == 0 { &mut scales.left[place] } else { &mut scales.right[place] } += 1;
            for above in (place..12).rev() {
                scales.total += scales.left[above];
            }
            for below in 0..=place {
                scales.total += scales.right[below];
                if scales.total % 5 == 0 {
                    break;
                }
            }
        }
        scales.total.into()
    });
}
