//! Writes random IR, a line at a time.

use fastrand::Rng;

pub struct Writer {
    pub random: Rng,
    pub text: String,
    pub names: usize,
}

impl Writer {
    pub fn new(seed: u64, start: &str) -> Self {
        Self { random: Rng::with_seed(seed), text: start.into(), names: 0 }
    }

    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    pub fn line(&mut self, line: &str) {
        self.text += &format!("{line}\n");
    }

    pub fn value(&mut self, instruction: &str) -> String {
        let name = self.name();
        self.line(&format!("%{name} = {instruction}"));
        format!("%{name}")
    }

    pub fn pick(&mut self, words: &'static str) -> &'static str {
        self.random.choice(Vec::from_iter(words.split(' '))).unwrap()
    }

    /// The text of a `@run` that returns a hash of what `body` mixes in.
    pub fn hashing(seed: u64, body: impl FnOnce(&mut Self)) -> String {
        let start = "define i64 @run(i64 %input) {\n%hash = alloca i64\n%turns0 = alloca i64
                     %turns1 = alloca i64\nstore i64 %input, ptr %hash\n";
        let mut writer = Self::new(seed, start);
        body(&mut writer);
        writer.text + "%result = load i64, ptr %hash\nret i64 %result\n}"
    }

    /// Adds an `i64` to the hash, and returns 32 bits that depend on all of that.
    pub fn mix(&mut self, value: &str) -> String {
        let old = self.value("load i64, ptr %hash");
        let sum = self.value(&format!("add i64 {old}, {value}"));
        let new = self.value(&format!("mul i64 {sum}, 6364136223846793005"));
        self.line(&format!("store i64 {new}, ptr %hash"));
        self.value(&format!("lshr i64 {new}, 32"))
    }

    pub fn coin(&mut self) -> String {
        let bits = self.mix("1");
        self.value(&format!("trunc i64 {bits} to i1"))
    }

    pub fn when(&mut self, condition: &str, body: impl FnOnce(&mut Self)) {
        let (start, end) = (self.name(), self.name());
        self.line(&format!("br i1 {condition}, label %{start}, label %{end}\n{start}:"));
        body(self);
        self.line(&format!("br label %{end}\n{end}:"));
    }

    /// A loop of three turns, inside `depth` others.
    pub fn repeat(&mut self, depth: usize, body: impl FnOnce(&mut Self)) {
        let (start, end) = (self.name(), self.name());
        self.line(&format!("store i64 0, ptr %turns{depth}\nbr label %{start}\n{start}:"));
        body(self);
        let old = self.value(&format!("load i64, ptr %turns{depth}"));
        let new = self.value(&format!("add i64 {old}, 1"));
        let again = self.value(&format!("icmp ult i64 {new}, 3"));
        self.line(&format!("store i64 {new}, ptr %turns{depth}"));
        self.line(&format!("br i1 {again}, label %{start}, label %{end}\n{end}:"));
    }
}
