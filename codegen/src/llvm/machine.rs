//! A back end, set up for one processor.

use std::sync::{Condvar, Mutex};

use inkwell::OptimizationLevel;
use inkwell::targets::{CodeModel, RelocMode, TargetMachine, TargetTriple};

use super::{Failure, FileType, LlvmTarget, Module, Result, raw};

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
    pub fn new(
        triple: &TargetTriple,
        processor: &str,
        features: &str,
        level: OptimizationLevel,
    ) -> Result<Self> {
        let (back_end, relocation, model) =
            (LlvmTarget::from_triple(triple)?, RelocMode::PIC, CodeModel::Default);
        let inner =
            back_end.create_target_machine(triple, processor, features, level, relocation, model);
        Ok(Self {
            inner: inner.ok_or_else(|| Failure::Internal(format!("{triple} has no back end")))?,
            switches: &[],
        })
    }

    pub fn for_gpu(triple: &str, processor: &str, features: &str) -> Result<Self> {
        Self::new(&TargetTriple::create(triple), processor, features, OptimizationLevel::Aggressive)
    }

    /// Gives `module` this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        module.set_data_layout(&self.get_target_data().get_data_layout());
        module.set_triple(&self.get_triple());
    }

    pub fn emit(&self, module: Module, file: FileType) -> Result<Vec<u8>> {
        let _switches = SwitchLock::acquire(self.switches);
        let code = self.write_to_memory_buffer(&module, file)?;
        module.context.check(false).map(|()| code.as_slice().to_vec())
    }
}

/// Switches are process-wide, so threads that want the same ones share this lock, and others wait.
struct SwitchLock;

/// The switches that are set, and how many threads hold the lock.
static STATE: Mutex<(Switches, usize)> = Mutex::new((&[], 0));
static RELEASED: Condvar = Condvar::new();

impl SwitchLock {
    fn acquire(wanted: Switches) -> Self {
        let is_taken = |&mut (set, holders): &mut (Switches, usize)| set != wanted && holders > 0;
        let mut state = RELEASED.wait_while(STATE.lock().unwrap(), is_taken).unwrap();
        if state.0 != wanted {
            let defaults = state.0.iter().map(|&(name, value)| (name, !value));
            for (name, value) in defaults.chain(wanted.iter().copied()) {
                raw::set_options(&[&format!("-{name}={value}")]);
            }
        }
        *state = (wanted, state.1 + 1);
        Self
    }
}

impl Drop for SwitchLock {
    fn drop(&mut self) {
        STATE.lock().unwrap().1 -= 1;
        RELEASED.notify_all();
    }
}
