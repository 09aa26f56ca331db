//! The forms that signatures, options and derives can take.

use std::sync::Arc;

use kernite::prelude::*;
use kernite::{ErrorKind, View};
use kernite_tests::{assert_error, on_every_device};

#[test]
fn parameters_can_be_patterns_and_have_any_name() {
    #[derive(Clone, Copy, DeviceCopy)]
    struct Pair {
        left: u32,
        right: u32,
    }

    #[kernel]
    #[allow(clippy::too_many_arguments)]
    fn sum(
        (a, b): (u32, u32),
        Pair { left, right }: Pair,
        _: u32,
        mut device: u32,
        grid: u32,
        queue: u32,
        descriptor: u32,
        r#type: u32,
        packed: &[Slot<[u32; 9]>],
    ) {
        device += 100;
        packed[0].set([a, b, left, right, device, grid, queue, descriptor, r#type]);
    }

    on_every_device(|device| {
        let (mut out, pair) = (device.zeroed(1)?, Pair { left: 3, right: 4 });
        sum::launch(device, Grid::new(1, 1), (1, 2), pair, 0, 5, 6, 7, 8, 9, &mut out)?;
        assert_eq!(out.to_vec()?, [[1, 2, 3, 4, 105, 6, 7, 8, 9]]);
        Ok(())
    });
}

#[test]
fn many_parameters_keep_their_order() {
    /// Adds ten parameters for each `x`. Hygiene tells those of one name apart.
    macro_rules! check {
        ([x $($more:tt)*] $($name:ident)*) => {
            check!([$($more)*] $($name)* a b c d e f g h i j)
        };
        ([] $($name:ident)*) => {{
            #[kernel]
            #[allow(clippy::too_many_arguments)]
            fn list($($name: u8,)* out: &[Slot<[u8; 150]>]) {
                out[0].set([$($name),*]);
            }

            on_every_device(|device| {
                let (numbers, mut out) = (std::array::from_fn(|n| n as u8), device.zeroed(1)?);
                let [$($name),*] = numbers;
                list::launch(device, Grid::new(1, 1), $($name,)* &mut out)?;
                assert_eq!(out.to_vec()?, [numbers]);
                Ok(())
            })
        }};
    }
    check!([x x x x x x x x x x x x x x x]);
}

#[test]
fn aliases_and_named_lifetimes_work() {
    type Input<'a> = &'a [u32];
    type Output<'a> = kernite::Disjoint<'a, u32>;
    use kernite::Slot as Cell;

    #[kernel]
    fn add<'a, 'b: 'a>(x: Input<'a>, y: &'b [u32], z: &[Cell<u32>], out: Output) {
        for (i, out) in out {
            *out = x[i] + y[i];
            z[i].set(x[i]);
        }
    }

    on_every_device(|device| {
        let (x, mut z, mut out) = (device.upload(&[1, 2])?, device.zeroed(2)?, device.zeroed(2)?);
        add::launch(device, Grid::cover(2), &x, &x, &mut z, &mut out)?;
        assert_eq!((z.to_vec()?, out.to_vec()?), (vec![1, 2], vec![2, 4]));
        Ok(())
    });
}

#[kernel]
fn accumulate(from: &[u32], to: Disjoint<u32>) {
    for (i, to) in to {
        *to += from[i];
    }
}

#[test]
fn arguments_are_reborrowed_and_coerced() {
    fn twice(from: &mut DeviceSlice<u32>, to: &mut DeviceSlice<u32>) -> kernite::Result<()> {
        let device = Arc::new(from.device().clone());
        accumulate::launch(&device, Grid::cover(1), from, to)?;
        accumulate::launch(&&*device, Grid::cover(1), from, to)
    }

    on_every_device(|device| {
        let (mut from, mut to) = (device.upload(&[1])?, device.zeroed(1)?);
        twice(&mut from, &mut to)?;
        let from = Arc::new(from);
        let view: View<u32> = from.view(..)?;
        accumulate::launch(device, Grid::cover(1), &from, &mut to)?;
        accumulate::launch(device, Grid::cover(1), &view, &mut to.view_mut(..)?)?;
        assert_eq!(to.to_vec()?, [4]);
        Ok(())
    });
}

#[test]
fn fragments_keep_their_grouping() {
    macro_rules! define {
        ($name:ident, $type:ty, $sum:expr) => {
            #[constant]
            static TABLE: [$type; $sum * 2] = [$sum * 3; $sum * 2];

            #[derive(Clone, Copy, DeviceCopy)]
            struct Row([$type; $sum * 2]);

            #[derive(KernelArgs)]
            struct Rows<'a> {
                out: &'a [Slot<[$type; $sum * 2]>],
            }

            #[kernel(block = $sum * 4)]
            fn $name(plain: [$type; $sum * 2], row: Row, rows: Rows) {
                let results = [$sum * 5, TABLE[5], block::dim().x, plain[5], row.0[5], TABLE.len()];
                if thread::global_index() == 0 {
                    rows.out[0].set(results);
                }
            }
        };
    }
    define!(grouped, usize, 1 + 2);

    on_every_device(|device| {
        let mut out = device.zeroed(1)?;
        grouped::launch(device, Grid::cover(1), [7; 6], Row([8; 6]), RowsArgs { out: &mut out })?;
        assert_eq!(out.to_vec()?, [[15, 9, 12, 7, 8, 6]]);
        Ok(())
    });
}

#[test]
fn a_macro_can_name_the_parameters_hygienically() {
    macro_rules! define {
        ($name:ident, $theirs:ident, $out:ty) => {
            #[kernel]
            fn $name(value: u32, $theirs: u32, out: $out) {
                out[0].set(value - $theirs);
            }
        };
    }
    define!(subtract, value, &[Slot<u32>]);

    on_every_device(|device| {
        let mut out = device.zeroed(1)?;
        subtract::launch(device, Grid::new(1, 1), 10, 3, &mut out)?;
        assert_eq!(out.to_vec()?, [7]);
        Ok(())
    });
}

