//! Instructions.

use llvm_sys::LLVMOpcode as Known;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Block, Ordering, Place, Type, Value, copy_text};

unsafe extern "C" {
    #[link_name = "LLVMGetInstructionOpcode"]
    fn instruction_opcode(instruction: LLVMValueRef) -> u32;
    #[link_name = "LLVMGetConstOpcode"]
    fn expression_opcode(expression: LLVMValueRef) -> u32;
}

macro_rules! opcodes {
    ($($name:ident = $known:ident,)*) => {
        /// The operations that some pass looks for.
        #[derive(Clone, Copy, PartialEq, Debug)]
        pub enum Opcode {
            $($name,)*
            Other,
        }

        impl Opcode {
            fn from_number(number: u32) -> Self {
                #![allow(non_upper_case_globals)]
                $(const $known: u32 = Known::$known as u32;)*
                match number {
                    $($known => Self::$name,)*
                    _ => Self::Other,
                }
            }

            pub(super) fn known(self) -> Known {
                match self {
                    $(Self::$name => Known::$known,)*
                    Self::Other => panic!("no one operation is meant"),
                }
            }
        }
    };
}

opcodes! {
    AShr = LLVMAShr,
    Add = LLVMAdd,
    AddrSpaceCast = LLVMAddrSpaceCast,
    Alloca = LLVMAlloca,
    And = LLVMAnd,
    AtomicCmpXchg = LLVMAtomicCmpXchg,
    AtomicRmw = LLVMAtomicRMW,
    Call = LLVMCall,
    CallBr = LLVMCallBr,
    ExtractValue = LLVMExtractValue,
    FAdd = LLVMFAdd,
    FCmp = LLVMFCmp,
    FDiv = LLVMFDiv,
    FMul = LLVMFMul,
    FNeg = LLVMFNeg,
    FRem = LLVMFRem,
    FSub = LLVMFSub,
    Fence = LLVMFence,
    FpExt = LLVMFPExt,
    FpToSi = LLVMFPToSI,
    FpToUi = LLVMFPToUI,
    FpTrunc = LLVMFPTrunc,
    Freeze = LLVMFreeze,
    GetElementPtr = LLVMGetElementPtr,
    ICmp = LLVMICmp,
    IntToPtr = LLVMIntToPtr,
    LShr = LLVMLShr,
    Load = LLVMLoad,
    Mul = LLVMMul,
    Or = LLVMOr,
    Phi = LLVMPHI,
    Ret = LLVMRet,
    SDiv = LLVMSDiv,
    SExt = LLVMSExt,
    SRem = LLVMSRem,
    Select = LLVMSelect,
    Shl = LLVMShl,
    SiToFp = LLVMSIToFP,
    Store = LLVMStore,
    Sub = LLVMSub,
    Switch = LLVMSwitch,
    Trunc = LLVMTrunc,
    UDiv = LLVMUDiv,
    URem = LLVMURem,
    UiToFp = LLVMUIToFP,
    Xor = LLVMXor,
    ZExt = LLVMZExt,
}

/// A liberty that LLVM may take with a floating-point operation.
#[derive(Clone, Copy)]
pub enum FastMath {
    Contract = llvm_sys::LLVMFastMathAllowContract as isize,
    Approximate =
        (llvm_sys::LLVMFastMathApproxFunc | llvm_sys::LLVMFastMathAllowReciprocal) as isize,
}

impl<'c> Value<'c> {
    /// The operation of an instruction or a constant expression.
    pub fn opcode(self) -> Opcode {
        Opcode::from_number(if ffi!(LLVMIsAConstantExpr(self.raw)).is_null() {
            ffi!(instruction_opcode(self.raw))
        } else {
            ffi!(expression_opcode(self.raw))
        })
    }

