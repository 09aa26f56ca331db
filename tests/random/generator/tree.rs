//! A kernel's syntax, and the ways to make it smaller.

use crate::types::Type;

/// A filled template. One may stand for any other of its sort and type.
#[derive(Clone)]
pub struct Node {
    pub id: usize,
    pub sort: &'static str,
    pub ty: Option<Type>,
    pub parts: Vec<Part>,
}

#[derive(Clone)]
pub enum Part {
    Text(String),
    Child(Node),
}

/// A change that keeps a kernel valid.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Edit {
    target: usize,
    replacement: Replacement,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Replacement {
    Text(String),
    Descendant(usize),
    /// A statement that only shows this descendant's value.
    Traced(usize),
}

impl Node {
    fn children(&self) -> impl Iterator<Item = &Self> {
        self.parts.iter().filter_map(|part| match part {
            Part::Child(child) => Some(child),
            Part::Text(_) => None,
        })
    }

    fn find(&self, id: usize) -> Option<&Self> {
        if self.id == id { Some(self) } else { self.children().find_map(|child| child.find(id)) }
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        for (index, part) in self.parts.iter().enumerate() {
            match part {
                Part::Text(words) => text += words,
                // With a line to itself, a statement's fault is told from the others'.
                Part::Child(child) if child.sort == "statement" => {
                    text = format!("{}\n{}\n", text.trim_end(), child.render().trim());
                }
                Part::Child(child) => {
                    let is_opened =
                        text.trim_end().ends_with(['(', '[', '{', ',']) || text.ends_with(" = ");
                    let is_closed = matches!(self.parts.get(index + 1), Some(Part::Text(next))
                        if next.trim_start().starts_with([')', ']', '}', ',', ';']));
                    let operand = child.render();
                    if (is_opened && is_closed) || is_primary(&operand) {
                        text += &operand;
                    } else {
                        text += &format!("({operand})");
                    }
                }
            }
        }
        text
    }

    pub fn edits(&self) -> Vec<Edit> {
        let mut own = Vec::from_iter(self.simplest().into_iter().map(Replacement::Text));
        let alike = self.nearest(&|node: &Self| (node.sort, node.ty) == (self.sort, self.ty));
        own.extend(alike.iter().map(|node| Replacement::Descendant(node.id)));
        if self.sort == "statement" {
            let is_operation = |node: &Self| node.sort == "value" && node.children().count() > 0;
            let outer = self.nearest(&is_operation);
            let inner = outer.iter().flat_map(|node| node.nearest(&is_operation));
            own.extend(inner.chain(outer.clone()).map(|node| Replacement::Traced(node.id)));
        }
        let own = own.into_iter().map(|replacement| Edit { target: self.id, replacement });
        own.chain(self.children().flat_map(Self::edits)).collect()
    }

    fn simplest(&self) -> Vec<String> {
        let texts: &[&str] = match (self.sort, self.ty) {
            ("value", Some(ty)) => return vec![format!("a_{ty}"), format!("0_{ty}")],
            ("iter", Some(ty)) => return vec![format!("[a_{ty}].into_iter()")],
            ("statement", _) => &[""],
            ("bool", _) => &["true", "false"],
            ("option", _) => &["None::<&Item>"],
            ("ref", _) => &["chosen"],
            ("slice", _) => &["part"],
            _ => &[],
        };
        texts.iter().map(|&text| text.into()).collect()
    }

    /// The descendants that are wanted, and not inside another that is.
    fn nearest<'a>(&'a self, is_wanted: &dyn Fn(&Self) -> bool) -> Vec<&'a Self> {
        let search =
            |child: &'a Self| if is_wanted(child) { vec![child] } else { child.nearest(is_wanted) };
        self.children().flat_map(search).collect()
    }

    /// Does nothing if an earlier edit has removed what `edit` names.
    pub fn apply(&mut self, edit: &Edit) {
        if self.id != edit.target {
            for part in &mut self.parts {
                if let Part::Child(child) = part {
                    child.apply(edit);
                }
            }
            return;
        }
        match &edit.replacement {
            Replacement::Text(text) => self.parts = vec![Part::Text(text.clone())],
            Replacement::Descendant(id) => *self = self.find(*id).unwrap_or(self).clone(),
            Replacement::Traced(id) => {
                if let Some(value) = self.find(*id).cloned() {
                    let [open, close] = ["trace.add(", ");"].map(|text| Part::Text(text.into()));
                    self.parts = vec![open, Part::Child(value), close];
                }
            }
        }
    }
}

/// Whether `expression` needs no parentheses as an operand or a receiver.
fn is_primary(expression: &str) -> bool {
    let mut depth = 0;
    let is_one_word = expression.chars().all(|letter| {
        depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
        depth > 0 || letter != ' '
    });
    is_one_word && !expression.starts_with(['-', '!', '&', '*', '{'])
}
