//! Calls: to the module's own functions, to LLVM's intrinsics and to those of `intrinsics.ll`.

use spirv::{BuiltIn, Capability, Op, OpenclStd100Op as Library, Scope};

use super::Writer;
use super::code::{INT, Id, LONG};
use super::memory::access_operands;
use super::values::{scalars, unknown};
use crate::llvm::{Ordering, Value};
use crate::support::failure::Result;
use crate::target::intel::layout::is_bfloat;

/// LLVM's intrinsics that only tell it something.
const HINTS: [&str; 7] = [
    "assume",
    "donothing",
    "experimental.noalias.",
    "invariant.",
    "lifetime.",
    "prefetch.",
    "sideeffect",
];

impl<'c> Writer<'_, 'c> {
    pub fn call(&mut self, call: Value<'c>) -> Result<Vec<Id>> {
        let (callee, name) = (call.callee(), call.callee().name());
        if name
            .strip_prefix("llvm.")
            .is_some_and(|it| HINTS.iter().any(|hint| it.starts_with(hint)))
        {
            return Ok(Vec::new());
        }
        if !callee.is_function() || callee.value_type() != call.signature() {
            return Err(unknown(call));
        }
        let arguments =
            call.arguments().into_iter().map(|it| self.value(it)).collect::<Result<Vec<_>>>()?;
        let result = match name.split('.').collect::<Vec<_>>()[..] {
            _ if !callee.is_declaration() => return self.call_function(callee, arguments.concat()),
            ["llvm", "fabs", "bf16"] => {
                Some(vec![self.code.with(Op::BitwiseAnd, arguments[0][0], 0x7fff)])
            }
            ["llvm", operation, ..] if !call.ty().is_vector_type() && !is_bfloat(call.ty()) => {
                self.intrinsic(call, operation, &arguments)
            }
            ["spirv", operation] => self.operation(call, operation, &arguments.concat()),
            _ => None,
        };
        result.ok_or_else(|| unknown(callee))
    }

    fn call_function(&mut self, callee: Value<'c>, arguments: Vec<Id>) -> Result<Vec<Id>> {
        let (result, function) = (callee.value_type().result(), self.symbol(callee));
        let (types, ty) = (scalars(result)?, self.result_type(result)?);
        let arguments = arguments.iter().chain(&self.function.launch).map(|it| it.word);
        let word = self.code.typed(
            Op::FunctionCall,
            ty,
            [function].into_iter().chain(arguments).collect(),
        );
        if let [ty] = types[..] {
            return Ok(vec![Id { word, ty }]);
        }
        let field =
            |(index, ty): (u32, _)| self.code.emit(Op::CompositeExtract, ty, vec![word, index]);
        Ok((0..).zip(types).map(field).collect())
    }

    fn intrinsic(
        &mut self,
        call: Value<'c>,
        operation: &str,
        arguments: &[Vec<Id>],
    ) -> Option<Vec<Id>> {
        let (code, bits, first) = (&mut self.code, call.ty().bits(), arguments.first()?);
        let function = match operation {
            "bswap" => return Some(code.reverse(bits?, first, 8)),
            "bitreverse" => return Some(code.reverse(bits?, first, 1)),
            "ctpop" => return Some(code.count(None, bits?, first)),
            "ctlz" => return Some(code.count(Some(Library::clz), bits?, first)),
            "cttz" => return Some(code.count(Some(Library::ctz), bits?, first)),
            "memcpy" => {
                let align = call.align_of(0).min(call.align_of(1));
                let access = access_operands(align, !call.operand(3).is_null());
                if !call.operand(2).is_null() {
                    let operands = arguments[..3].iter().map(|it| it[0].word).chain(access);
                    code.effect(Op::CopyMemorySized, operands.collect());
                }
                return Some(Vec::new());
            }
            "ceil" => Library::ceil,
            "copysign" => Library::copysign,
            "cos" => Library::cos,
            "exp2" => Library::exp2,
            "fabs" => Library::fabs,
            "floor" => Library::floor,
            "fma" | "fmuladd" => Library::fma,
            "ldexp" if arguments[1][0].ty == INT => Library::ldexp,
            "log2" => Library::log2,
            "maxnum" => Library::fmax,
            "minnum" => Library::fmin,
            "nearbyint" | "rint" | "roundeven" => Library::rint,
            "sin" => Library::sin,
            "sqrt" => Library::sqrt,
            "trunc" => Library::trunc,
            _ => return None,
        };
        Some(vec![code.library(function, &arguments.concat())])
    }

    /// One of the `@spirv` functions.
    fn operation(&mut self, call: Value<'c>, operation: &str, arguments: &[Id]) -> Option<Vec<Id>> {
        let axis = || call.operand(0).as_int();
        let result = match operation {
            "thread_index" => self.thread_index(axis()?),
            "block_dim" => self.block_dim(axis()?),
            "block_index" => self.code.built_in(BuiltIn::WorkgroupId, axis()? as u32),
            "grid_dim" => self.code.built_in(BuiltIn::NumWorkgroups, axis()? as u32),
            "barrier" | "warp_barrier" => {
                let among = self.scope(if operation == "barrier" {
                    Scope::Workgroup
                } else {
                    Scope::Subgroup
                });
                let order = self.order(Scope::Workgroup, Ordering::AcquireRelease);
                self.code.effect(Op::ControlBarrier, [&[among.word][..], &order].concat());
                return Some(Vec::new());
            }
            "shuffle" => {
                self.code.require(Capability::SubgroupShuffleINTEL, Some("SPV_INTEL_subgroups"));
                self.code.op(Op::SubgroupShuffleINTEL, INT, arguments)
            }
            "ballot" => {
                self.code.require(Capability::GroupNonUniformBallot, None);
                let (ty, among) = (self.code.vector_of(INT, 4), self.scope(Scope::Subgroup));
                let votes = self.code.typed(
                    Op::GroupNonUniformBallot,
                    ty,
                    vec![among.word, arguments[0].word],
                );
                self.code.emit(Op::CompositeExtract, INT, vec![votes, 0])
            }
            "clock" => {
                self.code.require(Capability::ShaderClockKHR, Some("SPV_KHR_shader_clock"));
                let among = self.scope(Scope::Subgroup);
                self.code.op(Op::ReadClockKHR, LONG, &[among])
            }
            _ => return None,
        };
        Some(vec![result])
    }

    fn scope(&mut self, scope: Scope) -> Id {
        self.code.constant(INT, scope as u64)
    }

    fn block_dim(&mut self, axis: usize) -> Id {
        match self.block.get(axis) {
            Some(&side) => self.code.constant(INT, side as u64),
            None => self.function.launch[1 + axis],
        }
    }

    fn thread_index(&mut self, axis: usize) -> Id {
        if !self.signature.is_flat {
            return self.code.built_in(BuiltIn::LocalInvocationId, axis as u32);
        }
        let mut index = self.code.built_in(BuiltIn::LocalInvocationId, 0);
        for inner in 0..=axis {
            let side = self.block_dim(inner);
            index = self.code.binary(if inner < axis { Op::UDiv } else { Op::UMod }, index, side);
        }
        index
    }
}
