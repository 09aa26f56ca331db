//! Keeps source lines in the images, in the one form that does not make PTX a debug build.

use crate::llvm::Module;
use crate::support::failure::Result;

/// What stands for the entry point's own source, after its parameters and after its call.
pub const ENTRY_POINT: [&str; 2] = ["!dbg !12", ", !dbg !13"];

/// The metadata that [`ENTRY_POINT`] refers to.
pub const ENTRY_POINT_METADATA: &str = r#"
!llvm.dbg.cu = !{!10}
!llvm.module.flags = !{!14}
!10 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !11, isOptimized: true, emissionKind: DebugDirectivesOnly)
!11 = !DIFile(filename: "kernite", directory: "")
!12 = distinct !DISubprogram(name: "entry", scope: !11, file: !11, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !10)
!13 = !DILocation(line: 0, scope: !12)
!14 = !{i32 2, !"Debug Info Version", i32 3}
"#;

/// The bitcode of `module`, with its debug info reduced to lines. The C interface cannot set that.
pub fn bitcode(module: &Module) -> Result<Vec<u8>> {
    let reduce =
        |line: &str| match line.split_once("emissionKind: ").filter(|_| line.starts_with('!')) {
            Some((head, tail)) => {
                let rest = tail.trim_start_matches(char::is_alphabetic);
                format!("{head}emissionKind: DebugDirectivesOnly{rest}\n")
            }
            None => format!("{line}\n"),
        };
    let text: String = module.to_string().lines().map(reduce).collect();
    Ok(module.context.parse_text(&text)?.to_bitcode())
}
