//! A crate of ordinary host code, with or without a kernel.

/// The lines of a module.
pub const MODULE_LINES: usize = 200;

/// A fifth of a module, in which `$` is a number of its own.
const PART: &str = r#"
#[derive(Debug, Clone, PartialEq)]
pub struct Record$ {
    name: String,
    score: usize,
    tags: Vec<String>,
}
impl Record$ {
    pub fn new(line: &str) -> Self {
        let mut words = line.split_whitespace();
        let name = words.next().unwrap_or("none").to_uppercase();
        let tags = words.map(|word| format!("{word}-$")).collect();
        Self { score: name.len() + $, name, tags }
    }
}
fn count$(text: &str) -> usize {
    let records: Vec<_> = text.lines().map(Record$::new).collect();
    let mut counts = std::collections::HashMap::new();
    for record in records.iter().filter(|record| record.score % 3 != 0) {
        *counts.entry(record.name.clone()).or_insert(0) += record.score;
    }
    let sorted: std::collections::BTreeMap<_, _> = counts.into_iter().collect();
    let names = sorted.keys().cloned().collect::<Vec<_>>().join(",");
    let tags: usize = records.iter().map(|record| record.tags.len()).sum();
    sorted.values().sum::<usize>() + names.len() + tags
}
pub fn describe$(n: usize) -> usize {
    let mut text = String::new();
    for i in 0..n % 7 {
        if i % 2 == 0 {
            text.push_str(&i.to_string());
        }
        match text.len() {
            0 => text.push('a'),
            _ => text = text.replace("xx", "y"),
        }
    }
    count$(&text.trim().to_lowercase())
}"#;

const KERNEL: &str = "use kernite::prelude::*;
#[kernel]
fn apply(y: Disjoint<f32>, f: impl Fn(f32) -> f32) {
    for (_, y) in y { *y = f(*y); }
}";

const LAUNCH: &str = "let (device, a, b) = (Device::best().unwrap(), total as f32, 2.0);
let mut y = device.upload(&[1.0; 256]).unwrap();
apply::launch(&device, Grid::cover(256), &mut y, move |x| a * x + b).unwrap();";

/// The module `m<index>`. Each `revision` changes one of its lines.
pub fn module(index: usize, revision: usize) -> String {
    let number = |part: usize| 5 * index + part;
    let part = |part| PART.replace('$', &number(part).to_string());
    let calls = String::from_iter((0..5).map(|part| format!(" + describe{}(n)", number(part))));
    format!(
        "pub fn run(n: usize) -> usize {{\n{revision}{calls}\n}}\n\n{}\n",
        String::from_iter((0..5).map(part))
    )
}

/// The root of a crate of that many `modules`. Each `revision` changes a line of `main`.
pub fn root(modules: usize, has_kernel: bool, revision: usize) -> String {
    let (kernel, launch) = if has_kernel { (KERNEL, LAUNCH) } else { ("", "") };
    let declarations = String::from_iter((0..modules).map(|index| format!("mod m{index};\n")));
    let calls =
        String::from_iter((0..modules).map(|index| format!("total += m{index}::run(total);\n")));
    format!(
        "{declarations}{kernel}
        fn main() {{
            let mut total = std::env::args().count() + {revision};
            {calls}{launch}
            println!(\"{{total}}\");
        }}"
    )
}
