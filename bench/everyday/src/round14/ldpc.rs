//! Decodes a quasi-cyclic LDPC code by layered min-sum, with a block for each word and a thread for
//! each check of a layer.

use crate::prelude::*;

/// The side of a circulant.
const LIFT: usize = 128;
const COLUMNS: usize = 24;
const WORD: usize = COLUMNS * LIFT;
const MOST_SWEEPS: usize = 8;
const STRONGEST: i16 = 31;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Circulant {
    column: u16,
    shift: u16,
}

impl Circulant {
    fn bit(&self, check: usize) -> usize {
        usize::from(self.column) * LIFT + (check + usize::from(self.shift)) % LIFT
    }
}

/// What a check has heard from its bits.
struct Tally {
    least: i16,
    second: i16,
    is_odd: bool,
}

impl Tally {
    fn of(opinions: impl Iterator<Item = i16>) -> Self {
        let none = Self { least: STRONGEST, second: STRONGEST, is_odd: false };
        opinions.fold(none, |Self { least, second, is_odd }, opinion| Self {
            least: least.min(opinion.abs()),
            second: second.min(least.max(opinion.abs())),
            is_odd: is_odd != (opinion < 0),
        })
    }

    /// The reply to a bit leaves out its own opinion.
    fn reply(&self, opinion: i16) -> i16 {
        let others = if opinion.abs() == self.least { self.second } else { self.least };
        let strength = (others - 1).max(0);
        if self.is_odd == (opinion < 0) { strength } else { -strength }
    }
}

#[kernel(block = LIFT)]
fn ldpc(circulants: &[Circulant], starts: &[u32], received: &[i8], decoded: &[Slot<i16>]) {
    let beliefs = shared!([Slot<i16>; WORD]);
    let replies = block::dynamic_shared::<Slot<i8>>();
    let (first, check) = (block::index().x * WORD, thread::rank());
    for bit in (check..WORD).step_by(LIFT) {
        beliefs[bit].set(received[first + bit].into());
    }
    for edge in 0..circulants.len() {
        replies[edge * LIFT + check].set(0);
    }
    block::sync();
    for _ in 0..MOST_SWEEPS {
        let mut has_failed = false;
        for layer in starts.windows(2) {
            let edges = (layer[0] as usize..layer[1] as usize)
                .map(|edge| (&beliefs[circulants[edge].bit(check)], &replies[edge * LIFT + check]));
            let tally = Tally::of(
                edges.clone().map(|(belief, reply)| belief.get() - i16::from(reply.get())),
            );
            let mut is_odd = false;
            for (belief, reply) in edges {
                let old = belief.get();
                let opinion = old - i16::from(reply.get());
                let new = tally.reply(opinion);
                reply.set(new as i8);
                belief.set(opinion + new);
                is_odd ^= old < 0;
            }
            has_failed |= is_odd;
            block::sync();
        }
        if !block::reduce(has_failed, |a, b| a || b) {
            break;
        }
    }
    for bit in (check..WORD).step_by(LIFT) {
        decoded[first + bit].set(beliefs[bit].get());
    }
}

fn decode_on_host(layers: &[Vec<Circulant>], received: &[i8]) -> Vec<i16> {
    let mut beliefs: Vec<i16> = received.iter().map(|&it| it.into()).collect();
    let bits_of = |layer: &[Circulant], check| layer.iter().map(|it| (it.bit(check), 0)).collect();
    let mut checks: Vec<Vec<(usize, i16)>> =
        layers.iter().flat_map(|layer| (0..LIFT).map(|check| bits_of(layer, check))).collect();
    for _ in 0..MOST_SWEEPS {
        let mut has_failed = false;
        for edges in &mut checks {
            has_failed |= edges.iter().filter(|&&(bit, _)| beliefs[bit] < 0).count() % 2 == 1;
            edges.iter().for_each(|&(bit, reply)| beliefs[bit] -= reply);
            let tally = Tally::of(edges.iter().map(|&(bit, _)| beliefs[bit]));
            for (bit, reply) in edges {
                *reply = tally.reply(beliefs[*bit]);
                beliefs[*bit] += *reply;
            }
        }
        if !has_failed {
            break;
        }
    }
    beliefs
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, mut rng) = (trial.size(1 << 13), trial.rng());
    let mut layers = vec![Vec::new(); 8];
    for column in 0..COLUMNS as u16 {
        rng.shuffle(&mut layers);
        layers.sort_by_key(|layer| layer.len() / 3);
        for layer in &mut layers[..3] {
            layer.push(Circulant { column, shift: rng.u16(..LIFT as u16) });
        }
    }
    let (circulants, starts) = trial.upload_lists(&layers)?;
    // Each word that was sent is all zeros, and some channels are noisier than others.
    let received = trial.upload(trial.draw(n * WORD, |rng, i| {
        let noise = 6.0 + 0.5 * (i / WORD % 8) as f32;
        (8.5 + rng.array::<3>(-noise, noise).iter().sum::<f32>() * 0.6).floor() as i8
    }))?;
    let words: Vec<_> = (0..n).map(|_| std::sync::OnceLock::new()).collect();
    trial.compare(Job {
        shape: Shape::new(n, LIFT).shared_bytes(circulants.len() * LIFT),
        output: (n * WORD, i16::MIN),
        ours: &|device, grid, to| {
            ldpc::launch(device, grid, &circulants.buffer, &starts.buffer, &received.buffer, to)
        },
        twin: &[&circulants, &circulants.len(), &starts, &layers.len(), &received],
        expected: &|i| {
            let decode = || decode_on_host(&layers, &received[i - i % WORD..][..WORD]);
            words[i / WORD].get_or_init(decode)[i % WORD]
        },
        agreement: EXACT,
    })
}