    pub fn block(self) -> Block<'c> {
        Block::new(ffi!(LLVMGetInstructionParent(self.raw)))
    }

    /// The function that this instruction is in.
    pub fn function(self) -> Self {
        Self::new(ffi!(LLVMGetBasicBlockParent(self.block().raw)))
    }

    pub fn next(self) -> Option<Self> {
        Self::maybe(ffi!(LLVMGetNextInstruction(self.raw)))
    }

    pub fn previous(self) -> Option<Self> {
        Self::maybe(ffi!(LLVMGetPreviousInstruction(self.raw)))
    }

    /// What a terminator tests, if it is a branch with two ways.
    pub fn condition(self) -> Option<Self> {
        let is_branch =
            self.opcode() != Opcode::Switch && ffi!(LLVMGetNumSuccessors(self.raw)) == 2;
        is_branch.then(|| Self::new(ffi!(LLVMGetCondition(self.raw))))
    }

    pub fn set_condition(self, condition: Self) {
        ffi!(LLVMSetCondition(self.raw, condition.raw));
    }

    /// Whether this call is one that threads make together, such as a barrier.
    pub fn is_convergent(self) -> bool {
        self.has_attribute("convergent")
            || self.callee().is_function() && self.callee().has_attribute("convergent")
    }

    /// Drops the promises by which poison, in an operand or the result, is undefined behaviour.
    pub fn allow_poison(self) {
        ffi!(LLVMSetMetadata(self.raw, self.metadata_kind("noundef"), std::ptr::null_mut()));
        if self.is_call() {
            let places = (0..self.arguments().len()).map(Place::Parameter).chain([Place::Result]);
            places.for_each(|place| self.remove_attributes(place, &["noundef"]));
        }
    }

    /// A function, a pointer or inline assembly.
    pub fn callee(self) -> Self {
        Self::new(ffi!(LLVMGetCalledValue(self.raw)))
    }

    pub fn set_callee(self, callee: Self) {
        self.set_operand(self.operand_count() - 1, callee);
    }

    pub fn is_indirect_call(self) -> bool {
        self.is_call() && !self.callee().is_function() && !self.callee().is_assembly()
    }

    /// The signature that a call expects.
    pub fn signature(self) -> Type<'c> {
        Type::new(ffi!(LLVMGetCalledFunctionType(self.raw)))
    }

    pub fn arguments(self) -> Vec<Self> {
        self.operands().take(ffi!(LLVMGetNumArgOperands(self.raw)) as usize).collect()
    }

    /// The text of inline assembly.
    pub fn assembly(self) -> String {
        let mut len = 0;
        let start = ffi!(LLVMGetInlineAsmAsmString(self.raw, &mut len));
        copy_text(start, len)
    }

    pub fn allocated_type(self) -> Type<'c> {
        Type::new(ffi!(LLVMGetAllocatedType(self.raw)))
    }

    /// The type that the first index of a `getelementptr` steps over.
    pub fn indexed_type(self) -> Type<'c> {
        Type::new(ffi!(LLVMGetGEPSourceElementType(self.raw)))
    }

    /// Whether a `getelementptr` promises that no index is negative.
    pub fn only_goes_forward(self) -> bool {
        let both = llvm_sys::LLVMGEPFlagNUSW | llvm_sys::LLVMGEPFlagNUW;
        ffi!(LLVMGEPGetNoWrapFlags(self.raw)) & both == both
    }

    /// Whether a `getelementptr` promises to stay within its variable.
    pub fn is_in_bounds(self) -> bool {
        ffi!(LLVMIsInBounds(self.raw)) != 0
    }

    pub fn forget_location(self) {
        ffi!(llvm_sys::debuginfo::LLVMInstructionSetDebugLoc(self.raw, std::ptr::null_mut()));
    }

    fn metadata_kind(self, name: &str) -> u32 {
        ffi!(LLVMGetMDKindIDInContext(self.raw_context(), name.as_ptr().cast(), name.len() as u32))
    }

    pub fn has_metadata(self, name: &str) -> bool {
        !ffi!(LLVMGetMetadata(self.raw, self.metadata_kind(name))).is_null()
    }

    /// Attaches metadata that has no contents.
    pub fn add_metadata(self, name: &str) {
        let context = self.raw_context();
        let empty = ffi!(LLVMMDNodeInContext2(context, std::ptr::null_mut(), 0));
        ffi!(LLVMSetMetadata(
            self.raw,
            self.metadata_kind(name),
            LLVMMetadataAsValue(context, empty)
        ));
    }

    /// Gives the loop whose back edges are `latches` one `property`, which may have a value.
    pub fn describe_loop(latches: &[Self], property: &str, value: Option<Self>) {
        use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
        let context = latches[0].raw_context();
        let node = |mut parts: Vec<_>| {
            ffi!(LLVMMDNodeInContext2(context, parts.as_mut_ptr(), parts.len()))
        };
        let name = ffi!(LLVMMDStringInContext2(context, property.as_ptr().cast(), property.len()));
        let value = value.map(|value| ffi!(LLVMValueAsMetadata(value.raw)));
        // A loop's description starts with itself.
        let itself = ffi!(LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0));
        let description = node(vec![itself, node([name].into_iter().chain(value).collect())]);
        ffi!(LLVMMetadataReplaceAllUsesWith(itself, description));
        for latch in latches {
            ffi!(LLVMSetMetadata(
                latch.raw,
                latch.metadata_kind("llvm.loop"),
                LLVMMetadataAsValue(context, description)
            ));
        }
    }

    pub fn allow(self, liberty: FastMath) {
        ffi!(LLVMSetFastMathFlags(self.raw, LLVMGetFastMathFlags(self.raw) | liberty as u32));
    }

    pub fn allows(self, liberty: FastMath) -> bool {
        ffi!(LLVMGetFastMathFlags(self.raw)) & liberty as u32 != 0
    }

    pub fn is_atomic(self) -> bool {
        ffi!(LLVMIsAtomic(self.raw)) != 0
    }

    /// The ordering of an atomic operation or a fence. A `cmpxchg` has two.
    pub fn orderings(self) -> Vec<Ordering> {
        if self.opcode() == Opcode::AtomicCmpXchg {
            let success = ffi!(LLVMGetCmpXchgSuccessOrdering(self.raw));
            return vec![success, ffi!(LLVMGetCmpXchgFailureOrdering(self.raw))];
        }
        vec![ffi!(LLVMGetOrdering(self.raw))]
    }

    /// The orderings of an `atomicrmw` or a `cmpxchg`, which are then set to relaxed.
    pub fn take_orderings(self) -> Vec<Ordering> {
        let (orderings, relaxed) = (self.orderings(), Ordering::LLVMAtomicOrderingMonotonic);
        if self.opcode() == Opcode::AtomicRmw {
            ffi!(LLVMSetOrdering(self.raw, relaxed));
        } else {
            ffi!(LLVMSetCmpXchgSuccessOrdering(self.raw, relaxed));
            ffi!(LLVMSetCmpXchgFailureOrdering(self.raw, relaxed));
        }
        orderings
    }

    /// Whether an atomic operation is ordered for the whole machine, as Rust's are.
    pub fn has_system_scope(self) -> bool {
        ffi!(LLVMGetAtomicSyncScopeID(self.raw)) <= self.scope_number("")
    }

    pub fn has_scope(self, scope: &str) -> bool {
        ffi!(LLVMGetAtomicSyncScopeID(self.raw)) == self.scope_number(scope)
    }

    /// Sets the threads for which an atomic operation is ordered, by the back end's name for them.
    pub fn set_scope(self, scope: &str) {
        ffi!(LLVMSetAtomicSyncScopeID(self.raw, self.scope_number(scope)));
    }

    fn scope_number(self, scope: &str) -> u32 {
        ffi!(LLVMGetSyncScopeID(self.raw_context(), scope.as_ptr().cast(), scope.len()))
    }
}
