//! The recurrence of a selective state space model, as in Mamba, with a block for each sequence and
//! a thread for each channel.

use crate::prelude::*;

const CHANNELS: usize = 256;
const STATES: usize = 16;

/// What a channel has learnt.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Channel {
    decays: [f32; STATES],
    step_bias: f32,
    skip: f32,
}

/// How all channels write and read their states at one token.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Selection {
    write: [f32; STATES],
    read: [f32; STATES],
}

/// Of one channel at one token.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Activation {
    value: f32,
    step: f32,
    gate: f32,
}

fn softplus(x: f32) -> f32 {
    if x > 20.0 { x } else { x.exp().ln_1p() }
}

fn silu(x: f32) -> f32 {
    x / (1.0 + (-x).exp())
}

impl Channel {
    fn advance(&self, states: &mut [f32; STATES], selection: &Selection, input: Activation) -> f32 {
        let step = softplus(input.step + self.step_bias);
        let mut output = self.skip * input.value;
        for (k, state) in states.iter_mut().enumerate() {
            *state =
                (step * self.decays[k]).exp() * *state + step * input.value * selection.write[k];
            output += *state * selection.read[k];
        }
        output * silu(input.gate)
    }
}

#[kernel(block = CHANNELS)]
fn selective_scan(
    channels: &[Channel],
    selections: &[Selection],
    inputs: &[[Activation; CHANNELS]],
    length: usize,
    outputs: &[Slot<f32>],
) {
    let (sequence, rank) = (block::index().x, thread::rank());
    let (channel, mut states) = (channels[rank], [0.0; STATES]);
    for token in sequence * length..(sequence + 1) * length {
        let output = channel.advance(&mut states, &selections[token], inputs[token][rank]);
        outputs[token * CHANNELS + rank].set(output);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (sequences, length) = (trial.size(1 << 9), 192);
    let channels = trial.random(CHANNELS, |rng| Channel {
        decays: std::array::from_fn(|k| (k + 1) as f32 * rng.between(-1.2, -0.8)),
        step_bias: rng.between(-4.0, -1.0),
        skip: rng.between(0.5, 1.5),
    })?;
    let selections = trial.random(sequences * length, |rng| Selection {
        write: rng.array(-1.0, 1.0),
        read: rng.array(-1.0, 1.0),
    })?;
    let inputs = trial.random(sequences * length, |rng| {
        std::array::from_fn::<_, CHANNELS, _>(|_| {
            let [value, step, gate] = rng.array(-2.0, 2.0);
            Activation { value, step, gate }
        })
    })?;
    trial.compare(Job {
        shape: Shape::new(sequences, CHANNELS),
        output: (inputs.len() * CHANNELS, f32::NAN),
        ours: &|device, grid, to| {
            let (channels, selections) = (&channels.buffer, &selections.buffer);
            selective_scan::launch(device, grid, channels, selections, &inputs.buffer, length, to)
        },
        twin: &[&channels, &selections, &inputs, &length],
        expected: &|i| {
            let (last, rank, mut states) = (i / CHANNELS, i % CHANNELS, [0.0; STATES]);
            (last - last % length..=last).fold(0.0, |_, token| {
                channels[rank].advance(&mut states, &selections[token], inputs[token][rank])
            })
        },
        agreement: within(5e-5),
    })
}
