//! A quick check that a device, its driver and the program's images work together.

use kernite_abi::{DEFAULT_RECURSION_BYTES, Descriptor, Options};

use crate::backend::cpu::looping::loop_over_threads;
use crate::host::launch::param::{PackedSlice, Param};
use crate::host::launch::{describe, launch};
use crate::{Device, Disjoint, Error, ErrorKind, Grid, Result};

/// Several blocks, the last of them not full.
const LEN: u32 = 1000;

type Values = Disjoint<'static, u32>;

enum SelfTest {}

#[inline]
fn scramble(index: usize, value: u32) -> u32 {
    value.wrapping_mul(0x9e37_79b9).wrapping_add(index as u32)
}

/// What `#[kernel]` would write. In this crate the macro takes only generic kernels.
#[inline]
unsafe fn entry(packed: &PackedSlice) {
    // SAFETY: this is the launch's one argument, which each thread unpacks once.
    for (index, value) in unsafe { Values::unpack(packed) } {
        *value = scramble(index, *value);
    }
}

#[inline]
unsafe fn entry_loop(packed: &PackedSlice) {
    // SAFETY: the CPU device calls this with the launch's argument.
    unsafe { loop_over_threads(entry, packed) }
}

impl Device {
    /// Allocates, copies, launches a small kernel, and compares its results with the host's.
    ///
    /// The kernel is compiled with the calling crate, so this also tests `KERNITE_TARGETS`. A crate
    /// with no kernel of its own needs [`embed_kernels!`](crate::embed_kernels).
    #[inline]
    pub fn self_test(&self) -> Result<()> {
        const OPTIONS: Options = Options {
            min_blocks: 0,
            cluster: 1,
            block: [0; 3],
            recursion_bytes: DEFAULT_RECURSION_BYTES,
            exact: false,
            fast_math: false,
        };
        run(
            self,
            const { &describe::<SelfTest, (), (), _, ()>([entry, entry_loop], 0, "", OPTIONS) },
        )
    }
}

fn run(device: &Device, descriptor: &'static Descriptor) -> Result<()> {
    let input: Vec<u32> = (0..LEN).map(|n| !n).collect();
    let stream = device.new_stream()?;
    let mut values = device.zeroed::<u32>(input.len())?;
    stream.copy(&*device.upload(&input)?, &mut values)?;
    let (grid, arguments) = (Grid::cover(input.len()), (&mut values,));
    // SAFETY: the argument is that of `entry`.
    unsafe {
        launch::<(Values,), _, _, _>(&stream, grid, descriptor, (arguments, ()), |it, ()| it.0)?
    };

    for (index, (found, input)) in values.to_vec()?.into_iter().zip(input).enumerate() {
        let expected = scramble(index, input);
        if found != expected {
            let message = format!(
                "{device} failed its self-test: element {index} is {found:#x}, not {expected:#x}"
            );
            return device.report(Err(Error::new(ErrorKind::Driver, message)));
        }
    }
    Ok(())
}
