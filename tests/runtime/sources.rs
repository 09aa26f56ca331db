//! Compiling C++ and caching the result, which needs a vendor's compiler but no GPU.

use std::fs;
use std::path::{Path, PathBuf};

use kernite::{ErrorKind, Source};
use kernite_tests::assert_error;

const TEXT: &str = r#"
#include "step.h"
extern "C" __global__ void bump(long long* x) { x[0] = x[0]-AMOUNT + STEP; }
"#;

fn source(cache: &Path) -> Source {
    let source = Source::new("my kernel.cu", TEXT).header("step.h", "#define STEP 1");
    source.define("AMOUNT", -2).cache_in(Some(cache.into()))
}

fn entries(cache: &Path) -> Vec<PathBuf> {
    fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn is_cached_by_every_input([target, other]: [&str; 2]) {
    let cache = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
    let source = || source(cache.path());
    let first = source().compile(target).unwrap();
    let second = source().compile(&format!(" {} ", target.to_uppercase())).unwrap();
    assert!(!first.was_cached() && second.was_cached() && first.code() == second.code());

    let changed = [
        source().define("AMOUNT", i64::MIN).compile(target),
        source().header("step.h", "\u{feff}#define STEP 2\r\n").compile(target),
        source().option("-std=c++20").compile(target),
        source().expose("bump").compile(target),
        source().compile(other),
    ];
    assert!(changed.into_iter().all(|binary| !binary.unwrap().was_cached()));
    assert_eq!(entries(cache.path()).len(), 6);
}

fn rebuilds_a_damaged_entry([target, _]: [&str; 2]) {
    let cache = tempfile::tempdir().unwrap();
    let compile = || source(cache.path()).compile(target).unwrap();
    compile();
    let path = &entries(cache.path())[0];
    let whole = fs::read(path).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&[], &whole[..whole.len() - 1], &flipped[..]] {
        fs::write(path, damaged).unwrap();
        assert!(!compile().was_cached());
        assert!(compile().was_cached());
    }
    // A file is in the way of the folder.
    assert!(!source(path).compile(target).unwrap().code().is_empty());
}

fn sees_a_header_on_disk_change([target, _]: [&str; 2]) {
    let (cache, include) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let option = format!("-I{}", include.path().display());
    let source = Source::new("a.cu", "#include <disk.h>")
        .option(&option)
        .cache_in(Some(cache.path().into()));
    fs::write(include.path().join("disk.h"), "__global__ void k() {}").unwrap();
    source.compile(target).unwrap();
    fs::write(include.path().join("disk.h"), "#error changed").unwrap();
    assert_error(source.compile(target), ErrorKind::Compile, &["changed"]);
}

fn gives_the_compilers_log([target, _]: [&str; 2]) {
    let broken = Source::new("broken.cu", "\n__global__ void k() { misspelt(); }").cache_in(None);
    assert_error(
        broken.compile(target),
        ErrorKind::Compile,
        &["broken.cu", "misspelt", "2", "CompileProgram"],
    );
    let doubtful =
        Source::new("doubtful.cu", "#warning careful\n__global__ void k() {}").cache_in(None);
    assert!(doubtful.compile(target).unwrap().log().contains("careful"));
}

macro_rules! for_compiler {
    ($module:ident, $needs:literal, $targets:expr) => {
        for_compiler!(@tests $module $needs $targets;
            is_cached_by_every_input rebuilds_a_damaged_entry sees_a_header_on_disk_change
            gives_the_compilers_log);
    };
    (@tests $module:ident $needs:literal $targets:expr; $($test:ident)*) => {
        mod $module {$(
            #[test]
            #[ignore = $needs]
            fn $test() {
                super::$test($targets);
            }
        )*}
    };
}

for_compiler!(nvrtc, "needs NVRTC", ["sm_90", "sm_80"]);
for_compiler!(hiprtc, "needs hipRTC", ["gfx942", "gfx90a"]);

#[test]
fn what_no_compiler_could_take_is_refused() {
    let compile = |source: Source| source.compile("sm_90");
    let empty = || Source::new("a.cu", "");
    for name in ["", "1A", "A B", "A=1 -DB"] {
        assert_error(compile(empty().define(name, 1)), ErrorKind::Compile, &["identifier"]);
    }
    assert_error(compile(empty().define("A", u128::MAX)), ErrorKind::Compile, &["64 bits"]);
    assert_error(compile(empty().header("a.h", "\0")), ErrorKind::Compile, &["a.h", "NUL"]);
    assert_error(empty().compile("x86_64"), ErrorKind::Unsupported, &["x86_64", "sm_90"]);
}
