#include "../common.cuh"

constexpr int CHANNELS = 256, STATES = 16;

struct __align__(8) Channel {
    float decays[STATES], step_bias, skip;
};

struct __align__(16) Selection {
    float write[STATES], read[STATES];
};

struct Activation {
    float value, step, gate;
};

__device__ inline float softplus(float x) { return x > 20.0f ? x : log1pf(expf(x)); }
__device__ inline float silu(float x) { return x / (1.0f + expf(-x)); }

extern "C" __global__ void __launch_bounds__(CHANNELS)
selective_scan(const Channel *__restrict__ channels, const Selection *__restrict__ selections,
               const Activation *__restrict__ inputs, int length, float *__restrict__ outputs) {
    int rank = threadIdx.x;
    Channel channel = channels[rank];
    float states[STATES] = {};
    for (int token = blockIdx.x * length, end = token + length; token < end; token++) {
        Selection selection = selections[token];
        Activation input = inputs[token * CHANNELS + rank];
        float step = softplus(input.step + channel.step_bias), output = channel.skip * input.value;
#pragma unroll
        for (int k = 0; k < STATES; k++) {
            states[k] = expf(step * channel.decays[k]) * states[k] + step * input.value * selection.write[k];
            output += states[k] * selection.read[k];
        }
        outputs[token * CHANNELS + rank] = output * silu(input.gate);
    }
}
