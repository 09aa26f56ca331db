//! Which functions and variables name which others.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Module, Value};

/// One place where a function or a variable names another.
#[derive(Clone, Copy)]
pub struct Reference<'c> {
    pub to: Value<'c>,
    /// The instruction, if a function names it.
    pub place: Option<Value<'c>>,
}

impl Reference<'_> {
    pub fn is_call(self) -> bool {
        self.place.is_some_and(|place| place.is_call() && place.callee() == self.to)
    }
}

pub struct References<'c>(HashMap<Value<'c>, Vec<Reference<'c>>>);

impl<'c> References<'c> {
    pub fn new(module: &Module<'c>) -> Self {
        let mut outgoing: HashMap<_, Vec<_>> = HashMap::new();
        for to in module.symbols() {
            let mut users = to.users();
            while let Some(user) = users.pop() {
                let (from, place) = if user.is_instruction() {
                    (user.function(), Some(user))
                } else if user.is_symbol() {
                    (user, None)
                } else {
                    users.extend(user.users());
                    continue;
                };
                outgoing.entry(from).or_default().push(Reference { to, place });
            }
        }
        Self(outgoing)
    }

    pub fn from(&self, symbol: Value<'c>) -> &[Reference<'c>] {
        self.0.get(&symbol).map_or(&[], Vec::as_slice)
    }

    /// Whether `symbol` leads back to itself.
    pub fn is_in_cycle(&self, symbol: Value<'c>) -> bool {
        self.reached_from([symbol]).contains(&symbol)
    }

    pub fn recursive_functions(&self, module: &Module<'c>) -> Vec<Value<'c>> {
        module.definitions().into_iter().filter(|&it| self.is_in_cycle(it)).collect()
    }

    /// What `symbols` lead to, in one step or more.
    pub fn reached_from(&self, symbols: impl IntoIterator<Item = Value<'c>>) -> HashSet<Value<'c>> {
        let (mut seen, mut pending) = (HashSet::new(), Vec::from_iter(symbols));
        while let Some(next) = pending.pop() {
            pending.extend(self.from(next).iter().map(|it| it.to).filter(|&to| seen.insert(to)));
        }
        seen
    }
}

/// The functions that call one of `targets`, directly or through others.
pub fn callers<'c>(targets: impl IntoIterator<Item = Value<'c>>) -> Vec<Value<'c>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut pending: Vec<_> = targets.into_iter().collect();
    while let Some(callee) = pending.pop() {
        for caller in callee.call_sites().into_iter().map(Value::function) {
            if seen.insert(caller) {
                found.push(caller);
                pending.push(caller);
            }
        }
    }
    found
}
