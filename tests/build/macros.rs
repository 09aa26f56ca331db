//! Other crates' macros that expand differently each time.

use std::process::Command;

use crate::project::{PROGRAM, Project, fails, succeeds};

/// `salt!()` is new in each process. `on_host!({a} {b})` is `b` wherever images are made.
const MACROS: &str = r#"use proc_macro::{TokenStream, TokenTree};

#[proc_macro]
pub fn salt(_: TokenStream) -> TokenStream {
    format!("{}_u32", std::process::id()).parse().unwrap()
}

#[proc_macro]
pub fn on_host(choices: TokenStream) -> TokenStream {
    let for_images = std::env::var_os("KERNITE_DEVICE_PASS").is_some();
    let Some(TokenTree::Group(chosen)) = choices.into_iter().nth(for_images.into()) else { panic!() };
    chosen.stream()
}
"#;

fn with_macros(name: &'static str, source: &str) -> Project {
    let project =
        Project::with_manifest(name, source, "fickle.path = \"fickle\"\nsalted.path = \"salted\"");
    project.write(
        "fickle/Cargo.toml",
        "package = { name = \"fickle\", edition = \"2021\" }\nlib.proc-macro = true",
    );
    project.write("fickle/src/lib.rs", MACROS);
    project.write(
        "salted/Cargo.toml",
        "package = { name = \"salted\", edition = \"2021\" }\ndependencies.fickle.path = \"../fickle\"",
    );
    project.write(
        "salted/src/lib.rs",
        "pub const SALT: u32 = fickle::salt!();\n#[inline(never)] pub fn salt() -> u32 { fickle::salt!() }",
    );
    project
}

fn run(project: &Project) -> Command {
    let mut cargo = project.cargo("run");
    cargo.env("KERNITE_TARGETS", "sm_90");
    cargo
}

#[test]
fn a_kernel_that_depends_on_one_is_refused() {
    let refusal =
        ["kernel `double` would differ", "expands differently each time", "src/main.rs:4"];
    let project = with_macros("salting", &PROGRAM.replace("*= 2", "*= fickle::salt!()"));
    fails(&mut run(&project), &refusal);
    project.edit("src/main.rs", "fickle::salt!()", "salted::salt()");
    fails(&mut run(&project), &refusal);

    // Another crate's constant is evaluated once, and the host's code may do as it likes.
    let check =
        "assert_eq!(values.to_vec()?[0], salted::SALT);\nassert_ne!(fickle::salt!(), 0);\nprint!";
    project
        .write("src/main.rs", &PROGRAM.replace("*= 2", "*= salted::SALT").replace("print!", check));
    succeeds(&mut run(&project));
}

#[test]
fn a_layout_that_differs_is_refused_even_if_the_images_repeat() {
    let program = PROGRAM
        .replace("Disjoint<u32>", "Disjoint<Element>")
        .replace("*value *= 2", "*value = *value");
    let program =
        program.replace("device.upload(&[1, 2])", "device.upload(&[Element::default(); 2])");
    let derive = "#[derive(Clone, Copy, Debug, Default, DeviceCopy)] #[allow(dead_code)]";
    let by_hand = "#[derive(Clone, Copy, Debug, Default)] #[allow(dead_code)]";
    let project = with_macros("shuffling", "");
    for (declarations, culprit) in [
        (
            format!(
                "fickle::on_host!({{ {derive} struct Element {{ a: u8, b: u8 }} }} {{ {derive} struct Element {{ b: u8, a: u8 }} }});"
            ),
            "`Element`",
        ),
        (
            format!(
                "const N: usize = fickle::on_host!({{1}} {{2}}); {derive} struct Element([u8; N], [u8; 3 - N]);"
            ),
            "`Element`",
        ),
        ("type Element = fickle::on_host!({u32} {f32});".into(), "one of its parameters"),
        (
            format!(
                "{by_hand} struct Element([u8; fickle::on_host!({{1}} {{2}})]); unsafe impl DeviceCopy for Element {{}}"
            ),
            "one of its parameters",
        ),
        (
            "type Element = u8; #[constant] static TABLE: fickle::on_host!({u32} {f32}) = 0 as _;"
                .into(),
            "`TABLE`",
        ),
    ] {
        project.write("src/main.rs", &(program.clone() + &declarations));
        fails(&mut run(&project), &[culprit, "one layout on the host and another in the images"]);
    }
}
