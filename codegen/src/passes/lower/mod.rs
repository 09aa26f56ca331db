//! Makes one kernel legal on every GPU, or says why it cannot be.
//!
//! The result holds no name or line that does not change its meaning, and images are cached by it.

pub mod anonymise;
pub mod atomics;
pub mod barriers;
mod buffers;
mod callers;
pub mod canonical;
mod cells;
mod constants;
pub mod extract;
pub mod floats;
mod grid_barrier;
mod growth;
mod host_equivalents;
pub mod host_intrinsics;
pub mod indices;
pub mod indirect_calls;
mod iterators;
mod launch_context;
pub mod line_tables;
mod maths;
pub mod native;
pub mod panics;
mod places;
mod recursion;
mod roles;
pub mod shared_memory;
mod sorts;
pub mod unroll_hints;
mod validate;
mod wrapping;

use kernite_abi::CONSTANT_SYMBOL_PREFIX;

use self::panics::Sites;
use super::import::gather::Absences;
use super::import::known_functions;
use crate::kernel::{Interface, Kernel, Lowered, Settings};
use crate::llvm::Module;
use crate::support::failure::Result;
use crate::support::names;

/// Enough to fold constants, and so to drop what only the host would run.
///
/// Jumps are threaded first, or each iterator's step would become a `select` that no loop is rid of.
pub const SIMPLIFY: &str = "ipsccp,globaldce,cgscc(devirt<4>(inline,function(\
    sroa,early-cse,instcombine<no-verify-fixpoint>,jump-threading,simplifycfg))),globaldce";

/// `program` holds the kernel among others.
pub fn run(
    program: Module,
    kernel: &Kernel,
    absences: &Absences,
    settings: Settings,
) -> Result<Lowered> {
    let (module, mut sites) = (&extract::kernel(program, kernel)?, Sites::default());
    let Settings { has_lines, is_optimised } = settings;
    let symbol = format!("{}_", names::plain(&kernel.path.replace("::", "__")));
    passes! { module, format!("{symbol}.lower");
        callers::drop(module);
        let has_hooks = roles::place_hooks(module, kernel.options.cluster);
        let wraps_pointers = wrapping::moves_pointers(module);
        floats::relax(module, &kernel.options);
        maths::redirect(module, &kernel.options);
        host_intrinsics::replace(module)?;
        known_functions::define(module)?;
        panics::inline_location_carriers(module);
        if barriers::may_be_called_indirectly(module) {
            indirect_calls::resolve(module, &mut sites);
        };

        barriers::mark_convergent(module);
        barriers::merge(module)?;
        growth::limit_inlining(module);
        module.run("always-inline,globaldce")?;
        // rustc may have inlined one copy of a call and not the other.
        barriers::merge(module)?;
        roles::refuse_barriers(module)?;
        module.run("function(sroa)")?;
        floats::choose_products(module);
        iterators::reshape(module)?;

        indices::bound(module, kernel.block());
        indices::describe_extents(module);
        let can_race = atomics::can_race(module);
        cells::lower(module)?;
        atomics::lower_intrinsics(module);
        native::lower(module, &mut sites)?;
        shared_memory::lower(module)?;
        constants::lower(module);
        let (buffer_offsets, buffers) = buffers::make_parameters(module)?;
        growth::cold::keep_calls(module);

        // Indirect calls wait until the formatting of panics, whose functions they could name, is gone.
        loop {
            module.run(SIMPLIFY)?;
            panics::lower(module, &mut sites);
            module.run("function(sroa,instcombine<no-verify-fixpoint>),globaldce")?;
            if !indirect_calls::resolve(module, &mut sites) {
                break;
            }
        };
        module.run("globaldce")?;
        validate::check(module, absences)?;
        // Operators that are functions, such as those of references, have been inlined by now.
        floats::choose_products(module);

        let atomics = atomics::summarise(module, can_race);
        panics::drop_if_ruled_out(module);
        let has_grid_barrier = grid_barrier::lower(module, kernel.block())?;
        atomics::lower_block_scopes(module);
        sorts::remove_recursion(module, &mut sites);
        growth::limit_unrolling(module);
        growth::cold::keep_loops(module);
        unroll_hints::attach(module);
        let recursion_bytes = recursion::guard(module, kernel.options.recursion_bytes, &mut sites)?;
        launch_context::pass_as_parameters(module);
        if recursion_bytes.is_some() {
            recursion::set_stack_bases(module);
        };

        canonical::order_variables(module);
        let shared_bytes = shared_memory::number(module);
        let (constants, layouts) = constants::number(module, CONSTANT_SYMBOL_PREFIX);
        let sites = sites.into_list();
        let (site_lines, places) = (places::of_sites(module, &sites), places::number(module));
        if !has_lines {
            module.strip_debug_info();
        };
        anonymise::strip(module)?;
    }
    module.verify()?;

    let interface = Interface {
        symbol,
        block: kernel.block(),
        min_blocks: kernel.options.min_blocks,
        cluster: kernel.options.cluster,
        has_hooks,
        has_grid_barrier,
        buffers,
        buffer_offsets,
        arguments: kernel.arguments,
        constants: layouts,
        recursion_bytes,
        wraps_pointers,
        has_lines,
        is_optimised,
    };
    let bitcode =
        if has_lines { line_tables::bitcode(module)? } else { canonical::bitcode(module)? };
    let has_native = has_hooks || native::has_assembly(module);
    Ok(Lowered {
        bitcode,
        interface,
        constants,
        shared_bytes,
        atomics,
        has_native,
        sites,
        site_lines,
        places,
    })
}
