//! Closures, iterators, enums, `?` and destructors.

use std::cell::{Cell, RefCell};

use kernite::DeviceCopy;
use kernite_tests::conforms;
use kernite_tests::samples::arrays;

#[test]
fn closures_capture_by_reference_and_by_value() {
    fn compose(f: impl Fn(u32) -> u32, g: impl Fn(u32) -> u32) -> impl Fn(u32) -> u32 {
        move |x| g(f(x))
    }

    conforms(arrays::<3>(50, 1000), |[a, b, c]| {
        let mut log = [0; 3];
        let mut record = |value: u32| log[value as usize % 3] += value;
        [a, b, c].into_iter().for_each(&mut record);
        record(compose(|x| x + a, move |x| x * b)(c));
        log
    });
}

#[test]
fn iterator_chains() {
    conforms(arrays::<8>(100, 20), |values| {
        let numbers = || values.iter().copied();
        let squares: u32 = numbers().filter(|n| n % 2 == 1).map(|n| n * n).sum();
        let dot = numbers().zip(numbers().rev().skip(1)).fold(0, |sum, (a, b)| sum + a * b);
        let nested = numbers().flat_map(|n| (0..n).step_by(3)).take_while(|&n| n < 15).count();
        let running = numbers().scan(0, |sum, n| Some(std::mem::replace(sum, *sum + n))).last();
        let cycled = numbers().chain(3..=5).cycle().nth(values[0] as usize);
        let best = numbers().enumerate().max_by_key(|&(_, n)| n);
        let (mut rises, mut rest) = (0, numbers().peekable());
        while let Some(n) = rest.next() {
            rises += u32::from(rest.next_if(|&next| next > n).is_some());
        }
        let product = numbers().try_fold(1_u16, |product, n| product.checked_mul(n as u16));
        (
            squares,
            dot,
            nested,
            running,
            cycled,
            best,
            rises,
            product,
            numbers().rposition(|n| n < 4),
        )
    });
}

#[test]
fn loops_with_labels_and_early_exits() {
    conforms(arrays::<4>(100, 30), |[a, b, c, d]| {
        let mut visits = 0;
        let found = 'search: {
            'rows: for row in 0..a {
                for column in (0..=b).rev() {
                    visits += 1;
                    match row * column {
                        product if product == c * d => break 'search Some((row, column)),
                        0..10 => continue 'rows,
                        100 | 200 | 300.. => break,
                        _ => {}
                    }
                }
            }
            None
        };
        (found, visits)
    });
}

#[derive(Debug, Clone, Copy, DeviceCopy)]
enum Instruction {
    Push(i64),
    Add,
    Divide { round_up: bool },
    Scale(f32, u8),
}

#[derive(Debug, Clone, Copy, PartialEq, DeviceCopy)]
enum Failure {
    Empty,
    Full(i64),
    DivisionByZero { dividend: i64 },
}

#[derive(Default)]
struct Stack {
    values: [i64; 3],
    len: usize,
}

impl Stack {
    fn push(&mut self, value: i64) -> Result<(), Failure> {
        *self.values.get_mut(self.len).ok_or(Failure::Full(value))? = value;
        self.len += 1;
        Ok(())
    }

    fn pop(&mut self) -> Option<i64> {
        self.len = self.len.checked_sub(1)?;
        Some(self.values[self.len])
    }

    fn run(&mut self, instruction: Instruction) -> Result<(), Failure> {
        let mut pop = || self.pop().ok_or(Failure::Empty);
        let value = match instruction {
            Instruction::Push(value) => value,
            Instruction::Add => pop()? + pop()?,
            Instruction::Divide { round_up } => {
                let (divisor, dividend) = (pop()?, pop()?);
                let quotient = dividend.checked_div(divisor);
                quotient.ok_or(Failure::DivisionByZero { dividend })? + i64::from(round_up)
            }
            Instruction::Scale(factor, shift) => ((pop()? as f32 * factor) as i64) << shift,
        };
        self.push(value)
    }
}

#[test]
fn enums_with_data_and_the_question_mark() {
    let decode = |code: u32| match code % 6 {
        0 => Instruction::Add,
        1 => Instruction::Divide { round_up: code > 12 },
        2 => Instruction::Scale(code as f32 / 4.0, 2),
        _ => Instruction::Push(i64::from(code / 6) - 1),
    };
    conforms(arrays::<5>(400, 24).into_iter().map(|codes| codes.map(decode)), |program| {
        let mut stack = Stack::default();
        program.into_iter().try_for_each(|instruction| stack.run(instruction))?;
        stack.pop().ok_or(Failure::Empty)
    });
}

#[test]
fn destructors_run_in_order() {
    struct Noisy<'a>(u32, &'a Cell<u32>);
    impl Drop for Noisy<'_> {
        fn drop(&mut self) {
            self.1.set(self.1.get() * 10 + self.0);
        }
    }

    conforms(0..8, |choice: u32| {
        let log = Cell::new(0);
        {
            let (first, _array) = (Noisy(1, &log), [Noisy(2, &log), Noisy(3, &log)]);
            let slot = RefCell::new((choice & 1 == 0).then(|| Noisy(4, &log)));
            if choice & 2 == 0 {
                drop(first);
            }
            if choice & 4 == 0 {
                *slot.borrow_mut() = Some(Noisy(5, &log));
            }
        }
        log.get()
    });
}

#[test]
fn unions_raw_pointers_and_black_box() {
    union Word {
        whole: u64,
        bytes: [u8; 8],
    }

    conforms(arrays::<4>(30, u32::MAX), |mut values| {
        let word = Word { whole: u64::from(values[0]) << 20 };
        let (start, at) = (values.as_mut_ptr().cast::<u8>(), values[1] as usize % 8);
        // SAFETY: the eight bytes are inside `values`, and any bits suit all of these types.
        unsafe {
            let unaligned = start.add(at).cast::<u64>();
            unaligned.write_unaligned(unaligned.read_unaligned() ^ word.whole);
            (std::hint::black_box(values), word.bytes[at], start.add(at).read_volatile())
        }
    });
}

/// rustc 1.95 makes an endless loop of this at `opt-level` 3, so the host must not run it.
#[test]
#[ignore = "needs a GPU"]
fn a_crc_in_a_nest_of_loops() {
    use kernite::prelude::*;

    #[kernel]
    fn nest(rounds: usize, values: Disjoint<u64>) {
        for (_, value) in values {
            let mut crc = *value;
            for _ in 0..rounds {
                if crc >= 1 << 63 {
                    continue;
                }
                'outer: for _ in 0..rounds {
                    for step in 0_u64..3 {
                        for _ in 0..8 {
                            crc = if crc & 1 != 0 { crc >> 1 ^ !0xff_ffff } else { crc >> 1 };
                        }
                        if step & 64 == 0 {
                            continue 'outer;
                        }
                    }
                }
            }
            *value = crc;
        }
    }

    kernite_tests::on_every_gpu(|device| {
        let mut values = device.upload(&[5])?;
        nest::launch(device, Grid::new(1, 1), 3, &mut values)?;
        assert_eq!(values.to_vec()?, [288239172244733944]);
        Ok(())
    });
}
