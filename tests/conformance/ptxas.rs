//! What `ptxas` gets wrong. Only a card can show these.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use kernite::{Disjoint, Grid, Slot, block, kernel, thread};
use kernite_tests::samples::{arrays, integers, pairs};
use kernite_tests::{conforms, on_every_device};

#[test]
fn a_chain_of_maxima_with_a_negation() {
    conforms(pairs([i32::MIN, -13, -1, 0, 6, 18, i32::MAX]), |(x, y)| {
        let (minus_x, minus_y) = (x.wrapping_neg(), y.wrapping_neg());
        [x.max(minus_x).max(y), minus_x.max(y).max(x ^ 5), minus_x.min(minus_y).min(3).max(x)]
    });
    conforms(arrays::<8>(20, 200), |values| {
        let minima = values.map(|it| (it as i32 - 100) * -4).into_iter().min();
        let len = values[0] as usize % 8;
        (minima, values[..len].iter().fold(-50, |most, &it| most.max(-(it as i32 >> 1))))
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn half_of_a_sum_of_16_bit_vectors() {
    use std::arch::x86_64::{__m128i, _mm_add_epi16, _mm_mullo_epi16, _mm_setr_epi16};
    use std::mem::transmute;

    conforms(integers(128), |bits| {
        // SAFETY: every x86-64 has SSE2, and a vector is any 16 bytes.
        let lanes = unsafe {
            let x = transmute::<u128, __m128i>(bits);
            let sum = _mm_add_epi16(x, _mm_setr_epi16(1, 2, 3, 4, 5, 6, 7, 8));
            transmute::<__m128i, [u16; 8]>(_mm_mullo_epi16(sum, x))
        };
        [lanes[0], lanes[3], lanes[4], lanes[5]].map(u32::from)
    });
}

#[test]
#[allow(clippy::manual_clamp, reason = "`clamp` treats a NaN differently")]
fn a_nan_that_is_held_between_zero_and_one() {
    conforms([f32::NAN, -f32::NAN, -0.5, 0.25, 1.5, f32::INFINITY], |x| {
        let below_one = |x: f32| if x < 1.0 { x } else { 1.0 };
        let (wide, sum) = (f64::from(x), x * 2.0 + 0.25);
        let chosen = if x.min(1.0) > 0.0 { x.min(1.0) } else { 0.0 };
        let narrow = [x.min(1.0).max(0.0), sum.min(1.0).max(0.0), below_one(-x).max(0.0), chosen];
        (narrow, x.max(0.0).min(1.0), x.clamp(0.0, 1.0), wide.min(1.0).max(0.0))
    });
}

#[test]
fn two_shifts_that_look_like_a_rotation() {
    conforms(integers(64).into_iter().map(|it| [it as u64; 4]), |[a, b, c, d]| {
        let signed = (c as i64 >> 47) as u64;
        [
            (a << 5).wrapping_sub(a >> 59),
            (b >> 33).wrapping_sub(b << 31),
            (c << 17).wrapping_add(signed),
            (d << 9).wrapping_sub((d as i64 >> 55) as u64).wrapping_add(a),
        ]
    });
}

#[test]
fn a_negation_that_is_shifted_right_and_added() {
    conforms(pairs([i32::MIN, -32769, -1, 0, 1, 100, 32769, i32::MAX]), |(x, y)| {
        let (minus_x, short) = (x.wrapping_neg(), y as i16);
        // ptxas folds the negation only in some surroundings, such as after this choice.
        let other = if (-128..128).contains(&short) { i32::from(short << 8) } else { y ^ 3 };
        let signed = minus_x.clamp(-1, 0).wrapping_add(other) as u64;
        let unsigned = (y.wrapping_neg() as u32 >> 7).wrapping_add(other as u32);
        (signed.wrapping_mul(0x9e37_79b9_7f4a_7c15), unsigned)
    });
}

#[test]
fn a_counter_of_the_whole_warp_that_one_way_of_a_branch_still_needs() {
    /// Adds to one place in each turn, until it meets a mark or is a lane that only waits for the end.
    fn walk(
        marks: &[u32],
        lane: u32,
        [mut start, step, end]: [u32; 3],
        mut add: impl FnMut(usize),
    ) {
        loop {
            let next = start.wrapping_add(step);
            let place = |from: u32| from.wrapping_add(lane) as usize % 256;
            let stops = if lane > 19 || marks[place(start)] == 0 {
                (next ^ end) >> 3
            } else {
                add(place(next));
                marks[place(next)] ^ 1
            };
            start = next;
            if stops == 0 {
                return;
            }
        }
    }

    #[kernel]
    fn count(marks: &[u32], counts: &[AtomicU32], step: u32, end: u32) {
        let (Some(marks), Some(counts)) = (marks.get(..256), counts.get(..256)) else { return };
        let (lane, start) = (thread::index().x as u32, block::index().x as u32 * 5);
        walk(marks, lane, [start, step, end], |at| _ = counts[at].fetch_add(1, Relaxed));
    }

    let marks = Vec::from_iter((0..256).map(|it| it % 29));
    let mut expected = vec![0_u32; 256];
    for (block, lane) in (0..3).flat_map(|block| (0..32).map(move |lane| (block, lane))) {
        walk(&marks, lane, [block * 5, 3, 200], |at| expected[at] += 1);
    }
    on_every_device(|device| {
        let mut counts = device.zeroed(256)?;
        count::launch(device, Grid::new(3, 32), &device.upload(&marks)?, &mut counts, 3, 200)?;
        assert_eq!(counts.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn the_low_bits_of_a_computed_float() {
    conforms(pairs([-2.5, 0.1, 16.0, 300.7_f32]), |(x, y)| {
        let chosen = if x > y { x } else { 2.0 };
        ((x + y).to_bits() as u8, (x * y).to_bits() as u16, 7_u64, chosen.to_bits() as i8)
    });
    conforms(pairs([-2.5, 0.1, 16.0, 300.7_f64]), |(x, y)| (x + y).to_bits() as u32);
    conforms(pairs([-2.5, 0.1, 16.0, 300.7_f64]), |(x, y)| (x * y).to_bits() as u8);
    conforms(pairs([-2.5, 0.1, 16.0, 300.7_f32]), |(x, y)| (x / y).to_bits() as u16);
}

#[test]
fn a_computed_float_that_is_not_aligned() {
    #[kernel]
    fn pack(x: f32, y: f64, out: Disjoint<[u8; 13]>) {
        for (i, bytes) in out {
            bytes[1..5].copy_from_slice(&(x + i as f32).to_le_bytes());
            bytes[5..].copy_from_slice(&(y + i as f64).to_le_bytes());
        }
    }

    on_every_device(|device| {
        let mut out = device.zeroed::<[u8; 13]>(40)?;
        pack::launch(device, Grid::cover(40), 0.3, 0.7, &mut out)?;
        for (i, bytes) in out.to_vec()?.into_iter().enumerate() {
            assert_eq!(bytes[1..5], (0.3 + i as f32).to_le_bytes());
            assert_eq!(bytes[5..], (0.7 + i as f64).to_le_bytes());
        }
        Ok(())
    });
}

/// Pushes each word, but for the first few, which stand for operations on the top of the stack.
#[kernel(block = 32)]
fn stack_machine(words: &[u32], results: &[Slot<u32>]) {
    let (mut stack, mut len, mut top) = ([0_u32; 16], 0_usize, 0);
    for &word in words {
        let mut pop = || {
            len = len.wrapping_sub(1);
            stack[len]
        };
        top = match word {
            0 => pop().wrapping_sub(pop()),
            1 => pop().wrapping_mul(pop()),
            2 => !pop(),
            _ => word,
        };
        stack[len] = top;
        len += 1;
    }
    results[thread::index().x].set(top);
}

#[test]
fn two_pops_of_a_stack_in_shared_memory() {
    on_every_device(|device| {
        let (words, mut results) = (device.upload(&[1000, 7, 20, 300, 0, 0])?, device.zeroed(32)?);
        stack_machine::launch(device, Grid::new(1, 32), &words, &mut results)?;
        assert_eq!(results.to_vec()?, [273; 32]);
        Ok(())
    });
}
