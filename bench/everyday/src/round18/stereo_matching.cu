#include "../common.cuh"

constexpr int DISPARITIES = 64;
constexpr unsigned SLANT = 6, JUMP = 40, UNSEEN = 16;

extern "C" __global__ void __launch_bounds__(DISPARITIES)
stereo_matching(const unsigned *__restrict__ left, const unsigned *__restrict__ right, int width,
                uint8_t *__restrict__ disparities) {
    __shared__ unsigned costs[2][DISPARITIES], leaders[DISPARITIES / 32];
    int start = blockIdx.x * width, disparity = threadIdx.x;
    int below = max(disparity - 1, 0), above = min(disparity + 1, DISPARITIES - 1);
    costs[0][disparity] = 0;
    unsigned least = 0, cost = 0;
    for (int x = 0; x < width; x++) {
        __syncthreads();
        const unsigned *previous = costs[x & 1];
        unsigned mismatch = x >= disparity ? __popc(left[start + x] ^ right[start + x - disparity]) : UNSEEN;
        cost = mismatch + min(min(cost, min(previous[below], previous[above]) + SLANT), least + JUMP) - least;
        costs[~x & 1][disparity] = cost;
        unsigned best = warp_min(cost << 8 | disparity);
        if (disparity % 32 == 0) leaders[disparity / 32] = best;
        __syncthreads();
        best = min(leaders[0], leaders[1]);
        least = best >> 8;
        if (disparity == 0) disparities[start + x] = best;
    }
}
