//! Kinds of library, on both sides of a crate with kernels, and other users of cudarc.

use std::process::Command;

use crate::package::{self, KEY, runs};
use crate::project::{PROGRAM, Project, repository, succeeds, target_dir};

#[test]
fn a_dependency_may_also_be_a_shared_library() {
    let project = package::new("shared", "");
    project.edit(
        "helper/Cargo.toml",
        "features",
        "lib.crate-type = [\"cdylib\", \"rlib\"]\nfeatures",
    );
    assert!(runs(&mut project.cargo("run")).contains(KEY));
    // Both builds have the same file name.
    assert!(runs(&mut project.cargo("run --features helper/other")).contains("7654321"));
}

/// The images are in a module that nothing uses, and each of the others is an object of its own.
const KERNELS: &str = r#"mod first { #[kernite::kernel] fn unused() {} }
pub mod data { #[kernite::constant] pub static STEP: u32 = 5; }
pub mod unused { #[derive(Clone, Copy, kernite::DeviceCopy)] pub struct Factor(pub u8); }
pub mod plain {
    #[derive(Clone, Copy, kernite::DeviceCopy)] pub struct Factor(pub u32);
    #[kernite::kernel] pub fn scale(factor: Factor, values: kernite::Disjoint<u32>) {
        values.into_iter().for_each(|(_, value)| *value *= factor.0);
    }
}
pub mod generic {
    #[kernite::kernel] pub fn show<const N: u32>(values: &[u32]) {
        kernite::println!("{} and {}", values[0], N + *crate::data::STEP);
    }
}
"#;

/// Only C calls it.
const LAUNCHES: &str = r#"mod images { kernite::embed_kernels!(); }
use kernels::{generic::show, plain::{Factor, scale}};
use kernite::{Device, Grid};

#[no_mangle]
pub extern "C" fn run() {
    let device = Device::best().unwrap();
    let mut values = device.upload(&[7]).unwrap();
    scale::launch(&device, Grid::cover(1), Factor(3), &mut values).unwrap();
    show::<4>::launch(&device, Grid::new(1, 1), &values).unwrap();
    values.to_vec().unwrap();
}
"#;

#[test]
fn c_links_the_images_from_a_static_or_a_shared_library() {
    let more = "launches.path = \"launches\"\n[lib]\ncrate-type = [\"staticlib\", \"cdylib\"]";
    let project = Project::with_manifest("archived", "", more);
    let runtime = repository().join("runtime");
    for (name, source, more) in
        [("kernels", KERNELS, ""), ("launches", LAUNCHES, "kernels.path = \"../kernels\"")]
    {
        let package = format!("package = {{ name = {name:?}, edition = \"2021\" }}");
        let manifest = format!("{package}\n[dependencies]\nkernite.path = {runtime:?}\n{more}");
        project.write(&format!("{name}/Cargo.toml"), &manifest);
        project.write(&format!("{name}/src/lib.rs"), source);
    }
    project.write("src/lib.rs", "pub use launches::run;");
    project.write("main.c", "void run(void);\nint main(void) { run(); }");
    succeeds(project.cargo("build --lib").env("KERNITE_TARGETS", "sm_90"));

    for library in ["libarchived.a", "libarchived.so"] {
        let mut cc = Command::new("cc");
        cc.arg("main.c").arg(target_dir().join("debug").join(library));
        succeeds(cc.args(["-lm", "-Wl,-S,--gc-sections"]).current_dir(project.folder()));
        assert_eq!(succeeds(&mut Command::new(project.folder().join("a.out"))), "21 and 9\n");
    }
}

/// CUDA 11 lacks the most, and `dynamic-linking` has no loader. Every other test has the newest.
#[test]
fn another_crate_may_choose_cudarcs_features() {
    let cudarc = "cudarc = { version = \"0.19\", default-features = false, \
                  features = [\"cuda-11040\", \"dynamic-linking\"] }";
    let project = Project::with_manifest("neighbour", PROGRAM, cudarc);
    succeeds(&mut project.cargo("check --features kernite/cudarc-0_19"));
}
