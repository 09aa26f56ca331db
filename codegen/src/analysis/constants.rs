//! Reads constants, and the records that the runtime leaves in them.

use kernite_abi::Marker;

use crate::llvm::{BasicValue, Module, Opcode, Type, Value};

/// A constant as it lies in memory.
pub struct Contents<'c> {
    /// Zeros stand for addresses and for undefined bytes.
    pub bytes: Vec<u8>,
    /// Each address, with its offset.
    pub addresses: Vec<(usize, Value<'c>)>,
}

impl<'c> Contents<'c> {
    pub fn array<const N: usize>(&self, offset: usize) -> [u8; N] {
        *self.bytes[offset..].first_chunk().expect("the field is within the constant")
    }

    pub fn word(&self, offset: usize) -> usize {
        usize::from_ne_bytes(self.array(offset))
    }

    pub fn address(&self, offset: usize) -> Option<Value<'c>> {
        self.addresses.iter().find(|&&(place, _)| place == offset).map(|&(_, address)| address)
    }

    /// What the `&[u8]` or the `&str` at `offset` refers to.
    pub fn slice(&self, module: &Module<'c>, offset: usize) -> Option<Vec<u8>> {
        match self.word(offset + size_of::<usize>()) {
            0 => Some(Vec::new()),
            len => Some(module.bytes_at(self.address(offset)?)?.get(..len)?.to_vec()),
        }
    }

    pub fn text(&self, module: &Module<'c>, offset: usize) -> Option<String> {
        String::from_utf8(self.slice(module, offset)?).ok()
    }
}

impl<'c> Module<'c> {
    /// What the immutable `variable` holds, if it is one and its value is in this module.
    pub fn contents(&self, variable: Value<'c>) -> Option<Contents<'c>> {
        let immutable = variable.is_variable() && !variable.is_mutable();
        let value = immutable.then(|| variable.initializer())??;
        let mut contents = Contents { bytes: vec![0; self.size_of(value.ty())], addresses: vec![] };
        self.lay_out(value, 0, &mut contents);
        Some(contents)
    }

    /// The record in `variable`, if it opens with `marker`.
    pub fn marked(&self, variable: Value<'c>, marker: Marker) -> Option<Contents<'c>> {
        let value = variable.initializer().filter(|it| it.ty().is_struct_type())?;
        value.operands().next()?.as_bytes().filter(|opening| *opening == marker)?;
        self.contents(variable)
    }

    pub fn offset_of(&self, structure: Type<'c>, field: usize) -> usize {
        let offset =
            self.layout(|it| it.offset_of_element(&structure.into_struct_type(), field as u32));
        offset.expect("the struct has that field") as usize
    }

    /// The constant bytes from `pointer` to the end of its variable.
    pub fn bytes_at(&self, pointer: Value<'c>) -> Option<Vec<u8>> {
        let (variable, offset) = pointer.base_and_offset();
        Some(self.contents(variable)?.bytes.get(offset..)?.to_vec())
    }

    fn lay_out(&self, value: Value<'c>, offset: usize, contents: &mut Contents<'c>) {
        let ty = value.ty();
        let mut write =
            |bytes: &[u8]| contents.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
        if let Some(bytes) = value.as_bytes() {
            write(&bytes);
        } else if let Some(number) = value.as_int() {
            write(&number.to_le_bytes()[..self.size_of(ty)]);
        } else if value.is_null() || value.is_undefined() {
            // The bytes are zeros already.
        } else if value.opcode() == Opcode::IntToPtr {
            self.lay_out(value.operand(0), offset, contents);
        } else if ty.is_pointer_type() {
            contents.addresses.push((offset, value));
        } else if ty.is_struct_type() || ty.is_array_type() && !value.is_plain_data() {
            for (index, part) in value.operands().enumerate() {
                let within = if ty.is_struct_type() {
                    self.offset_of(ty, index)
                } else {
                    index * self.size_of(part.ty())
                };
                self.lay_out(part, offset + within, contents);
            }
        }
    }
}

impl<'c> Value<'c> {
    /// As [`as_int`](Self::as_int), with the highest bit as the sign.
    pub fn as_signed(self) -> Option<i64> {
        self.as_int().and_then(|_| self.as_integer().get_sign_extended_constant())
    }

    pub fn is_null(self) -> bool {
        self.is_constant() && self == self.ty().zero()
    }

    /// The elements of an array of bytes.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        let is_array = self.is_plain_data() && self.ty().is_array_type();
        let array = is_array.then(|| self.as_basic_value_enum().into_array_value())?;
        array.is_const_string().then(|| array.as_const_string())?.map(Vec::from)
    }

    /// Whether this is a variable that can be written.
    pub fn is_mutable(self) -> bool {
        !self.as_global().is_constant()
    }

    /// The pointer that this one is a constant number of bytes past, and that number.
    pub fn base_and_offset(self) -> (Self, usize) {
        if self.opcode() == Opcode::GetElementPtr
            && self.indexing().0.bits() == Some(8)
            && let Some(step) = self.operand(1).as_int()
        {
            let (base, offset) = self.operand(0).base_and_offset();
            return (base, offset.wrapping_add(step));
        }
        (self, 0)
    }

    /// The functions and variables that this value names, without looking into those.
    pub fn collect_symbols(self, symbols: &mut Vec<Self>) {
        if self.is_symbol() {
            symbols.push(self);
        } else if self.is_constant() {
            self.operands().for_each(|operand| operand.collect_symbols(symbols));
        }
    }
}
