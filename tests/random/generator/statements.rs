//! Random statements, one a line. Barriers stand only where a whole block goes together, and
//! between two of them no thread writes a cell of `tile` that another one uses.

use crate::Writer;

pub const ARRAY_LEN: usize = 5;

/// Which threads of a block reach a statement.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    All,
    Some,
    /// Some, in a loop that they may leave one by one.
    SomeInLoop,
}

impl Writer {
    /// The body of a kernel and of its twin.
    pub fn body(mut self) -> String {
        for (n, ty) in self.types.clone().into_iter().enumerate() {
            let [first, second] = [0, 1].map(|k| ty.decode(&format!("seeds[id][{}]", 2 * n + k)));
            self.line(format!("let (mut {ty}_0, mut {ty}_1) = ({first}, {second});"));
            self.line(format!("let mut {ty}s = [{ty}_0; {ARRAY_LEN}];"));
        }
        self.line("let mut trace = 0_u64;");
        for _ in 0..self.random.u8(4..8) {
            self.statement(Reach::All, 3);
        }
        let mut results = vec!["trace".to_owned()];
        for ty in &self.types {
            results.extend([0, 1].map(|k| ty.encode(&format!("{ty}_{k}"))));
            results
                .push(format!("{ty}s.into_iter().fold(0, |sum, x| mix(sum, {}))", ty.encode("x")));
        }
        self.line(format!("out[id].set([{}]);", results.join(", ")));
        self.lines.join("\n")
    }

    fn line(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    fn block(&mut self, head: String, reach: Reach, depth: u32) {
        self.line(head + " {");
        for _ in 0..self.random.u8(1..=2) {
            self.statement(reach, depth);
        }
        self.line("}");
    }

    fn statement(&mut self, reach: Reach, depth: u32) {
        let Some(depth) = depth.checked_sub(1) else { return self.assignment() };
        let divided = if reach == Reach::All { Reach::Some } else { reach };
        match self.random.u8(..16) {
            0 | 1 => self.branch(divided, depth),
            2 => self.selection(divided, depth),
            3 | 4 => self.counted_loop(reach, depth),
            5 => self.open_loop(depth),
            6 | 7 if reach == Reach::All => self.exchange(),
            8 if reach == Reach::All => self.barrier_between_equal_tests(depth),
            9 if reach == Reach::All => {
                let test = self.pick(&["rounds > 1", "rounds > 9", "id >= THREADS"]);
                self.block(format!("if {test}"), reach, depth);
            }
            6..10 if reach == Reach::SomeInLoop => {
                let (condition, exit) = (self.condition(), self.pick(&["break", "continue"]));
                self.line(format!("if {condition} {{ {exit}; }}"));
            }
            _ => self.assignment(),
        }
    }

    /// The trace keeps a wrong value from being overwritten unseen.
    fn assignment(&mut self) {
        let ty = self.any_type();
        let place = if self.random.u8(..3) == 0 { self.element(ty) } else { self.variable(ty) };
        let value = self.expression(ty, 2);
        self.line(format!("let value = {value}; {place} = value;"));
        if self.random.bool() {
            self.line(format!("trace = mix(trace, {});", ty.encode("value")));
        }
    }

    fn branch(&mut self, reach: Reach, depth: u32) {
        let condition = self.condition();
        self.block(format!("if {condition}"), reach, depth);
        if self.random.bool() {
            self.block("else".into(), reach, depth);
        }
    }

    fn selection(&mut self, reach: Reach, depth: u32) {
        let index = self.index();
        self.line(format!("match {index} % 6 {{"));
        for pattern in ["0", "1 | 4", "_"] {
            self.block(format!("{pattern} =>"), reach, depth.min(1));
        }
        self.line("}");
    }

    fn counted_loop(&mut self, reach: Reach, depth: u32) {
        let inside =
            if reach == Reach::All && self.random.bool() { reach } else { Reach::SomeInLoop };
        let range = match self.random.u8(..4) {
            0 => "0..rounds".into(),
            1 if inside != Reach::All => format!("0..={} % 4", self.index()),
            2 => format!("(0..{ARRAY_LEN}_usize).rev().step_by(2)"),
            _ => format!("0..{}_usize", self.random.usize(2..=ARRAY_LEN)),
        };
        let counter = format!("i{}", self.counters.len());
        self.counters.push(counter.clone());
        self.block(format!("for {counter} in {range}"), inside, depth);
        self.counters.pop();
    }

    fn open_loop(&mut self, depth: u32) {
        let (fuel, condition) = (format!("fuel{depth}"), self.condition());
        self.line(format!("let mut {fuel} = 6;"));
        let head = format!("while {{ {fuel} -= 1; {fuel} > 0 }} && {condition}");
        self.block(head, Reach::SomeInLoop, depth);
    }

    /// Each thread publishes a value and reads another's.
    fn exchange(&mut self) {
        let (from, to) = (self.any_type(), self.any_type());
        let published = from.encode(&self.expression(from, 1));
        let (source, variable) = (self.index(), self.variable(to));
        self.line(format!("tile[me].set({published});"));
        self.line("block::sync();");
        self.line(format!("let word = tile[({source} ^ me) % THREADS].get();"));
        self.line(format!("{variable} = {}; trace = mix(trace, word);", to.decode("word")));
        self.line("block::sync();");
    }

    /// The shape in which rustc copies a barrier into both branches.
    fn barrier_between_equal_tests(&mut self, depth: u32) {
        let (chosen, condition) = (format!("chosen{depth}"), self.condition());
        self.line(format!("let {chosen} = {condition};"));
        self.line(format!(
            "if {chosen} {{ tile[me].set(trace); }} else {{ tile[me].set(!trace); }}"
        ));
        self.line("block::sync();");
        self.block(format!("if {chosen}"), Reach::Some, depth.min(1));
        self.line("trace = mix(trace, tile[THREADS - 1 - me].get());");
        self.line("block::sync();");
    }
}
