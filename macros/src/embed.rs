//! Puts a crate's images into the expansion of its first Kernite macro.

use std::ffi::{CStr, OsStr};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use kernite_codegen::{Compiled, HostImage, Image, Outcome, Proof, Role, Site};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use crate::report;
use crate::syntax::{is_in_runtime, private};

/// What this process makes of the crate's kernels. rustc compiles one crate a process.
static CRATE: LazyLock<Crate> = LazyLock::new(|| match Role::of_this_process() {
    // Its kernels are all generic, and their instances belong to the crates that launch them.
    _ if is_in_runtime() => Crate { may_run: true, ..Crate::default() },
    Role::Bystander => Crate { may_run: true, ..Crate::default() },
    Role::Check => Crate::default(),
    Role::DevicePass(invocation) => Crate { key: Some(invocation.crate_key()), ..Crate::default() },
    Role::Build(invocation) => Crate {
        may_run: true,
        key: Some(invocation.crate_key()),
        outcome: Some(kernite_codegen::build_in_child(&invocation, &own_library())),
    },
});

#[derive(Default)]
struct Crate {
    may_run: bool,
    key: Option<u32>,
    outcome: Option<Outcome>,
}

/// One use of `#[kernel]` or `embed_kernels!`.
pub struct Expansion {
    ordinal: u32,
}

impl Expansion {
    pub fn begin() -> Self {
        static EXPANSIONS: AtomicU32 = AtomicU32::new(0);
        Self { ordinal: EXPANSIONS.fetch_add(1, Ordering::Relaxed) }
    }

    /// Tells this use from all others. The device pass expands in the same order, so it agrees.
    pub fn definition(&self) -> u64 {
        CRATE.key.map_or(0, |key| u64::from(key) << 32 | u64::from(self.ordinal))
    }

    /// Whether the host code may run. That of a check or of the device pass never does.
    pub fn may_run(&self) -> bool {
        CRATE.may_run
    }

    /// One item, with the errors that belong in `source` and, the first time, the images.
    pub fn finish(self, source: TokenStream) -> TokenStream {
        let first = self.ordinal == 0 && !is_in_runtime();
        let is_mine = |definition: Option<u64>| match definition {
            Some(definition) if Some((definition >> 32) as u32) == CRATE.key => {
                definition == self.definition()
            }
            _ => first,
        };
        let errors = CRATE.outcome.iter().flat_map(|outcome| &outcome.errors);
        let errors = errors.filter(|error| is_mine(error.definition));
        let errors = errors.map(|error| report::compile_error(error, &source));
        let bundle = first.then(|| bundle(CRATE.outcome.as_ref()));
        quote!(const _: () = { #(#errors)* #bundle };)
    }
}

fn bundle(outcome: Option<&Outcome>) -> TokenStream {
    let private = private();
    let kernels = outcome.map_or(quote!(None), |outcome| {
        let kernels = outcome.kernels.iter().map(compiled);
        quote!(Some(&[#(#kernels),*]))
    });
    let declarations = outcome.iter().flat_map(|outcome| &outcome.declarations);
    let declarations = declarations.map(|(name, fingerprint)| {
        let fingerprint = Literal::byte_string(fingerprint);
        quote!((#name, *#fingerprint))
    });
    let failure = outcome.and_then(|outcome| outcome.device_pass_failure.as_deref());
    let failure = failure.map(report::late_error);
    quote! {
        // Tells cargo to build again when the variables change.
        let _ = [::core::option_env!("KERNITE_TARGETS"), ::core::option_env!("KERNITE_LINE_TABLES"), ::core::option_env!("KERNITE_DUMP_IR")];
        #private::inventory::submit!(#private::Bundle {
            kernels: ::core::option::Option::#kernels,
            declarations: &[#(#declarations),*],
        });
        #failure
        static ANCHOR: ::core::primitive::u8 = 0;
        enum Crate {}
        impl #private::Embedded for Crate {
            const ANCHOR: &'static ::core::primitive::u8 = &ANCHOR;
        }
        #[used]
        static KEPT: fn() -> &'static ::core::primitive::u8 = #private::of_bundle::<Crate>;
    }
}

fn compiled(kernel: &Compiled) -> TokenStream {
    let private = private();
    let Compiled { id, symbol, buffer_offsets, constants, shared_bytes, .. } = kernel;
    let Compiled { stack_bytes, recursion_bytes, .. } = kernel;
    let Compiled { name, source, atomics, .. } = kernel;
    let (id, signature) = (Literal::byte_string(id), Literal::byte_string(&kernel.signature));
    let constants = constants.iter().map(|id| Literal::byte_string(id));
    let site = |Site { message, location }: &Site| {
        let (file, line, column) = (&location.file, location.line, location.column);
        quote!(#private::Site { message: #message, file: #file, line: #line, column: #column })
    };
    let sites = kernel.sites.iter().map(site);
    let callers = kernel.callers.iter().map(|(number, caller)| {
        let caller = site(caller);
        quote!((#number, #caller))
    });
    let host_image =
        kernel.host_image.as_ref().map_or(quote!(None), |HostImage { code, sites }| {
            let (code, sites) = (Literal::byte_string(code), sites.iter().map(site));
            quote!(Some(#private::HostImage { code: #code, sites: &[#(#sites),*] }))
        });
    let images =
        kernel.images.iter().map(|Image { target, siblings, code, proof, thread_shared_bytes }| {
            let code = Literal::byte_string(code);
            let proof = match proof {
                Proof::Steps(steps) => {
                    let steps = steps.iter().map(|steps| Literal::byte_string(steps));
                    quote!(Ok(&[#(#steps),*]))
                }
                Proof::Absent(reason) => quote!(Err(#reason)),
            };
            quote!(#private::Image {
                target: #target,
                siblings: #siblings,
                code: #code,
                proof: ::core::result::Result::#proof,
                thread_shared_bytes: &[#(#thread_shared_bytes),*],
            })
        });
    let misfits = kernel.misfits.iter().map(|(processors, why)| quote!((#processors, #why)));
    quote!(#private::Compiled {
        id: *#id,
        name: #name,
        source: #source,
        symbol: #symbol,
        signature: *#signature,
        buffer_offsets: &[#(#buffer_offsets),*],
        constants: &[#(*#constants),*],
        shared_bytes: #shared_bytes,
        stack_bytes: #stack_bytes,
        recursion_bytes: #recursion_bytes,
        atomics: #atomics,
        sites: &[#(#sites),*],
        callers: &[#(#callers),*],
        images: &[#(#images),*],
        misfits: &[#(#misfits),*],
        host_image: ::core::option::Option::#host_image,
    })
}

/// The path of the shared library that this code is in.
fn own_library() -> PathBuf {
    let mut info = MaybeUninit::uninit();
    // SAFETY: the address is in a loaded library, for which `dladdr` gives a name that lasts.
    let name = unsafe {
        let found = libc::dladdr(own_library as *const libc::c_void, info.as_mut_ptr());
        assert!(found != 0, "rustc loads macros from a shared library");
        CStr::from_ptr(info.assume_init().dli_fname)
    };
    OsStr::from_bytes(name.to_bytes()).into()
}
