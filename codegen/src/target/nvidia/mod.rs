//! NVIDIA GPUs. The image is PTX, which the driver compiles when it loads it.

mod approximations;
mod block_copies;
mod branches;
mod conversions;
mod counts;
mod cycles;
mod differences;
mod faults;
mod guarded_loads;
mod guarded_shifts;
mod installed;
mod last_cases;
mod loop_exits;
mod moves;
mod narrow_stores;
mod negations;
mod opaque;
mod products;
mod promotion;
mod reconvergence;
mod reductions;
mod registers;
mod returns;
mod rotations;
mod saturations;
mod shields;
mod short_forms;
mod signs;
mod staged_stores;
mod stale_indices;
mod store_runs;
#[cfg(test)]
mod tests;
mod text;
mod total_orders;
mod trailing_zeros;
mod usage;
mod warp_loops;
mod whole_warps;
mod wide_indices;
mod widened_shifts;
mod yields;

use kernite_abi::{Language, SM_90A, SMALL_PARAMETER_BYTES, target_code};

use super::{Convention, Facts, Family, Isa, SharedArrays, Target, Usage};
use crate::kernel::Interface;
use crate::llvm::{
    Builder, FileType, InitializationConfig, LlvmTarget, Machine, Module, Opcode, Ordering, Type,
    Value, made,
};
use crate::support::failure::Result;
use crate::support::folders::Tools;

/// Each processor, with the oldest PTX that has it and that CUDA 12.0 or later reads.
const PROCESSORS: &[(&str, u32)] = &[
    ("sm_70", 80),
    ("sm_72", 80),
    ("sm_75", 80),
    ("sm_80", 80),
    ("sm_86", 80),
    ("sm_87", 80),
    ("sm_89", 80),
    ("sm_90", 80),
    ("sm_90a", 80),
    ("sm_100", 86),
    ("sm_103", 88),
    ("sm_110", 90),
    ("sm_120", 87),
    ("sm_121", 88),
];

/// PTX runs on all later GPUs. The other processors' could be too new for such a GPU's driver.
const FAMILY: Family = Family {
    members: &["sm_70", "sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"],
    generic: None,
};

const THREAD_INTRINSICS: [&str; 2] =
    ["llvm.nvvm.read.ptx.sreg.tid.", "llvm.nvvm.read.ptx.sreg.ntid."];

pub struct Nvidia;

