#include "../common.cuh"

constexpr int THREADS = 128, BINS = 1024, FRACTION_BITS = 14;

// A line is its votes and its bin.
__device__ inline uint2 stronger(uint2 a, uint2 b) { return b.x > a.x || (b.x == a.x && b.y > a.y) ? b : a; }

extern "C" __global__ void __launch_bounds__(THREADS)
hough(const short2 *__restrict__ edges, const int *__restrict__ starts, const int2 *__restrict__ normals, int angles,
      uint2 *__restrict__ lines) {
    __shared__ unsigned votes[BINS];
    __shared__ uint2 leaders[THREADS / 32];
    int angle = blockIdx.x, frame = blockIdx.y, rank = threadIdx.x;
#pragma unroll
    for (int k = 0; k < BINS / THREADS; k++) votes[k * THREADS + rank] = 0;
    __syncthreads();
    int2 normal = normals[angle];
    for (int k = starts[frame] + rank, end = starts[frame + 1]; k < end; k += THREADS) {
        short2 edge = edges[k];
        atomicAdd(&votes[((edge.x * normal.x + edge.y * normal.y) >> FRACTION_BITS) + BINS / 2], 1);
    }
    __syncthreads();
    uint2 best = {};
#pragma unroll
    for (int k = 0; k < BINS / THREADS; k++) {
        unsigned bin = k * THREADS + rank;
        if (votes[bin] >= best.x) best = {votes[bin], bin};
    }
#pragma unroll
    for (int mask = 16; mask > 0; mask /= 2)
        best = stronger(best, {__shfl_xor_sync(~0u, best.x, mask), __shfl_xor_sync(~0u, best.y, mask)});
    if (rank % 32 == 0) leaders[rank / 32] = best;
    __syncthreads();
    if (rank > 0) return;
#pragma unroll
    for (int warp = 1; warp < THREADS / 32; warp++) best = stronger(best, leaders[warp]);
    lines[frame * angles + angle] = best;
}
