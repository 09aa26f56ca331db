//! A back end, set up for one processor.

use std::mem::replace;
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use inkwell::OptimizationLevel;
use inkwell::targets::{RelocMode, TargetMachine, TargetMachineOptions, TargetTriple};

use super::{FileType, LlvmTarget, Module, Result, raw};

/// Options of LLVM, each with the value that it does not have by default.
pub type Switches = &'static [(&'static str, bool)];

pub struct Machine {
    inner: TargetMachine,
    /// They are set while this machine emits, and for no other.
    pub switches: Switches,
}

stands_for!(Machine.inner: TargetMachine);

impl Machine {
    /// The triple's back end must have been initialised.
    pub fn new(triple: &TargetTriple, options: TargetMachineOptions) -> Result<Self> {
        let (back_end, options) =
            (LlvmTarget::from_triple(triple)?, options.set_reloc_mode(RelocMode::PIC));
        let inner = back_end.create_target_machine_from_options(triple, options);
        Ok(Self { inner: inner.expect("the back end makes machines"), switches: &[] })
    }

    pub fn for_gpu(triple: &str, processor: &str, features: &str) -> Result<Self> {
        let options = TargetMachineOptions::new().set_cpu(processor).set_features(features);
        Self::new(&TargetTriple::create(triple), options.set_level(OptimizationLevel::Aggressive))
    }

    /// Gives `module` this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        module.set_data_layout(&self.get_target_data().get_data_layout());
        module.set_triple(&self.get_triple());
    }

    pub fn emit(&self, module: Module, file: FileType) -> Result<Vec<u8>> {
        let _switches = hold(self.switches);
        let code = self.write_to_memory_buffer(&module, file)?;
        module.context.check(false).map(|()| code.as_slice().to_vec())
    }
}

/// Switches are process-wide, so threads that want the same ones share this lock, and others wait.
fn hold(wanted: Switches) -> RwLockReadGuard<'static, Switches> {
    static SET: RwLock<Switches> = RwLock::new(&[]);
    let shared = Some(SET.read().unwrap()).filter(|set| **set == wanted);
    shared.unwrap_or_else(|| {
        let mut set = SET.write().unwrap();
        let defaults = replace(&mut *set, wanted).iter().map(|&(name, value)| (name, !value));
        for (name, value) in defaults.chain(wanted.iter().copied()) {
            raw::set_options(&[&format!("-{name}={value}")]);
        }
        RwLockWriteGuard::downgrade(set)
    })
}
