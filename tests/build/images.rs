//! Images depend on what the kernels mean, and on nothing else.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use tempfile::TempDir;

use crate::project::{Project, succeeds};

/// Uses all that rustc orders or names by a hash: tables, constants, `shared!`, `dyn` and methods.
const KERNELS: &str = r#"use kernite::prelude::*;

const SQUARES: [u32; 4] = [0, 1, 4, 9];
const CUBES: [u32; 4] = [0, 1, 8, 27];
#[constant]
static OFFSETS: [u32; 4] = [1; 4];

trait Shape {
    fn area(&self, total: &mut u32, scale: &u32);
}
struct Side<const N: u32>(u32);
impl<const N: u32> Shape for Side<N> {
    fn area(&self, total: &mut u32, scale: &u32) {
        *total += self.0.pow(N) * *scale;
    }
}

fn blend(into: &mut u32, from: &[u32], at: usize) {
    *into += from[at];
    *into ^= from[at + 1];
}

#[kernel(block = 4)]
fn mix(input: &[u32], values: Disjoint<u32>) {
    let (near, far) = (shared!([Slot<u32>; 4]), shared!([Slot<u32>; 8]));
    for (i, value) in values {
        near[i].set(SQUARES[i] + CUBES[i] + helper::PRIMES[i] + helper::pick(i));
        far[i].set(OFFSETS[i] * helper::GAINS[i] + helper::BIASES[i]);
        block::sync();
        blend(value, input, i);
        let shapes: [&dyn Shape; 3] = [&Side::<2>(*value), &Side::<3>(*value), &Side::<4>(7)];
        shapes[i].area(value, &(near[3 - i].get() + far[3 - i].get()));
        *value += (*value as f32).sin() as u32;
    }
}

#[kernel]
fn apply(values: Disjoint<u32>, change: impl Fn(u32) -> u32) {
    values.into_iter().for_each(|(_, value)| *value = change(*value));
}

fn main() -> kernite::Result<()> {
    // Host code.
    let device = Device::best()?;
    apply::launch(&device, Grid::cover(1), &mut device.upload(&[1])?, |n| 100 / n)
}
"#;

const HELPER: &str = "pub static PRIMES: [u32; 4] = [2, 3, 5, 7];
#[kernite::constant]
pub static GAINS: [u32; 4] = [2; 4];
#[kernite::constant]
pub static BIASES: [u32; 8] = [3; 8];
#[inline(never)]
pub fn pick(i: usize) -> u32 { [11, 13, 17, 19][i] }
";

/// The place of a dependency outside the workspace goes into each symbol's hash.
fn project(name: &'static str) -> (Project, TempDir) {
    let helper = TempDir::new().unwrap();
    let manifest = format!(
        "package = {{ name = \"helper\", edition = \"2021\" }}\nlib.path = \"lib.rs\"\n\
         dependencies.kernite.path = {:?}",
        crate::project::repository().join("runtime")
    );
    fs::write(helper.path().join("Cargo.toml"), manifest).unwrap();
    fs::write(helper.path().join("lib.rs"), HELPER).unwrap();
    (Project::with_manifest(name, KERNELS, &format!("helper.path = {:?}", helper.path())), helper)
}

fn build(project: &Project) {
    succeeds(project.cargo("build").env("KERNITE_TARGETS", "sm_90,gfx942"));
}

#[test]
fn the_same_source_gives_the_same_bytes_from_any_folder() {
    let [first, others @ ..] = [(); 3].map(|()| {
        let (project, _helper) = project("anywhere");
        build(&project);
        ["mix", "apply"].map(|kernel| [".ptx", ".hsaco"].map(|kind| project.copy(kernel, kind)))
    });
    assert!(others.iter().all(|other| *other == first));
}

#[test]
fn only_the_images_of_an_edited_kernel_are_generated_again() {
    let (project, _helper) = project("regenerated");
    let images_after = |source: &str| -> BTreeMap<PathBuf, SystemTime> {
        project.write("src/main.rs", source);
        build(&project);
        let images = project.cached_images().into_iter();
        images.map(|file| (file.clone(), file.metadata().unwrap().modified().unwrap())).collect()
    };
    let before = images_after(KERNELS);
    assert_eq!(before.len(), 4);

    // It moves every line, renumbers the `impl` and the closure, and is first to name the tables.
    let host = "
        impl Side<0> {
            fn host(i: usize) -> u32 {
                helper::BIASES[i] + helper::GAINS[i] + helper::PRIMES[i] + CUBES[i] + SQUARES[i]
            }
        }";
    let edited = host.to_owned() + &KERNELS.replace("// Host code.", "(|| Side::host(0))();");
    assert_eq!(images_after(&edited), before);

    let after = images_after(&edited.replace("100 / n", "200 / n"));
    assert_eq!(after.iter().filter(|&(file, time)| before.get(file) == Some(time)).count(), 2);
    assert_eq!(after.len(), 4);
}

#[test]
fn each_kernel_has_a_table_of_what_it_needs() {
    let source = "use kernite::prelude::*;
        #[kernel]
        fn hungry(values: &[Slot<u32>]) {
            let tile = shared!([Slot<u32>; 100]);
            let mut local = [0; 1000];
            local[values[0].get() as usize] = tile[thread::index().x].get();
            tile[0].set(local[values[1].get() as usize]);
        }
        fn main() {}";
    let project = Project::new("needs", source);
    build(&project);
    let table = String::from_utf8(project.copy("hungry", ".txt")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().map(|row| row.split_whitespace().collect()).collect();
    assert_eq!(rows[0], ["needs::hungry"]);
    // The array's first 96 bytes move to shared memory.
    assert_eq!(rows[2], ["sm_90", "400", "3904", "set", "by", "the", "driver"]);
    let ["gfx942", "400", stack, vector, "vector,", scalar, "scalar"] = rows[3][..] else {
        panic!("{table}")
    };
    let [stack, vector, scalar] = [stack, vector, scalar].map(|it| it.parse::<u32>().unwrap());
    assert!((4000..4100).contains(&stack), "{table}");
    assert!((2..=128).contains(&vector) && (8..=112).contains(&scalar), "{table}");
}
