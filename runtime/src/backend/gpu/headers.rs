//! Has a C++ compiler compare the tables and constants with a vendor's headers.

use std::fmt::Write;
use std::process::Command;

use super::api;
use crate::backend::library::Resolver;

const PRELUDE: &str = "
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <math.h>
#include <stdlib.h>
#include <type_traits>
template <class T, class = void> struct Size { static constexpr size_t of = 0; };
template <class T> struct Size<T, std::enable_if_t<!std::is_void_v<T>, std::void_t<char[sizeof(T)]>>> {
    static constexpr size_t of = sizeof(T);
};
template <class T> constexpr size_t pointee = std::is_pointer_v<T> ? Size<std::remove_pointer_t<T>>::of : 0;
template <size_t...> struct Widths {};
template <class T> constexpr size_t width = std::is_floating_point_v<T> ? 0 : sizeof(T) + 100 * pointee<T>;
template <class R, class... P> Widths<width<R>, width<P>...> widths(R (*)(P...));
// Hides the C++ overloads of the C functions.
#undef __cplusplus
";

/// The values of the constants of [`api`], in the order in which vendors name theirs.
const SHARED_CONSTANTS: [i64; 15] = [
    api::ERROR_OUT_OF_MEMORY as i64,
    api::ERROR_NOT_FOUND as i64,
    api::ERROR_NOT_READY as i64,
    api::CAPTURE_MODE_RELAXED as i64,
    api::EVENT_DISABLE_TIMING as i64,
    api::PINNED_PORTABLE as i64,
    api::PINNED_MAPPED as i64,
    api::MANAGED_FOR_ALL_STREAMS as i64,
    api::DEVICE_HOST as i64,
    api::POOL_RELEASE_THRESHOLD as i64,
    api::LIMIT_STACK_SIZE as i64,
    api::FUNCTION_MAX_THREADS as i64,
    api::FUNCTION_SHARED_BYTES as i64,
    api::FUNCTION_LOCAL_BYTES as i64,
    api::FUNCTION_REGISTERS as i64,
];

/// Checks `headers`, in each folder that `variable` lists, against what `fill` binds, against the
/// vendor's names for the shared constants, and against `values`.
pub fn check(
    variable: &str,
    headers: &str,
    fill: impl FnOnce(Resolver<'_>),
    shared_constants: [&str; 15],
    values: &[(String, i64)],
) {
    let shared = shared_constants.map(String::from).into_iter().zip(SHARED_CONSTANTS);
    check_values(variable, headers, fill, &Vec::from_iter(shared.chain(values.iter().cloned())));
}

/// As [`check`], for a library that has none of the shared constants.
pub fn check_values(
    variable: &str,
    headers: &str,
    fill: impl FnOnce(Resolver<'_>),
    values: &[(String, i64)],
) {
    let mut source = format!("{PRELUDE}\n{headers}\n");
    fill(&mut |name, widths| {
        let widths = widths.iter().map(|(size, pointee)| (size + 100 * pointee).to_string());
        let widths = widths.collect::<Vec<_>>().join(", ");
        writeln!(source, "Widths<{widths}> check_{name} = decltype(widths(&{name})){{}};").unwrap();
        Some(std::ptr::dangling())
    });
    for (expression, value) in values {
        writeln!(source, "static_assert({expression} == {value});").unwrap();
    }

    let file = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
    std::fs::write(&file, source).unwrap();
    let folders = std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set"));
    for folder in std::env::split_paths(&folders) {
        let mut compiler = Command::new("c++");
        compiler.args(["-std=c++17", "-fsyntax-only", "-w", "-I"]).arg(&folder).arg(file.path());
        let output = compiler.output().expect("a C++ compiler is installed");
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "against {}:\n{errors}", folder.display());
    }
}
