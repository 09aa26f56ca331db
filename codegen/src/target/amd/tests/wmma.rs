//! Runs `wmma.ll` on the host, with a model of the unit that follows AMD's tables of its registers.

use std::array;
use std::cell::RefCell;
use std::collections::HashMap;

use crate::passes::tests::run_on_host;
use crate::target::options::test_context;

/// The lanes run one by one, and see what the others offered when they last ran.
#[derive(Default)]
struct Wave {
    is_gfx11: bool,
    lane: u32,
    step: usize,
    offers: HashMap<(usize, u32), u32>,
    products: [[f32; 8]; 32],
}

thread_local!(static WAVE: RefCell<Wave> = RefCell::default());

/// A word stands for the two entries of a line at the depths `2 * pair` and `2 * pair + 1`.
fn word(factor: u32, line: u32, pair: u32) -> u32 {
    (factor + 7 * line * line + 13 * pair + line * pair * pair * factor) % 101
}

extern "C" fn start(turn: u32, factors: &mut [u32; 8]) -> u32 {
    let (lane, line, pair) = (turn % 32, turn % 32 / 4, turn % 4);
    WAVE.with_borrow_mut(|wave| (wave.lane, wave.step) = (lane, 0));
    *factors = array::from_fn(|n| match n as u32 {
        n @ ..4 => word(1, line + n % 2 * 8, pair + n / 2 * 4),
        n => word(2, line + n / 2 % 2 * 8, pair + n % 2 * 4),
    });
    lane
}

extern "C" fn permute(address: u32, offer: u32) -> u32 {
    WAVE.with_borrow_mut(|wave| {
        wave.step += 1;
        wave.offers.insert((wave.step, wave.lane), offer);
        wave.offers.get(&(wave.step, address / 4)).copied().unwrap_or(0)
    })
}

extern "C" fn unit(a: &[u32; 8], b: &[u32; 8], sums: &mut [f32; 8]) {
    let (is_gfx11, half, column) = WAVE.with_borrow(|it| (it.is_gfx11, it.lane / 16, it.lane % 16));
    let entry = |words: &[u32; 8], line: u32, n: u32| match is_gfx11 {
        true => permute(4 * (line + 16 * half), words[n as usize]),
        false => permute(4 * (line + n / 4 * 16), words[n as usize % 4]),
    };
    *sums = array::from_fn(|n| {
        let row = if is_gfx11 { 2 * n as u32 + half } else { 8 * half + n as u32 };
        (0..8).map(|n| entry(a, row, n) * entry(b, column, n)).sum::<u32>() as f32
    });
}

extern "C" fn finish(product: &[f32; 8]) {
    WAVE.with_borrow_mut(|wave| wave.products[wave.lane as usize] = *product);
}

/// `wmma.ll` for the processor with the code `target`, with the functions above as its hardware.
fn program(target: u32) -> String {
    let (library, _) = include_str!("../wmma.ll").split_once("define <8 x float> @unit").unwrap();
    let address = |function: *const ()| format!("inttoptr (i64 {} to ptr)", function as usize);
    let [start, permute, unit, finish] =
        [start as _, permute as _, unit as _, finish as _].map(address);
    let loads = (0..8).map(|n| format!("%w{n} = extractelement <8 x i32> %words, i32 {n}\n"));
    let words = Vec::from_iter((0..8).map(|n| format!("i32 %w{n}"))).join(", ");
    let (loads, sums) = (String::from_iter(loads), format!("{{ {} }}", ["float"; 8].join(", ")));
    library
        .replace("@llvm.amdgcn.ds.bpermute", &permute)
        .replace("call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)", "load i32, ptr @lane")
        + &format!(
            "@lane = global i32 0
            define i32 @kernite.target() {{ ret i32 {target} }}
            define <8 x float> @unit(i1, i1, <8 x i32> %a, <8 x i32> %b) {{
                %a.cell = alloca <8 x i32>
                %b.cell = alloca <8 x i32>
                %cell = alloca <8 x float>
                store <8 x i32> %a, ptr %a.cell
                store <8 x i32> %b, ptr %b.cell
                call void {unit}(ptr %a.cell, ptr %b.cell, ptr %cell)
                %sums = load <8 x float>, ptr %cell
                ret <8 x float> %sums
            }}
            define i64 @run(i64 %turn) {{
                %cell = alloca <8 x i32>
                %narrow = trunc i64 %turn to i32
                %lane = call i32 {start}(i32 %narrow, ptr %cell)
                store i32 %lane, ptr @lane
                %words = load <8 x i32>, ptr %cell
                {loads}
                %product = call {sums} @kernite.native.wmma_f16({words})
                store {sums} %product, ptr %cell
                call void {finish}(ptr %cell)
                ret i64 0
            }}"
        )
}

#[test]
fn each_lane_gets_its_entries_of_the_product() {
    let expected: [[f32; 8]; 32] = array::from_fn(|lane| {
        array::from_fn(|n| {
            let (row, column) = (lane / 4 + n / 2 % 2 * 8, lane % 4 * 2 + n % 2 + n / 4 * 8);
            let term = |pair| word(1, row as u32, pair) * word(2, column as u32, pair);
            (0..8).map(term).sum::<u32>() as f32
        })
    });
    for number in [0x1100, 0x1201] {
        WAVE.set(Wave { is_gfx11: number == 0x1100, ..Wave::default() });
        let target = kernite_abi::target_code(kernite_abi::Vendor::Amd, number);
        // Each round settles one more exchange: into the unit, within it, and out of it.
        run_on_host(test_context().parse_text(&program(target)).unwrap(), 0..4 * 32);
        assert_eq!(WAVE.take().products, expected, "gfx{number:x}");
    }
}
