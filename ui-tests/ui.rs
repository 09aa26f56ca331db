//! Each file in `cases/` makes one mistake, and the `.stderr` beside it holds the error.
//!
//! `TRYBUILD=overwrite cargo test -p kernite-ui-tests` rewrites the expected errors.

#[test]
fn errors_are_as_written() {
    let cases = trybuild::TestCases::new();
    // Without a passing case trybuild only runs `cargo check`, which compiles nothing for GPUs.
    cases.pass("pass/*.rs");
    cases.compile_fail("cases/*/*.rs");
}

#[test]
fn one_mistake_gives_one_error_in_the_users_file() {
    let cases: Vec<_> = glob::glob("cases/*/*.rs").unwrap().map(Result::unwrap).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let name = case.display();
        let output = std::fs::read_to_string(case.with_extension("stderr")).unwrap();
        let opens_message = |line: &&str| line.starts_with("error") || line.starts_with("warning");
        assert_eq!(output.lines().filter(opens_message).count(), 1, "{name}");
        let place = output.lines().find(|line| line.trim_start().starts_with("-->"));
        assert!(place.is_some_and(|place| place.contains(&name.to_string())), "{name}");
    }
}
