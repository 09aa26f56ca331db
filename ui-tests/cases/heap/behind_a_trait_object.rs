use kernite::prelude::*;

trait Source {
    fn value(&self, n: usize) -> usize;
}

impl Source for u8 {
    fn value(&self, n: usize) -> usize {
        n
    }
}

impl Source for char {
    fn value(&self, n: usize) -> usize {
        self.to_string().repeat(n).len()
    }
}

#[kernel]
fn choose(n: usize, out: &[Slot<usize>]) {
    let sources: [&dyn Source; 2] = [&0_u8, &'a'];
    out[0].set(sources[n].value(n));
}

fn main() {}
