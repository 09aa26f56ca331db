//! Modules, their symbols, and running LLVM's own passes.

use inkwell::memory_buffer::MemoryBuffer;
use inkwell::passes::PassBuilderOptions;

use super::{Context, Machine, Result, Type, Value};

pub struct Module<'c> {
    inner: inkwell::module::Module<'c>,
    pub context: &'c Context,
}

stands_for!(Module<'c>.inner: inkwell::module::Module<'c>);

impl Context {
    pub fn own<'c>(&'c self, inner: inkwell::module::Module<'c>) -> Module<'c> {
        Module { inner, context: self }
    }

    pub fn parse_bitcode(&self, bitcode: &[u8]) -> Result<Module<'_>> {
        let buffer = MemoryBuffer::create_from_memory_range(bitcode, "");
        Ok(self.own(inkwell::module::Module::parse_bitcode_from_buffer(&buffer, &**self)?))
    }

    pub fn parse_text(&self, text: &str) -> Result<Module<'_>> {
        let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "");
        Ok(self.own(self.create_module_from_ir(buffer)?))
    }
}

impl<'c> Module<'c> {
    pub fn functions(&self) -> Vec<Value<'c>> {
        self.get_functions().map(Value::new).collect()
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> Vec<Value<'c>> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    pub fn instructions(&self) -> Vec<Value<'c>> {
        self.functions().into_iter().flat_map(Value::instructions).collect()
    }

    pub fn variables(&self) -> Vec<Value<'c>> {
        self.get_globals().map(Value::new).collect()
    }

    pub fn symbols(&self) -> Vec<Value<'c>> {
        [self.functions(), self.variables(), self.aliases()].concat()
    }

    pub fn function(&self, name: &str) -> Option<Value<'c>> {
        self.get_function(name).map(Value::new)
    }

    pub fn variable(&self, name: &str) -> Option<Value<'c>> {
        self.get_global(name).map(Value::new)
    }

    /// Adds a function without a body. If the name is taken, it gets a suffix.
    pub fn add_function(&self, name: &str, signature: Type<'c>) -> Value<'c> {
        Value::new(self.inner.add_function(name, signature.into_function_type(), None))
    }

    /// The function `name`, which is added if it is not there.
    pub fn declare(&self, name: &str, signature: Type<'c>) -> Value<'c> {
        self.function(name).unwrap_or_else(|| self.add_function(name, signature))
    }

    pub fn size_of(&self, ty: Type) -> usize {
        self.layout(|layout| layout.get_abi_size(&*ty)) as usize
    }

    /// The bytes that a load or a store reaches: 3 for an `i24`, whose size is 4.
    pub fn reach_of(&self, ty: Type) -> usize {
        self.layout(|layout| layout.get_store_size(&*ty)) as usize
    }

    /// Runs `passes`, written as for `opt -passes`, with no target's cost model.
    pub fn run(&self, passes: &str) -> Result<()> {
        self.run_without_target(None, passes, None)
    }

    pub fn run_on(&self, function: Value<'c>, passes: &str) -> Result<()> {
        self.run_without_target(Some(function), passes, None)
    }

    /// As [`run`](Self::run), for a `default<..>` that inlines up to `threshold`.
    pub fn run_inlining(&self, passes: &str, threshold: i32) -> Result<()> {
        self.run_without_target(None, passes, Some(threshold))
    }

    pub fn run_for(&self, machine: &Machine, passes: &str) -> Result<()> {
        self.run_passes(passes, machine, PassBuilderOptions::create())?;
        self.context.check(false)
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        self.write_bitcode_to_memory().as_slice().to_vec()
    }
}
