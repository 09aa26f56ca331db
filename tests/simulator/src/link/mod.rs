//! Turns an image into a module that can run on one device.

mod frames;
mod fusion;
mod variables;

use std::collections::{BTreeSet, HashMap};

pub use self::frames::{CARRY, Frame, SINK};
pub use self::variables::{Extent, Place};
use crate::instructions::{self, Context, Instruction};
use crate::machine::Rows;
use crate::memory::Memory;
use crate::noise::Noise;
use crate::settings::{DEFAULT_SHARED_BYTES, MAX_BLOCK_THREADS};
use crate::syntax::{self, Image, Operand};
use crate::types::Space;

pub struct Module {
    pub device: usize,
    lines: Vec<Box<str>>,
    pub functions: Vec<Function>,
    pub entries: Vec<Entry>,
    /// The variables of the constant space, each with the address of its allocation.
    pub constants: Vec<(Extent, u64)>,
    /// Where the host finds each variable of the global and the constant space.
    pub allocations: Vec<Extent>,
    /// The address of the shared memory whose size the launch gives.
    pub dynamic_shared: u64,
}

pub struct Function {
    pub code: Vec<Instruction>,
    /// Its literals, each repeated for all lanes.
    pub literals: Rows,
    pub frame: Frame,
}

pub struct Entry {
    pub name: String,
    pub function: usize,
    pub parameters: Vec<Extent>,
    pub shared: Vec<Extent>,
    pub shared_bytes: usize,
    /// The frames of all functions that it reaches, once each.
    pub local_bytes: usize,
    pub has_calls: bool,
    pub required_threads: Option<[u32; 3]>,
    pub max_threads: usize,
    pub max_registers: Option<u32>,
    /// The blocks of a cluster, along each axis.
    pub cluster: [u32; 3],
}

/// What a module is loaded into.
pub struct Site<'a> {
    pub device: usize,
    pub memory: &'a mut Memory,
    pub noise: &'a mut Noise,
    /// Whether the first variable of the shared and the constant space is at 0, as on many cards.
    pub starts_at_zero: bool,
}

impl Module {
    pub fn link(text: &str, mut image: Image<'_>, site: &mut Site<'_>) -> Result<Self, String> {
        let mut module = Self {
            device: site.device,
            lines: text.lines().map(|line| line.trim().into()).collect(),
            functions: Vec::new(),
            entries: Vec::new(),
            constants: Vec::new(),
            allocations: Vec::new(),
            dynamic_shared: 0,
        };
        image.functions.iter_mut().for_each(fusion::fuse);
        match module.fill(&image, site) {
            Ok(()) => Ok(module),
            Err(why) => module.unload(site.memory).and(Err(why)),
        }
    }

    pub fn unload(&self, memory: &mut Memory) -> Result<(), String> {
        self.allocations.iter().try_for_each(|variable| memory.free(variable.start))
    }

    /// The line of this number, for a message.
    pub fn quote(&self, line: u32) -> String {
        let text = self.lines.get(line as usize - 1).map_or("", |text| text);
        format!("PTX line {line}: `{}`", Vec::from_iter(text.split_whitespace()).join(" "))
    }

    fn fill(&mut self, image: &Image<'_>, site: &mut Site<'_>) -> Result<(), String> {
        let mut places = variables::place(image, self, site)?;
        let lay_out = |function| Frame::new(function, &image.variables, &mut places);
        let frames = Vec::from_iter(image.functions.iter().map(lay_out));
        let names =
            image.functions.iter().enumerate().map(|(index, it)| (it.name, index)).collect();
        for (function, frame) in image.functions.iter().zip(frames) {
            let context =
                Context { image, places: &places, names: &names, function, frame: &frame };
            let (code, literals) = instructions::decode(&context).map_err(|(line, why)| {
                format!("{why}\n  function `{}`\n  {}", function.name, self.quote(line))
            })?;
            self.functions.push(Function { code, literals, frame });
        }
        for (index, _) in image.functions.iter().enumerate().filter(|(_, it)| it.is_entry) {
            self.entries.push(self.entry(index, image, &places, &names)?);
        }
        Ok(())
    }

    fn entry(
        &self,
        function: usize,
        image: &Image<'_>,
        places: &[Place],
        names: &HashMap<&str, usize>,
    ) -> Result<Entry, String> {
        let (mut reached, mut shared, mut next) = (vec![function], BTreeSet::new(), 0);
        while let Some(&caller) = reached.get(next) {
            next += 1;
            for operand in image.functions[caller].statements.iter().flat_map(|it| &it.operands) {
                operand.leaves(&mut |leaf| match *leaf {
                    Operand::Name(name) => {
                        let new = names.get(name).filter(|callee| !reached.contains(callee));
                        reached.extend(new);
                    }
                    Operand::Variable(index, _) => {
                        let variable = &image.variables[index];
                        shared.extend(
                            (variable.space == Space::Shared && !variable.is_extern)
                                .then_some(index),
                        );
                    }
                    _ => {}
                });
            }
        }
        let extent = |&index: &usize| Extent::new(&image.variables[index], places[index].address());
        let syntax::Function {
            name,
            parameters,
            required_threads,
            max_threads,
            max_registers,
            cluster,
            ..
        } = &image.functions[function];
        let append = |end: usize, &index: &usize| {
            end.next_multiple_of(image.variables[index].align) + image.variables[index].bytes
        };
        let shared_bytes = shared.iter().fold(0, append);
        if shared_bytes > DEFAULT_SHARED_BYTES {
            return Err(format!("`{name}` declares {shared_bytes} bytes of shared memory"));
        }
        let parameter_bytes = parameters.iter().fold(0, append);
        // These are the limits of `ptxas`.
        if parameter_bytes > if image.version == "8.0" { 4352 } else { 32_764 } {
            return Err(format!("`{name}` has {parameter_bytes} bytes of parameters"));
        }
        let limit = required_threads.or(*max_threads);
        Ok(Entry {
            name: name.to_string(),
            function,
            parameters: parameters.iter().map(extent).collect(),
            shared: shared.iter().map(extent).collect(),
            shared_bytes,
            local_bytes: reached.iter().map(|&it| self.functions[it].frame.most_bytes()).sum(),
            has_calls: reached.len() > 1,
            required_threads: *required_threads,
            max_registers: *max_registers,
            cluster: cluster.unwrap_or([1; 3]),
            max_threads: limit.map_or(MAX_BLOCK_THREADS, |it| it.iter().product::<u32>() as usize),
        })
    }
}
