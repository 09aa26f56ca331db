//! Cargo's everyday commands. Every project here has a path with a space and an accent, keeps its
//! target folder elsewhere, builds offline, forbids `unsafe` and denies warnings.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::package::{self, HELPER, KEY, passes_its_tests, runs};
use crate::project::{files, succeeds, target_dir};

#[test]
fn tests_doctests_and_benchmarks_run_in_editions_2021_and_2024() {
    let project = package::new("editions", "");
    passes_its_tests(&mut project.cargo("test"));
    let older = runs(&mut project.cargo("bench --profile dev --bench timing"));

    project.edit("Cargo.toml", "2021", "2024");
    passes_its_tests(&mut project.cargo("test"));
    assert_eq!(runs(&mut project.cargo("bench --profile dev --bench timing")), older);
}

#[test]
fn check_clippy_and_doc_are_silent_and_compile_nothing_for_gpus() {
    let project = package::new("linted", "");
    succeeds(&mut project.cargo("check --all-targets"));
    succeeds(&mut project.cargo("clippy --all-targets"));
    succeeds(&mut project.cargo("doc --no-deps --lib"));
    assert!(project.copies("", "").is_empty());

    let page = fs::read_to_string(target_dir().join("doc/linted/struct.reverse.html")).unwrap();
    assert!(page.contains("method.launch") && !page.contains("__Kernite"));
}

#[test]
fn a_read_only_source_tree_is_left_as_it_is() {
    let project = package::new("read_only", "");
    succeeds(&mut project.cargo("tree"));
    // Permissions do not stop root, so the times of all files and folders are compared as well.
    let mut paths = files(project.folder());
    paths.extend(paths.clone().iter().map(|file| file.parent().unwrap().to_owned()));
    let set_mode = |mode| {
        paths.iter().for_each(|it| fs::set_permissions(it, Permissions::from_mode(mode)).unwrap());
    };
    let times =
        || Vec::from_iter(paths.iter().map(|it| it.metadata().unwrap().modified().unwrap()));

    let before = times();
    set_mode(0o555);
    runs(&mut project.cargo("run"));
    set_mode(0o755);
    assert_eq!(times(), before);
}

#[test]
fn a_feature_a_build_script_or_a_dependency_never_leaves_a_stale_image() {
    let project = package::new("fresh", "");
    assert!(runs(&mut project.cargo("run")).contains(KEY));
    assert!(runs(&mut project.cargo("run --features helper/other")).contains("7654321"));
    project.edit("helper/build.rs", KEY, "2345678");
    assert!(runs(&mut project.cargo("run")).contains("2345678"));
    project
        .write("helper/src/lib.rs", &HELPER.replace("value ^ key", "value ^ key ^ key ^ 3456789"));
    assert!(runs(&mut project.cargo("run")).contains("3456789"));
}

#[test]
fn a_second_build_does_nothing() {
    let project = package::new("settled", "");
    let built = || {
        runs(&mut project.cargo("run"));
        target_dir().join("debug/settled").metadata().unwrap().modified().unwrap()
    };
    assert_eq!(built(), built());
}

#[test]
fn an_alias_may_hold_spaces_and_it_or_an_option_may_name_the_target_folder() {
    let project = package::new("aliased", "");
    let target = target_dir().display().to_string();
    let aliases = r#"[alias]
        go = "start -F helper/other"
        start = ["r", "--target-dir", 'my out', "--config", "env.GREETING = \"good day\""]
        spaced = ["run", "--features", "helper/other helper/other"]"#;
    project.write(".cargo/config.toml", aliases);
    std::os::unix::fs::symlink(&target, project.folder().join("my out")).unwrap();
    assert!(
        runs(project.cargo("set-off").env("CARGO_ALIAS_SET_OFF", "go  -q")).contains("7654321")
    );

    project.edit("helper/src/lib.rs", "7_654_321", "8_765_432");
    assert!(runs(&mut project.cargo("spaced")).contains("8765432"));

    project.edit("helper/build.rs", KEY, "2345678");
    let mut cargo = project.cargo("run --config");
    assert!(runs(cargo.arg(format!("build.build-dir={target:?}"))).contains("2345678"));
}
