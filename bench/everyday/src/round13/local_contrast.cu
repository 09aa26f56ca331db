#include "../common.cuh"

constexpr unsigned BINS = 256, TILE = 64, AREA = TILE * TILE;

__device__ inline unsigned block_scan(unsigned value) {
    __shared__ unsigned totals[BINS / 32];
    unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        unsigned lower = __shfl_up_sync(~0u, value, distance);
        if (lane >= distance) value += lower;
    }
    if (lane == 31) totals[warp] = value;
    __syncthreads();
#pragma unroll
    for (int other = 0; other < BINS / 32 - 1; other++)
        if (other < warp) value += totals[other];
    return value;
}

extern "C" __global__ void __launch_bounds__(BINS)
local_contrast(const uint16_t *__restrict__ image, int width, unsigned limit, uint8_t *__restrict__ curves) {
    __shared__ unsigned histogram[BINS];
    unsigned bin = threadIdx.x;
    histogram[bin] = 0;
    __syncthreads();
    const uint16_t *own = image + (blockIdx.y * TILE + bin / TILE) * width + blockIdx.x * TILE + bin % TILE;
#pragma unroll
    for (int row = 0; row < TILE; row += BINS / TILE) atomicAdd(&histogram[own[row * width] >> 8], 1);
    __syncthreads();
    unsigned count = histogram[bin], kept = min(count, limit), excess = block_sum<BINS>(count - kept);
    unsigned darker = block_scan(kept + excess / BINS + (bin < excess % BINS));
    curves[(blockIdx.y * gridDim.x + blockIdx.x) * BINS + bin] = darker * 255 / AREA;
}
