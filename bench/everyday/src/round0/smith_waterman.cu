#include "../common.cuh"

constexpr int QUERY = 64, MATCH = 2, MISMATCH = -3, OPEN = 5, EXTEND = 2;

extern "C" __global__ void __launch_bounds__(128)
smith_waterman(const uint8_t *__restrict__ queries, const uint8_t *__restrict__ targets, int length,
               int n, int *__restrict__ scores) {
    int pair = global_index();
    if (pair >= n) return;
    const uint8_t *query = queries + pair * QUERY, *target = targets + pair * length;
    int above[QUERY] = {}, gap_above[QUERY] = {}, best = 0;
    for (int i = 0; i < length; i++) {
        uint8_t base = target[i];
        int diagonal = 0, left = 0, gap_left = 0;
#pragma unroll
        for (int j = 0; j < QUERY; j++) {
            gap_above[j] = max(gap_above[j] - EXTEND, above[j] - OPEN);
            gap_left = max(gap_left - EXTEND, left - OPEN);
            int paired = diagonal + (query[j] == base ? MATCH : MISMATCH);
            diagonal = above[j];
            left = max(max(max(paired, gap_above[j]), gap_left), 0);
            above[j] = left;
            best = max(best, left);
        }
    }
    scores[pair] = best;
}
