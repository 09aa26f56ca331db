//! C++ kernels and ready images beside Rust kernels.

use kernite::prelude::*;
use kernite::{Binary, ErrorKind, Program, Result, Source, args};
use kernite_tests::{assert_error, on_every_gpu};

use crate::common::{add, slow_copy};

const TEXT: &str = r#"
#include "line.h"
__constant__ unsigned TABLE[3];
extern "C" __global__ void apply(const unsigned* in, Line line, unsigned* out) {
    unsigned i = threadIdx.x;
    out[i] = in[i] * line.slope + line.offset + TABLE[i] + BONUS;
}
namespace demo {
template <int P, int Q> __global__ void digits(unsigned* out) { out[0] = 10 * P + Q; }
}
"#;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Line {
    offset: u8,
    slope: u64,
}

fn source() -> Source {
    let header = "struct Line { unsigned char offset; unsigned long long slope; };";
    let source = Source::new("apply.cu", TEXT).header("line.h", header).define("BONUS", 1000_usize);
    source.expose("demo::digits<7, 8>").cache_in(None)
}

fn compile(device: &Device) -> Result<Program> {
    // SAFETY: nothing runs when the program is loaded.
    unsafe { Program::compile(device, &source()) }
}

fn load(device: &Device, code: &[u8]) -> Result<Program> {
    // SAFETY: the tests' images run nothing when they are loaded.
    unsafe { Program::load(device, &Binary::new(code)) }
}

#[test]
#[ignore = "needs a GPU and its C++ compiler"]
fn cpp_shares_buffers_streams_and_graphs_with_rust() {
    on_every_gpu(|device| {
        let (mut program, first, second) =
            (compile(device)?, device.new_stream()?, device.new_stream()?);
        let (source, mut input, mut out) =
            (device.upload(&[1, 2])?, device.zeroed(2)?, device.zeroed::<u32>(2)?);
        let (apply, line) = (program.function("apply")?, Line { offset: 5, slope: 10 });
        program.variable::<u32>("TABLE")?.write(&[100, 200, 300])?;
        slow_copy(&first, &source, &mut input)?;
        // SAFETY: these are the kernel's parameters, with an element for each thread.
        let launch = |queue: &dyn kernite::Queue, out: &mut Buffer<u32>| unsafe {
            apply.launch(queue, Grid::new(1, 2), args![&input, line, out])
        };
        launch(&second, &mut out)?;
        program.variable::<u32>("TABLE")?.view_mut(..2)?.copy_from(&source)?;
        add::launch(&first, Grid::cover(2), 1, &mut out)?;
        assert_eq!(out.to_vec()?, [1116, 1226]);
        assert_eq!(program.variable::<u32>("TABLE")?.to_vec()?, [1, 2, 300]);

        let graph = device.capture(|graph| launch(graph, &mut out))?;
        drop((program, apply));
        graph.launch(device)?;
        assert_eq!(out.to_vec()?, [1016, 1027]);
        Ok(())
    });
}

#[test]
#[ignore = "needs a GPU and its C++ compiler"]
fn names_are_found_or_refused() {
    on_every_gpu(|device| {
        let (mut program, mut out) = (compile(device)?, device.zeroed::<u32>(1)?);
        let digits = program.function(" demo::digits<7,8>")?;
        assert!(digits.resources().registers > 0 && digits.occupancy(|_| 0)?.min_blocks > 0);
        // SAFETY: the kernel writes one element.
        unsafe {
            digits.launch(device, Grid::new(1, 1), args![&mut out])?;
            assert_error(
                digits.launch(device, Grid::new(1, 1025), args![&mut out]),
                ErrorKind::InvalidLaunch,
                &[],
            );
            assert_error(
                digits.launch(&Device::cpu(), Grid::new(1, 1), args![&mut out]),
                ErrorKind::WrongDevice,
                &[],
            );
        }
        assert_eq!(out.to_vec()?, [78]);
        for name in ["digits", "", "a\0b"] {
            assert_error(program.function(name), ErrorKind::NotFound, &[name, "expose"]);
        }
        assert_error(program.variable::<u32>("TABEL"), ErrorKind::NotFound, &["TABEL"]);
        assert_error(program.variable::<u64>("TABLE"), ErrorKind::OutOfRange, &["12 bytes", "u64"]);
        Ok(())
    });
}

#[test]
#[ignore = "needs a GPU"]
fn ready_images_load_and_broken_ones_do_not() {
    on_every_gpu(|device| {
        let kernel = add::kernel().info().unwrap();
        let image =
            kernel.images().filter(|image| image.target()[..2] == device.info().target()[..2]);
        let image = image.min_by_key(|image| image.target() != device.info().target()).unwrap();
        let code = image.text().map_or(image.code(), str::as_bytes);
        let suffix = if cfg!(debug_assertions) { "" } else { "proved" };
        let function = load(device, code)?.function(&format!("{}{suffix}", kernel.symbol()))?;
        assert_eq!(function.resources(), add::kernel().resources(device)?);

        for broken in [&code[..code.len() - 20], b"", b"no image"] {
            let error = load(device, broken).unwrap_err();
            assert!(error.to_string().contains("cannot load the program"), "{error}");
        }
        device.self_test()
    });
}

#[test]
fn the_cpu_runs_no_program() {
    assert_error(compile(&Device::cpu()), ErrorKind::Unsupported, &["GPU"]);
    assert_error(load(&Device::cpu(), b""), ErrorKind::Unsupported, &["GPU"]);
}
