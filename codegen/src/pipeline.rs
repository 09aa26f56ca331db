//! From a crate to its images. Each step is a file.

use std::sync::Once;

use kernite_abi::proof::Step;
use kernite_abi::{CONSTANT_SYMBOL_PREFIX, FingerprintBytes};

use crate::failure::Result;
use crate::frontend::discover;
use crate::frontend::gather::{self, Absences};
use crate::frontend::libraries::Libraries;
use crate::frontend::parts::Parts;
use crate::kernel::{Interface, Kernel, Lowered, Settings};
use crate::llvm::{self, BackEnd, Context, InitializationConfig, Module};
use crate::names;
use crate::passes::panics::Sites;
use crate::passes::*;
use crate::target::{Built, Target, Tools, VENDORS, entry_point};

/// LLVM's process-wide options.
const LLVM_OPTIONS: &[&str] = &[
    // A loop over a local array must unroll for the array to stay in registers.
    "-unroll-threshold=12000",
    "-unroll-full-max-count=128",
    // For a hinted loop whose count `growth` could not tell.
    "-pragma-unroll-full-max-iterations=512",
    // As under nvcc, a mid-sized body is repeated a few times, which spreads its constants' cost.
    "-unroll-partial-threshold=300",
    "-unroll-max-count=8",
    // A GPU's lanes are its threads. `default<O3>` overrides the pass builder's options for this.
    "-vectorize-slp=false",
    "-vectorize-loops=false",
    "-interleave-loops=false",
    // These recast bounds checks as trip counts, which the ranges of the indices no longer decide.
    "-indvars-predicate-loops=false",
    "-disable-lftr",
    // Straight-line strength reduction takes `sext(i + 1)` for `sext(i) + 1`, which breaks `core`'s
    // sorts: llvm/llvm-project#204278, fixed in LLVM 23. Only its counter can turn it off.
    "-debug-counter=slsr-counter=1000000000000000",
];

/// Sets up LLVM for the process. `on_fatal_error` is given an error that it cannot return from.
pub fn configure(on_fatal_error: fn(&str) -> !) {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let parts = InitializationConfig { disassembler: false, ..InitializationConfig::default() };
        BackEnd::initialize_x86(&parts);
        let options = VENDORS.iter().flat_map(|vendor| vendor.initialise(&parts));
        llvm::configure(
            &Vec::from_iter(LLVM_OPTIONS.iter().chain(options).copied()),
            on_fatal_error,
        );
    });
}

/// A context in which passes run as they do in a build.
#[cfg(test)]
pub fn test_context() -> Context {
    configure(|reason| panic!("{reason}"));
    Context::new()
}

/// A call costs a GPU far more than it costs the host, so nearly all are inlined.
const INLINE_THRESHOLD: i32 = 4000;

/// Enough to fold constants, and so to drop what only the host would run.
pub const SIMPLIFY: &str = "ipsccp,globaldce,cgscc(devirt<4>(inline,function(\
    sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg))),globaldce";

/// A crate's kernel instances, and all that they reach.
pub struct Program {
    pub kernels: Vec<Kernel>,
    pub declarations: Vec<(String, FingerprintBytes)>,
    pub parts: Parts,
    absences: Absences,
}

/// Finds the kernels in the `bitcode` of a crate.
pub fn collect(bitcode: &[u8], libraries: &mut Libraries) -> Result<Program> {
    let context = Context::new();
    let module = context.parse_bitcode(bitcode)?;
    let (kernels, mut declarations) = (discover::kernels(&module), discover::declarations(&module));
    let absences = gather::complete(&module, &kernels, libraries, &mut declarations)?;
    declarations.sort();
    declarations.dedup();
    Ok(Program { parts: Parts::split(&module, &kernels)?, kernels, declarations, absences })
}

/// Makes one kernel legal on every GPU, or says why it cannot be.
pub fn lower(program: &Program, kernel: &Kernel, settings: Settings) -> Result<Lowered> {
    let Settings { has_lines, is_optimised } = settings;
    let context = Context::new();
    let module = &extract::kernel(context.open_bitcode(program.parts.with(kernel))?, kernel)?;
    let block = Some(kernel.options.block).filter(|block| block[0] > 0);
    let mut sites = Sites::default();

    callers::drop(module);
    floats::relax(module, &kernel.options);
    maths::redirect(module, &kernel.options);
    host_intrinsics::replace(module)?;
    known_functions::define(module)?;
    panics::inline_location_carriers(module);
    if barriers::may_be_called_indirectly(module) {
        indirect_calls::resolve(module, &mut sites);
    }
    barriers::inline_and_merge(module)?;

    indices::bound(module, block);
    read_ahead::describe_notes(module);
    let can_race = atomics::can_race(module);
    cells::lower(module)?;
    atomics::lower_intrinsics(module);
    native::lower(module, &mut sites)?;
    shared_memory::lower(module)?;
    constants::lower(module);
    let (buffer_offsets, buffers) = buffers::make_parameters(module)?;

    // Indirect calls wait until the formatting of panics, whose functions they could name, is gone.
    loop {
        module.run(SIMPLIFY)?;
        panics::lower(module, &mut sites);
        module.run("function(sroa,instcombine<no-verify-fixpoint>),globaldce")?;
        if !indirect_calls::resolve(module, &mut sites) {
            break;
        }
    }
    module.run("globaldce")?;
    validate::check(module, &program.absences)?;

    let atomics = atomics::summarise(module, can_race);
    panics::drop_if_ruled_out(module);
    atomics::lower_block_scopes(module);
    sorts::remove_recursion(module, &mut sites);
    growth::limit_unrolling(module);
    unroll_hints::attach(module);
    let recursion_bytes = recursion::guard(module, kernel.options.recursion_bytes, &mut sites)?;
    launch_context::pass_as_parameters(module);
    if recursion_bytes.is_some() {
        recursion::set_stack_bases(module)?;
    }
    canonical::order_variables(module);
    let shared_bytes = shared_memory::number(module);
    let (constants, layouts) = constants::number(module, CONSTANT_SYMBOL_PREFIX);
    if !has_lines {
        module.strip_debug_info();
    }
    anonymise::strip(module)?;
    module.verify()?;

    let interface = Interface {
        symbol: format!("{}_", names::plain(&kernel.path.replace("::", "__"))),
        block,
        min_blocks: kernel.options.min_blocks,
        buffers,
        arguments: kernel.arguments,
        constants: layouts,
        recursion_bytes,
        has_lines,
        is_optimised,
    };
    let bitcode =
        if has_lines { line_tables::bitcode(module)? } else { canonical::bitcode(module)? };
    let sites = sites.into_list();
    Ok(Lowered { bitcode, interface, buffer_offsets, constants, shared_bytes, atomics, sites })
}

