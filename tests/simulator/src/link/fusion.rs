//! Fuses a `mul` into each `add` or `sub` that uses it, where neither has a rounding modifier.
//!
//! The manual allows that and `ptxas` does it, even when another use sees the rounded product.

use std::collections::HashMap;

use crate::syntax::{Function, Operand, Statement};
use crate::types::Type;

/// A register that holds `±a × b`.
#[derive(Clone, Copy)]
struct Product {
    /// Copies of the factors, as the originals may change before the sum.
    factors: [usize; 2],
    is_negated: bool,
    ty: Type,
}

pub fn fuse(function: &mut Function<'_>) {
    let products = find_products(function);
    if products.is_empty() {
        return;
    }
    for mut statement in std::mem::take(&mut function.statements) {
        let product = |operand: &Operand<'_>| match operand {
            Operand::Register(register) => products.get(register).copied(),
            _ => None,
        };
        let mut steps = Vec::new();
        match (statement.name, &statement.operands.clone()[..], fusable_type(&statement)) {
            ("mul", [result, a, b], _) if let Some(Product { factors, .. }) = product(result) => {
                steps = vec![("mov", factors[0], a.clone()), ("mov", factors[1], b.clone())];
            }
            ("add" | "sub", [result, a, b], Some(ty)) => {
                let subtracts = statement.name == "sub";
                let choices = [(a, false, b, subtracts), (b, subtracts, a, false)];
                let chosen =
                    choices.into_iter().find_map(|(term, negated, other, other_negated)| {
                        Some((
                            product(term).filter(|it| it.ty == ty)?,
                            negated,
                            other,
                            other_negated,
                        ))
                    });
                if let Some((product, is_negated, other, is_other_negated)) = chosen {
                    let mut signed = |operand, is_negated: bool| {
                        if !is_negated {
                            return operand;
                        }
                        let register = new_register(function);
                        steps.push(("neg", register, operand));
                        Operand::Register(register)
                    };
                    let [x, y] = product.factors.map(Operand::Register);
                    let x = signed(x, is_negated != product.is_negated);
                    let other = signed(other.clone(), is_other_negated);
                    (statement.name, statement.operands) =
                        ("fma", vec![result.clone(), x, y, other]);
                    statement.modifiers.insert(0, "rn");
                }
            }
            _ => {}
        }
        for (name, result, source) in steps {
            function.statements.push(Statement {
                line: statement.line,
                labels: std::mem::take(&mut statement.labels),
                guard: None,
                name,
                modifiers: Vec::from_iter(statement.modifiers.last().copied()),
                operands: vec![Operand::Register(result), source],
            });
        }
        function.statements.push(statement);
    }
}

/// The type of a float instruction that has no rounding modifier.
fn fusable_type(statement: &Statement<'_>) -> Option<Type> {
    match statement.modifiers[..] {
        [ty] | ["ftz", ty] => Type::parse(ty).filter(|ty| ty.is_float()),
        _ => None,
    }
}

fn new_register(function: &mut Function<'_>) -> usize {
    function.register_bits.push(64);
    function.register_bits.len() - 1
}

/// The registers whose only value is a product, directly or through `mov` and `neg`.
fn find_products(function: &mut Function<'_>) -> HashMap<usize, Product> {
    let mut writes = vec![0; function.register_bits.len()];
    for statement in &function.statements {
        statement.registers(|register, is_written| writes[register] += u32::from(is_written));
    }
    let (mut products, statements) = (HashMap::new(), std::mem::take(&mut function.statements));
    for statement in statements.iter().filter(|statement| statement.guard.is_none()) {
        let [Operand::Register(result), source, ..] = &statement.operands[..] else { continue };
        let product = match (statement.name, source) {
            _ if writes[*result] != 1 => None,
            ("mul", _) => fusable_type(statement).map(|ty| Product {
                factors: [(); 2].map(|()| new_register(function)),
                is_negated: false,
                ty,
            }),
            ("mov", Operand::Register(source)) => products.get(source).copied(),
            ("neg", Operand::Register(source)) => products
                .get(source)
                .map(|it: &Product| Product { is_negated: !it.is_negated, ..*it }),
            _ => None,
        };
        products.extend(product.map(|product| (*result, product)));
    }
    function.statements = statements;
    products
}
