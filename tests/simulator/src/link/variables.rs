//! Gives each variable an address with only the alignment that it declares, and a gap around it.

use super::{Module, Site};
use crate::memory::Origin;
use crate::syntax::{Image, InitialValue, Operand, Variable};
use crate::types::Space;

const GAP: u64 = 256;
const MAX_CONSTANT_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub enum Place {
    /// An address in the variable's space.
    Fixed(u64),
    /// An offset in its function's local memory.
    Frame(u64),
    /// The first of the registers that hold a parameter of a call.
    Registers(u32),
}

impl Place {
    pub fn address(self) -> u64 {
        match self {
            Self::Fixed(address) | Self::Frame(address) => address,
            Self::Registers(_) => unreachable!("registers have no address"),
        }
    }
}

/// The addresses of one variable.
#[derive(Clone)]
pub struct Extent {
    pub name: Box<str>,
    pub start: u64,
    pub len: usize,
}

impl Extent {
    pub fn new(variable: &Variable<'_>, start: u64) -> Self {
        Self { name: variable.name.into(), start, len: variable.bytes }
    }

    pub fn end(&self) -> u64 {
        self.start + self.len as u64
    }
}

/// The first odd multiple of `align` from `address` on.
pub fn barely_aligned(address: u64, align: usize) -> u64 {
    address.next_multiple_of(align as u64) | align as u64
}

/// Hands out the addresses of one space.
struct Cursor {
    end: u64,
    may_use_zero: bool,
}

impl Cursor {
    fn take(&mut self, bytes: usize, align: usize) -> u64 {
        let is_zero = std::mem::take(&mut self.may_use_zero);
        let start = if is_zero { 0 } else { barely_aligned(self.end + GAP, align) };
        self.end = start + bytes as u64;
        start
    }
}

/// Places and initialises all variables but those of frames.
pub fn place(
    image: &Image<'_>,
    module: &mut Module,
    site: &mut Site<'_>,
) -> Result<Vec<Place>, String> {
    let [mut shared, mut constant] =
        [(); 2].map(|()| Cursor { end: 0, may_use_zero: site.starts_at_zero });
    let mut places = vec![Place::Fixed(0); image.variables.len()];
    let (mut stored, mut dynamic) = (Vec::new(), Vec::new());
    for (index, variable @ &Variable { name, bytes, align, .. }) in
        image.variables.iter().enumerate()
    {
        let mut allocate = |origin| {
            let address = site.memory.allocate(site.device, origin, (bytes, align), site.noise);
            let address = address.ok_or_else(|| format!("there is no memory for `{name}`"))?;
            module.allocations.push(Extent::new(variable, address));
            stored.push((variable, address));
            Ok::<_, String>(address)
        };
        places[index] = Place::Fixed(match variable.space {
            Space::Shared if variable.is_extern => {
                dynamic.push(index);
                continue;
            }
            _ if variable.is_extern => return Err(format!("`{name}` is not defined")),
            Space::Shared => shared.take(bytes, align),
            Space::Global => allocate(Origin::Variable(name.into()))?,
            Space::Const => {
                let (start, address) =
                    (constant.take(bytes, align), allocate(Origin::Constant(name.into()))?);
                module.constants.push((Extent::new(variable, start), address));
                start
            }
            _ => continue,
        });
    }
    if module.constants.iter().map(|(extent, _)| extent.len).sum::<usize>() > MAX_CONSTANT_BYTES {
        return Err("the constants take more than 64 KiB".into());
    }
    let align = dynamic.iter().map(|&index| image.variables[index].align).max();
    module.dynamic_shared = shared.take(0, align.unwrap_or(1));
    dynamic.into_iter().for_each(|index| places[index] = Place::Fixed(module.dynamic_shared));

    for entry in image.functions.iter().filter(|function| function.is_entry) {
        let mut cursor = Cursor { end: 0, may_use_zero: false };
        for &index in &entry.parameters {
            let Variable { bytes, align, .. } = image.variables[index];
            places[index] = Place::Fixed(cursor.take(bytes, align));
        }
    }
    for (variable, address) in stored {
        initialise(variable, site.memory.bytes(address, variable.bytes)?, image, &places)?;
    }
    Ok(places)
}

fn initialise(
    variable: &Variable<'_>,
    bytes: &mut [u8],
    image: &Image<'_>,
    places: &[Place],
) -> Result<(), String> {
    let (name, size) = (variable.name, variable.element.bytes());
    if variable.values.len() * size > bytes.len() {
        return Err(format!("`{name}` has too many values"));
    }
    bytes.fill(0);
    for (element, InitialValue { value, is_generic, mask }) in
        bytes.chunks_mut(size).zip(&variable.values)
    {
        let whole = match *value {
            Operand::Variable(index, offset) => {
                let window = if *is_generic { image.variables[index].space.window() } else { 0 };
                (window + places[index].address()).wrapping_add(offset)
            }
            _ => value.literal(variable.element).ok_or_else(|| {
                format!("the simulator lacks the value {value:?} in the initialiser of `{name}`")
            })?,
        };
        let part = u128::from((whole & mask) >> mask.trailing_zeros());
        element.copy_from_slice(&part.to_le_bytes()[..size]);
    }
    Ok(())
}
