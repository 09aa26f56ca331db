#include "../common.cuh"

constexpr int LONGEST = 64, SHORTEST_LOOP = 3;

__device__ inline int bonds(int a, int b) {
    int low = min(a, b), high = max(a, b);
    if (high == 'U') return low == 'A' ? 2 : low == 'G';
    return low == 'C' && high == 'G' ? 3 : 0;
}

extern "C" __global__ void __launch_bounds__(LONGEST)
rna_folding(const uint8_t *__restrict__ bases, const int *__restrict__ starts, unsigned *__restrict__ scores) {
    __shared__ uint16_t table[LONGEST][LONGEST];
    int first = threadIdx.x, start = starts[blockIdx.x], len = starts[blockIdx.x + 1] - start;
    const uint8_t *strand = bases + start;
    for (int span = 0; span < len; span++) {
        if (first + span < len) {
            int best = 0;
            if (span > SHORTEST_LOOP) {
                best = table[span - 2][first + 1] + bonds(strand[first], strand[first + span]);
                for (int left = 0; left < span; left++)
                    best = max(best, table[left][first] + table[span - 1 - left][first + left + 1]);
            }
            table[span][first] = best;
        }
        __syncthreads();
    }
    if (first == 0) scores[blockIdx.x] = table[len - 1][0];
}
