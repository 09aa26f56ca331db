//! A back end, set up for one processor.

use std::ptr::null_mut;
use std::sync::{Condvar, Mutex};

use llvm_sys::core::LLVMSetTarget;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;

use super::context::set_options;
use super::{Error, Module, Result, c_string, take_buffer, take_message};

pub(super) fn initialise_back_ends() {
    ffi!(LLVMInitializeNVPTXTargetInfo());
    ffi!(LLVMInitializeNVPTXTarget());
    ffi!(LLVMInitializeNVPTXTargetMC());
    ffi!(LLVMInitializeNVPTXAsmPrinter());
    ffi!(LLVMInitializeAMDGPUTargetInfo());
    ffi!(LLVMInitializeAMDGPUTarget());
    ffi!(LLVMInitializeAMDGPUTargetMC());
    ffi!(LLVMInitializeAMDGPUAsmPrinter());
    ffi!(LLVMInitializeAMDGPUAsmParser());
    initialise_host_back_end();
}

/// What follows `llvm.` in the name of an intrinsic of the host's back end.
pub(super) const HOST_INTRINSICS: &str = "x86.";

pub(super) fn initialise_host_back_end() {
    ffi!(LLVMInitializeX86TargetInfo());
    ffi!(LLVMInitializeX86Target());
    ffi!(LLVMInitializeX86TargetMC());
    ffi!(LLVMInitializeX86AsmPrinter());
}

/// What a back end writes.
#[derive(Clone, Copy)]
pub enum Output {
    Assembly,
    Object,
}

/// Options of LLVM, each with the value that it does not have by default.
pub type Switches = &'static [(&'static str, bool)];

pub struct Machine {
    pub(super) raw: LLVMTargetMachineRef,
    triple: std::ffi::CString,
    switches: Switches,
}

impl Machine {
    pub fn new(triple: &str, processor: &str, features: &str) -> Result<Self> {
        Self::at_level(triple, processor, features, LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive)
    }

    /// For any processor of the host's architecture.
    pub fn host(is_optimised: bool) -> Result<Self> {
        use LLVMCodeGenOptLevel::{LLVMCodeGenLevelLess, LLVMCodeGenLevelNone};
        let level = if is_optimised { LLVMCodeGenLevelLess } else { LLVMCodeGenLevelNone };
        Self::at_level(&take_message(ffi!(LLVMGetDefaultTargetTriple())), "", "", level)
    }

    fn at_level(
        triple: &str,
        processor: &str,
        features: &str,
        level: LLVMCodeGenOptLevel,
    ) -> Result<Self> {
        let (triple, mut target, mut message) = (c_string(triple), null_mut(), null_mut());
        if ffi!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(Error(take_message(message)));
        }
        let raw = ffi!(LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            c_string(processor).as_ptr(),
            c_string(features).as_ptr(),
            level,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelDefault,
        ));
        Ok(Self { raw, triple, switches: &[] })
    }

    /// Sets options while this machine emits, and for no other.
    pub fn with_switches(mut self, switches: Switches) -> Self {
        self.switches = switches;
        self
    }

    /// Gives `module` this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        let layout = ffi!(LLVMCreateTargetDataLayout(self.raw));
        ffi!(LLVMSetModuleDataLayout(module.raw, layout));
        ffi!(LLVMDisposeTargetData(layout));
        ffi!(LLVMSetTarget(module.raw, self.triple.as_ptr()));
    }

    pub fn emit(&self, module: Module, output: Output) -> Result<Vec<u8>> {
        let kind = match output {
            Output::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
            Output::Object => LLVMCodeGenFileType::LLVMObjectFile,
        };
        let _setting = Setting::hold(self.switches);
        let (mut message, mut buffer) = (null_mut(), null_mut());
        if ffi!(LLVMTargetMachineEmitToMemoryBuffer(
            self.raw,
            module.raw,
            kind,
            &mut message,
            &mut buffer
        )) != 0
        {
            return Err(Error(take_message(message)));
        }
        let code = take_buffer(buffer);
        module.context.check(false).map(|()| code)
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        ffi!(LLVMDisposeTargetMachine(self.raw));
    }
}

/// Keeps one machine's switches set. They are process-wide, so others wait for their turn.
struct Setting;

/// The switches that are set, and how many threads count on that.
static SETTING: Mutex<(Switches, usize)> = Mutex::new((&[], 0));
static RELEASED: Condvar = Condvar::new();

impl Setting {
    fn hold(switches: Switches) -> Self {
        let is_taken = |&mut (set, holders): &mut (Switches, usize)| set != switches && holders > 0;
        let mut state = RELEASED.wait_while(SETTING.lock().unwrap(), is_taken).unwrap();
        if state.0 != switches {
            let defaults = state.0.iter().map(|&(name, value)| (name, !value));
            for (name, value) in defaults.chain(switches.iter().copied()) {
                set_options(&[&format!("-{name}={value}")]);
            }
        }
        *state = (switches, state.1 + 1);
        Self
    }
}

impl Drop for Setting {
    fn drop(&mut self) {
        SETTING.lock().unwrap().1 -= 1;
        RELEASED.notify_all();
    }
}
