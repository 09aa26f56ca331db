#include "../common.cuh"

constexpr int CODERS = 32, PAGE = 4096, PRECISION = 12;
constexpr unsigned SLOTS = 1 << PRECISION, LEAST_STATE = 1 << 16;

struct __align__(4) Share {
    uint16_t start, frequency;
};

extern "C" __global__ void __launch_bounds__(128)
rans(const uint8_t *__restrict__ symbols, const Share *__restrict__ shares, const unsigned *__restrict__ states, int n,
     const uint16_t *__restrict__ words, const int *__restrict__ starts, uint8_t *__restrict__ text) {
    int i = global_index();
    if (i >= n) return;
    int page = i / CODERS, rank = threadIdx.x % CODERS, next = starts[page];
    unsigned state = states[i], earlier = (1u << rank) - 1;
    uint8_t *own = text + page * PAGE + rank;
#pragma unroll 4
    for (int row = 0; row < PAGE / CODERS; row++) {
        unsigned slot = state % SLOTS;
        uint8_t symbol = symbols[slot];
        Share share = shares[symbol];
        own[row * CODERS] = symbol;
        state = share.frequency * (state >> PRECISION) + slot - share.start;
        unsigned readers = __ballot_sync(~0u, state < LEAST_STATE);
        if (state < LEAST_STATE) state = state << 16 | words[next + __popc(readers & earlier)];
        next += __popc(readers);
    }
}
