#include "../common.cuh"

constexpr int LONGEST = 16;
constexpr unsigned NO_TOKEN = 0xffff;

struct Merge {
    uint16_t first, second, token;
};
static_assert(sizeof(Merge) == 6);

__device__ inline unsigned merged(const Merge *__restrict__ merges, unsigned mask, unsigned first,
                                  unsigned second) {
    for (unsigned place = (first << 16 | second) * 0x9e3779b1u >> 16;; place++) {
        Merge merge = merges[place & mask];
        if (merge.token == NO_TOKEN || (merge.first == first && merge.second == second)) return merge.token;
    }
}

extern "C" __global__ void __launch_bounds__(128)
byte_pairs(const Merge *__restrict__ merges, unsigned places, const uint8_t *__restrict__ text,
           const int *__restrict__ starts, int n, uint4 *__restrict__ encoded) {
    int i = global_index();
    if (i >= n) return;
    int start = starts[i], len = starts[i + 1] - start;
    uint16_t tokens[LONGEST];
#pragma unroll
    for (int k = 0; k < LONGEST; k++) tokens[k] = k < len ? text[start + k] : NO_TOKEN;
    while (true) {
        unsigned best = NO_TOKEN;
        int place = 0;
        for (int k = 0; k + 1 < len; k++) {
            unsigned token = merged(merges, places - 1, tokens[k], tokens[k + 1]);
            if (token < best) {
                best = token;
                place = k;
            }
        }
        if (best == NO_TOKEN) break;
        tokens[place] = best;
        len--;
        for (int k = place + 1; k < len; k++) tokens[k] = tokens[k + 1];
        tokens[len] = NO_TOKEN;
    }
#pragma unroll
    for (int k = 0; k < LONGEST / 4; k++) {
        const uint16_t *four = tokens + 4 * k;
        encoded[i * (LONGEST / 4) + k] = make_uint4(four[0], four[1], four[2], four[3]);
    }
}
