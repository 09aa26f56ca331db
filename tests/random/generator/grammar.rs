//! Reads the templates.
//!
//! A section opens with `SORT WEIGHT TAG…`, and each indented line below is one template. It applies
//! if all its tags hold: features of the kernel, `int`, `float`, `signed` or `unsigned` of the type
//! `T`, and `leaf` for the sections that may end a tree.
//!
//! | In a template | Becomes |
//! | --- | --- |
//! | `@(a b c)` | one of these words |
//! | `$sort`, `$sort:T` | a tree of that sort; `$T` is short for `$value:T` |
//! | `#word`, `#word:T` | text, which shrinking leaves alone; see `Writer::word` |
//!
//! | Type | Is |
//! | --- | --- |
//! | `T` | the template's own |
//! | `H` | an integer half as wide as `T` |
//! | `W`, `U`, `N` | any of the kernel's types; any of its integers; that one without a sign |
//! | `E`, `F` | the elements of the kernel's buffers and its records' keys; its records' values |

use std::sync::LazyLock;

pub struct Section {
    pub sort: &'static str,
    pub weight: u32,
    pub tags: Vec<&'static str>,
    pub templates: Vec<&'static str>,
}

const FILES: &[&str] = &[
    include_str!("grammar/declarations.txt"),
    include_str!("grammar/numbers.txt"),
    include_str!("grammar/control.txt"),
    include_str!("grammar/references.txt"),
    include_str!("grammar/arrays.txt"),
    include_str!("grammar/iterators.txt"),
    include_str!("grammar/calls.txt"),
    include_str!("grammar/threads.txt"),
];

pub static SECTIONS: LazyLock<Vec<Section>> = LazyLock::new(|| {
    let mut sections = Vec::<Section>::new();
    let lines = FILES.iter().flat_map(|file| file.lines());
    for line in lines.filter(|line| !line.is_empty() && !line.trim().starts_with("//")) {
        if line.starts_with(' ') {
            sections.last_mut().expect("a template is in a section").templates.push(line.trim());
        } else {
            let words = Vec::from_iter(line.split(' '));
            let weight = words[1].parse().expect("a weight follows the sort");
            let (sort, tags) = (words[0], words[2..].to_vec());
            sections.push(Section { sort, weight, tags, templates: Vec::new() });
        }
    }
    sections
});
