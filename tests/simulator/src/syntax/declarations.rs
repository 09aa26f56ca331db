//! Reads an image's directives, its variables and the heads of its functions.

use std::collections::HashMap;

use super::statements::Registers;
use super::tokens::{Result, Tokens};
use super::{Function, Image, InitialValue, Operand, Variable};
use crate::types::{Space, Type};

pub fn parse(text: &str) -> Result<Image<'_>> {
    let (image, scopes) = (Image::default(), vec![Scope::default()]);
    let mut parser = Parser { tokens: Tokens::new(text), image, scopes };
    parser.tokens.expect(".version")?;
    parser.image.version = parser.tokens.next;
    parser.tokens.take();
    parser.tokens.expect(".target")?;
    let target = parser.tokens.next.strip_prefix("sm_").map(|it| it.trim_end_matches(['a', 'f']));
    let Some(Ok(target)) = target.map(str::parse) else {
        return parser.tokens.unexpected("a processor");
    };
    (parser.image.target, parser.image.is_specific) = (target, parser.tokens.next.ends_with('a'));
    parser.tokens.skip_past(".address_size")?;
    parser.tokens.expect("64")?;
    while !parser.tokens.next.is_empty() {
        parser.item()?;
    }
    Ok(parser.image)
}

/// The names that one pair of braces declares.
#[derive(Default)]
pub struct Scope<'a> {
    pub names: HashMap<&'a str, Operand<'a>>,
    pub ranges: Vec<Registers<'a>>,
    /// How many statements came before it.
    pub first_statement: usize,
}

pub struct Parser<'a> {
    pub tokens: Tokens<'a>,
    pub image: Image<'a>,
    pub scopes: Vec<Scope<'a>>,
}

impl<'a> Parser<'a> {
    pub fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("the image is a scope")
    }

    fn item(&mut self) -> Result<()> {
        let is_extern = self.tokens.eat(".extern");
        let _ = [".visible", ".weak", ".common"].map(|linkage| self.tokens.eat(linkage));
        match self.tokens.next {
            ".entry" | ".func" => self.function(),
            ".pragma" => self.tokens.skip_past(";"),
            ".global" | ".const" | ".shared" => {
                self.variable(is_extern)?;
                self.tokens.expect(";")
            }
            _ => self.tokens.unexpected("a variable or a function"),
        }
    }

    /// Declares a variable, and returns its index.
    pub fn variable(&mut self, is_extern: bool) -> Result<usize> {
        let (mut space, mut element, mut align, mut count) = (None, None, None, 1_usize);
        let mut is_about_pointee = false;
        while let Some(word) = self.tokens.next.strip_prefix('.') {
            let (as_space, as_type) = (Space::parse(word), Type::parse(word));
            if as_space.is_none() && as_type.is_none() && !matches!(word, "align" | "ptr") {
                return self.tokens.unexpected("a space, an alignment or a type");
            }
            self.tokens.take();
            (space, element) = (space.or(as_space), element.or(as_type));
            is_about_pointee |= word == "ptr";
            if word == "align" {
                let bytes = self.tokens.integer()? as usize;
                align = if is_about_pointee { align } else { Some(bytes) };
            }
        }
        let (Some(space), Some(element)) = (space, element) else {
            return self.tokens.unexpected("a space and a type");
        };
        let name = self.tokens.name()?;
        while self.tokens.eat("[") {
            let length = if self.tokens.next == "]" { 0 } else { self.tokens.integer()? };
            count = count.saturating_mul(length as usize);
            self.tokens.expect("]")?;
        }
        let (bytes, align) =
            (count.saturating_mul(element.bytes()), align.unwrap_or(element.bytes()));
        if !align.is_power_of_two() || bytes > u32::MAX as usize {
            return Err(format!("line {}: `{name}` has a bad size or alignment", self.tokens.line));
        }
        let variable =
            Variable { name, space, element, bytes, align, is_extern, values: Vec::new() };
        let index = match self.scope().names.get(name).cloned() {
            Some(Operand::Variable(index, _)) if self.image.variables[index].is_extern => index,
            Some(_) => return Err(format!("line {}: `{name}` is defined twice", self.tokens.line)),
            None => self.image.variables.len(),
        };
        self.image.variables.splice(index..self.image.variables.len().min(index + 1), [variable]);
        self.scope().names.insert(name, Operand::Variable(index, 0));
        if self.tokens.eat("=") {
            let mut values = Vec::new();
            self.initialiser(&mut values)?;
            let variable = &mut self.image.variables[index];
            if count == 0 {
                variable.bytes = values.len() * element.bytes();
            }
            variable.values = values;
        }
        Ok(index)
    }

    fn initialiser(&mut self, values: &mut Vec<InitialValue<'a>>) -> Result<()> {
        if !self.tokens.eat("{") {
            values.push(self.initial_value()?);
            return Ok(());
        }
        while !self.tokens.eat("}") {
            self.initialiser(values)?;
            self.tokens.eat(",");
        }
        Ok(())
    }

    fn initial_value(&mut self) -> Result<InitialValue<'a>> {
        let is_generic = self.tokens.eat("generic");
        if is_generic {
            self.tokens.expect("(")?;
        }
        let mut value = self.simple_operand()?;
        if let (true, Operand::Variable(_, offset)) = (is_generic, &mut value) {
            self.tokens.expect(")")?;
            *offset = offset.wrapping_add(self.tokens.offset()?);
        }
        if let Operand::Integer(mask @ 1..) = value
            && self.tokens.eat("(")
        {
            let masked = InitialValue { mask, ..self.initial_value()? };
            return self.tokens.expect(")").map(|()| masked);
        }
        Ok(InitialValue { value, is_generic, mask: u64::MAX })
    }

    fn function(&mut self) -> Result<()> {
        let mut function =
            Function { is_entry: self.tokens.take() == ".entry", ..Function::default() };
        self.scopes.push(Scope::default());
        function.results = self.parameters()?;
        function.name = self.tokens.name()?;
        function.parameters = self.parameters()?;
        loop {
            match self.tokens.next {
                ".reqntid" => function.required_threads = Some(self.sizes()?),
                ".maxntid" => function.max_threads = Some(self.sizes()?),
                ".maxnreg" => function.max_registers = Some(self.sizes()?[0]),
                ".reqnctapercluster" if self.image.target >= 90 => {
                    function.cluster = Some(self.sizes()?)
                }
                ".minnctapersm" => drop(self.sizes()?),
                ".noreturn" | ".explicitcluster" => drop(self.tokens.take()),
                _ => break,
            }
        }
        if !self.tokens.eat(";") {
            self.body(&mut function)?;
            self.image.functions.push(function);
        }
        self.scopes.pop();
        Ok(())
    }

    fn parameters(&mut self) -> Result<Vec<usize>> {
        let mut parameters = Vec::new();
        if self.tokens.eat("(") {
            while !self.tokens.eat(")") {
                parameters.push(self.variable(false)?);
                self.tokens.eat(",");
            }
        }
        Ok(parameters)
    }

    /// A directive with up to three numbers.
    fn sizes(&mut self) -> Result<[u32; 3]> {
        self.tokens.take();
        let mut sizes = [1; 3];
        for size in &mut sizes {
            *size = self.tokens.integer()? as u32;
            if !self.tokens.eat(",") {
                break;
            }
        }
        Ok(sizes)
    }
}
