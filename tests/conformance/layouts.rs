//! Values of any layout, as parameters, as buffer elements and as closure captures.

use std::fmt::Debug;
use std::num::NonZero;

use kernite::prelude::*;
use kernite_tests::on_every_device;

/// The odd parameters around `value` show whether it is misplaced.
#[kernel]
fn pass<T: Copy, F: Fn(T) -> T>(
    before: u8,
    value: T,
    after: u16,
    change: F,
    elements: &[T],
    out: Disjoint<(u8, [T; 3], u16)>,
) {
    for (i, out) in out {
        assert!(std::ptr::from_ref(&value).is_aligned());
        *out = (before, [value, elements[i], change(elements[i])], after);
    }
}

/// `combine` should read each field, so that the device's idea of the layout is tested too.
#[track_caller]
fn check<T: DeviceCopy + Debug + PartialEq>(
    [first, second]: [T; 2],
    combine: impl Fn(T, T) -> T + Copy + Send + Sync + 'static,
) {
    let change = move |element| combine(element, second);
    on_every_device(|device| {
        let elements = [second, first, second];
        let mut out = device.upload(&[(0, [second; 3], 0); 3])?;
        pass::launch(
            device,
            Grid::cover(3),
            1,
            first,
            2,
            change,
            &device.upload(&elements)?,
            &mut out,
        )?;
        assert_eq!(
            out.to_vec()?,
            elements.map(|element| (1, [first, element, change(element)], 2))
        );
        Ok(())
    });
}

macro_rules! plain {
    ($($item:item)*) => { $(#[derive(Debug, Clone, Copy, PartialEq, DeviceCopy)] $item)* };
}

plain! {
    #[repr(C)]
    struct Padded(u8, f64, u16);
    struct Reordered(u8, u64, u16, f32, u8);
    #[repr(C, packed)]
    struct Packed(u8, u64, u16);
    #[repr(align(16))]
    struct Aligned16(f32, u8);
    #[repr(align(32))]
    struct Aligned32([f64; 3]);
    struct Point { x: f32, y: f32, z: f32 }
    struct Large { matrix: [f32; 16], id: u32 }
    struct Empty;
    enum Message { Quit, Move(i16, f64), Letter(char), Nested(Option<bool>) }
}

const _: () = assert!(size_of::<Point>() == 12 && size_of::<Large>() == 68);

#[test]
fn padded_structs() {
    check([Padded(1, 2.5, 3), Padded(4, 5.5, 6)], |a, b| Padded(a.0 + b.0, a.1 * b.1, a.2 * b.2));
}

#[test]
fn reordered_structs() {
    check([Reordered(1, 2 << 40, 3, 4.5, 5), Reordered(6, 7, 8, 9.5, 10)], |a, b| {
        Reordered(a.0 + b.4, a.1 + b.1, a.2 * b.2, a.3 - b.3, a.4 * b.0)
    });
}

#[test]
fn packed_structs() {
    check([Packed(1, 2 << 40, 3), Packed(4, 5, 6)], |a, b| Packed(a.0 + b.0, a.1 * b.1, a.2 + b.2));
}

#[test]
fn aligned_to_16() {
    check([Aligned16(1.5, 2), Aligned16(3.0, 4)], |a, b| Aligned16(a.0 + b.0, a.1 * b.1));
}

#[test]
fn aligned_to_32() {
    check([Aligned32([1.0, 2.0, 3.0]), Aligned32([4.0, 5.0, 6.0])], |a, b| {
        Aligned32([a.0[2], b.0[0], a.0[a.0[0] as usize % 3]])
    });
}

#[test]
fn twelve_bytes() {
    check([Point { x: 1.0, y: 2.0, z: 3.0 }, Point { x: 4.0, y: 5.0, z: 6.0 }], |a, b| Point {
        x: a.y + b.z,
        y: a.z + b.x,
        z: a.x + b.y,
    });
}

#[test]
fn sixty_eight_bytes() {
    let large = |id| Large { matrix: std::array::from_fn(|i| (i as u32 * id) as f32), id };
    check([large(3), large(13)], |mut a, b| {
        a.matrix[b.id as usize] = b.matrix[a.id as usize] + 0.5;
        a
    });
}

#[test]
fn enums() {
    let combine = |a, b| match (a, b) {
        (Message::Move(x, y), Message::Letter(letter)) => Message::Move(x + letter as i16, -y),
        (Message::Letter(letter), _) => Message::Nested(Some(letter.is_ascii())),
        (Message::Nested(inner), _) => Message::Nested(inner.map(|flag| !flag)),
        _ => Message::Letter('q'),
    };
    check([Message::Move(-3, 0.5), Message::Letter('é')], combine);
    check([Message::Nested(Some(false)), Message::Quit], combine);
}

#[test]
fn niches() {
    type Niches = (Option<NonZero<u32>>, Option<Option<bool>>, Result<char, ()>);
    let values: [Niches; 2] = [(None, Some(None), Ok('x')), (NonZero::new(5), None, Err(()))];
    check(values, |a, b| (a.0.xor(b.0), Some(a.1.map(|inner| inner.is_none())), b.2.or(a.2)));
}

#[test]
fn bool_arrays() {
    check([[true, false, true, true, false], [false, false, true, false, true]], |a, b| {
        std::array::from_fn(|i| a[i] ^ b[4 - i])
    });
}

#[test]
fn u128_values() {
    check([u128::MAX - 5, 1 << 100], |a, b| a.wrapping_add(b));
}

#[test]
fn empty_values() {
    check([Empty, Empty], |a, _| a);
}

#[test]
fn a_parameter_of_nearly_four_kilobytes() {
    #[kernel]
    fn reverse(table: [u32; 1000], out: Disjoint<u32>) {
        for (i, out) in out {
            *out = table[999 - i];
        }
    }

    on_every_device(|device| {
        let mut out = device.zeroed(1000)?;
        reverse::launch(device, Grid::new(1, 64), std::array::from_fn(|i| i as u32), &mut out)?;
        assert_eq!(out.to_vec()?, Vec::from_iter((0..1000).rev()));
        Ok(())
    });
}

#[test]
fn each_thread_changes_its_own_copy_of_a_parameter() {
    #[kernel]
    fn bump(mut counts: [u8; 4], out: Disjoint<[u8; 4]>) {
        for (i, out) in out {
            counts[i] += 1;
            *out = counts;
        }
    }

    on_every_device(|device| {
        let mut out = device.zeroed(2)?;
        bump::launch(device, Grid::cover(2), [5; 4], &mut out)?;
        assert_eq!(out.to_vec()?, [[6, 5, 5, 5], [5, 6, 5, 5]]);
        Ok(())
    });
}
