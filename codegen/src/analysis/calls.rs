//! Which calls go to which functions.

use std::collections::HashSet;

use crate::llvm::{Module, Type, Value};

impl<'c> Module<'c> {
    /// The calls to the function `name`, which need not exist.
    pub fn calls_to(&self, name: &str) -> Vec<Value<'c>> {
        self.function(name).map(Value::call_sites).unwrap_or_default()
    }
}

impl<'c> Value<'c> {
    /// A function, a pointer or inline assembly.
    pub fn callee(self) -> Self {
        self.operand(self.operand_count() - 1)
    }

    pub fn arguments(self) -> Vec<Self> {
        self.operands().take(self.as_call().count_arguments() as usize).collect()
    }

    /// The calls in this function.
    pub fn calls(self) -> Vec<Self> {
        self.instructions().into_iter().filter(|instruction| instruction.is_call()).collect()
    }

    /// The direct calls to this function.
    pub fn call_sites(self) -> Vec<Self> {
        let mut calls = self.users();
        calls.retain(|user| user.is_call() && user.callee() == self);
        // A call that also passes the function uses it twice.
        let mut seen = HashSet::new();
        calls.retain(|&call| seen.insert(call));
        calls
    }

    /// Whether this function is used in another way than by being called.
    pub fn is_address_taken(self) -> bool {
        self.users().len() > self.call_sites().len()
    }

    /// Whether this call is one that threads make together, such as a barrier.
    pub fn is_convergent(self) -> bool {
        self.has_attribute("convergent")
            || self.callee().is_function() && self.callee().has_attribute("convergent")
    }

    pub fn is_indirect_call(self) -> bool {
        self.is_call() && !self.callee().is_function() && !self.callee().is_assembly()
    }

    /// Whether this is a call to a function whose name starts with `prefix`.
    pub fn is_call_to(self, prefix: &str) -> bool {
        self.is_call() && self.callee().name().starts_with(prefix)
    }

    /// The signature that a call expects.
    pub fn signature(self) -> Type<'c> {
        Type::new(self.as_call().get_called_fn_type())
    }
}

/// The definitions, each after those that it calls, but for recursion.
pub fn callees_first<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    fn visit<'c>(callee: Value<'c>, seen: &mut HashSet<Value<'c>>, order: &mut Vec<Value<'c>>) {
        if seen.insert(callee) {
            callee.call_sites().into_iter().for_each(|call| visit(call.function(), seen, order));
            order.push(callee);
        }
    }
    let (mut seen, mut order) = (HashSet::new(), Vec::new());
    module.definitions().into_iter().for_each(|function| visit(function, &mut seen, &mut order));
    order.reverse();
    order
}
