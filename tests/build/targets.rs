//! `KERNITE_TARGETS`, and the images that it gives.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::{env, fs};

use kernite_tests::on_every_gpu;

use crate::project::{PROGRAM, Project, fails, succeeds};

#[test]
fn each_kernel_has_a_copy_for_each_default_target() {
    const AMDGPU_MACHINE: [u8; 2] = 224_u16.to_le_bytes();

    let project = Project::new("defaults", PROGRAM);
    assert_eq!(succeeds(&mut project.cargo("run")), "[2, 4]");
    for kernel in ["double", "spare"] {
        for target in ["sm_75", "sm_90"] {
            let ptx = String::from_utf8(project.copy(kernel, &format!(".{target}.ptx"))).unwrap();
            assert!(ptx.contains(&format!(".target {target}")) && ptx.contains(".entry"), "{ptx}");
            assert!(!project.copy(kernel, &format!(".{target}.ll")).is_empty());
        }
        for target in ["gfx90a", "gfx942", "gfx1100", "gfx1201"] {
            let hsaco = project.copy(kernel, &format!(".{target}.hsaco"));
            assert_eq!((&hsaco[..4], &hsaco[18..20]), (&b"\x7fELF"[..], &AMDGPU_MACHINE[..]));
            assert!(String::from_utf8_lossy(&hsaco).contains(&format!("amdhsa--{target}")));
        }
    }
}

#[test]
fn a_changed_list_rebuilds_and_may_have_capitals_and_blanks() {
    let project = Project::new("lists", PROGRAM);
    succeeds(project.cargo("build").env("KERNITE_TARGETS", "sm_86"));
    assert_eq!(project.copies("double", ".ptx"), [project.copy("double", ".sm_86.ptx")]);
    assert!(project.copies("double", ".hsaco").is_empty());

    succeeds(project.cargo("build").env("KERNITE_TARGETS", " SM_80 , Gfx1030,sm_80,\r\n"));
    assert_eq!(project.copies("double", ".ptx"), [project.copy("double", ".sm_80.ptx")]);
    assert_eq!(project.copies("double", ".hsaco"), [project.copy("double", ".gfx1030.hsaco")]);
}

#[test]
fn an_unknown_target_lists_the_known_ones() {
    let project = Project::new("unknown", PROGRAM);
    let phrases = ["KERNITE_TARGETS", "sm_9000", "sm_75", "gfx942", "gfx1201"];
    fails(project.cargo("build").env("KERNITE_TARGETS", "sm_90,sm_9000"), &phrases);
}

#[test]
fn a_build_needs_only_rust_and_its_linker() {
    let tools = tempfile::tempdir().unwrap();
    let search_path = env::var_os("PATH").unwrap();
    for tool in ["cc", "ld"] {
        let mut candidates = env::split_paths(&search_path).map(|folder| folder.join(tool));
        let found = fs::canonicalize(candidates.find(|path| path.exists()).unwrap()).unwrap();
        symlink(found, tools.path().join(tool)).unwrap();
    }
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();

    let project = Project::new("bare", PROGRAM);
    succeeds(
        project.cargo("build").env("PATH", env::join_paths([toolchain, tools.path()]).unwrap()),
    );
    assert_eq!(project.copies("double", ".ptx").len(), 2);
    assert_eq!(project.copies("double", ".hsaco").len(), 4);
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_without_an_image_names_the_target_to_add() {
    let project = Project::new("other_vendor", PROGRAM);
    on_every_gpu(|device| {
        let (name, built, wanted) = match device.kind() {
            kernite::DeviceKind::Cuda => ("cuda", "gfx942", "KERNITE_TARGETS=sm_"),
            _ => ("hip", "sm_90", "KERNITE_TARGETS=gfx"),
        };
        let variables = [("KERNITE_DEVICE", name), ("KERNITE_TARGETS", built)];
        fails(project.cargo("run").envs(variables), &["double", built, wanted]);
        Ok(())
    });
}

#[test]
fn line_tables_are_in_the_images_only_on_request() {
    let project = Project::new("lines", PROGRAM);
    for (value, has_lines) in [(" True ", true), ("0", false)] {
        let mut cargo = project.cargo("build");
        succeeds(cargo.env("KERNITE_TARGETS", "sm_90,gfx942").env("KERNITE_LINE_TABLES", value));
        let ptx = String::from_utf8(project.copy("double", ".ptx")).unwrap();
        assert_eq!(ptx.contains(".loc\t") && ptx.contains("main.rs"), has_lines, "{ptx}");
        assert!(ptx.contains(".target sm_90\n"), "a debug build is not optimised: {ptx}");
        let hsaco = project.copy("double", ".hsaco");
        assert_eq!(String::from_utf8_lossy(&hsaco).contains(".debug_line"), has_lines);
    }
    fails(
        project.cargo("build").env("KERNITE_LINE_TABLES", "full"),
        &["KERNITE_LINE_TABLES", "1 or 0"],
    );
}
