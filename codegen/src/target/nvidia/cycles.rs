//! Lets statics refer to each other. PTX wants them declared first, and the back end gives up.
//!
//! So their uses go to stand-ins, which become those declarations in the text.

use crate::analysis::origins::GLOBAL;
use crate::analysis::references::References;
use crate::llvm::{Linkage, Module};

const STAND_IN: &str = "$forward";

pub fn cut(module: &Module) {
    let references = References::new(module);
    let mut cyclic = module.variables();
    cyclic.retain(|&variable| references.is_in_cycle(variable));
    for variable in cyclic {
        let name = variable.name() + STAND_IN;
        variable.set_linkage(Linkage::External);
        let stand_in = module.add_variable(&name, variable.value_type(), variable.align(), GLOBAL);
        variable.replace_uses(stand_in);
    }
}

pub fn rejoin(ptx: String) -> String {
    if !ptx.contains(STAND_IN) {
        return ptx;
    }
    // A declaration must have the very type of its definition.
    let declaration = |line: &str| {
        let (_, name) = line.strip_prefix(".extern ")?.split_once(STAND_IN)?.0.rsplit_once(' ')?;
        let mut heads =
            ptx.lines().filter_map(|line| line.strip_prefix(".visible ")?.split_once(" = "));
        heads
            .find(|(head, _)| head.contains(&format!(" {name}[")))
            .map(|(head, _)| format!(".extern {head};"))
    };
    ptx.lines()
        .map(|line| declaration(line).unwrap_or_else(|| line.replace(STAND_IN, "")) + "\n")
        .collect()
}
