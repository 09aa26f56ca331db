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
        let texts = self.simplest().into_iter().map(Replacement::Text);
        let descendants = self.nearest_like(self).into_iter().map(Replacement::Descendant);
        let own = texts.chain(descendants).map(|replacement| Edit { target: self.id, replacement });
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

    fn nearest_like(&self, model: &Self) -> Vec<usize> {
        let search = |child: &Self| match (child.sort, child.ty) == (model.sort, model.ty) {
            true => vec![child.id],
            false => child.nearest_like(model),
        };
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
