//! The rewrites of which several passes are made.

use std::collections::HashMap;

use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum};

use crate::llvm::{
    AddressSpace, AttributeLoc, BasicValue, Block, Builder, FastMathFlags, GlobalVisibility,
    Linkage, Module, Type, Value,
};

impl<'c> Value<'c> {
    /// Moves what precedes this instruction into a new block that jumps here, and returns that.
    pub fn split_before(self) -> Block<'c> {
        let (tail, head) = (self.block(), self.block().add_before());
        tail.predecessors().into_iter().for_each(|from| from.redirect(tail, head));
        let builder = Builder::at_end(head);
        for instruction in tail.instructions().into_iter().take_while(|&earlier| earlier != self) {
            instruction.move_to(&builder);
        }
        builder.jump(tail);
        head
    }

    /// Replaces the uses, and erases this value.
    pub fn replace(self, replacement: Self) {
        if !self.ty().is_void_type() {
            self.replace_uses(replacement);
        }
        self.erase();
    }

    /// Also forgets the visibility, section and group that the host's linker wanted.
    pub fn set_linkage(self, linkage: Linkage) {
        self.as_global().set_visibility(GlobalVisibility::Default);
        self.as_global().set_linkage(linkage);
        if self.is_function() || self.is_variable() {
            self.remove_comdat();
            self.as_global().set_section(Some(""));
        }
    }

    /// Has LLVM inline this function wherever it can.
    pub fn force_inline(self) {
        self.remove_attributes(AttributeLoc::Function, &["noinline"]);
        self.add_attributes(AttributeLoc::Function, &["alwaysinline"]);
    }

    pub fn move_to(self, builder: &Builder<'c>) {
        self.as_instruction().remove_from_basic_block();
        builder.insert_instruction(&self.as_instruction(), Some(&self.name()));
    }

    pub fn add_incoming(self, value: Self, from: Block<'c>) {
        self.as_phi().add_incoming(&[(&value, *from)]);
    }

    /// Gives this function the attributes that `source` has at `place`.
    pub fn copy_attributes(self, source: Self, place: AttributeLoc) {
        for attribute in source.as_function().attributes(place) {
            self.as_function().add_attribute(place, attribute);
        }
    }

    /// Gives the loop whose back edges are `latches` one `property`, which may have a value.
    pub fn describe_loop(latches: &[Self], property: &str, value: Option<Self>) {
        let context = latches[0].context();
        let mut parts = vec![context.metadata_string(property).into()];
        parts.extend(value.map(|it| BasicMetadataValueEnum::from(it.as_integer())));
        let node = context.metadata_node(&[context.metadata_node(&parts).into(); 2]);
        Self::refer_to_itself(node);
        for latch in latches.iter().map(|it| it.as_instruction()) {
            latch.set_metadata(node, context.get_kind_id("llvm.loop")).expect("it is a node");
        }
    }

    pub fn replace_operand(self, old: Self, new: Self) {
        let places = self.operands().enumerate().filter(|&(_, it)| it == old);
        places.for_each(|(place, _)| self.set_operand(place, new));
    }

    pub fn set_callee(self, callee: Self) {
        self.set_operand(self.operand_count() - 1, callee);
    }

    /// Gives a floating-point instruction more liberties. A folded constant needs none.
    pub fn allow(self, liberties: FastMathFlags) {
        if let Some(it) = self.as_instruction_value() {
            it.get_fast_math_flags()
                .and_then(|old| it.set_fast_math_flags(old | liberties))
                .expect("it computes a float");
        }
    }

    /// This constant, an integer or a pointer into any space, as a generic pointer.
    pub fn to_generic_pointer(self) -> Self {
        let generic = self.context().ptr_type(AddressSpace::default());
        Self::new(match self.as_basic_value_enum() {
            BasicValueEnum::PointerValue(pointer) => pointer.const_cast(generic),
            _ => self.as_integer().const_to_pointer(generic),
        })
    }
}

impl<'c> Block<'c> {
    /// Has `from` jump to another block in place of this one, whose phis then forget it.
    pub fn detach(self, from: Self, other: Self) {
        from.redirect(self, other);
        for phi in self.phis() {
            let ways = Vec::from_iter(phi.incoming().into_iter().filter(|it| it.1 != from));
            phi.replace(Builder::before(phi).phi(phi.ty(), &ways));
        }
    }

    /// A copy that nothing jumps to. No value may live from this block to another, as after `reg2mem`.
    pub fn duplicate(self) -> Self {
        let copy = self.terminator().function().add_block();
        let mut copies = HashMap::new();
        for own in self.instructions() {
            let operands = Vec::from_iter(own.operands().map(|it| *copies.get(&it).unwrap_or(&it)));
            copies.insert(own, Builder::at_end(copy).located_at(own).add_copy(own, &operands));
        }
        copy
    }
}

impl<'c> Module<'c> {
    /// Adds a variable without a value.
    pub fn add_variable(&self, name: &str, ty: Type<'c>, align: usize, space: u16) -> Value<'c> {
        let variable = self.add_global(ty.basic(), Some(AddressSpace::from(space)), name);
        variable.set_alignment(align as u32);
        Value::new(variable)
    }

    /// Adds an internal variable that always holds `value`.
    pub fn add_constant(
        &self,
        name: &str,
        value: Value<'c>,
        align: usize,
        space: u16,
    ) -> Value<'c> {
        let variable = self.add_variable(name, value.ty(), align, space);
        variable.as_global().set_initializer(&value);
        variable.as_global().set_constant(true);
        variable.set_linkage(Linkage::Internal);
        variable
    }

    pub fn byte_string(&self, bytes: &[u8]) -> Value<'c> {
        Value::new(self.context.const_string(bytes, false))
    }

    pub fn packed_struct(&self, fields: impl IntoIterator<Item = Value<'c>>) -> Value<'c> {
        let fields = Vec::from_iter(fields.into_iter().map(|it| it.as_basic_value_enum()));
        Value::new(self.context.const_struct(&fields, true))
    }

    /// Replaces `variable` with an equal one, after all others.
    pub fn move_to_end(&self, variable: Value<'c>) {
        let (name, old) = (variable.name(), variable.as_global());
        let new =
            self.add_global(variable.value_type().basic(), Some(variable.ty().space().into()), "");
        variable.initializer().inspect(|value| new.set_initializer(value));
        new.set_alignment(old.get_alignment());
        new.set_linkage(old.get_linkage());
        new.set_constant(old.is_constant());
        new.set_unnamed_address(old.get_unnamed_address());
        new.set_externally_initialized(old.is_externally_initialized());
        variable.replace(Value::new(new));
        new.set_name(&name);
    }

    /// An empty module with this one's data layout, for no target.
    pub fn empty_like(&self) -> Self {
        let module = self.context.own(self.context.create_module("kernite"));
        module.set_data_layout(&self.get_data_layout());
        module
    }
}

/// Tells LLVM that a function computes its result from its arguments alone.
pub fn mark_pure(function: Value) {
    function.add_attributes(
        AttributeLoc::Function,
        &["memory", "nounwind", "willreturn", "speculatable"],
    );
}

/// Tells LLVM that a function returns, and that the program cannot see its effect. Its calls stay.
pub fn mark_harmless(function: Value) {
    /// `memory(inaccessiblemem: readwrite)`
    const INACCESSIBLE_MEMORY: usize = 0b11 << 2;
    let place = AttributeLoc::Function;
    function.add_attributes(place, &["nounwind", "willreturn", "nofree", "nosync"]);
    function.set_number_attribute(place, "memory", INACCESSIBLE_MEMORY);
}