/// Optimises a kernel once for all targets.
///
/// Rust's iterators need jump threading, which LLVM turns off when it knows the target is a GPU.
pub fn optimise(kernel: &Lowered) -> Result<Vec<u8>> {
    let context = Context::new();
    let module = &context.parse_bitcode(&kernel.bitcode)?;
    maths::link_builtins(module)?;
    module.run_inlining("default<O3>", INLINE_THRESHOLD)?;
    layout::freeze(module);
    Ok(module.to_bitcode())
}

/// An `optimised` kernel, less the branches that `target` never takes.
fn specialised<'c>(context: &'c Context, optimised: &[u8], target: Target) -> Result<Module<'c>> {
    let module = context.parse_bitcode(optimised)?;
    if specialise::to_target(&module, target) {
        module.run_inlining("default<O3>", INLINE_THRESHOLD)?;
        layout::freeze(&module);
    }
    Ok(module)
}

/// Whether the image of an `optimised` kernel for `target` would read ahead.
pub fn reads_ahead(optimised: &[u8], target: Target) -> Result<bool> {
    let Some(bytes) = target.vendor.read_ahead_bytes(target.processor) else { return Ok(false) };
    let context = Context::new();
    let module = specialised(&context, optimised, target)?;
    read_ahead::insert(&module, Some(bytes));
    Ok(read_ahead::is_inserted(&module))
}

/// Makes the image of an `optimised` kernel for `target`.
pub fn emit(optimised: &[u8], lowered: &Lowered, target: Target, tools: &Tools) -> Result<Built> {
    let context = Context::new();
    let module = specialised(&context, optimised, target)?;
    let (kernel, vendor, machine) = (&lowered.interface, target.vendor, target.machine()?);

    native::check_vendor(&module, &lowered.sites, target)?;
    let lengths = read_ahead::length_offsets(&module);
    read_ahead::insert(&module, vendor.read_ahead_bytes(target.processor));
    // The stack is sized for one entry point.
    let wants_proof = kernel.is_optimised && kernel.recursion_bytes.is_none();
    let proof = if wants_proof { proof::add_entry(&module, kernel, &lengths)? } else { None };

    machine.adopt(&module);
    address_spaces::place_variables(&module, kernel);
    entry_point::add(&module, kernel, vendor)?;
    let [intrinsics, operations] = vendor.libraries();
    inline_from(&module, intrinsics)?;
    native::define(&module, operations, target)?;
    atomics::name_scopes(&module, vendor.scopes());
    vendor.legalise(&module);
    module.verify()?;

    module.run_for(&machine, "always-inline")?;
    local_atomics::make_plain(&module, vendor.local_test())?;
    generic_pointers::protect(&module);
    // Knowing each pointer's space first settles the branches that ask for it.
    module.run_for(&machine, "always-inline,function(infer-address-spaces)")?;
    module.run_for(&machine, "default<O3>")?;
    merge_checks::merge(&module, Some(&machine))?;
    vendor.finish(&module, kernel);
    fault_exits::unify(&module, &machine)?;
    products::round_once(&module)?;
    generic_pointers::finish(&module)?;
    wrapped_indices::hide(&module);
    vendor.disguise(&module);
    module.verify()?;

    let stack = stack::Stack::measure(&module, kernel);
    stack.check_variables(target)?;
    let ir = module.to_string();
    let code = vendor.emit(module, &machine, tools);
    stack.check(code.as_ref().ok().map(|code| vendor.usage(code).stack_bytes), target)?;
    let code = code.map_err(|it| native::blame_assembly(it, target))?;
    let code = vendor.stamp(code, target, kernel)?;
    let proof = proof.map(|steps| steps.into_iter().flat_map(Step::to_bytes).collect());
    let [stack_bytes, recursion_bytes] = stack.reserved();
    Ok(Built { code, ir, stack_bytes, recursion_bytes, proof })
}
