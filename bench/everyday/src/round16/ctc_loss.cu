#include "../common.cuh"

constexpr int LETTERS = 32, MOST_STATES = 128, BLANK = 0;

__device__ inline float log_sum(float a, float b, float c) {
    float most = fmaxf(fmaxf(a, b), c);
    return most == -INFINITY ? most : most + logf(expf(a - most) + expf(b - most) + expf(c - most));
}

extern "C" __global__ void __launch_bounds__(MOST_STATES)
ctc_loss(const float *__restrict__ frames, const int *__restrict__ frame_starts, const uint8_t *__restrict__ letters,
         const int *__restrict__ letter_starts, float *__restrict__ losses) {
    __shared__ float paths[2][MOST_STATES];
    int i = blockIdx.x, state = threadIdx.x, last = 2 * (letter_starts[i + 1] - letter_starts[i]), old = 0;
    const uint8_t *transcript = letters + letter_starts[i];
    bool is_letter = state % 2 == 1 && state < last;
    int letter = is_letter ? transcript[state / 2] : BLANK;
    bool may_skip = is_letter && state > 1 && transcript[state / 2 - 1] != letter;
    paths[0][state] = state == 0 ? 0.0f : -INFINITY;
    __syncthreads();
    for (int frame = frame_starts[i], end = frame_starts[i + 1]; frame < end; frame++) {
        if (state <= last) {
            float stepped = state > 0 ? paths[old][state - 1] : -INFINITY;
            float skipped = may_skip ? paths[old][state - 2] : -INFINITY;
            paths[old ^ 1][state] = log_sum(paths[old][state], stepped, skipped) + frames[frame * LETTERS + letter];
        }
        __syncthreads();
        old ^= 1;
    }
    if (state == 0) losses[i] = -log_sum(paths[old][last], paths[old][last - 1], -INFINITY);
}
