#include "../common.cuh"

constexpr int THREADS = 256, WARPS = THREADS / 32;

struct Moments {
    float count, mean, squares;
};

__device__ inline Moments merge(Moments a, Moments b) {
    float count = a.count + b.count, apart = b.mean - a.mean, share = b.count / fmaxf(count, 1.0f);
    return {count, a.mean + apart * share, a.squares + b.squares + apart * apart * a.count * share};
}

// Merges each run of LANES lanes.
template <int LANES> __device__ inline Moments merge_lanes(Moments own) {
#pragma unroll
    for (int mask = LANES / 2; mask > 0; mask /= 2) {
        own = merge(own, {__shfl_xor_sync(~0u, own.count, mask), __shfl_xor_sync(~0u, own.mean, mask),
                          __shfl_xor_sync(~0u, own.squares, mask)});
    }
    return own;
}

extern "C" __global__ void __launch_bounds__(THREADS)
batch_norm(const float *__restrict__ batch, int images, int channels, int area, float2 *__restrict__ statistics) {
    __shared__ Moments partial[WARPS];
    Moments own = {};
    for (int image = 0; image < images; image++) {
        const float *plane = batch + (image * channels + blockIdx.x) * area;
        for (int k = threadIdx.x; k < area; k += THREADS) {
            float value = plane[k], apart = value - own.mean;
            own.count += 1.0f;
            own.mean += apart / own.count;
            own.squares += apart * (value - own.mean);
        }
    }
    own = merge_lanes<32>(own);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = own;
    __syncthreads();
    if (threadIdx.x >= 32) return;
    Moments all = merge_lanes<WARPS>(partial[threadIdx.x % WARPS]);
    if (threadIdx.x == 0) statistics[blockIdx.x] = {all.mean, all.squares / all.count};
}
