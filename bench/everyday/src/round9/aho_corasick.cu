#include "../common.cuh"

constexpr unsigned ROOT = 0;

struct __align__(16) State {
    unsigned first_edge, edges, fallback, matches;
};

__device__ inline unsigned next_state(const State *__restrict__ states, const uint8_t *__restrict__ letters,
                                      const unsigned *__restrict__ targets, unsigned index, unsigned letter) {
    for (;;) {
        State state = states[index];
        if (state.edges > 0) {
            unsigned edge = state.first_edge;
            for (unsigned left = state.edges; left > 1; left -= left / 2) {
                unsigned middle = edge + left / 2;
                if (letters[middle] <= letter) edge = middle;
            }
            if (letters[edge] == letter) return targets[edge];
        }
        if (index == ROOT) return ROOT;
        index = state.fallback;
    }
}

extern "C" __global__ void __launch_bounds__(128)
aho_corasick(const State *__restrict__ states, const uint8_t *__restrict__ letters,
             const unsigned *__restrict__ targets, const uint8_t *__restrict__ text,
             const int *__restrict__ starts, int n, unsigned *__restrict__ counts) {
    int line = global_index();
    if (line >= n) return;
    unsigned index = ROOT, count = 0;
    for (int k = starts[line], end = starts[line + 1]; k < end; k++) {
        unsigned letter = text[k];
        if (letter - 'A' < 26u) letter |= 0x20;
        index = next_state(states, letters, targets, index, letter);
        count += states[index].matches;
    }
    counts[line] = count;
}
