//! Fills in the statics in which crates remember what the CPU's features made them choose.
//!
//! `memchr` keeps a function in one, and `crc32fast` a number. They would be refused as mutable.
//! A static counts as such a cache only if all of this holds:
//! - it is only loaded and stored, and the host uses it nowhere else than kernels do;
//! - with no features, each store is of one constant;
//! - that is not so with unknown features, or else it starts as a function that replaces itself.

use std::collections::{HashMap, HashSet};

use super::{gather, host_features};
use crate::analysis::panics;
use crate::llvm::{AttributeLoc, Builder, Context, Module, Opcode, Value};
use crate::support::failure::Result;

/// A line and a column. Functions will not do, as rustc inlines them in one crate and not another.
type Spot = (u32, u32);

/// What a crate does with its statics, which is more than its kernels reach.
pub struct Uses(HashMap<String, HashSet<Spot>>);

enum Constant {
    Number { bits: usize, value: usize },
    Function(String),
}

impl Uses {
    pub fn of_crate(module: &Module) -> Self {
        let variables = module.variables().into_iter().filter(|it| it.is_mutable());
        Self(variables.map(|it| (it.name(), spots(it))).collect())
    }

    fn are_all_in_kernels(&self, variable: Value, libraries: &[Vec<u8>]) -> Result<bool> {
        // Linking gives a suffix to a second copy.
        let (copy, context) = (variable.name(), Context::new());
        let name = copy.rsplit_once('.').filter(|it| it.1.parse::<u32>().is_ok());
        let name = name.map_or(&*copy, |(name, _)| name);
        let mut all = self.0.get(name).cloned().unwrap_or_default();
        for bitcode in libraries {
            if context.open_bitcode(bitcode)?.variable(name).is_some() {
                all.extend(
                    context.parse_bitcode(bitcode)?.variable(name).into_iter().flat_map(spots),
                );
            }
        }
        Ok(all.is_subset(&spots(variable)))
    }
}

fn spots(variable: Value) -> HashSet<Spot> {
    let spot = |user: Value| {
        let frames = if user.is_instruction() { user.frames() } else { Vec::new() };
        let location = panics::user_location(frames.into_iter().map(|frame| frame.location));
        (location.line, location.column)
    };
    variable.users().into_iter().map(spot).collect()
}

/// Whether `variable` must keep its value until [`fill`] has seen it.
pub fn may_be_cache<'c>(module: &Module<'c>, variable: Value<'c>) -> bool {
    variable.is_mutable()
        && !variable.is_declaration()
        && !variable.as_global().is_thread_local()
        && module.size_of(variable.value_type()) <= size_of::<usize>()
}

/// Has the CPU report no features, and gives each cache the value that it then comes to hold.
/// Returns whether there was one.
pub fn fill(module: &Module, uses: &Uses, libraries: &[Vec<u8>]) -> Result<bool> {
    let candidates = || {
        let is_direct = |it: &Value| it.users().into_iter().all(Value::is_instruction);
        module.variables().into_iter().filter(|&it| may_be_cache(module, it)).filter(is_direct)
    };
    let with_features = candidates().next().map(|_| module.to_bitcode());
    host_features::report_none(module);
    let names: Vec<_> = candidates().map(Value::name).collect();
    let Some(with_features) = with_features.filter(|_| !names.is_empty()) else { return Ok(false) };

    let mut caches = stored_constants(&module.to_bitcode(), &names)?;
    let variable = |name: &str| module.variable(name).expect("it is a candidate");
    let others = Vec::from_iter(caches.keys().filter(|it| !replaces_itself(variable(it))).cloned());
    for name in stored_constants(&with_features, &others)?.keys() {
        caches.remove(name);
    }
    let mut is_filled = false;
    for name in &names {
        if let Some(constant) = caches.get(name)
            && uses.are_all_in_kernels(variable(name), libraries)?
        {
            make_local(module, variable(name), constant);
            is_filled = true;
        }
    }
    Ok(is_filled)
}

fn replaces_itself(variable: Value) -> bool {
    let mut first = Vec::new();
    variable.initializer().into_iter().for_each(|value| value.collect_symbols(&mut first));
    variable.users().into_iter().any(|user| first.contains(&user.function()))
}

/// Those of the variables `names` that are only loaded, and stored with one constant.
fn stored_constants(bitcode: &[u8], names: &[String]) -> Result<HashMap<String, Constant>> {
    if names.is_empty() {
        return Ok(HashMap::new());
    }
    let context = Context::new();
    let module = context.parse_bitcode(bitcode)?;
    let users = names.iter().flat_map(|name| module.variable(name)).flat_map(Value::users);
    let roots = users.map(|user| user.function().name()).chain(names.iter().cloned());
    gather::export(&module, &roots.collect());
    for function in module.definitions() {
        function.remove_attributes(AttributeLoc::Function, &["noinline", "cold"]);
    }
    module.run_inlining("default<O2>", 1000)?;

    let constant = |variable: Value| {
        let mut writes = variable.users();
        writes.retain(|user| user.opcode() != Opcode::Load);
        let value = writes.first()?.operand(0);
        if writes.iter().any(|it| it.opcode() != Opcode::Store || it.operand(0) != value) {
            return None;
        }
        let size = module.size_of(value.ty());
        match value.as_int() {
            _ if size != module.size_of(variable.value_type()) => None,
            Some(value) => Some(Constant::Number { bits: 8 * size, value }),
            None => value.is_function().then(|| Constant::Function(value.name())),
        }
    };
    let found = names.iter().filter_map(|it| Some((it.clone(), constant(module.variable(it)?)?)));
    Ok(found.collect())
}

/// Gives each function that uses `variable` a copy of its own, which holds `constant`.
fn make_local<'c>(module: &Module<'c>, variable: Value<'c>, constant: &Constant) {
    let value = match constant {
        &Constant::Number { bits, value } => module.context.int(bits).constant(value),
        Constant::Function(name) => module.function(name).expect("LLVM invents no function"),
    };
    let mut copies = HashMap::new();
    for user in variable.users() {
        let copy = *copies.entry(user.function()).or_insert_with_key(|&function| {
            host_features::note_question(function);
            let builder = Builder::before(function.first_instruction());
            let copy = builder.alloca(value.ty(), variable.align());
            Builder::before(copy.skip_allocas()).store(value, copy, variable.align());
            copy
        });
        for index in (0..user.operand_count()).filter(|&index| user.operand(index) == variable) {
            user.set_operand(index, copy);
        }
    }
    variable.erase();
}
