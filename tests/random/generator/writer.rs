//! Fills templates at random.

use std::collections::HashMap;
use std::sync::LazyLock;

use fastrand::Rng;
use regex_lite::{Captures, Regex};

use crate::grammar::{SECTIONS, Section};
use crate::plan::{Plan, pick};
use crate::tree::{Node, Part};
use crate::types::Type;

static ALTERNATIVES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"@\(([^)]*)\)").unwrap());
static HOLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([$#])(\w+)(?::(\w+))?").unwrap());

const EXPRESSION_DEPTH: u32 = 2;

pub struct Writer {
    pub random: Rng,
    pub plan: Plan,
    /// The numbers written so far, around which inputs are worth trying.
    pub constants: Vec<i128>,
    /// The variables that the templates around have bound or tested, which leaves prefer.
    focus: Vec<(String, Type)>,
    nodes: usize,
}

/// What stays the same throughout one template.
struct Scope {
    own: Type,
    half: Type,
    any: Type,
    integer: Type,
    /// The width of the bit field that `#low`, `#high`, `#mask` and `#room` describe.
    field: u32,
    variables: HashMap<&'static str, String>,
    /// The number of a loop's label, which no template inside this one has.
    label: u32,
}

impl Writer {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        Self {
            plan: Plan::new(&mut random),
            random,
            constants: vec![0],
            focus: Vec::new(),
            nodes: 0,
        }
    }

    pub fn any_type(&mut self) -> Type {
        pick(&mut self.random, &self.plan.types)
    }

    pub fn sections(&self, sort: &str, ty: Type) -> Vec<&'static Section> {
        let holds = |tag: &&str| *tag == "leaf" || ty.has(tag) || self.plan.has(tag);
        SECTIONS.iter().filter(|it| it.sort == sort && it.tags.iter().all(holds)).collect()
    }

    pub fn node(&mut self, sort: &'static str, ty: Option<Type>, parts: Vec<Part>) -> Node {
        self.nodes += 1;
        Node { id: self.nodes, sort, ty, parts }
    }

    /// The sections that a hole of `sort` draws from.
    fn choices(&self, sort: &str, ty: Type, depth: u32) -> Vec<&'static Section> {
        let mut sections = match sort {
            // A statement that all threads of a block reach together, so it may hold barriers.
            "step" => [self.sections("step", ty), self.sections("statement", ty)].concat(),
            "guarded" => self.sections("value", ty),
            _ => self.sections(sort, ty),
        };
        sections.retain(|section| match (sort, depth) {
            ("guarded", _) => section.tags.contains(&"guards"),
            ("value", EXPRESSION_DEPTH) => !section.tags.contains(&"leaf"),
            _ => depth > 0 || section.tags.contains(&"leaf"),
        });
        sections
    }

    pub fn tree(&mut self, sort: &str, ty: Option<Type>, depth: u32) -> Node {
        let own = ty.unwrap_or_else(|| self.any_type());
        let sections = self.choices(sort, own, depth);
        let mut lot = self.random.u32(..sections.iter().map(|section| section.weight).sum::<u32>());
        let is_drawn =
            |section: &&Section| lot.checked_sub(section.weight).map(|it| lot = it).is_none();
        let section = sections.into_iter().find(is_drawn).expect("the lot is below the sum");

        let sort = if sort == "step" { "statement" } else { section.sort };
        let template = pick(&mut self.random, &section.templates);
        let parts = self.fill(template, own, sort == "statement", depth.saturating_sub(1));
        self.node(sort, ty, parts)
    }

    pub fn fill(&mut self, template: &str, own: Type, is_statement: bool, depth: u32) -> Vec<Part> {
        let template = ALTERNATIVES.replace_all(template, |words: &Captures| {
            pick(&mut self.random, &Vec::from_iter(words[1].split(' '))).to_owned()
        });
        let integers = Vec::from_iter(self.plan.types.iter().copied().filter(|ty| !ty.is_float()));
        let mut scope = Scope {
            own,
            half: Type::integer(own.bits() / 2, self.random.u8(..3) > 0),
            any: self.any_type(),
            integer: pick(&mut self.random, &integers),
            field: pick(&mut self.random, &[1, 1, 1, 1, 2, 7, 8, 16, 23, 24, 24, 32, 64]),
            variables: HashMap::new(),
            label: depth,
        };
        let (mut parts, mut end, outer_focus) = (Vec::new(), 0, self.focus.len());
        for hole in HOLE.captures_iter(&template) {
            let (span, name) = (hole.get(0).unwrap().range(), &hole[2]);
            parts.push(Part::Text(template[end..span.start].into()));
            end = span.end;
            let ty = hole.get(3).and_then(|name| self.resolve(name.as_str(), &scope));
            let depth = match name {
                "statement" | "step" => depth,
                _ if is_statement => self.random.u32(1..=EXPRESSION_DEPTH),
                _ => depth,
            };
            parts.push(match (&hole[1], self.resolve(name, &scope)) {
                ("$", Some(ty)) => Part::Child(self.tree("value", Some(ty), depth)),
                ("$", None) => Part::Child(self.tree(name, ty, depth)),
                (_, Some(ty)) => Part::Text(ty.to_string()),
                (_, None) => Part::Text(self.word(name, ty.unwrap_or(own), &mut scope)),
            });
        }
        parts.push(Part::Text(template[end..].into()));
        self.focus.truncate(outer_focus);
        parts
    }

    fn resolve(&self, name: &str, scope: &Scope) -> Option<Type> {
        match name {
            "T" => Some(scope.own),
            "H" => Some(scope.half),
            "W" => Some(scope.any),
            "U" => Some(scope.integer),
            "N" => Some(scope.integer.unsigned()),
            "E" => Some(self.plan.types[0]),
            "F" => Some(self.plan.types[usize::from(!self.plan.has("pairs"))]),
            _ => Type::all().find(|ty| ty.0 == name),
        }
    }

    fn word(&mut self, name: &str, ty: Type, scope: &mut Scope) -> String {
        let (bits, plan) = (ty.bits(), &self.plan);
        let field = scope.field.min(bits - 1);
        let (low, high) = ty.limits(field);
        let by_items = |texts: [&str; 3]| {
            texts[["plain", "slots", "atomics"].iter().position(|it| plan.has(it)).unwrap()]
                .to_owned()
        };
        let by_records = |texts: [&str; 3]| {
            texts[["tuples", "structs", "pairs"].iter().position(|it| plan.has(it)).unwrap()]
                .to_owned()
        };
        match name {
            // One of the kernel's variables, the same each time.
            "v" => {
                let fresh = format!("{}_{ty}", pick(&mut self.random, &["a", "b"]));
                let variable = scope.variables.entry(ty.0).or_insert(fresh).clone();
                self.focus.push((variable.clone(), ty));
                variable
            }
            // The name for a parameter or a counter.
            "x" => {
                self.focus.push((format!("x_{ty}"), ty));
                format!("x_{ty}")
            }
            "label" => format!("'outer_{}", scope.label),
            "variable" => self.variable(ty),
            "literal" if ty.is_float() && self.random.bool() => {
                format!("{:?}_{ty}", f64::from(self.random.i16(..)) / 1000.0)
            }
            "literal" => {
                let number = ty.number(&mut self.random);
                self.constant(ty, number)
            }
            "divisor" => {
                let number = ty.number(&mut self.random) & ty.limits(bits - 1).1;
                self.constant(ty, if number == 0 { 3 } else { number })
            }
            "range" => {
                let most = ty.limits(bits - 1);
                let start = ty.number(&mut self.random).clamp(most.0, most.1);
                let end = start.saturating_add(pick(&mut self.random, &[1, 2, 9, 25, 255, 65536]));
                format!("{}..={}", self.constant(ty, start), self.constant(ty, end.min(most.1)))
            }
            "low" => self.constant(ty, low),
            "high" => self.constant(ty, high),
            "mask" => self.constant(ty, ty.unsigned().limits(field).1),
            "room" => (bits - field).to_string(),
            "shift" => pick(&mut self.random, &[1, 3, 7, bits / 2, bits - 8, bits - 1]).to_string(),
            "bits" | "top" => {
                let number = bits - u32::from(name == "top");
                self.constants.push(number.into());
                number.to_string()
            }
            "atomic" => format!("Atomic{}", ty.0.to_uppercase()),
            "commute" => format!("fetch_{}", plan.commuting),
            "threads" => plan.threads.to_string(),
            "length" => plan.length.to_string(),
            "get" => by_items([".clone()", ".get()", ".load(Relaxed)"]),
            "key" => by_records([".0", ".key", "[0]"]),
            "field" => by_records([".1", ".value", "[1]"]),
            _ => panic!("the grammar has an unknown word, #{name}"),
        }
    }

    fn constant(&mut self, ty: Type, number: i128) -> String {
        self.constants.push(number);
        ty.literal(number)
    }

    fn variable(&mut self, ty: Type) -> String {
        let (name, its_type) = if !self.focus.is_empty() && self.random.bool() {
            pick(&mut self.random, &self.focus)
        } else {
            let is_own = self.plan.types.contains(&ty) && self.random.u8(..4) > 0;
            let its_type = if is_own { ty } else { self.any_type() };
            (format!("{}_{its_type}", pick(&mut self.random, &["a", "b"])), its_type)
        };
        if its_type == ty { name } else { format!("{name} as {ty}") }
    }
}
