//! The images that each kernel gets when `KERNITE_TARGETS` is not set.

use std::fs;

use kernite_tests::on_every_gpu;

use crate::project::{Project, fails, succeeds};

/// Writes each image of the program to `<kernel>.<target>`.
const KERNELS: &str = r#"use kernite::matrix::{Accumulator, Left, Right};
use kernite::prelude::*;
use kernite::target::{self, Target};

#[kernel]
fn plain(values: Disjoint<u32>) {
    values.into_iter().for_each(|(_, value)| *value *= 2);
}

#[kernel(block = 64)]
fn product(cells: &[Slot<f64>]) {
    let mut sum = Accumulator::zero();
    sum.add_product(&Left::load(cells, 16), &Right::load(cells, 16));
    sum.store(cells, 16);
}

#[kernel]
fn choosy(cells: &[Slot<u32>]) {
    cells[0].set(match target::current() {
        Target::Nvidia(89..) => 1,
        Target::Amd(0x1151) => 2,
        _ => 3,
    });
}

#[kernel]
fn picky(cells: &[Slot<u32>]) {
    if let Target::Amd(0x908 | 0x90a) = target::current() {
        // SAFETY: it touches only its operands.
        let pair: u64 = unsafe { kernite::amdgpu!("v_pk_mov_b32 $0, 0, 0") };
        cells[0].set(pair as u32);
    }
}

fn main() {
    for kernel in kernite::kernels() {
        for image in kernel.images() {
            let name = kernel.name().rsplit(':').next().unwrap();
            std::fs::write(format!("{name}.{}", image.target()), image.code()).unwrap();
        }
    }
}
"#;

const AMD: [&str; 21] = [
    "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034",
    "gfx1035", "gfx1036", "gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151",
    "gfx1152", "gfx1153", "gfx1200", "gfx1201",
];

/// The targets in the rows of a kernel's table, and the whole table.
fn built(project: &Project, kernel: &str) -> (String, String) {
    let table = String::from_utf8(project.copy(kernel, ".txt")).unwrap();
    let rows = table.lines().map(|row| Vec::from_iter(row.split_whitespace()));
    let rows = rows.filter(|row| row.get(1).is_some_and(|it| it.parse::<u32>().is_ok()));
    (Vec::from_iter(rows.map(|row| row[0])).join(" "), table)
}

#[test]
fn every_gpu_finds_an_image_and_only_those_that_differ_are_built() {
    let project = Project::new("defaults", KERNELS);
    succeeds(&mut project.cargo("run"));
    for (kernel, targets) in [
        ("plain", "sm_70 gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1201 spirv"),
        ("product", "sm_70 sm_80 sm_90 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201 spirv"),
        (
            "choosy",
            "sm_70 sm_89 gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1151 gfx1152 gfx1201 spirv",
        ),
        ("picky", "sm_70 gfx90a gfx942 gfx1030 gfx1100 gfx1201 spirv"),
    ] {
        assert_eq!(built(&project, kernel).0, targets, "{kernel}");
    }
    let (_, table) = built(&project, "picky");
    assert!(table.contains("no image for gfx908: kernel `picky` has assembly"), "{table}");

    let image = |name: String| fs::read(project.folder().join(name)).unwrap();
    let text = |name: &str| String::from_utf8(image(name.into())).unwrap();
    assert!(text("product.sm_80").contains("mma.sync") && !text("product.sm_70").contains("mma."));
    let shared = AMD.map(|target| image(format!("plain.{target}")));

    // A shared image has the header and the name of one that is built for its processor alone.
    project.edit(
        "src/main.rs",
        &KERNELS[KERNELS.find("#[kernel(block").unwrap()..],
        "fn main() {}",
    );
    project.edit("src/main.rs", "use kernite::matrix", "#![allow(unused)]\nuse kernite::matrix");
    succeeds(project.cargo("build").env("KERNITE_TARGETS", AMD.join(",")));
    for (target, shared) in AMD.into_iter().zip(shared) {
        let own = project.copy("plain", &format!(".{target}.hsaco"));
        assert_eq!((&shared[..24], &shared[48..52]), (&own[..24], &own[48..52]), "{target}");
        let text = String::from_utf8_lossy(&shared);
        assert!(text.contains(&format!("amdhsa--{target}")) && !text.contains("generic"));
    }
}

#[test]
fn a_kernel_must_fit_each_named_target_and_one_default_of_each_vendor() {
    let source = "#[kernite::kernel]
        fn only_ptx() {
            if kernite::target::current() != kernite::target::Target::Amd(0x908) {
                unsafe { kernite::ptx!(\"membar.gl;\") }
            }
        }
        fn main() {}";
    let project = Project::new("misfit", source);
    let refusal = ["only_ptx", "another vendor's assembly on gfx90a"];
    fails(project.cargo("build").env("KERNITE_TARGETS", "gfx908,gfx90a"), &refusal);
    project.edit("src/main.rs", "Amd(0x908)", "Cpu");
    fails(&mut project.cargo("build"), &["only_ptx", "another vendor's assembly on gfx908"]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_launch_on_a_target_that_the_kernel_does_not_fit_says_why() {
    let source = r#"use kernite::prelude::*;
        use kernite::target::{Target, current};
        #[kernel]
        fn misfit() {
            match current() {
                Target::Nvidia(..120) => unsafe { kernite::amdgpu!("s_nop 0") },
                Target::Amd(..0x1200 | 0x1201) | Target::Intel => unsafe { kernite::ptx!("membar.gl;") },
                _ => {}
            }
        }
        #[kernel]
        fn fit() {}
        fn main() -> kernite::Result<()> {
            misfit::launch(&Device::best()?, Grid::new(1, 1))
        }"#;
    let project = Project::new("absent", source);
    on_every_gpu(|device| {
        if !["sm_120", "sm_121", "gfx1200"].contains(&device.info().target()) {
            let phrases = ["misfit", "another vendor's assembly", "main.rs:"];
            fails(project.cargo("run").env("KERNITE_DEVICE", device.info().id()), &phrases);
        }
        Ok(())
    });
}
