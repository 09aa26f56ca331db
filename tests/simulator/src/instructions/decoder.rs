//! Takes a statement's modifiers and operands, one by one.

use std::collections::HashMap;

use super::loops::{scalar, vector};
use super::{Action, Context, Instruction, Result};
use crate::link::{Place, SINK};
use crate::machine::{Address, Rows, Source};
use crate::syntax::{Operand, Statement};
use crate::types::{Space, Type};

#[derive(Default)]
pub struct Literals {
    pub rows: Rows,
    by_value: HashMap<u64, u32>,
}

pub struct Decoder<'a> {
    pub name: &'a str,
    pub context: &'a Context<'a>,
    /// The instruction of each label.
    pub targets: &'a [usize],
    pub is_aligned: bool,
    statement: &'a Statement<'a>,
    /// Those that are not taken yet.
    modifiers: Vec<&'a str>,
    pub operands: &'a [Operand<'a>],
    literals: &'a mut Literals,
}

impl<'a> Decoder<'a> {
    pub fn new(
        context: &'a Context<'a>,
        statement: &'a Statement<'a>,
        targets: &'a [usize],
        literals: &'a mut Literals,
    ) -> Self {
        let (name, modifiers, operands) =
            (statement.name, statement.modifiers.clone(), &statement.operands);
        Self { name, context, targets, is_aligned: false, statement, modifiers, operands, literals }
    }

