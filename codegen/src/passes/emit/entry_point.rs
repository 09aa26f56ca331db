//! Adds the functions that the driver launches, with the parameters that `kernite_abi` gives.

use kernite_abi::proof::{MAX_DIVISORS, SYMBOL_SUFFIXES};

use crate::kernel::{ENTRY, Interface, Layout, PROVED_ENTRIES, RECIPROCAL};
use crate::llvm::{Builder, Linkage, Module, Value};
use crate::passes::lower::line_tables::{ENTRY_POINT, ENTRY_POINT_METADATA};
use crate::passes::optimise::proof::WIDEST;
use crate::support::failure::Result;
use crate::target::{Convention, Isa};

const GLOBAL_POINTER: &str = "ptr addrspace(1)";

const LAUNCH: &str = "i32 %tag, i32 %shared_bytes, i64 %threads";

pub fn add(module: &Module, kernel: &Interface, isa: &dyn Isa) -> Result<()> {
    for (name, suffix) in
        [(ENTRY, "")].into_iter().chain(PROVED_ENTRIES.into_iter().zip(SYMBOL_SUFFIXES))
    {
        if let Some(inner) = module.function(name) {
            let text = definition(kernel, inner, suffix, isa.convention(kernel));
            module.link(module.context.parse_text(&text)?)?;
            inner.set_linkage(Linkage::Internal);
            inner.force_inline();
        }
    }
    Ok(())
}

/// Runs once the entry functions have been inlined.
pub fn pass_reciprocals(module: &Module) {
    for call in module.calls_to(RECIPROCAL) {
        let words = call.function().parameters().pop().expect("they are its last parameter");
        let place = call.operand(0).as_int().expect("it is a constant");
        call.replace(Builder::before(call).field(words, place));
    }
}

fn definition(kernel: &Interface, function: Value, suffix: &str, convention: Convention) -> String {
    let Convention { name, arguments_type, arguments_attributes, attributes, metadata } =
        convention;
    let mut parameters = format!("{GLOBAL_POINTER} %mailbox, {LAUNCH}");
    let mut casts = String::new();
    let mut generic = |ty: &str, name: &str| {
        let cast = if ty == "ptr" { "bitcast" } else { "addrspacecast" };
        casts += &format!("%{name}.generic = {cast} {ty} %{name} to ptr\n");
        format!("ptr %{name}.generic, ")
    };

    let (mut buffers, mut alignments, inner) = (String::new(), String::new(), function.name());
    for (index, access) in kernel.buffers.iter().enumerate() {
        parameters +=
            &format!(", {GLOBAL_POINTER} {} %buffer{index}", access.attributes().join(" "));
        // Inlining drops the attribute, which the back end needs for the loops that it unrolls.
        if function.align_of(index + 1) >= WIDEST {
            let bundle = format!(r#""align"({GLOBAL_POINTER} %buffer{index}, i64 {WIDEST})"#);
            alignments += &format!("call void @llvm.assume(i1 true) [{bundle}]\n");
        }
        buffers += &generic(GLOBAL_POINTER, &format!("buffer{index}"));
    }
    let Layout { size, align } = kernel.arguments;
    let packed = if size == 0 {
        format!("ptr inttoptr (i64 {align} to ptr), ")
    } else {
        parameters +=
            &format!(", {arguments_type} {arguments_attributes} align {align} %arguments");
        generic(arguments_type, "arguments")
    };
    let mailbox = generic(GLOBAL_POINTER, "mailbox");
    if function.calls().into_iter().any(|call| call.is_call_to(RECIPROCAL)) {
        parameters += &format!(", {{{}}} %reciprocals", ["i32"; 2 * MAX_DIVISORS].join(", "));
    }

    let ([function_line, call_line], lines) =
        if kernel.has_lines { (ENTRY_POINT, ENTRY_POINT_METADATA) } else { ([""; 2], "") };
    let (symbol, pointers) = (&kernel.symbol, "ptr, ".repeat(kernel.buffers.len() + 2));
    format!(
        r#"declare void @{inner}({pointers}i32, i32, i64)
        define protected {name} void @"{symbol}{suffix}"({parameters}) convergent nounwind "no-builtins" {attributes} {function_line} {{
            {alignments}{casts}
            call void @{inner}({packed}{buffers}{mailbox}{LAUNCH}){call_line}
            ret void
        }}
        {metadata}{lines}"#
    )
}
