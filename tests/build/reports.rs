//! A kernel's `.txt` file names the lines of its checks in loops and of its arrays in local memory.

use crate::project::{Project, succeeds};

const KERNELS: &str = "use kernite::prelude::*;

#[kernel]
fn gather(starts: &[u32], from: &[f32], weights: &[f32], n: usize, to: &[Slot<f32>]) {
    let (t, mut sum) = (thread::index().x, 0.0);
    for i in 0..n {
        let start = starts[(t + i) % 64]; // proved
        sum += from[start as usize]; // loaded
        sum += weights[..t + i + 1][t * i]; // varying
    }
    to[t].set(sum); // after the loop
}

#[inline(never)]
fn scramble(words: &mut [u32; 8], by: &[u32]) {
    by.iter().for_each(|by| words.rotate_left(*by as usize)); // in core
}

#[kernel]
fn arrays(keys: &[u32], to: &[Slot<u32>]) {
    let mut counts = [0; 100]; // indexed
    let mut words = [keys[0]; 8]; // passed
    let mut fixed = [1; 4]; // in registers
    for i in 0..4 {
        fixed[i] += keys[i];
    }
    for key in keys {
        counts[*key as usize % 100] += 1; // index
    }
    scramble(&mut words, keys);
    to[0].set(counts[7] + words[3] + fixed.iter().product::<u32>());
}

fn main() {}
";

/// The start of a row for the line of `source` that ends with `comment`.
fn place(source: &str, comment: &str) -> String {
    let index = source.lines().position(|line| line.ends_with(&format!("// {comment}")));
    format!("src/main.rs:{}:", index.unwrap() + 1)
}

/// The sections of a kernel's report, after its table.
fn sections(project: &Project, kernel: &str) -> Vec<String> {
    let report = String::from_utf8(project.copy(kernel, ".txt")).unwrap();
    assert!(!report.contains("library/") && !report.contains("runtime/"), "{report}");
    report.split("\n\n").skip(1).map(String::from).collect()
}

#[track_caller]
fn assert_row(section: &str, start: &str, phrase: &str) {
    let mut rows = section.lines().filter(|row| row.trim_start().starts_with(start));
    assert!(rows.any(|row| row.contains(phrase)), "no `{phrase}` at {start} in {section}");
}

#[test]
fn each_finding_has_its_line_and_its_reason() {
    let profile = "[profile.dev.package.reports]\nopt-level = 2\noverflow-checks = false";
    let project = Project::with_manifest("reports", KERNELS, profile);
    let mut images = None;
    for source in [KERNELS.to_owned(), KERNELS.replace("#[kernel]", "\n\n#[kernel]")] {
        project.write("src/main.rs", &source);
        succeeds(project.cargo("build").env("KERNITE_TARGETS", "sm_90"));
        let at = |comment| place(&source, comment);

        let [proved, general] = &sections(&project, "gather")[..] else { panic!("not two") };
        assert!(proved.starts_with("sm_90: the proved entry point"), "{proved}");
        for section in [proved, general] {
            assert_row(section, &at("loaded"), "depends on loaded data");
            assert_row(section, &at("varying"), "two numbers that both vary");
            assert_row(section, "local memory", "none");
            assert!(!section.contains(&at("after the loop")), "{section}");
        }
        assert_row(general, &at("proved"), "this is the general entry point");
        assert!(!proved.contains(&at("proved")), "{proved}");

        let section = &sections(&project, "arrays")[0];
        let (local, shared) = section.split_once("shared memory:").expect(section);
        let index = format!("bytes, as an index is not a constant at {}", at("index"));
        assert_row(local, &at("indexed"), &format!("`counts` takes 16 {index}"));
        assert_row(shared, &at("indexed"), &format!("`counts` takes 384 {index}"));
        assert_row(section, &at("passed"), "`words` takes 32 bytes, as it is passed to `scramble`");
        assert_row(section, &at("in core"), "depends on loaded data");
        assert!(!section.contains(&at("in registers")), "{section}");

        // The moved lines came without new images.
        let stamp = |file: std::path::PathBuf| (file.metadata().unwrap().modified().unwrap(), file);
        let mut own = Vec::from_iter(project.cached_images().into_iter().map(stamp));
        own.sort();
        assert_eq!(images.get_or_insert_with(|| own.clone()), &own);
    }
}

#[test]
fn a_dev_build_says_why_it_has_one_entry_point_and_targets_share_a_section() {
    let project = Project::new("dev_reports", KERNELS);
    succeeds(project.cargo("build").env("KERNITE_TARGETS", "sm_80,sm_90"));
    let [section] = &sections(&project, "gather")[..] else { panic!("not one") };
    assert_row(section, "sm_80, sm_90: ", "`opt-level` is not 2 or 3");
    assert_row(section, &place(KERNELS, "proved"), "this is the general entry point");
    assert_row(section, &place(KERNELS, "loaded"), "depends on loaded data");
}