    pub fn finish(mut self, decode: fn(&mut Decoder<'_>) -> Result<Action>) -> Result<Instruction> {
        let guard = self.statement.guard.as_ref().map(|it| self.predicate_of(it)).transpose()?;
        let action = decode(&mut self)?;
        if !self.modifiers.is_empty() || !self.operands.is_empty() {
            return self.lacks();
        }
        Ok(Instruction { line: self.statement.line, guard, is_aligned: self.is_aligned, action })
    }

    pub fn line(&self) -> u32 {
        self.statement.line
    }

    pub fn full_name(&self) -> String {
        [&[self.name], &self.statement.modifiers[..]].concat().join(".")
    }

    pub fn lacks<T>(&self) -> Result<T> {
        Err(format!(
            "the simulator lacks the instruction `{}`, or this form of it",
            self.full_name()
        ))
    }

    /// Refuses the instruction unless the image's target is `sm_<capability>` or later.
    pub fn needs(&self, capability: u32) -> Result<()> {
        match self.context.image.target {
            target if target >= capability => Ok(()),
            target => Err(format!(
                "`{}` needs sm_{capability}, and the target is sm_{target}",
                self.full_name()
            )),
        }
    }

    /// Takes the first modifier that `parse` accepts.
    pub fn modifier<T>(&mut self, parse: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (at, found) =
            self.modifiers.iter().enumerate().find_map(|(at, it)| Some((at, parse(it)?)))?;
        self.modifiers.remove(at);
        Some(found)
    }

    pub fn one_of(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        self.modifier(|it| choices.iter().copied().find(|&choice| choice == it))
    }

    /// Like `one_of`, where one must be there.
    pub fn choice(&mut self, choices: &[&'static str]) -> Result<&'static str> {
        self.one_of(choices).map_or_else(|| self.lacks(), Ok)
    }

    pub fn has(&mut self, modifier: &'static str) -> bool {
        self.one_of(&[modifier]).is_some()
    }

    pub fn peek_type(&self) -> Option<Type> {
        self.modifiers.iter().copied().find_map(Type::parse)
    }

    pub fn ty(&mut self) -> Result<Type> {
        self.modifier(Type::parse).map_or_else(|| self.lacks(), Ok)
    }

    /// A type that is not a pair, and fits a row.
    pub fn scalar_type(&mut self) -> Result<Type> {
        self.ty().and_then(|ty| if ty.is_pair || ty.bits > 64 { self.lacks() } else { Ok(ty) })
    }

    pub fn space(&mut self) -> Space {
        self.modifier(Space::parse).unwrap_or(Space::Generic)
    }

    pub fn operand(&mut self) -> Result<&'a Operand<'a>> {
        self.operands.split_off_first().ok_or_else(|| "an operand is missing".into())
    }

    /// The items of the next operand, which may be just one.
    pub fn list(&mut self) -> Result<Vec<&'a Operand<'a>>> {
        Ok(match self.operand()? {
            Operand::List(items) => items.iter().collect(),
            single => vec![single],
        })
    }

    pub fn literal(&mut self, value: u64) -> Source {
        let Literals { rows, by_value } = self.literals;
        Source::Literal(*by_value.entry(value).or_insert_with(|| {
            rows.grow(rows.len() + 1, value);
            rows.len() as u32 - 1
        }))
    }

    pub fn source_of(&mut self, operand: &Operand<'_>, ty: Type) -> Result<Source> {
        match *operand {
            Operand::Register(register) => self.row(register, ty).map(Source::Register),
            Operand::Variable(index, offset)
                if let Place::Fixed(address) = self.context.places[index] =>
            {
                Ok(self.literal(address.wrapping_add(offset)))
            }
            Operand::Name(name) => {
                Err(format!("`{name}` is not declared, or the simulator lacks this use of it"))
            }
            _ => operand
                .literal(ty)
                .map(|value| self.literal(value))
                .map_or_else(|| self.lacks(), Ok),
        }
    }

    pub fn source(&mut self, ty: Type) -> Result<Source> {
        self.operand().and_then(|operand| self.source_of(operand, ty))
    }

    pub fn sources(&mut self, ty: Type) -> Result<Vec<Source>> {
        self.list()?.into_iter().map(|operand| self.source_of(operand, ty)).collect()
    }

    fn predicate_of(&mut self, operand: &Operand<'_>) -> Result<(Source, bool)> {
        match operand {
            Operand::Not(inner) => Ok((self.source_of(inner, Type::PREDICATE)?, true)),
            _ => Ok((self.source_of(operand, Type::PREDICATE)?, false)),
        }
    }

    /// The next operand, and whether it has a `!`.
    pub fn predicate(&mut self) -> Result<(Source, bool)> {
        self.operand().and_then(|operand| self.predicate_of(operand))
    }

    /// The bits above a register's own hold anything, so it must be as wide as its use.
    fn row(&self, register: usize, ty: Type) -> Result<u32> {
        match self.context.function.register_bits[register] {
            bits if bits < ty.bits => {
                Err(format!("a register of {bits} bits is used for {}", ty.bits))
            }
            _ => Ok(self.context.frame.rows[register]),
        }
    }

    pub fn results(&mut self) -> Result<Vec<u32>> {
        let row = |operand: &Operand<'_>, d: &Self| match *operand {
            Operand::Register(register) => d.row(register, Type::PREDICATE),
            Operand::Sink => Ok(SINK),
            _ => Err("a result must be a declared register".into()),
        };
        self.list()?.into_iter().map(|operand| row(operand, self)).collect()
    }

    pub fn result(&mut self) -> Result<u32> {
        if let [row] = self.results()?[..] { Ok(row) } else { self.lacks() }
    }

    pub fn address(&mut self, space: Space) -> Result<Address> {
        let Operand::Address(base, offset) = self.operand()? else { return self.lacks() };
        self.needs(if space == Space::Cluster { 90 } else { 0 })?;
        let mut address = Address {
            space,
            base: self.literal(0),
            offset: *offset,
            mask: u64::MAX,
            is_in_frame: false,
        };
        match **base {
            Operand::Variable(index, offset) => {
                let (variable, place) =
                    (&self.context.image.variables[index], self.context.places[index]);
                let own = if space == Space::Cluster { Space::Shared } else { space };
                if ![variable.space, Space::Generic].contains(&own)
                    || matches!(place, Place::Registers(_))
                {
                    return Err(format!(
                        "`{}` is in {} memory",
                        variable.name,
                        variable.space.name()
                    ));
                }
                address.is_in_frame = matches!(place, Place::Frame(_));
                address.space = variable.space;
                address.offset = address.offset.wrapping_add(offset).wrapping_add(place.address());
            }
            Operand::Register(register) if self.context.function.register_bits[register] == 32 => {
                if matches!(space, Space::Generic | Space::Global) {
                    return Err(format!("a {} address needs 64 bits", space.name()));
                }
                (address.base, address.mask) = (self.source_of(base, Type::U32)?, u32::MAX.into());
            }
            _ => address.base = self.source_of(base, Type::U64)?,
        }
        if address.space == Space::Param && !self.context.function.is_entry {
            address.space = Space::Local;
        }
        Ok(address)
    }

    fn operands_of<const N: usize>(&mut self, types: [Type; N]) -> Result<(u32, [Source; N])> {
        let (result, mut sources) = (self.result()?, [Source::Literal(0); N]);
        for (source, ty) in sources.iter_mut().zip(types) {
            *source = self.source(ty)?;
        }
        Ok((result, sources))
    }

    /// `d = f(a, b, …)`, where `f` is cheap enough to run on the idle lanes too.
    pub fn vector<const N: usize>(
        &mut self,
        types: [Type; N],
        f: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Result<Action> {
        self.operands_of(types).map(|(result, sources)| vector(result, sources, f))
    }

    /// `d = f(a, b, …)`, a lane at a time.
    pub fn scalar<const N: usize>(
        &mut self,
        types: [Type; N],
        f: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Result<Action> {
        self.operands_of(types)
            .map(|(result, sources)| scalar([result], sources, move |it| [f(it)]))
    }
}
