//! A whole kernel: random statements, and the parameters and declarations that they need.

use std::collections::HashSet;

use crate::tree::{Edit, Node, Part};
use crate::types::Type;
use crate::writer::Writer;

const STATEMENT_DEPTH: u32 = 2;

/// A random kernel.
#[derive(Clone)]
pub struct Program {
    body: Node,
    /// All that the body could name. Each depends only on those before it.
    declarations: Vec<Named>,
    parameters: Vec<Named>,
    threads: usize,
    names_block: bool,
    element: Type,
    constants: Vec<i128>,
}

/// A name, and the code that a kernel needs if it uses that name.
type Named = (String, String);

impl Program {
    /// The kernel of `seed`.
    pub fn new(seed: u64) -> Self {
        let mut writer = Writer::new(seed);
        let steps = (0..writer.plan.statements).map(|_| writer.tree("step", None, STATEMENT_DEPTH));
        let mut steps = Vec::from_iter(steps);
        let used: String = steps.iter().map(|step| step.render() + "\n").collect();
        for (name, code) in named(&mut writer, "result") {
            if words(&used).any(|word| word == name) {
                steps.push(writer.node("statement", None, vec![Part::Text(code)]));
            }
        }
        let body = writer.node("body", None, steps.into_iter().map(Part::Child).collect());
        let mut constants = writer.constants.clone();
        constants.sort_unstable();
        constants.dedup();
        Self {
            body,
            declarations: named(&mut writer, "declaration"),
            parameters: named(&mut writer, "parameter"),
            threads: writer.plan.threads,
            names_block: writer.plan.has("sized"),
            element: writer.plan.types[0],
            constants,
        }
    }

    /// The changes that may make the kernel smaller.
    pub(crate) fn edits(&self) -> Vec<Edit> {
        self.body.edits()
    }

    /// The kernel after `edits`. It gets the same inputs.
    pub(crate) fn with(&self, edits: &[Edit]) -> Self {
        let mut program = self.clone();
        edits.iter().for_each(|edit| program.body.apply(edit));
        program
    }

    /// The kernel's statements.
    pub fn code(&self) -> String {
        let mut code = format!("{}\nout[id].set(trace.0);", self.body.render().trim());
        let mut used: HashSet<String> = words(&code).map(Into::into).collect();
        for (name, declaration) in self.declarations.iter().rev() {
            if used.contains(name) {
                used.extend(words(declaration).map(Into::into));
                code = format!("{declaration}\n{code}");
            }
        }
        code
    }

    /// The kernel, and its `Case`.
    fn items(&self, name: &str) -> (String, String) {
        let Self { threads, element, constants, .. } = self;
        let code = self.code();
        let used: HashSet<&str> = words(&code).collect();
        let parameters = self.parameters.iter().filter(|(name, _)| used.contains(&**name));
        let (names, parameters): (Vec<_>, Vec<_>) =
            parameters.map(|(name, ty)| (name, format!("{name}: {ty}"))).unzip();
        let block = if self.names_block { format!(", block = {threads}") } else { String::new() };
        let kernel = format!(
            "#[kernel(exact{block})]\nfn {name}({}) {{\n{code}\n}}\n\n",
            parameters.join(", ")
        );
        let case = format!(
            "Case {{ name: {name:?}, kernel: {name}::kernel(), threads: {threads}, \
             parameters: &{names:?}, constants: &{constants:?}, launch: launch::<{element}> }},\n"
        );
        (kernel, case)
    }
}

/// The file that the test includes, for these kernels and their names.
pub fn source_file(programs: impl IntoIterator<Item = (String, Program)>) -> String {
    let items = programs.into_iter().map(|(name, program)| program.items(&name));
    let (kernels, cases): (String, String) = items.unzip();
    format!("{kernels}pub static CASES: &[Case] = &[\n{cases}];\n")
}

/// Fills each template of `sort`, which reads `NAME: CODE`. A `#T` in the name gives one for each type.
fn named(writer: &mut Writer, sort: &str) -> Vec<Named> {
    let (mut all, element) = (Vec::new(), writer.plan.types[0]);
    for template in writer.sections(sort, element).into_iter().flat_map(|it| &it.templates) {
        let (name, code) = template.split_once(": ").expect("a colon follows the name");
        if name.contains("#T") {
            all.extend(Type::all().map(|ty| (name.replace("#T", ty.0), code.replace("#T", ty.0))));
        } else {
            let parts = writer.fill(code, element, false, 0);
            all.push((name.into(), writer.node("named", None, parts).render()));
        }
    }
    all
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}
