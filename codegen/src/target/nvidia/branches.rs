//! Reads the control flow of a function's PTX.

use std::collections::{HashMap, HashSet};

/// For each line, the other lines that it can jump to, and whether a thread can come from the one before.
pub struct Branches {
    jumps: HashMap<usize, Vec<usize>>,
    /// The lines after which no thread runs the next.
    stops: HashSet<usize>,
    /// For each line, how many labels and branches precede it.
    blocks: Vec<usize>,
}

impl Branches {
    pub fn read(text: &str) -> Self {
        let lines =
            Vec::from_iter(text.lines().map(|it| it.split("//").next().unwrap_or(it).trim()));
        let labels: HashMap<_, _> = lines
            .iter()
            .zip(0..)
            .filter_map(|(it, line)| Some((it.strip_suffix(':')?, line)))
            .collect();
        let mut own = Self { jumps: HashMap::new(), stops: HashSet::new(), blocks: Vec::new() };
        let mut block = 0;
        for (line, text) in lines.into_iter().enumerate() {
            // A table of targets has a line for each, just before its `brx`.
            let words = Vec::from_iter(text.split([' ', '\t', ',', ';']));
            let targets = Vec::from_iter(words.iter().filter_map(|it| labels.get(it).copied()));
            if matches!(words[0], "bra" | "bra.uni" | "brx.idx" | "ret" | "exit") {
                own.stops.insert(line);
            }
            own.blocks.push(block);
            block +=
                usize::from(!targets.is_empty() || text.ends_with(':') || words.contains(&"exit"));
            own.jumps.extend((!targets.is_empty()).then_some((line, targets)));
        }
        own
    }

    /// Whether the `later` line follows the `earlier` with no label or branch between them.
    pub fn is_straight(&self, earlier: usize, later: usize) -> bool {
        earlier < later && self.blocks[earlier] == self.blocks[later]
    }

    /// Whether a thread can pass `line` after it has last passed `start`, and before it comes to `end`.
    pub fn is_on_way(&self, line: usize, [start, end]: [usize; 2]) -> bool {
        self.leads([start, line], start) && self.leads([line, end], start)
    }

    fn leads(&self, [from, to]: [usize; 2], avoided: usize) -> bool {
        let (mut pending, mut seen) = (vec![from], vec![false; self.blocks.len()]);
        while let Some(line) = pending.pop() {
            let next = Some(line + 1).filter(|&it| it < seen.len() && !self.stops.contains(&line));
            for next in self.jumps.get(&line).into_iter().flatten().copied().chain(next) {
                if next == to {
                    return true;
                } else if next != avoided && !std::mem::replace(&mut seen[next], true) {
                    pending.push(next);
                }
            }
        }
        false
    }
}
