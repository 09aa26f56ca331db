//! The inputs and the results of each algorithm, in the order in which `cub.cu` takes its buffers.

use kernite::prelude::*;
use kernite::{Pod, Stream};

use crate::inputs::Input::{self, *};

/// One algorithm. Its buffers are words, which it casts if they hold something else.
pub struct Row {
    pub name: &'static str,
    /// For so many elements.
    pub buffers: fn(usize) -> Vec<Input>,
    pub results: Results,
    /// What the host makes of the buffers' first contents, for each result.
    pub expected: fn(&[Vec<u32>]) -> Vec<Vec<u32>>,
    pub ours: fn(&Stream, &mut [Buffer<u32>]) -> kernite::Result<()>,
}

/// The buffers that hold the results.
#[derive(Clone, Copy)]
pub enum Results {
    Whole(&'static [usize]),
    /// The first holds a count, and each of the others that many elements.
    Counted(&'static [usize]),
    /// They replace the inputs. CUB has a spare after them for each.
    InPlace(&'static [usize]),
}

/// Makes a row's `ours` of an expression with names for the buffers.
macro_rules! call {
    (|$stream:ident $(, $name:pat_param)*| $call:expr) => {
        |$stream, all| {
            let [$($name,)* ..] = all else { unreachable!("the row has these buffers") };
            $call
        }
    };
}

pub const ROWS: &[Row] = &[
    Row {
        name: "reduce",
        buffers: |len| vec![Random(len), Zeros(1)],
        results: Results::Whole(&[1]),
        expected: |all| vec![vec![sum(&all[0])]],
        ours: call!(|stream, x, sum| algorithms::reduce_into(stream, x, sum, 0, u32::wrapping_add)),
    },
    Row {
        name: "scan",
        buffers: |len| vec![Random(len), Zeros(len)],
        results: Results::Whole(&[1]),
        expected: |all| vec![sums(&all[0])],
        ours: call!(|stream, x, sums| algorithms::scan(stream, x, sums, u32::wrapping_add)),
    },
    Row {
        name: "select",
        buffers: |len| vec![Random(len), Zeros(len), Input::COUNT],
        results: Results::Counted(&[2, 1]),
        expected: evens,
        ours: call!(|stream, x, kept, count| {
            algorithms::select_into(stream, x, kept, &mut count.cast_mut()?, is_even)
        }),
    },
    Row {
        name: "sort_u32",
        buffers: |len| vec![Random(len), Zeros(len)],
        results: Results::InPlace(&[0]),
        expected: |all| vec![sorted::<u32>(&all[0])],
        ours: call!(|stream, keys| algorithms::sort(stream, keys)),
    },
    Row {
        name: "sort_u64",
        buffers: |len| vec![Random(2 * len), Zeros(2 * len)],
        results: Results::InPlace(&[0]),
        expected: |all| vec![sorted::<u64>(&all[0])],
        ours: call!(|stream, keys| algorithms::sort::<u64>(stream, &mut *keys.cast_mut()?)),
    },
    Row {
        name: "sort_pairs",
        buffers: |len| vec![Random(len), Indices(len), Zeros(len), Zeros(len)],
        results: Results::InPlace(&[0, 1]),
        expected: |all| {
            let mut order = all[1].clone();
            order.sort_by_key(|&i| all[0][i as usize]);
            vec![sorted::<u32>(&all[0]), order]
        },
        ours: call!(|stream, keys, values| algorithms::sort_pairs(stream, keys, values)),
    },
    #[cfg(feature = "all")]
    Row {
        name: "exclusive_scan",
        buffers: |len| vec![Random(len), Zeros(len)],
        results: Results::Whole(&[1]),
        expected: |all| vec![[vec![0], sums(&all[0][..all[0].len() - 1])].concat()],
        ours: call!(|stream, x, sums| {
            algorithms::exclusive_scan(stream, x, sums, 0, u32::wrapping_add)
        }),
    },
    #[cfg(feature = "all")]
    Row {
        name: "arg_max",
        buffers: |len| vec![Random(len), Input::COUNT, Zeros(1)],
        results: Results::Whole(&[1]),
        expected: |all| {
            vec![count((0..all[0].len()).rev().max_by_key(|&i| all[0][i]).unwrap_or(0))]
        },
        ours: call!(|stream, x, index| algorithms::arg_max_into(stream, x, &mut index.cast_mut()?)),
    },
    #[cfg(feature = "all")]
    Row {
        name: "partition",
        buffers: |len| vec![Random(len), Zeros(len), Input::COUNT, Zeros(len)],
        results: Results::Counted(&[2, 1]),
        expected: evens,
        ours: call!(|stream, x, kept, count, others| {
            algorithms::partition_into(stream, x, kept, others, &mut count.cast_mut()?, is_even)
        }),
    },
    #[cfg(feature = "all")]
    Row {
        name: "unique",
        buffers: |len| vec![Runs(len), Zeros(len), Input::COUNT],
        results: Results::Counted(&[2, 1]),
        expected: |all| {
            let kept = Vec::from_iter(all[0].chunk_by(u32::eq).map(|run| run[0]));
            vec![count(kept.len()), kept]
        },
        ours: call!(|stream, x, kept, count| {
            algorithms::unique_into(stream, x, kept, &mut count.cast_mut()?)
        }),
    },
    #[cfg(feature = "all")]
    Row {
        name: "reduce_by_key",
        buffers: |len| vec![Runs(len), Runs(len), Zeros(len), Zeros(len), Input::COUNT],
        results: Results::Counted(&[4, 2, 3]),
        expected: |all| {
            let (firsts, totals): (Vec<_>, _) =
                all[0].chunk_by(u32::eq).map(|run| (run[0], sum(run))).unzip();
            vec![count(firsts.len()), firsts, totals]
        },
        ours: call!(|stream, keys, x, firsts, totals, count| {
            let (count, add) = (&mut count.cast_mut()?, u32::wrapping_add);
            algorithms::reduce_by_key_into(stream, keys, x, firsts, totals, count, add)
        }),
    },
    #[cfg(feature = "all")]
    Row {
        name: "segmented_reduce",
        buffers: |len| vec![Random(len), Offsets(len), Zeros(len / crate::inputs::SEGMENT)],
        results: Results::Whole(&[2]),
        expected: |all| vec![all[0].chunks(crate::inputs::SEGMENT).map(sum).collect()],
        ours: call!(|stream, x, offsets, totals| {
            algorithms::segmented_reduce(stream, x, offsets, totals, 0, u32::wrapping_add)
        }),
    },
    #[cfg(feature = "all")]
    Row {
        name: "histogram",
        buffers: |len| vec![Random(len / 4), Zeros(256)],
        results: Results::Whole(&[1]),
        expected: |all| {
            let mut counts = vec![0; 256];
            bytemuck::cast_slice::<_, u8>(&all[0]).iter().for_each(|&it| counts[it as usize] += 1);
            vec![counts]
        },
        ours: call!(|stream, x, counts| {
            algorithms::histogram(stream, &*x.cast::<u8>()?, counts, usize::from)
        }),
    },
    #[cfg(feature = "all")]
    Row {
        name: "sort_by",
        buffers: |len| vec![Random(len)],
        results: Results::InPlace(&[0]),
        expected: |all| vec![sorted::<u32>(&all[0])],
        ours: call!(|stream, keys| algorithms::sort_by(stream, keys, u32::cmp)),
    },
    #[cfg(feature = "all")]
    Row {
        name: "segmented_sort",
        buffers: |len| vec![Random(len), Zeros(len), Offsets(len)],
        results: Results::InPlace(&[0]),
        expected: |all| {
            vec![all[0].chunks(crate::inputs::SEGMENT).flat_map(sorted::<u32>).collect()]
        },
        ours: call!(|stream, keys, _, offsets| algorithms::segmented_sort(stream, keys, offsets)),
    },
];

fn sum(values: &[u32]) -> u32 {
    values.iter().copied().fold(0, u32::wrapping_add)
}

fn sums(values: &[u32]) -> Vec<u32> {
    let mut sums = values.to_vec();
    (1..sums.len()).for_each(|i| sums[i] = sums[i].wrapping_add(sums[i - 1]));
    sums
}

fn is_even(value: u32) -> bool {
    value.is_multiple_of(2)
}

fn evens(all: &[Vec<u32>]) -> Vec<Vec<u32>> {
    let kept = Vec::from_iter(all[0].iter().copied().filter(|&it| is_even(it)));
    vec![count(kept.len()), kept]
}

/// The words of a `usize`.
fn count(value: usize) -> Vec<u32> {
    bytemuck::cast_slice(&[value]).to_vec()
}

/// Sorts `words` as keys of type `K`.
fn sorted<K: Pod + Ord>(words: &[u32]) -> Vec<u32> {
    let mut keys = vec![K::zeroed(); size_of_val(words) / size_of::<K>()];
    bytemuck::cast_slice_mut(&mut keys).copy_from_slice(words);
    keys.sort_unstable();
    bytemuck::cast_slice(&keys).to_vec()
}