impl Isa for Nvidia {
    fn facts(&self) -> &'static Facts {
        &Facts {
            families: &[FAMILY],
            static_shared_bytes: 48 << 10,
            constant_bytes: 64 << 10,
            stack_bytes: 500 << 10,
            intrinsics: include_str!("intrinsics.ll"),
            operations: include_str!("native.ll"),
            block_scope: "block",
            device_scope: "device",
            local_test: "llvm.nvvm.isspacep.local",
            assembly: Language::Ptx,
        }
    }

    fn initialise(&self, parts: &InitializationConfig) -> &'static [&'static str] {
        LlvmTarget::initialize_nvptx(parts);
        &[
            // Shared, constant and local addresses fit in one register.
            "-nvptx-short-ptr",
            // From LLVM 23 on, an atomic `f32` addition is otherwise a loop. LLVM 22 ignores this.
            "-nvptx-allow-ftz-atomics",
        ]
    }

    fn processors(&self) -> Vec<&'static str> {
        PROCESSORS.iter().map(|&(name, _)| name).collect()
    }

    /// These two brought instructions for 16-bit numbers, and for extremes that keep a NaN.
    fn needs_own_image(&self, processor: &str, module: &Module) -> bool {
        let is_new_function = |function: Value| {
            ["f16", "llvm.minimum.", "llvm.maximum."].iter().any(|it| function.name().contains(it))
        };
        let is_short = |ty: Type| {
            ty.scalar().is_float(16) || ty.is_vector_type() && ty.scalar().bits() == Some(16)
        };
        number(processor) == reductions::SINCE && reductions::may_have(module)
            || matches!(processor, "sm_80" | "sm_90")
                && (module.functions().into_iter().any(is_new_function)
                    || module.instructions().into_iter().any(|it| is_short(it.ty())))
    }

    fn extension(&self, processor: &str) -> Option<super::Extension> {
        (processor == "sm_90").then_some(("sm_90a", needs_sm_90a))
    }

    fn has_clusters(&self, processor: &str) -> bool {
        number(processor) >= 90
    }

    fn installed(&self) -> std::result::Result<Vec<String>, String> {
        let newest = |capability| {
            let known = PROCESSORS.iter().rfind(|(name, _)| u32::from(number(name)) <= capability);
            known.map_or_else(|| format!("sm_{capability}"), |&(name, _)| name.into())
        };
        Ok(installed::capabilities()?.into_iter().map(newest).collect())
    }

    fn machine(&self, processor: &str) -> Result<Machine> {
        let (_, version) =
            PROCESSORS.iter().find(|(name, _)| *name == processor).expect("it is listed");
        Machine::for_gpu("nvptx64-nvidia-cuda", processor, &format!("+ptx{version}"))
    }

    fn convention(&self, kernel: &Interface) -> Convention {
        let bounds = kernel.block.map(|[x, y, z]| format!(r#""nvvm.reqntid"="{x},{y},{z}""#));
        let occupancy =
            (kernel.min_blocks > 0).then(|| format!(r#" "nvvm.minctasm"="{}""#, kernel.min_blocks));
        let cluster = (kernel.cluster > 1)
            .then(|| format!(r#" "nvvm.cluster_dim"="{},1,1""#, kernel.cluster));
        Convention {
            name: "ptx_kernel",
            arguments_type: "ptr",
            arguments_attributes: format!(
                r#"byval([{} x i8]) "nvvm.grid_constant""#,
                kernel.arguments.size
            ),
            attributes: bounds.into_iter().chain(occupancy).chain(cluster).collect(),
            metadata: String::new(),
        }
    }

    fn code(&self, processor: &str) -> u32 {
        target_code(kernite_abi::Vendor::Nvidia, number(processor))
    }

    fn warp_size(&self, _: &str) -> usize {
        32
    }

    fn read_ahead_bytes(&self, processor: &str) -> Option<usize> {
        processor.starts_with("sm_90").then_some(2 << 20)
    }

    /// These have 228 KiB, of which each block also takes one.
    fn shared_arrays(&self, processor: &str) -> Option<SharedArrays> {
        matches!(processor, "sm_90" | "sm_90a" | "sm_100" | "sm_103").then_some(SharedArrays {
            thread_bytes: 384,
            block_bytes: 99 << 10,
            processor_bytes: 212 << 10,
            intrinsics: THREAD_INTRINSICS,
        })
    }

    fn takes_reciprocals(&self) -> bool {
        true
    }

    fn register_class(&self, letter: u8) -> char {
        if letter == b'p' { 'l' } else { letter.into() }
    }

    fn legalise(&self, module: &Module, processor: &str) {
        if number(processor) >= reductions::SINCE {
            reductions::fuse(module);
        }
        whole_warps::widen_masks(module);
        block_copies::widen(module);
        for instruction in module.instructions() {
            if matches!(instruction.opcode(), Opcode::AtomicRMW | Opcode::AtomicCmpXchg) {
                let &Facts { block_scope: block, device_scope: device, .. } = self.facts();
                let scope = if instruction.has_scope(block) { block } else { device };
                order_with_fences(instruction, scope);
            }
        }
    }

    fn finish(&self, module: &Module, kernel: &Interface, machine: &Machine) -> Result<()> {
        warp_loops::unroll(module, machine)?;
        last_cases::make_default(module);
        differences::fuse(module);
        conversions::shorten(module);
        trailing_zeros::shorten(module);
        approximations::flush_subnormals(module);
        guarded_loads::flatten(module)?;
        reconvergence::in_each_turn(module)?;
        registers::reallocate(module, kernel);
        products::await_before_faults(module);
        // With hooks, each copy of the fault function would be long, and could wait on its detour.
        if !kernel.has_hooks {
            if kernel.is_optimised {
                yields::hide_checks_of_atomics(module);
            }
            let has_rejoined = loop_exits::separate(module)?;
            faults::keep_warps_whole(module, kernel, has_rejoined);
        }
        staged_stores::stage(module, kernel, self.facts().static_shared_bytes);
        cycles::cut(module);
        promotion::to_words(module)
    }

    fn hide_miscompiles(&self, module: &Module) {
        counts::predicate(module);
        total_orders::shorten(module);
        wide_indices::multiply_words(module);
        wide_indices::separate_comparisons(module);
        guarded_shifts::hide_wide_amounts(module);
        widened_shifts::allow_signed_wrap(module);
        signs::keep_bits_of_nans(module);
        moves::keep_between_spaces(module);
        returns::separate(module);
    }

    fn emit(&self, module: Module, machine: &Machine, _: &Tools) -> Result<Vec<u8>> {
        let ptx = machine.emit(module, FileType::Assembly)?;
        let ptx = shields::insert(&String::from_utf8_lossy(&ptx));
        let ptx = narrow_stores::copy_sources(&short_forms::avoid(&ptx));
        Ok((cycles::rejoin(ptx) + "\0").into_bytes())
    }

    /// Large parameters need PTX 8.1, which a driver for CUDA 12.0 does not read.
    fn stamp(&self, code: Vec<u8>, _: Target, kernel: &Interface) -> Result<Vec<u8>> {
        if kernel.parameter_bytes() <= SMALL_PARAMETER_BYTES {
            return Ok(code);
        }
        Ok(String::from_utf8_lossy(&code).replacen("\n.version 8.0", "\n.version 8.1", 1).into())
    }

    fn usage(&self, code: &[u8]) -> Usage {
        usage::read(code)
    }

    fn file<'a>(&self, code: &'a [u8]) -> (&'static str, &'a [u8]) {
        ("ptx", &code[..code.len() - 1])
    }
}

/// The 90 of `sm_90`.
fn number(processor: &str) -> u16 {
    match processor {
        "sm_90a" => SM_90A,
        _ => processor.trim_start_matches("sm_").parse().expect("it is listed"),
    }
}

fn needs_sm_90a(module: &Module) -> bool {
    let is_specific = |text: String| ["wgmma.", "setmaxnreg."].iter().any(|it| text.contains(it));
    module.instructions().into_iter().filter(|it| it.is_call()).any(|call| {
        call.is_call_to(registers::SPECIFIC) || call.callee().assembly().is_some_and(is_specific)
    })
}

/// The back end drops the ordering of a read-modify-write operation.
fn order_with_fences(operation: Value, scope: &str) {
    use Ordering::{Acquire, AcquireRelease, Release, SequentiallyConsistent as Sequential};
    let orderings = operation.orderings();
    operation.relax();
    let asks = |kinds: &[Ordering]| orderings.iter().any(|ordering| kinds.contains(ordering));
    let fence =
        |at, ordering| made(Builder::before(at).build_fence(ordering, false, "")).set_scope(scope);
    if asks(&[Release, AcquireRelease, Sequential]) {
        fence(operation, if asks(&[Sequential]) { Sequential } else { AcquireRelease });
    }
    if asks(&[Acquire, AcquireRelease, Sequential]) {
        fence(operation.next().expect("it is no terminator"), AcquireRelease);
    }
}