#[derive(KernelArgs)]
struct Weighted<'a, T, const N: usize> {
    values: &'a [T],
    weights: [T; N],
}

#[derive(KernelArgs)]
struct Job<'a, 'b> {
    input: Weighted<'a, u32, 2>,
    out: Disjoint<'b, u32>,
    visits: &'b [AtomicU32],
}

#[kernel]
fn weigh(offset: u32, Job { input, out, visits }: Job) {
    for (i, out) in out {
        *out = input.values[i] * input.weights[i % 2] + offset;
        visits[0].fetch_add(1, Ordering::Relaxed);
    }
}

#[test]
fn a_struct_of_buffers_is_one_parameter() {
    on_every_device(|device| {
        let values = device.upload(&[1, 2, 3])?;
        let (mut out, mut visits) = (device.zeroed(3)?, device.zeroed(1)?);
        let input = WeightedArgs { values: &values, weights: [10, 100] };
        let job = JobArgs { input, out: &mut out, visits: &mut visits };
        weigh::launch(device, Grid::cover(3), 5, job)?;
        assert_eq!((out.to_vec()?, visits.to_vec()?), (vec![15, 205, 35], vec![3]));
        Ok(())
    });
}

#[test]
fn a_struct_refuses_a_buffer_of_another_device() {
    on_every_device(|device| {
        let values = Device::cpu().upload(&[1])?;
        let input = WeightedArgs { values: &values, weights: [1, 1] };
        let job = JobArgs { input, out: &mut device.zeroed(1)?, visits: &mut device.zeroed(1)? };
        assert_error(weigh::launch(device, Grid::cover(1), 0, job), ErrorKind::WrongDevice, &[]);
        Ok(())
    });
}

#[test]
fn an_unsafe_kernel_takes_pointers() {
    /// # Safety
    ///
    /// Both pointers must reach one element for each thread.
    #[kernel]
    unsafe fn double(from: *const u32, to: *mut u32) {
        let i = thread::global_index();
        // SAFETY: the launch vouches for the lengths, and each thread has its own element.
        unsafe { to.add(i).write(2 * from.add(i).read()) }
    }

    on_every_device(|device| {
        let (from, to) = (device.upload(&[1, 2, 3])?, device.zeroed(3)?);
        // SAFETY: the buffers have three elements, and outlive the launch.
        unsafe { double::launch(device, Grid::new(1, 3), from.as_ptr(), to.as_ptr())? };
        assert_eq!(to.to_vec()?, [2, 4, 6]);
        Ok(())
    });
}

#[test]
fn a_kernel_is_still_a_function() {
    #[kernel]
    fn accumulate_twice(from: &[u32], first: Disjoint<u32>, second: Disjoint<u32>) {
        accumulate(from, first);
        accumulate(from, second);
    }

    on_every_device(|device| {
        let from = device.upload(&[1, 2])?;
        let mut to = device.upload(&[10, 20, 30, 40])?;
        let (mut first, mut second) = to.split_at_mut(2)?;
        accumulate_twice::launch(device, Grid::cover(2), &from, &mut first, &mut second)?;
        assert_eq!(to.to_vec()?, [11, 22, 31, 42]);
        Ok(())
    });
}

#[test]
fn the_device_sees_the_hosts_configuration() {
    #[derive(Clone, Copy, DeviceCopy)]
    struct Checked {
        #[cfg(debug_assertions)]
        _guard: u64,
        value: usize,
    }

    fn facts(checked: Checked) -> [usize; 4] {
        [checked.value, size_of::<Checked>(), cfg!(debug_assertions).into(), cfg!(test).into()]
    }

    #[kernel]
    #[cfg(test)]
    fn report(checked: Checked, out: &[Slot<[usize; 4]>]) {
        out[0].set(facts(checked));
    }

    #[kernel]
    #[cfg(not(test))]
    fn report() {}

    on_every_device(|device| {
        let checked = Checked {
            #[cfg(debug_assertions)]
            _guard: 1,
            value: 2,
        };
        let mut out = device.zeroed(1)?;
        report::launch(device, Grid::new(1, 1), checked, &mut out)?;
        assert_eq!(out.to_vec()?, [facts(checked)]);
        Ok(())
    });
}

#[test]
fn a_field_may_name_its_own_type() {
    trait Holds {
        type Element;
    }

    #[derive(Clone, Copy, DeviceCopy)]
    struct Weights([u32; Self::LEN]);

    impl Weights {
        const LEN: usize = 2;
    }

    #[derive(Clone, Copy, kernite::Globals)]
    struct Settings {
        offsets: [u32; Self::LEN],
    }

    impl Settings {
        const LEN: usize = 3;
    }

    #[derive(KernelArgs)]
    struct Job<'a> {
        weights: Weights,
        values: Disjoint<'a, <Self as Holds>::Element>,
    }

    impl Holds for Job<'_> {
        type Element = u32;
    }

    #[constant]
    static SETTINGS: Settings = Settings { offsets: [0, 0, 100] };

    #[kernel]
    fn weigh(job: Job) {
        for (i, value) in job.values {
            *value = *value * job.weights.0[i] + SETTINGS.offsets[2];
        }
    }

    on_every_device(|device| {
        let mut values = device.upload(&[1, 2])?;
        let job = JobArgs { weights: Weights([3, 4]), values: &mut values };
        weigh::launch(device, Grid::cover(2), job)?;
        assert_eq!(values.to_vec()?, [103, 108]);
        Ok(())
    });
}
