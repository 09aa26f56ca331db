//! Gives the maths functions their bodies, which leaves calls to the hardware's approximations.

use std::collections::HashMap;

use crate::analysis::dominance::Dominators;
use crate::analysis::flow::Flow;
use crate::analysis::maths::PREFIX;
use crate::llvm::{Builder, Module, Type, Value};
use crate::passes::import;
use crate::passes::lower::anonymise;
use crate::support::failure::Result;
use crate::transforms::edits::mark_pure;
use crate::transforms::libraries::define_from;

const BUILTINS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/builtins.bc"));

pub fn link(module: &Module) -> Result<()> {
    pair_sines(module);
    let is_builtin =
        |function: &Value| function.is_declaration() && function.name().starts_with(PREFIX);
    if module.functions().iter().any(is_builtin) {
        define_from(module, module.context.open_bitcode(BUILTINS)?)?;
        import::remove_host_code(module)?;
        anonymise::strip(module)?;
        module.functions().into_iter().filter(is_builtin).for_each(mark_pure);
    }
    Ok(())
}

/// Makes one call of the sine and the cosine of an angle. Once inlined, they would each reduce it.
fn pair_sines(module: &Module) {
    let mut dominators = HashMap::new();
    for suffix in ["f", ""] {
        let [sine, cosine, both] =
            ["sin", "cos", "sincos"].map(|it| format!("{PREFIX}{it}{suffix}"));
        for sine in module.calls_to(&sine) {
            let (angle, function) = (sine.operand(0), sine.function());
            let dominators =
                dominators.entry(function).or_insert_with(|| Dominators::new(&Flow::new(function)));
            let is_cosine = |it: &Value| it.is_call() && it.callee().name() == cosine;
            let cosines =
                Some(angle).filter(|it| !it.is_constant()).into_iter().flat_map(Value::users);
            let mut orders =
                cosines.filter(is_cosine).flat_map(|it| [(sine, it, it), (it, sine, it)]);
            if let Some((first, _, cosine)) = orders.find(|&(a, b, _)| dominators.precedes(a, b)) {
                let pair = Type::new(module.context.struct_type(&[angle.ty().basic(); 2], false));
                let builder = Builder::before(first);
                let results =
                    builder.call(module.declare(&both, pair.function(&[angle.ty()])), &[angle]);
                let fields = [0, 1].map(|it| builder.field(results, it));
                [sine, cosine]
                    .into_iter()
                    .zip(fields)
                    .for_each(|(call, field)| call.replace(field));
            }
        }
    }
}
