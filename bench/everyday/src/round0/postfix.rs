//! A formula in postfix order, evaluated at each point with a struct that holds its stack.

use crate::prelude::*;

const DEPTH: usize = 16;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Token {
    Number(f32),
    Variable,
    Add,
    Multiply,
    Least,
    Negate,
}

#[derive(Default)]
struct Stack {
    values: [f32; DEPTH],
    len: usize,
}

impl Stack {
    fn push(&mut self, value: f32) {
        self.values[self.len] = value;
        self.len += 1;
    }

    fn pop(&mut self) -> f32 {
        self.len -= 1;
        self.values[self.len]
    }
}

fn evaluate(formula: &[Token], x: f32) -> f32 {
    let mut stack = Stack::default();
    for token in formula {
        let value = match *token {
            Token::Number(number) => number,
            Token::Variable => x,
            Token::Add => stack.pop() + stack.pop(),
            Token::Multiply => stack.pop() * stack.pop(),
            Token::Least => stack.pop().min(stack.pop()),
            Token::Negate => -stack.pop(),
        };
        stack.push(value);
    }
    stack.pop()
}

#[kernel(block = 256)]
fn postfix(formula: &[Token], points: &[f32], values: Disjoint<f32>) {
    for (i, value) in values {
        *value = evaluate(formula, points[i]);
    }
}

/// Appends a random formula with this many `leaves`, as an uneven tree.
fn grow(formula: &mut Vec<Token>, leaves: usize, rng: &mut Rng) {
    if leaves == 1 {
        formula.push(if rng.bool() { Token::Variable } else { Token::Number(rng.f32()) });
        return;
    }
    let right = rng.usize(1..=leaves / 2);
    grow(formula, leaves - right, rng);
    grow(formula, right, rng);
    formula.push([Token::Add, Token::Add, Token::Multiply, Token::Least][rng.usize(..4)]);
    formula.extend((rng.u8(..4) == 0).then_some(Token::Negate));
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, mut formula) = (trial.size(1 << 21), Vec::new());
    grow(&mut formula, 64, &mut trial.rng());
    let (formula, points) = (trial.upload(formula)?, trial.random(n, |it| it.between(-1.0, 1.0))?);
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, f32::NAN),
        ours: &|device, grid, values| {
            postfix::launch(device, grid, &formula.buffer, &points.buffer, values)
        },
        twin: &[&formula, &formula.len(), &points, &n],
        expected: &|i| evaluate(&formula, points[i]),
        agreement: within(1e-5),
    })
}
