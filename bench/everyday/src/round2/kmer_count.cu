#include "../common.cuh"

constexpr int K = 11;
constexpr unsigned MASK = (1 << 2 * K) - 1;

__device__ int encode(uint8_t base) {
    switch (base) {
    case 'A': return 0;
    case 'C': return 1;
    case 'G': return 2;
    case 'T': return 3;
    default: return -1;
    }
}

extern "C" __global__ void __launch_bounds__(128)
kmer_count(const uint8_t *__restrict__ reads, int length, int n, unsigned *__restrict__ counts) {
    int i = global_index();
    if (i >= n) return;
    const uint8_t *read = reads + i * length;
    unsigned forward = 0, reverse = 0;
    int run = 0;
    for (int j = 0; j < length; j++) {
        int code = encode(read[j]);
        if (code < 0) {
            run = 0;
            continue;
        }
        forward = (forward << 2 | code) & MASK;
        reverse = reverse >> 2 | (3 - code) << (2 * K - 2);
        if (++run >= K) atomicAdd(&counts[min(forward, reverse)], 1);
    }
}
