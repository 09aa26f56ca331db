//! Reads the PTX that the back end wrote, and follows values as far as `ptxas` might.
//!
//! It unrolls loops and keeps local variables in registers, so it finds constants that LLVM did not.

use std::collections::{HashMap, HashSet};

/// The operation and the operands of a line that is one instruction.
pub fn instruction(line: &str) -> Option<(&str, Vec<&str>)> {
    let (operation, operands) = line.trim().strip_suffix(';')?.split_once(char::is_whitespace)?;
    Some((operation, operands.split(',').map(str::trim).collect()))
}

/// An instruction that sets registers.
pub struct Assignment<'a> {
    /// Its place among the function's lines.
    pub line: usize,
    pub operation: &'a str,
    pub results: Vec<&'a str>,
    pub operands: Vec<&'a str>,
}

pub struct Function<'a> {
    pub assignments: Vec<Assignment<'a>>,
    /// Where in `assignments` each register is set.
    places: HashMap<&'a str, Vec<usize>>,
    /// The registers that `ptxas` might find to be constant, if only in one round of a loop.
    foldable: HashSet<&'a str>,
}

impl<'a> Function<'a> {
    pub fn read(text: &'a str) -> Self {
        let assignments: Vec<_> = text.lines().enumerate().filter_map(Assignment::read).collect();
        let mut places = HashMap::<_, Vec<_>>::new();
        for (place, assignment) in assignments.iter().enumerate() {
            assignment.results.iter().for_each(|&it| places.entry(it).or_default().push(place));
        }
        let mut function = Self { assignments, places, foldable: HashSet::new() };
        while function.find_more_constants() {}
        function
    }

    fn find_more_constants(&mut self) -> bool {
        let known = self.foldable.len();
        for Assignment { operation, results, operands, .. } in &self.assignments {
            let is_constant = |operand: &&str| self.may_be_constant(operand);
            let is_foldable = match operation.split('.').next() {
                Some("ld") => operation.contains(".local"),
                Some("atom") => false,
                Some("selp") => operands[..2].iter().any(is_constant),
                _ => operands.iter().all(is_constant),
            };
            if is_foldable {
                self.foldable.extend(results);
            }
        }
        self.foldable.len() > known
    }

    /// A special register may be: a block's size can be fixed.
    pub fn may_be_constant(&self, operand: &str) -> bool {
        !self.places.contains_key(operand) || self.foldable.contains(operand)
    }

    /// Whether `operand` is a number, or a register that only ever holds one.
    pub fn is_literal(&self, operand: &str) -> bool {
        let is_number = |it: &Assignment| it.name() == "mov" && !is_register(it.operands[0]);
        !is_register(operand) || self.assignments_to(operand).all(is_number)
    }

    pub fn assignments_to(&self, register: &str) -> impl Iterator<Item = &Assignment<'a>> {
        self.places.get(register).into_iter().flatten().map(|&place| &self.assignments[place])
    }

    /// The assignments whose result may reach one of `operands` unchanged, but for its sign.
    pub fn origins(&self, operands: impl IntoIterator<Item = &'a str>) -> Vec<&Assignment<'a>> {
        let (mut pending, mut seen, mut found) =
            (Vec::from_iter(operands), HashSet::new(), Vec::new());
        while let Some(operand) = pending.pop() {
            for origin in self.assignments_to(operand).filter(|it| seen.insert(it.line)) {
                pending.extend(self.passed_on(origin));
                found.push(origin);
            }
        }
        found
    }

    fn passed_on(&self, origin: &Assignment<'a>) -> Vec<&'a str> {
        let (name, operands) = (origin.name(), &origin.operands);
        // LLVM has removed the literals that change nothing, but need not compare two bounds.
        let may_do_nothing = |other: &str| {
            self.may_be_constant(other) && (is_register(other) || matches!(name, "min" | "max"))
        };
        match (name, &operands[..]) {
            ("mov" | "neg" | "selp", _) => operands.clone(),
            ("add" | "sub" | "mul" | "or" | "xor" | "and" | "min" | "max", &[a, b]) => {
                [(a, b), (b, a)].iter().filter(|it| may_do_nothing(it.1)).map(|it| it.0).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl<'a> Assignment<'a> {
    /// The operation without its types and modifiers.
    pub fn name(&self) -> &'a str {
        self.operation.split('.').next().unwrap_or_default()
    }

    fn read((line, text): (usize, &'a str)) -> Option<Self> {
        let guarded = text.trim().strip_prefix('@').and_then(|it| it.split_once(' '));
        let (operation, mut results) = instruction(guarded.map_or(text, |it| it.1))?;
        let is_list = results[0].starts_with('{');
        let last = if is_list { results.iter().position(|it| it.ends_with('}'))? } else { 0 };
        results.iter_mut().for_each(|it| *it = it.trim_matches(['{', '}']));
        let operands = results.split_off(last + 1);
        (results.iter().any(|it| is_register(it)) && !operands.is_empty()).then_some(Self {
            line,
            operation,
            results,
            operands,
        })
    }
}

pub fn is_register(operand: &str) -> bool {
    operand.starts_with('%')
}

/// The back end names each register by its width.
pub fn register_bits(register: &str) -> u32 {
    match register.get(..3) {
        Some("%rd") => 64,
        Some("%rs") => 16,
        _ => 32,
    }
}

/// `ptx` with each line that `rewrite` has a replacement for replaced.
pub fn rewrite_lines(ptx: &str, rewrite: impl Fn(&str) -> Option<String>) -> String {
    ptx.lines().map(|line| rewrite(line).unwrap_or_else(|| line.into()) + "\n").collect()
}
