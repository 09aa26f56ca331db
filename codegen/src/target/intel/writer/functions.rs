//! Functions, their parameters and their blocks.

use std::collections::HashMap;
use std::mem::take;

use kernite_abi::DYNAMIC_SHARED_ALIGN;
use kernite_abi::spirv::{Signature, WARP_SIZE};
use spirv::{
    Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl,
    FunctionParameterAttribute as Passing, Op, StorageClass, Word,
};

use super::code::{Code, INT, Id, Instruction, Scalar, text};
use super::values::scalars;
use super::{Function, Writer};
use crate::analysis::flow::Flow;
use crate::analysis::origins::{LOCAL, SHARED};
use crate::llvm::{AttributeLoc, Module, Opcode, Type, Value};
use crate::support::failure::Result;
use crate::target::intel::parameters::HEADER;
use crate::target::intel::{ARGUMENT_BYTES, is_entry_point, numbers};

/// The operations of a warp.
const SUB_GROUP_CALLS: [&str; 3] = ["spirv.shuffle", "spirv.ballot", "spirv.warp_barrier"];

/// The sub-group of a kernel that has none of those. Left to choose, the compiler for `pvc` takes 32 and spills.
const USUAL_LANES: usize = 16;

pub fn signature(module: &Module, entry_point: Value) -> Signature {
    let (parameters, argument_bytes) =
        (entry_point.parameters(), numbers(entry_point, ARGUMENT_BYTES)[0]);
    let has_arguments = argument_bytes > 0;
    Signature {
        buffers: parameters.len() - HEADER - usize::from(has_arguments),
        argument_bytes,
        is_indirect: has_arguments && parameters[parameters.len() - 1].ty().space() != LOCAL,
        // A driver may cut the sub-groups of a block with several rows in any way.
        is_flat: SUB_GROUP_CALLS.iter().any(|name| !module.calls_to(name).is_empty()),
        has_dynamic_shared: module
            .variables()
            .into_iter()
            .any(|it| it.ty().space() == SHARED && it.is_declaration()),
    }
}

