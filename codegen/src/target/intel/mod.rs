//! Intel GPUs. The image is SPIR-V for OpenCL, which the driver compiles for the GPU at hand.
//!
//! The toolchain's LLVM has no back end for it, so this folder is one: `emit` lists its passes.

mod barriers;
mod data;
mod divergence;
mod exits;
mod expansions;
mod layout;
mod parameters;
mod pauses;
mod products;
mod recursion;
mod schedule;
mod shields;
#[cfg(test)]
mod tests;
mod writer;

use kernite_abi::spirv::{self, Image};
use kernite_abi::{Language, Vendor, target_code};

use super::{Convention, Facts, Family, Isa, Target, Usage};
use crate::kernel::Interface;
use crate::llvm::{AttributeLoc, InitializationConfig, Machine, Module, Value};
use crate::support::failure::{Failure, Result};
use crate::support::folders::Tools;

/// The host's layout. Pointers have 64 bits in every address space.
const DATA_LAYOUT: &str = "e-i64:64-i128:128-n16:32:64";

/// The attributes of each entry point: the sides of its block, if it has one, and the size of its packed arguments.
const BLOCK: &str = "kernite-block";
const ARGUMENT_BYTES: &str = "kernite-argument-bytes";

/// The scope of an atomic among the threads of one block.
const BLOCK_SCOPE: &str = "workgroup";

/// LLVM answers this where it knows the pointer's space.
const LOCAL_TEST: &str = "llvm.nvvm.isspacep.local";

pub struct Intel;

impl Isa for Intel {
    fn facts(&self) -> &'static Facts {
        &Facts {
            families: &[Family { members: &[spirv::TARGET], generic: None }],
            static_shared_bytes: 64 << 10,
            constant_bytes: usize::MAX,
            stack_bytes: 500 << 10,
            intrinsics: concat!(include_str!("../lockstep.ll"), include_str!("intrinsics.ll")),
            operations: "",
            block_scope: BLOCK_SCOPE,
            device_scope: "device",
            local_test: LOCAL_TEST,
            // No assembly has this language, so all is another vendor's.
            assembly: Language::Named,
        }
    }

    fn initialise(&self, _: &InitializationConfig) -> &'static [&'static str] {
        &[]
    }

    fn processors(&self) -> Vec<&'static str> {
        vec![spirv::TARGET]
    }

    fn needs_own_image(&self, _: &str, _: &Module) -> bool {
        false
    }

    fn refuses_at_launch(&self) -> bool {
        true
    }

    fn installed(&self) -> std::result::Result<Vec<String>, String> {
        Err("`native` looks for no Intel GPU, whose target is `spirv`".into())
    }

    /// It emits nothing. LLVM needs some GPU's machine to infer address spaces, and to know that threads diverge.
    fn machine(&self, _: &str) -> Result<Machine> {
        Machine::for_gpu("nvptx64-unknown-unknown", "sm_70", "")
    }

    fn convention(&self, kernel: &Interface) -> Convention {
        let size = kernel.arguments.size;
        let (arguments_type, passing) = if parameters::is_indirect(kernel) {
            ("ptr addrspace(1)", "noalias".into())
        } else {
            ("ptr addrspace(5)", format!("byval([{size} x i8])"))
        };
        let block = kernel.block.map(|[x, y, z]| format!("{x},{y},{z}")).unwrap_or_default();
        Convention {
            name: "spir_kernel",
            arguments_type,
            arguments_attributes: format!("{passing} readonly dereferenceable({size})"),
            attributes: format!(r#""{BLOCK}"="{block}" "{ARGUMENT_BYTES}"="{size}""#),
            metadata: String::new(),
        }
    }

    fn code(&self, _: &str) -> u32 {
        target_code(Vendor::Intel, 0)
    }

    fn warp_size(&self, _: &str) -> usize {
        spirv::WARP_SIZE
    }

    fn read_ahead_bytes(&self, _: &str) -> Option<usize> {
        None
    }

    fn register_class(&self, _: u8) -> char {
        unreachable!("no assembly is written for SPIR-V")
    }

    fn legalise(&self, module: &Module, _: &str) {
        let layout = inkwell::targets::TargetData::create(DATA_LAYOUT);
        module.set_data_layout(&layout.get_data_layout());
    }

    fn finish(&self, module: &Module, kernel: &Interface, _: &Machine) -> Result<()> {
        // The writer has no line tables, and code is about to move between functions.
        module.strip_debug_info();
        parameters::read_buffers_from_arguments(module, kernel)?;
        parameters::copy_values(module);
        recursion::remove(module, kernel.recursion_bytes)
    }

    fn hide_miscompiles(&self, _: &Module) {}

    fn emit(&self, module: Module, machine: &Machine, _: &Tools) -> Result<Vec<u8>> {
        exits::return_instead(&module);
        barriers::keep_blocks_whole(&module)?;
        // Intel's runtime for CPUs has run a loop with a barrier and two ways in wrongly.
        module.run_for(
            machine,
            "function(expand-reductions,scalarizer,lower-switch,fix-irreducible,dce)",
        )?;
        products::fuse(&module);
        schedule::interleave_sums(&module);
        expansions::expand(&module)?;
        shields::insert(&module);
        module.verify()?;
        writer::write(&module)
    }

    fn stamp(&self, code: Vec<u8>, _: Target, _: &Interface) -> Result<Vec<u8>> {
        Ok(code)
    }

    fn file<'a>(&self, code: &'a [u8]) -> (&'static str, &'a [u8]) {
        ("spv", parse(code).code)
    }

    fn usage(&self, code: &[u8]) -> Usage {
        Usage { registers: "set by the driver".into(), stack_bytes: parse(code).stack_bytes }
    }
}

fn parse(code: &[u8]) -> Image<'_> {
    Image::parse(code).expect("the writer made it")
}

fn is_entry_point(function: Value) -> bool {
    function.has_attribute(BLOCK)
}

/// The numbers in one of the attributes of an entry point.
fn numbers(entry_point: Value, name: &str) -> Vec<usize> {
    let attribute =
        entry_point.attribute(AttributeLoc::Function, name).expect("it was declared so");
    attribute.get_string_value().to_string_lossy().split(',').flat_map(str::parse).collect()
}

/// The refusal of a kernel that has `what`.
fn unsupported(what: impl std::fmt::Display) -> Failure {
    let help = "run it on another device, and please report it with the kernel's source";
    Failure::refuse(format!("has {what}, which Kernite cannot write as SPIR-V"), help)
}
