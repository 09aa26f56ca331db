//! Keeps a pointer a pointer where `mem::swap` or a copy of a struct has made it an integer.
//!
//! LLVM would not know what it points to, so shared memory would be reached by generic accesses.

use std::collections::HashMap;

use crate::llvm::{Builder, Module, Opcode, Value};

pub fn restore(module: &Module) {
    let (generic, mut pointers) = (module.context.pointer(), HashMap::new());
    for cast in module.instructions().into_iter().filter(|it| it.opcode() == Opcode::IntToPtr) {
        let word = cast.operand(0);
        let Some(phis) = phis_of_addresses(word).filter(|_| cast.ty() == generic) else { continue };
        let new = Vec::from_iter(phis.into_iter().filter(|it| !pointers.contains_key(it)));
        pointers.extend(new.iter().map(|&it| (it, Builder::before(it).phi(generic, &[]))));
        for phi in new {
            for (word, from) in phi.incoming() {
                let pointer = match word.opcode() {
                    Opcode::Phi => pointers[&word],
                    Opcode::PtrToInt => word.operand(0),
                    _ => generic.zero(),
                };
                pointers[&phi].add_incoming(pointer, from);
            }
        }
        cast.replace(pointers[&word]);
    }
}

/// `word` and the phis that lead to it, if nothing enters them but addresses, zero and `undef`.
fn phis_of_addresses(word: Value) -> Option<Vec<Value>> {
    let is_phi = |it: Value| it.opcode() == Opcode::Phi;
    let mut phis = vec![Some(word).filter(|&it| is_phi(it) && it.ty().bits() == Some(64))?];
    let mut done = 0;
    while let Some(&phi) = phis.get(done) {
        for way in phi.operands() {
            let is_address = way.opcode() == Opcode::PtrToInt && way.operand(0).ty().space() == 0;
            if is_phi(way) && !phis.contains(&way) {
                phis.push(way);
            } else if !(is_phi(way) || is_address || way.is_undefined() || way.is_null()) {
                return None;
            }
        }
        done += 1;
    }
    Some(phis)
}
