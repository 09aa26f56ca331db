#include "../common.cuh"

constexpr int STATES = 6, STEPS = 48;

extern "C" __global__ void __launch_bounds__(128)
viterbi(const float *__restrict__ arrivals, const float *__restrict__ emissions,
        const uint8_t *__restrict__ series, int n, uint8_t *__restrict__ paths) {
    int i = global_index();
    if (i >= n) return;
    const uint8_t *symbols = series + i * STEPS;
    uint8_t came_from[STEPS][STATES];
    float scores[STATES];
    for (int state = 0; state < STATES; state++) scores[state] = emissions[symbols[0] * STATES + state];
    for (int step = 1; step < STEPS; step++) {
        const float *emission = emissions + symbols[step] * STATES;
        float next[STATES];
#pragma unroll
        for (int state = 0; state < STATES; state++) {
            int choice = 0;
            float best = -INFINITY;
#pragma unroll
            for (int from = 0; from < STATES; from++) {
                float score = scores[from] + arrivals[state * STATES + from];
                if (score > best) choice = from, best = score;
            }
            came_from[step][state] = choice;
            next[state] = best + emission[state];
        }
        for (int state = 0; state < STATES; state++) scores[state] = next[state];
    }
    int state = 0;
    float best = -INFINITY;
    for (int last = 0; last < STATES; last++)
        if (scores[last] > best) state = last, best = scores[last];
    for (int step = STEPS - 1; step > 0; step--) {
        paths[i * STEPS + step] = state;
        state = came_from[step][state];
    }
    paths[i * STEPS] = state;
}
