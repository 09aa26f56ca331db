//! hipRTC, which compiles HIP C++.

use std::sync::LazyLock;

use crate::Result;
use crate::backend::gpu::compiler::{Compiler, Output, available};
use crate::backend::library::{Resolver, Symbol, address_in, bind};

pub fn compiler() -> Result<&'static Compiler> {
    static HIPRTC: LazyLock<Result<Compiler, String>> = LazyLock::new(|| {
        let library =
            super::in_rocm(&["libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so"]).open()?;
        // SAFETY: the library is hipRTC.
        unsafe { fill(&mut |name, _| address_in(library, name)) }
    });
    available("hipRTC", &HIPRTC)
}

/// # Safety
///
/// `resolve` must give hipRTC's functions.
pub unsafe fn fill(resolve: Resolver<'_>) -> Result<Compiler, String> {
    // SAFETY: a test compares each type with `hiprtc.h`.
    unsafe {
        Ok(bind!(resolve, Compiler {
            version: hiprtcVersion,
            create: hiprtcCreateProgram,
            destroy: hiprtcDestroyProgram,
            add_name: hiprtcAddNameExpression,
            compile: hiprtcCompileProgram,
            lowered_name: hiprtcGetLoweredName,
            ;
            describe: Symbol::find("hiprtcGetErrorString", resolve)?,
            log: bind!(resolve, Output { size: hiprtcGetProgramLogSize, read: hiprtcGetProgramLog, }),
            code: vec![bind!(resolve, Output { size: hiprtcGetCodeSize, read: hiprtcGetCode, })],
            target_option: Box::new(|target| format!("--offload-arch={target}")),
        }))
    }
}