impl<'c> Writer<'_, 'c> {
    pub fn symbol(&mut self, function: Value<'c>) -> Word {
        *self.symbols.entry(function).or_insert_with(|| self.code.fresh())
    }

    /// The type in which a function returns a `ty`: a struct, if that is several scalars.
    pub fn result_type(&mut self, ty: Type<'c>) -> Result<Word> {
        let types = Vec::from_iter(scalars(ty)?.into_iter().map(|it| self.code.ty(it)));
        Ok(match types[..] {
            [] => self.code.declare(Op::TypeVoid, None, Vec::new()),
            [only] => only,
            _ => self.code.declare(Op::TypeStruct, None, types),
        })
    }

    pub fn write_function(&mut self, function: Value<'c>) -> Result<()> {
        self.function = Function::default();
        let parameters = self.take_parameters(function)?;
        let (result, prologue) =
            (self.result_type(function.value_type().result())?, take(&mut self.code.body));
        let types = [result].into_iter().chain(parameters.iter().map(|&[ty, _]| ty));
        let ty = self.code.declare(Op::TypeFunction, None, types.collect());
        let control = if function.has_attribute("noinline") {
            FunctionControl::DONT_INLINE
        } else {
            FunctionControl::NONE
        };
        let heading = vec![result, self.symbol(function), control.bits(), ty];
        self.code.effect(Op::Function, heading);
        parameters.into_iter().for_each(|it| self.code.effect(Op::FunctionParameter, it.into()));
        let after_first_label = self.code.body.len() + 1;

        // A block must follow those that dominate it.
        let order = Flow::new(function).order;
        self.function.labels = order.iter().map(|&block| (block, self.code.fresh())).collect();
        let mut incoming = HashMap::<_, Vec<_>>::new();
        for block in order {
            self.code.effect(Op::Label, vec![self.function.labels[&block]]);
            for instruction in block.instructions() {
                if instruction == block.terminator() {
                    self.leave(instruction, &mut incoming)?;
                } else if instruction.opcode() == Opcode::Phi {
                    for id in self.phi(instruction)? {
                        let ty = self.code.ty(id.ty);
                        self.code.effect(Op::Phi, vec![ty, id.word]);
                    }
                } else {
                    let result = self.instruction(instruction)?;
                    self.function.values.insert(instruction, result);
                }
            }
        }
        self.code.effect(Op::FunctionEnd, Vec::new());

        let Code { body, functions, .. } = &mut self.code;
        for Instruction(_, words) in body.iter_mut().filter(|it| it.0 == Op::Phi) {
            words.extend(incoming.remove(&words[1]).unwrap_or_default());
        }
        let opening = self.function.variables.drain(..).chain(prologue);
        body.splice(after_first_label..after_first_label, opening);
        functions.append(body);
        Ok(())
    }

    /// The scalars of a phi, which a block before it may be the first to ask for.
    fn phi(&mut self, phi: Value<'c>) -> Result<Vec<Id>> {
        let types = scalars(phi.ty())?.into_iter();
        let fresh = || types.map(|ty| Id { word: self.code.fresh(), ty }).collect();
        Ok(self.function.values.entry(phi).or_insert_with(fresh).clone())
    }

    /// Ends a block, and notes what it hands to each phi after it.
    fn leave(&mut self, exit: Value<'c>, incoming: &mut HashMap<Word, Vec<Word>>) -> Result<()> {
        let (block, mut successors) = (exit.block(), exit.block().successors());
        successors.dedup();
        for successor in &successors {
            for phi in successor.phis().into_iter() {
                let given =
                    self.value(phi.on_edge(block, *successor).expect("it has each edge"))?;
                for (own, given) in self.phi(phi)?.into_iter().zip(given) {
                    let from = self.function.labels[&block];
                    incoming.entry(own.word).or_default().extend([given.word, from]);
                }
            }
        }
        let labels = Vec::from_iter(successors.iter().map(|it| self.function.labels[it]));
        let (op, operands) = match (exit.opcode(), labels.len()) {
            (Opcode::Unreachable, _) => (Op::Unreachable, Vec::new()),
            (Opcode::Br, 1) => (Op::Branch, labels),
            (Opcode::Br, _) => {
                (Op::BranchConditional, [vec![self.scalar(exit.operand(0))?.word], labels].concat())
            }
            (Opcode::Return, _) => {
                match exit.operands().next().map(|it| self.value(it)).transpose()?.as_deref() {
                    None | Some([]) => (Op::Return, Vec::new()),
                    Some(&[only]) => (Op::ReturnValue, vec![only.word]),
                    Some(parts) => {
                        let ty = self.result_type(exit.operand(0).ty())?;
                        let whole = self.code.typed(
                            Op::CompositeConstruct,
                            ty,
                            parts.iter().map(|it| it.word).collect(),
                        );
                        (Op::ReturnValue, vec![whole])
                    }
                }
            }
            _ => return Err(super::values::unknown(exit)),
        };
        self.code.effect(op, operands);
        Ok(())
    }

    /// Returns the type and the id of each.
    fn take_parameters(&mut self, function: Value<'c>) -> Result<Vec<[Word; 2]>> {
        let Signature { buffers, argument_bytes, is_indirect, has_dynamic_shared, .. } =
            self.signature;
        let (is_exported, mut list) = (is_entry_point(function), Vec::new());
        let mut add = |code: &mut Code, ty: Word| {
            let word = code.fresh();
            list.push([ty, word]);
            word
        };
        for (index, parameter) in function.parameters().into_iter().enumerate() {
            let (code, types) = (&mut self.code, scalars(parameter.ty())?);
            let has = |name| function.attribute(AttributeLoc::Param(index as u32), name).is_some();
            let mut ids = Vec::new();
            if is_exported && has("byval") {
                let ty = code.local(argument_bytes, function.align_of(index));
                let word = add(code, ty);
                code.decorate(word, Decoration::FuncParamAttr, Passing::ByVal as Word);
                code.decorate(word, Decoration::Alignment, function.align_of(index) as Word);
                ids.push(code.emit(Op::Bitcast, types[0], vec![word]));
            } else if !(is_exported && is_indirect && (HEADER..HEADER + buffers).contains(&index)) {
                for ty in types {
                    let word = code.ty(ty);
                    ids.push(Id { word: add(code, word), ty });
                }
                if is_exported && has("noalias") {
                    code.decorate(ids[0].word, Decoration::FuncParamAttr, Passing::NoAlias as Word);
                }
            }
            self.function.values.insert(parameter, ids);
        }

        let code = &mut self.code;
        for ty in [Scalar::Pointer(StorageClass::CrossWorkgroup), INT, INT, INT] {
            let word = code.ty(ty);
            self.function.launch.push(Id { word: add(code, word), ty });
        }
        for passing in [Passing::NoAlias, Passing::NoWrite].into_iter().filter(|_| is_exported) {
            code.decorate(self.function.launch[0].word, Decoration::FuncParamAttr, passing as Word);
        }
        if has_dynamic_shared {
            let ty = Scalar::Pointer(StorageClass::Workgroup);
            // The driver aligns the memory for the parameter's type.
            let (unit, _) = code.unit(if is_exported { DYNAMIC_SHARED_ALIGN } else { 1 });
            let pointer = code.pointer_to(StorageClass::Workgroup, unit);
            let word = add(code, pointer);
            let bytes =
                if is_exported { code.emit(Op::Bitcast, ty, vec![word]) } else { Id { word, ty } };
            self.function.launch.push(bytes);
        }
        Ok(list)
    }

    /// Makes a function, which has been written, one that the host can launch.
    pub fn export(&mut self, function: Value<'c>) {
        let word = self.symbol(function);
        let inputs = self.code.built_ins.iter().map(|&(_, input)| input).collect();
        let operands = [vec![ExecutionModel::Kernel as Word, word], text(&function.name()), inputs];
        self.code.entry_points.push(Instruction(Op::EntryPoint, operands.concat()));

        let mut modes = vec![(ExecutionMode::ContractionOff, Vec::new())];
        if let [x, y, z] = self.block[..] {
            let sides = if self.signature.is_flat { [x * y * z, 1, 1] } else { [x, y, z] };
            modes.push((ExecutionMode::LocalSize, sides.into()));
        }
        let lanes = if self.signature.is_flat { WARP_SIZE } else { USUAL_LANES };
        self.code.require(Capability::SubgroupDispatch, None);
        modes.push((ExecutionMode::SubgroupSize, vec![lanes]));
        for (mode, numbers) in modes {
            let operands =
                [word, mode as Word].into_iter().chain(numbers.iter().map(|&it| it as Word));
            self.code.modes.push(Instruction(Op::ExecutionMode, operands.collect()));
        }
    }
}
